package sumstat_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/format/msformat"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// The reference values in testdata were computed with NumPy, and checked against msABC,
// scikit-allel and tskit. The first line of each .ms file is the command that made it.
var oracleSizes = map[string][]int{
	"short": {20, 20}, "unequal": {12, 7}, "wide": {70, 65}, "lj": {100, 100},
	"large": {200, 200}, "three": {6, 5, 4}, "edge": {5, 5}, "monomorphic": {5, 5},
}

func newPanel(ploidy int, sizes ...int) genotype.Panel {
	panel := genotype.Panel{Ploidy: ploidy}
	for i, n := range sizes {
		panel.Populations = append(panel.Populations, genotype.Population{Name: strconv.Itoa(i + 1), Individuals: n})
	}
	return panel
}

func newSet(t testing.TB, c sumstat.Config) *sumstat.Set {
	t.Helper()
	set, err := sumstat.NewSet(c)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// readLoci reads ms output, and filters it if there is a sieve.
func readLoci(t testing.TB, text io.Reader, panel genotype.Panel, length int, sieve *observe.Sieve) *genotype.Block {
	t.Helper()
	var block genotype.Block
	var locus genotype.Locus
	block.Reset(panel.Words())
	for reader := msformat.NewReader(text, "input", panel.Haplotypes(), length); ; block.Append(&locus) {
		if err := reader.Read(&locus); errors.Is(err, io.EOF) {
			return &block
		} else if err != nil {
			t.Fatal(err)
		}
		if sieve != nil {
			sieve.Apply(&locus, nil)
		}
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func readRows(t *testing.T, path string) (rows [][]string) {
	t.Helper()
	for line := range strings.Lines(readFile(t, path)) {
		rows = append(rows, strings.Fields(line))
	}
	return rows
}

func near(got, want float64) bool {
	return math.IsNaN(got) && math.IsNaN(want) || math.Abs(got-want) <= 1e-9*(1+math.Abs(want))
}

func table(set *sumstat.Set, block *genotype.Block) map[string]sumstat.Line {
	lines := map[string]sumstat.Line{}
	for _, line := range set.Table(set.NewSummariser().Block(block, false)) {
		lines[line.Statistic] = line
	}
	return lines
}

func oneLocus(block *genotype.Block, i int) *genotype.Block {
	var one genotype.Block
	block.View(&one.All, i)
	one.Ends = []int32{int32(one.All.Sites())}
	return &one
}

func TestEveryReferenceValueMatches(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.loci.tsv")
	if len(paths) != 16 {
		t.Fatalf("found %d reference files, want 16", len(paths))
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			parts := strings.Split(filepath.Base(path), ".")
			panel := newPanel(1, oracleSizes[parts[0]]...)
			name, sieve := "msabc", (*observe.Sieve)(nil)
			if text, filtered := strings.CutPrefix(parts[1], "lj-maf"); filtered {
				percent, _ := strconv.Atoi(text)
				filter := observe.Filter{MinMAC: percent*panel.Haplotypes()/100 + 1}
				name, sieve = "li-jakobsson", observe.NewSieve(&observe.Layout{Panel: panel, Filter: filter})
			}
			block := readLoci(t, strings.NewReader(readFile(t, "testdata/"+parts[0]+".ms")), panel, 100_000, sieve)
			set := newSet(t, sumstat.Config{Panel: panel, Names: []string{name}, Polarised: true, Tabulate: true})
			check := func(what string, got float64, text string) {
				want, err := strconv.ParseFloat(strings.Replace(text, "NA", "NaN", 1), 64)
				if err != nil || !near(got, want) {
					t.Errorf("%s = %v, want %s", what, got, text)
				}
			}
			find := func(lines map[string]sumstat.Line, statistic string) sumstat.Line {
				line, ok := lines[statistic]
				if !ok {
					t.Fatalf("%s is not in the table", statistic)
				}
				return line
			}
			rows := readRows(t, path)
			for i, row := range rows[1:] {
				lines := table(set, oneLocus(block, i))
				for j, statistic := range rows[0][1:] {
					check(fmt.Sprintf("%s at locus %d", statistic, i+1), find(lines, statistic).Mean, row[j+1])
				}
			}
			lines := table(set, block)
			for _, row := range readRows(t, strings.Replace(path, ".loci.", ".summary.", 1))[1:] {
				line := find(lines, row[0])
				check("mean of "+row[0], line.Mean, row[1])
				check("variance of "+row[0], line.Variance, row[2])
				check("loci with "+row[0], float64(line.Defined), row[3])
			}
		})
	}
}
