package e2e

import (
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference"
)

func TestASearchIsWatchedCountedAndResumed(t *testing.T) {
	t.Parallel()
	const fits = `demeflow_work_draws_total{work="fits"`
	analysis, out := smallSearch(t), t.TempDir()
	whole, url := serveAll(t)
	want := runInto(t, "run", analysis, "--server", url)
	all := whole.metric(fits)
	if all < 50 || whole.metric(`demeflow_work_seconds_total{work="fits"`) == 0 || whole.metric("demeflow_datasets_simulated_total") > 0 {
		t.Errorf("the metrics count %v fits, without their time or as data sets", all)
	}

	// The simulator is held part of the way, so that the search can be watched at leisure.
	url = startBrokers(t, 1, "").url
	first := serve(t, "estimator", "sampler", "--server", url, "--patience", "1s")
	simulator := serve(t, "simulator", "--server", url, "--threads", "1")
	run := submit(t, url, analysis)
	eventually(t, "a third of the fits", func() bool { return simulator.metric(fits) > all/3 })
	simulator.kill()
	start(t, "watch", run, "--server", url).logged(`\d+%.*: \d+ histories fitted; the best has \w`)
	if stages := first.metric("demeflow_run_stage{"); stages < 3 {
		t.Errorf("the metrics have %v stages", stages)
	}
	// The sampler measures the queue only at intervals, and may last have seen it empty.
	eventually(t, "jobs for an autoscaler to see", func() bool { return first.metric(`demeflow_queue_depth{queue="jobs"`) > 0 })

	first.signal(syscall.SIGKILL)
	second := serve(t, "all", "--server", url)
	demeflow(t, "fetch", run, "--wait", "--server", url, "--out", out)
	same(t, "resumed", results(t, out), want)
	if again := second.metric(fits); again > all*2/3+10 {
		t.Errorf("%v of %v fits were done after the interruption", again, all)
	}
}

// Which thread gets a draw is left to chance, so a handler's memory must not show in its sums, even in their last bit.
func TestAFitDoesNotDependOnWhatItsThreadDidBefore(t *testing.T) {
	t.Parallel()
	analysis := searching(t, design{individuals: 3, loci: 400, length: 300}, "effort: 0.1")
	text, err := os.ReadFile(analysis)
	must(t, err)
	must(t, os.WriteFile(analysis, append(text, "  thin: 20\n"...), 0o600)) // which only simulations can mirror
	in, err := prepare(analysis)
	must(t, err)
	studies, err := inference.Studies(in)
	must(t, err)
	procedure, err := inference.New(in, 2)
	must(t, err)
	var lasting study.Memory[study.Handler]
	kinds := map[string]bool{}
	for orders, err := procedure.Next(); len(orders) > 0 || err != nil; orders, err = procedure.Next() {
		must(t, err)
		for i, o := range orders {
			kinds[o.Kind().Name] = true
			for draw, values := range o.Values {
				row := study.Row{Index: o.First + draw, Values: values}
				row.Sums, err = lasting.For(studies[0], o.Kind(), (*study.Study).NewHandler)(t.Context(), o, row.Index, values, 0)
				must(t, err)
				procedure.Add(i, row)
				if draw%3 > 0 { // A new handler takes longer than a fit.
					continue
				}
				fresh, err := studies[0].NewHandler(o.Kind())(t.Context(), o, row.Index, values, 0)
				if err != nil || !slices.Equal(fresh.Terms, row.Sums.Terms) {
					t.Fatalf("%s gave\n%v, and on a new thread\n%v (%v)", o.Kind().Name, row.Sums.Terms, fresh.Terms, err)
				}
			}
		}
	}
	if len(kinds) < 3 {
		t.Errorf("the search ordered only %v", kinds)
	}
}
