package tablefile

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/testkit"
)

func encode(t testing.TB, table *abc.Table, threads int) []byte {
	file, err := Encode(table, threads)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestRoundTripIsExactWhateverTheThreads(t *testing.T) {
	table, rng := abc.NewTable([]string{"N", "T"}, []string{"a", "b", "c"}, 60_000), random.New(1)
	for i := range table.Len() {
		anything := math.Float64frombits(rng.Uint64())
		table.Set(i, []float64{rng.Float64() * 1e6, float64(i)}, []float64{anything, rng.Normal() * 1e-7, math.NaN()})
	}
	file := encode(t, table, 1)
	if !bytes.Equal(file, encode(t, table, 3)) {
		t.Error("threads changed the bytes")
	}
	back, err := Decode("table", file, table.Parameters, nil)
	if err != nil || !floats.Same(back.Values, table.Values) || !floats.Same(back.Stats, table.Stats) || !slices.Equal(back.Statistics, table.Statistics) {
		t.Errorf("the table changed, or %v", err)
	}
	if _, err := Decode("table", file[:len(file)/2], table.Parameters, nil); !fault.IsInput(err) {
		t.Errorf("half a file gives %v", err)
	}
}

func TestNumbersAreThoseOfStrconv(t *testing.T) {
	number := rapid.StringMatching(`[-+]?[0-9]{0,22}(\.[0-9]{0,24})?([eE][-+]?[0-9]{0,3})?`)
	testkit.Property(t, func(t *rapid.T) {
		for _, text := range rapid.SliceOfN(number, 50, 50).Draw(t, "texts") {
			want, err := strconv.ParseFloat(text, 64)
			if got, n := scanNumber([]byte(text)); (err == nil) != (n == len(text) && n > 0) || err == nil && math.Float64bits(got) != math.Float64bits(want) {
				t.Fatalf("%q: %v from %d bytes, want %v, %v", text, got, n, want, err)
			}
		}
	})
}

var dialects = map[string]string{
	"plain":            "T\tpi\td\n0.5\t1e-3\tNA\n2\t4.25\t-1\n",
	"msABC":            "T\tpi\td\t\n0.5\t0.001\t-nan\t\n2\t4.25\t-1\t\n",
	"ABCtoolbox":       "Sim T  pi\td\n1 0.5   0.001 nan\n  2\t2 4.25 -1\n",
	"write.table":      "\"T\" \"pi\" \"d\"\n\"1\" 0.5 0.001 NA\n\"row 2\" 2 4.25 -1\n",
	"unquoted rows":    "T\tpi\td\n1\t0.5\t0.001\tNA\n2\t2\t4.25\t-1\n",
	"write.csv":        "\"\",\"T\",\"pi\",\"d\"\n\"1\",0.5,0.001,NA\n\"2\",2,4.25,-1\n",
	"write.csv2":       "\"\";\"T\";\"pi\";\"d\"\n\"1\";0,5;0,001;NA\n\"2\";2;4,25;-1\n",
	"pandas":           ",T,pi,d\n0,0.5,0.001,\n1,2,4.25,-1",
	"Windows":          "\ufeffT, pi, d\r\n0.5, 1.0E-03, #N/A\r\n,,\r\n2, 4.25, -1\r\n\r\n",
	"joined with cat":  "# run 1\nT\tpi\td\n0.5\t0.001\tInf\n\nT\tpi\td\n2\t4.25\t-1\n",
	"a column of text": "model\td\tpi\tT\nisolation\tNA\t0.001\t0.5\n\"a\tb\"\t-1\t4.25\t2\n",
}

func TestDialectsGiveOneTable(t *testing.T) {
	for name, text := range dialects {
		table, err := Decode(name, []byte(text), []string{"T"}, []string{"pi", "d"})
		if err != nil || !slices.Equal(table.Values, []float64{0.5, 2}) || !floats.Same(table.Stats, []float64{0.001, math.NaN(), 4.25, -1}) {
			t.Errorf("%s: %+v, %v", name, table, err)
		}
	}
}

func TestMistakesNameTheLineAndTheCause(t *testing.T) {
	var newer bytes.Buffer
	z := gzip.NewWriter(&newer)
	z.Comment = versionPrefix + "2"
	if err := z.Close(); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"":                                 "f: is empty",
		"T\tpi\n":                          "f:1: has column names but no rows",
		"1\t2\n3\t4\n":                     "f:1: has no column names",
		"T\tpie\n1\t2\n":                   `f:1: has no column "pi"; its columns are "T", "pie"`,
		"T\tpi\tpi\n1\t2\t3\n":             `f:1: has two columns named "pi"`,
		"T\tpi\n1\t2\n\n3\n":               "f:4: has 1 fields",
		"T\tpi\n1.5\t2\t3\n":               "f:2: has 3 fields",
		"T\tpi\n1\t2\n3\t1,234\n":          `f:3: column "pi" holds "1,234"`,
		"T\tpi\n1\t0x10\n":                 `f:2: column "pi" holds "0x10"`,
		"T\tpi\n1\t2\n#DIV/0!\t2\n":        `f:3: column "T" holds "#DIV/0!"`,
		"My table\nT\tpi\n1\t2\n":          "f:2: holds no numbers",
		"T\tpi\nNA\t2\n":                   `f:2: parameter "T" is "NA"`,
		"T\tpi\r1\t2\r":                    "f:1: has lines that end with a carriage return",
		strings.Repeat("x", longestLine+1): "f:1: is longer than the limit",
		strings.Repeat("x\t", 20_001):      "f:1: has 20001 columns",
		newer.String():                     `f: is a table of format version "2"`,
	} {
		if _, err := Decode("f", []byte(text), []string{"T"}, []string{"pi"}); !fault.IsInput(err) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestObservedInEitherLayout(t *testing.T) {
	for _, text := range []string{
		"p_other\tT\tpi\tvar_pi\n9\t9\t1.5\t0.25\n",
		"statistic\tmean\tvariance\tn_defined\nsegs\t3\tNA\t10\npi\t1.5\t0.25\t10\n",
	} {
		table, _ := NewReader("table", strings.NewReader("T\tpi\tvar_pi\n1\t2\t3\n"), 0)
		r, _ := NewReader("observed", strings.NewReader(text), 0)
		got, err := r.ReadObserved(table, []string{"T"}, nil)
		if err != nil || !slices.Equal(got.Statistics, []string{"pi", "var_pi"}) || !slices.Equal(got.Stats, []float64{1.5, 0.25}) {
			t.Errorf("%q: %+v, %v", text, got, err)
		}
	}
}

// Any bytes give a user's error or a table, which then survives being written and read. A line that
// the fast path takes reads the same on the careful one.
func FuzzDecode(f *testing.F) {
	for _, text := range dialects {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, separator := range []byte("\t ,;") {
			destinations, fast, careful := []int{-1, 1, 0}, make([]float64, 2), make([]float64, 2)
			r := &Reader{Columns: []string{"a", "b", "c"}, separator: separator}
			if scanPlain(file, separator, destinations, fast) {
				if err := r.scanCarefully(file, destinations, careful, 2); err != nil || !floats.Same(fast, careful) {
					t.Fatalf("the fast path gives %v, and the careful one %v, %v", fast, careful, err)
				}
			}
		}
		table, err := Decode("f", file, []string{"T"}, []string{"pi", "d"})
		if err != nil {
			if !fault.IsInput(err) {
				t.Fatal(err)
			}
			return
		}
		back, err := Decode("f", encode(t, table, 1), table.Parameters, nil)
		if err != nil || !floats.Same(back.Values, table.Values) || !floats.Same(back.Stats, table.Stats) {
			t.Fatalf("%+v came back as %+v, %v", table, back, err)
		}
	})
}
