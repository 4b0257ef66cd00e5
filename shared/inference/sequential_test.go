package inference

import (
	"bytes"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/output/folder"
	"github.com/demeflow/demeflow/shared/output/result"
)

func TestTheDefaultMethodFollowsTheStudyAndItsSettings(t *testing.T) {
	open := strings.Replace(split, "inference: {method: loclinear, simulations: 600}", "", 1)
	for _, c := range []struct {
		changes []string
		want    string
	}{
		{[]string{"genome.loci", "5000"}, "sequential"},
		{[]string{"genome.loci", "5000", "inference.tolerance", "0.02"}, "loclinear"},
		{[]string{"genome.loci", "20"}, "loclinear"},
	} {
		a := parse(open, c.changes...)
		plan := must(NewPlan(must(study.New(a, must(dataset.Load(t.Context(), a, 1)).Layout)), method.Data{}))
		if plan.Method.Name != c.want || plan.Reason == "" || plan.Loci == 0 {
			t.Errorf("%v: %+v, want %s", c.changes, plan, c.want)
		}
	}
}

func TestASequentialRunKeepsTheFoldersTable(t *testing.T) {
	dir, data := t.TempDir(), observedAt(t, parse(split), 0, 10_000, 20_000)
	if _, _, err := runIn(t, dir, parse(split), data, 2); err != nil {
		t.Fatal(err)
	}
	table := read(dir, folder.TableFile)
	r, rows, err := runIn(t, dir, parse(split, "inference.method", "sequential", "inference.tolerance", "0.1"), data, 2)
	if err != nil || rows != 0 || len(r.Rounds) == 0 || r.Table != nil || !finding.SettingUnused.In(r.Findings) {
		t.Errorf("%v; %d rows, %d rounds, warnings %v", err, rows, len(r.Rounds), r.Warnings)
	}
	if !bytes.Equal(table, read(dir, folder.TableFile)) {
		t.Error("the table changed")
	}
}

// There is one data set more than run abreast, so a run must also start when another ends.
func TestValidationNestsSequentialRuns(t *testing.T) {
	a := parse(split, "inference.method", "sequential", "statistics", "[pi]")
	v, files, rows := validate(t, a, Request{Pods: method.Abreast + 1}, 2)
	if s, _ := v.Parameters.Get("N"); rows != 0 || v.Failed != 0 || s.Pods != method.Abreast+1 || s.RPE > 0.1 {
		t.Errorf("%d rows, %d failed, %+v in\n%s", rows, v.Failed, s, files[result.PodsFile])
	}
}

// Truths come from the prior, so a calibrated method holds 95% and 50% of them. Each limit is 3.3 standard errors
// of 120 independent intervals away, which fails such a method for about one seed in 300. Intervals that are
// a third too narrow, or half as wide again, fail nine times in ten.
func TestTheDefaultMethodIsCalibrated(t *testing.T) {
	const pods = 40
	open := strings.Replace(split, "inference: {method: loclinear, simulations: 600}", "inference: {simulations: 150}", 1)
	v, _, rows := validate(t, parse(open, "genome.loci", "500"), Request{Pods: pods}, 2)
	var wide, central float64
	for _, entry := range v.Parameters {
		wide += entry.Value.Coverage / 3
		central += entry.Value.Coverage50 / 3
	}
	if rows != 0 || v.Failed != 0 || len(v.Parameters) != 3 || !(wide > 0.884 && central > 0.35 && central < 0.65) {
		t.Errorf("%d rows and %d failures; %.3f of the 95%% intervals hold the truth, and %.3f of the 50%% ones", rows, v.Failed, wide, central)
	}
	t.Logf("coverage %.3f and %.3f", wide, central)
}
