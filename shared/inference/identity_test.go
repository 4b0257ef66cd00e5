package inference

import (
	"bytes"
	"maps"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/folder"
)

func TestModelsComeAndGoAndKeepTheirTables(t *testing.T) {
	const perModel = 300
	three := strings.Replace(twoModels, "models:\n", "models:\n  large:\n    weight: 1\n    demography: "+graph("9 * N")+"\n", 1)
	data, dir := observedAt(t, parse(twoModels), 1, 10_000, 20_000, 0.05), t.TempDir()
	run := func(dir string, a *analysis.Analysis, simulations string, want int) {
		t.Helper()
		if _, rows, err := runIn(t, dir, must(a.With("inference.simulations", simulations)), data, 1); err != nil || rows != want {
			t.Fatalf("%v: simulated %d rows, want %d; %v", a.Names(), rows, want, err)
		}
	}
	run(dir, must(parse(twoModels).Only([]string{"small"})), "300", perModel)
	run(dir, parse(twoModels), "600", perModel)
	run(dir, must(parse(twoModels).Only([]string{"equal"})), "300", 0)
	run(dir, parse(three), "900", perModel)
	fresh := t.TempDir()
	run(fresh, parse(three), "900", 3*perModel)
	for _, name := range []string{"models/small/table.tsv.gz", "models/equal/posterior.tsv", "posterior.tsv"} {
		if !bytes.Equal(read(dir, name), read(fresh, name)) {
			t.Errorf("%s differs from that of a fresh folder", name)
		}
	}
	_, _, err := runIn(t, dir, parse(strings.Replace(three, "9 * N", "8 * N", 1)), data, 1)
	refused(t, err, "another model large: demography.demes[3].epochs[1] was {start_size: 9 * N}, and is now {start_size: 8 * N}")
	_, _, err = runIn(t, dir, parse(split), data, 1)
	refused(t, err, "none of these models")

	alone := t.TempDir()
	run(alone, parse(priors+"demography: "+graph("N")+common), "300", perModel)
	run(alone, parse(twoModels), "800", 400+100)
	run(alone, parse(twoModels), "800", 0)
}

func TestTheDonorsOfGapsAreNoPartOfALayout(t *testing.T) {
	data := observedAt(t, parse(split), 0, 10_000, 20_000)
	before := layoutSettings(*data.Layout)
	data.Layout.Donors = []int32{1}
	if !maps.Equal(before, layoutSettings(*data.Layout)) {
		t.Error("the donors changed the layout")
	}
}

func TestADescriptionIsNoPartOfARun(t *testing.T) {
	data := observedAt(t, parse(split), 0, 10_000, 20_000)
	input := func(changes ...string) *Input { return must(Prepare(parse(twoModels, changes...), data, nil)) }
	first, second := input(), input("description", "Birds <of> $1 & isles")
	if first.Name() != second.Name() {
		t.Error("the description changed the run's name")
	}
	edited, _ := execute(t, first, 1)
	want, _ := execute(t, second, 1)
	if !must(second.Redescribe(edited)) || must(second.Redescribe(edited)) {
		t.Error("a change was not noticed, or noticed twice")
	}
	for name := range want {
		if name != folder.RecordFile && !bytes.Equal(edited[name], want[name]) {
			t.Errorf("%s differs from that of a run with the new description", name)
		}
	}
}
