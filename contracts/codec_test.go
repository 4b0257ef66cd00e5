package contracts

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"flag"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"
	"pgregory.net/rapid"

	"github.com/demeflow/demeflow/shared/inference"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/testkit"
)

var update = flag.Bool("update", false, "rewrite the golden bytes")

func examples() []Message {
	step := Step{Run: "finch", Stamp: 1798900000000000000, Version: "v1.0.0", Stage: 2}
	ticket := Ticket{Step: step, Span: Span{301, 304}}
	order := Order{Work: "covariances", Purpose: 4, Round: 3, First: 100, Count: 2, Sampled: 40, Payload: Bytes{7}}
	batch := Batch{Ticket: ticket, Order: order, Skip: 1, Blocks: 3, Values: Floats{0.5, 1e4, 0.25, 2e4}}
	layout := &observe.Layout{Panel: genotype.Panel{Populations: []genotype.Population{{Name: "north", Individuals: 2}}, Ploidy: 2}, Loci: 1,
		Shapes: []observe.Shape{{Length: 90, Masked: []observe.Interval{{Start: 3, End: 9}}}}, Filter: observe.Filter{MaxMissing: new(0.0)}}
	layout.Records.Reset(1)
	layout.Records.Append(&genotype.Locus{Words: 1, Positions: []int32{20}, Alleles: []uint64{0}, Missing: []uint64{3}})
	order.Values = []Floats{{0.5, 1e4}, {0.25, 2e4}}
	return []Message{
		&Submission[inference.Input]{Input: inference.Input{Setups: []inference.Setup{{File: "a.yaml", Analysis: []byte("seed: 1\n")}},
			Layouts: []*observe.Layout{layout}, Observed: []byte{1, 1, 0, 0, 0}, Checksums: map[string]string{"b": "2", "a": "1"}}},
		&Status{Name: "a.yaml", Stage: "table", Estimates: []Estimate{{Parameter: "T", Median: 1}}, Loci: 9},
		&Outcome{Name: "a.yaml", State: Done, Files: []File{{"result.json", "finch/X/result.json"}}},
		&Stage{Step: step, Lots: []Lot{{Order: order, Blocks: 3, Loci: 40, Span: Span{0, 6}}}},
		&Ledger{Step: step, Done: Spans{{0, 2}, {4, 5}}, Costs: []Cost{{Loci: 40, Seconds: 0.5}}},
		&Ask{Stage: true},
		&Job{Batch: batch},
		&Genotypes{Batch: batch, Seconds: 0.25, Sizes: []int{1, 2, 1}, Data: Bytes{1, 2, 3, 4}},
		&Vectors{Ticket: ticket, Seconds: 0.5, Pieces: []Piece{{Blocks: 1, Loci: 9, Terms: Floats{math.Inf(1)}}, {Blocks: 2, Terms: Floats{2}, Values: Floats{7}}}},
	}
}

func blank(like Message) Message {
	m, _ := reflect.TypeAssert[Message](reflect.New(reflect.TypeOf(like).Elem()))
	return m
}

// Once a version is released, a change to these bytes needs a new Schema.
func TestGoldenBytes(t *testing.T) {
	for _, m := range examples() {
		name, _, _ := strings.Cut(reflect.TypeOf(m).Elem().Name(), "[")
		path := filepath.Join("testdata", strings.ToLower(name)+".hex")
		dump := hex.Dump(Append(nil, m))
		if *update {
			if err := os.WriteFile(path, []byte(dump), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); err != nil || string(want) != dump {
			t.Errorf("%T no longer encodes as %s (%v); if that is meant, run go test ./contracts -update", m, path, err)
		}
		if back := blank(m); Decode(Append(nil, m), back) != nil || !reflect.DeepEqual(back, m) {
			t.Errorf("decoded %+v, want %+v", back, m)
		}
	}
}

func reason(err error) Reason {
	if rejection, ok := errors.AsType[*Rejection](err); ok {
		return rejection.Reason
	}
	return ""
}

func TestBadMessagesAreRejectedCheaply(t *testing.T) {
	pack := func(v any) []byte {
		data, _ := msgpack.Marshal(v)
		return data
	}
	job := func(change func(*Job)) []byte {
		j, _ := examples()[6].(*Job)
		change(j)
		return Append(nil, j)
	}
	good := job(func(*Job) {})
	for name, c := range map[string]struct {
		data []byte
		want Reason
	}{
		"empty":              {nil, Malformed},
		"JSON":               {[]byte(`{"Schema": 1}`), Malformed},
		"cut short":          {good[:len(good)-1], Malformed},
		"trailing byte":      {append(slices.Clone(good), 0), Malformed},
		"4 GiB of bytes":     {[]byte("\x81\xa6Values\xc6\xff\xff\xff\xff"), Malformed},
		"4 billion elements": {[]byte("\x81\xa6Values\xdd\xff\xff\xff\xff"), Malformed},
		"nested":             {append(bytes.Repeat([]byte{0x91}, 1<<20), 0), TooDeep},
		"a million values":   {append([]byte("\xdd\x00\x10\x00\x00"), make([]byte, 1<<20)...), Oversized},
		"no schema":          {pack(map[string]any{}), WrongVersion},
		"newer, unknown key": {pack(map[string]any{"Schema": 2, "Novelty": 1}), WrongVersion},
		"unknown key":        {pack(map[string]any{"Schema": 1, "Novelty": 1}), Malformed},
		"half a double":      {pack(map[string]any{"Schema": 1, "Values": []byte{1, 2, 3, 4}}), Malformed},
		"wildcard run":       {job(func(j *Job) { j.Run = "a.>" }), Malformed},
		"no blocks":          {job(func(j *Job) { j.Blocks = 0 }), Malformed},
		"too many blocks":    {job(func(j *Job) { j.End = math.MaxInt }), Malformed},
		"a value short":      {job(func(j *Job) { j.Values = j.Values[1:] }), Malformed},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := Decode(c.data, &Job{})
		runtime.ReadMemStats(&after)
		if reason(err) != c.want || after.TotalAlloc-before.TotalAlloc > 1<<20 {
			t.Errorf("%s: %v (%q) after allocating %d bytes, want %q", name, err, reason(err), after.TotalAlloc-before.TotalAlloc, c.want)
		}
	}
}

// The screen agrees with the library about where every kind of value ends.
func TestScreenAcceptsWhatTheLibraryWrites(t *testing.T) {
	values := []any{nil, true, 5, -5, uint8(200), uint16(1), uint32(1), uint64(1), int8(-100), int16(1), int32(1), int64(1), float32(1), 1.0}
	for _, n := range []int{0, 15, 31, 32, 255, 256, 65535, 65536} {
		keyed := map[int]bool{}
		for i := range n {
			keyed[i] = true
		}
		values = append(values, strings.Repeat("x", n), make([]byte, n), make([]bool, n), keyed)
	}
	for _, value := range values {
		data, _ := msgpack.Marshal([]any{value, value})
		if Screen(data, &Job{}) != nil || Screen(data[:len(data)-1], &Job{}) == nil {
			t.Errorf("a %T of %d bytes was measured wrongly", value, len(data)/2)
		}
	}
}

func FuzzDecode(f *testing.F) {
	kinds := examples()
	for i, m := range kinds {
		f.Add(uint8(i), Append(nil, m))
	}
	f.Fuzz(func(t *testing.T, kind uint8, data []byte) {
		m := blank(kinds[int(kind)%len(kinds)])
		if err := Decode(data, m); err != nil {
			if !IsRejection(err) {
				t.Fatalf("%v is no rejection", err)
			}
			return
		}
		if err := Decode(Append(nil, m), blank(m)); err != nil {
			t.Fatalf("an accepted message does not survive encoding: %v", err)
		}
		if job, ok := m.(*Job); ok {
			if last := job.Cut(job.Len()-1, job.Len()); last.check() != nil && last.Order.First >= 0 {
				t.Fatalf("the last block of %+v is no batch", job)
			}
		}
	})
}

func TestSpansActAsASet(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		var spans Spans
		var in [41]bool
		anySpan := rapid.Custom(func(t *rapid.T) Span {
			first := rapid.IntRange(0, 39).Draw(t, "first")
			return Span{first, min(40, first+rapid.IntRange(1, 8).Draw(t, "length"))}
		})
		for _, span := range rapid.SliceOf(anySpan).Draw(t, "added") {
			spans.Add(span)
			for i := span.First; i < span.End; i++ {
				in[i] = true
			}
		}
		within := anySpan.Draw(t, "within")
		want := Span{within.First, within.First}
		for want.First < within.End && in[want.First] {
			want.First++
		}
		for want.End = want.First; want.End < within.End && !in[want.End]; {
			want.End++
		}
		if got := spans.Gap(within); got != want || !spans.valid() || spans.Len() != len(slices.DeleteFunc(in[:], func(b bool) bool { return !b })) {
			t.Fatalf("%v has the gap %v within %v, want %v", spans, got, within, want)
		}
	})
}

// Without a tag, a field's Go name would be its key.
func TestEveryFieldOfAMessageStatesItsKey(t *testing.T) {
	var walk func(reflect.Type)
	walk = func(kind reflect.Type) {
		switch kind.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			walk(kind.Elem())
		case reflect.Struct:
			for field := range kind.Fields() {
				key, _, _ := strings.Cut(cmp.Or(field.Tag.Get("msgpack"), field.Tag.Get(inputTag)), ",")
				if key == "" && !field.Anonymous {
					t.Errorf("%v.%s has no key", kind, field.Name)
				}
				walk(field.Type)
			}
		default:
		}
	}
	for _, m := range examples() {
		walk(reflect.TypeOf(m))
	}
}
