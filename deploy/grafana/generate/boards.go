package main

import "fmt"

func boards() []board { return []board{cluster(), runs()} }

// rate sums a counter's rate over replicas, apart from some labels.
func rate(by, counter string) string {
	return fmt.Sprintf("sum by (%s) (rate(%s[$__rate_interval]))", by, counter)
}

func one(expr, legend string) []query { return []query{{expr, legend}} }

// simulating keeps the replicas that simulate. The other roles export the same counters, at 0.
const simulating = ` and on (instance) demeflow_workers{role="simulator"}`

func cluster() board {
	const replica = "{{service}} {{instance}}"
	return board{name: "cluster", title: "demeflow: cluster", rows: []row{
		{"Now", true, []panel{
			{"Open runs", "none", "Submitted and not ended.", one("max(demeflow_runs_open)", "")},
			{"Simulator threads", "none", "Over all replicas.", one(`sum(demeflow_workers{role="simulator"})`, "")},
			{"Loci a second", "short", "Simulated, over all runs.", one(rate("", "demeflow_loci_simulated_total"), "")},
			{"Replicas without NATS", "none", "They wait, and go on when it is back.", one("sum(1 - demeflow_broker_connected)", "")},
		}},
		{"Throughput", false, []panel{
			{"Loci a second", "short", "It should rise in step with the simulator threads.",
				one(rate("", "demeflow_loci_simulated_total"), "loci")},
			{"Data sets a second", "short", "Draws simulated to their last locus.",
				one(rate("", "demeflow_datasets_simulated_total"), "data sets")},
			{"Loci a second by replica", "short", "A low line is a replica on a slow or crowded node.",
				one(rate("instance", "demeflow_loci_simulated_total")+simulating, "{{instance}}")},
		}},
		{"Kinds of work", false, []panel{
			{"Draws a second", "short", "Data sets, fits and the rest. A search is mostly fits, which simulate no loci.",
				one(rate("work", "demeflow_work_draws_total"), "{{work}}")},
			{"Simulator threads at work", "short", "Well under their number during a search: its stages have no more fits to share.",
				one(rate("work", "demeflow_work_seconds_total"), "{{work}}")},
		}},
		{"Store", false, []panel{
			{"Share that is full", "percentunit", "At 100% of any part, runs wait. Parts without a known limit are left out.",
				one("max by (part) (demeflow_store_bytes / (demeflow_store_limit_bytes > 0))", "{{part}}")},
			{"Size", "bytes", "Objects grow until runs are deleted, and vectors until they end.",
				one("max by (part) (demeflow_store_bytes)", "{{part}}")},
		}},
		{"Where the work waits", false, []panel{
			{"Queue depth", "none",
				"Waiting or in hand. Jobs near three times the simulator threads: add simulators. Genotypes piling up: add statistics.",
				one("max by (queue) (demeflow_queue_depth)", "{{queue}}")},
			{"Queue size", "bytes", "A full queue makes the role before it wait.",
				one("max by (queue) (demeflow_queue_bytes)", "{{queue}}")},
			{"Share of threads at work", "percentunit", "Without waits for the broker. The role near 100% is the one to scale.",
				one(rate("role", "demeflow_stage_seconds_sum")+" / sum by (role) (demeflow_workers)", "{{role}}")},
			{"Time for a message, 95th percentile", "s", "The sampler sizes jobs to a fraction of a second.",
				one("histogram_quantile(0.95, "+rate("role, le", "demeflow_stage_seconds_bucket")+")", "{{role}}")},
		}},
		{"Retries and failures", false, []panel{
			{"Retries a second", "short", "They cost time and never change a result.", []query{
				{rate("cause", "demeflow_retries_total"), "{{cause}}"},
				{rate("", "demeflow_duplicates_total"), "duplicate results"},
			}},
			{"Messages set aside a second", "short", "The stream DEMEFLOW_REJECTED keeps the latest.",
				one(rate("reason", "demeflow_rejected_total"), "{{reason}}")},
			{"Runs ended in the last hour", "none", "demeflow list shows which.",
				one("round(sum by (state) (increase(demeflow_runs_finished_total[1h])))", "{{state}}")},
		}},
		{"Replicas", false, []panel{
			{"Replicas", "none", "Those that Prometheus can scrape.", one(`sum by (service) (up{job="demeflow"})`, "{{service}}")},
			{"Cores in use", "short", "By replica.", one(rate("service, instance", `process_cpu_seconds_total{job="demeflow"}`), replica)},
			{"Memory", "bytes", "Resident, by replica.", one(`process_resident_memory_bytes{job="demeflow"}`, replica)},
			{"Versions", "none", "Replicas refuse the work of another version.",
				one("sum by (version) (demeflow_build_info)", "{{version}}")},
		}},
	}}
}

func runs() board {
	// A run keeps its line when it moves to another estimator.
	of := func(gauge string) []query {
		return one(fmt.Sprintf(`max by (run) (%s{run=~"$run"})`, gauge), "{{run}}")
	}
	// These gauges are 0 while they do not apply.
	known := func(gauge string) []query { return one(of(gauge)[0].expr+" > 0", "{{run}}") }
	progress := panel{"Progress", "percentunit", "Share of the forecast CPU time: simulations, fits and estimation.",
		of("demeflow_run_progress_ratio")}
	left := panel{"Time left", "s", "At the recent speed, so it follows a change of replicas.", known("demeflow_run_remaining_seconds")}
	return board{name: "runs", title: "demeflow: runs", runs: true, rows: []row{
		{"Now", true, []panel{progress, left}},
		{"Course", false, []panel{progress, left,
			{"Stages completed", "none", "A table has one or two, and a search tens to hundreds.", of("demeflow_run_stage")},
			{"Acceptance threshold", "short", "Table methods: the largest distance in the accepted set. It falls as draws arrive.",
				known("demeflow_run_acceptance_threshold")},
		}},
		{"Sequential method", false, []panel{
			{"Round", "none", "Each round simulates in the region that the last one left.", known("demeflow_run_round")},
			{"Emulator check", "short", "The emulator's error on fresh draws, over the error that it expects. It fits at about 1.",
				known("demeflow_run_emulator_misfit")},
		}},
	}}
}
