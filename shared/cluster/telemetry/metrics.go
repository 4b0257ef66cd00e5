// Package telemetry holds a process's Prometheus metrics, and serves them beside its probes.
package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics are shared by the roles of one process. The label `run` is the only one whose values are
// not fixed. It exists while this process's estimator holds the run, so --max-runs bounds it.
type Metrics struct {
	Registry *prometheus.Registry

	Loci, Datasets prometheus.Counter
	Seconds        *prometheus.HistogramVec // by role
	Workers, Busy  *prometheus.GaugeVec     // by role
	QueueDepth     *prometheus.GaugeVec     // by queue
	QueueBytes     *prometheus.GaugeVec     // by queue
	Connected      prometheus.Gauge

	StoreBytes, StoreLimit *prometheus.GaugeVec   // by part
	Draws, DrawSeconds     *prometheus.CounterVec // by kind of work

	Retries    *prometheus.CounterVec // by cause
	Rejected   *prometheus.CounterVec // by role and reason
	Duplicates prometheus.Counter

	Open     prometheus.Gauge
	Held     *prometheus.GaugeVec   // by role
	Finished *prometheus.CounterVec // by state

	Progress, Threshold, SecondsLeft, Stage, Round, Misfit *prometheus.GaugeVec // by run
}

// The causes of retries.
const (
	BrokerError = "broker"      // a request failed
	QueueFull   = "queue_full"  // the next role is behind
	StoreFull   = "store_full"  // the broker has no room
	Redelivered = "redelivered" // a worker died or stalled with a message
	Reissued    = "reissued"    // the broker lost a job or its result
)

// New returns metrics in a registry of their own.
func New(version string) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	auto := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return auto.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return auto.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	gauge("demeflow_build_info", "Always 1, with the program's version.", "version").WithLabelValues(version).Set(1)
	m := &Metrics{
		Registry: registry,
		Loci:     counter("demeflow_loci_simulated_total", "Loci simulated.").WithLabelValues(),
		Datasets: counter("demeflow_datasets_simulated_total", "Draws simulated to their last locus.").WithLabelValues(),
		Seconds: auto.NewHistogramVec(prometheus.HistogramOpts{
			Name: "demeflow_stage_seconds", Help: "Time that a role worked on one message, without its waits for the broker.",
			Buckets: prometheus.ExponentialBuckets(0.0001, 4, 10),
		}, []string{"role"}),
		Workers:    gauge("demeflow_workers", "Threads that take from a work queue.", "role"),
		Busy:       gauge("demeflow_workers_busy", "Threads that hold a message.", "role"),
		QueueDepth: gauge("demeflow_queue_depth", "Messages waiting or being worked on, as a sampler sees them.", "queue"),
		QueueBytes: gauge("demeflow_queue_bytes", "Bytes of those messages.", "queue"),
		Connected:  gauge("demeflow_broker_connected", "1 while the process is connected to NATS.").WithLabelValues(),

		StoreBytes:  gauge("demeflow_store_bytes", "Bytes in a part of the broker's store, as an estimator sees them.", "part"),
		StoreLimit:  gauge("demeflow_store_limit_bytes", "The limit of that part; 0 when none is known.", "part"),
		Draws:       counter("demeflow_work_draws_total", "Draws done to their last block: data sets, fits or other work.", "work"),
		DrawSeconds: counter("demeflow_work_seconds_total", "Time that simulators spent on jobs.", "work"),

		Retries:    counter("demeflow_retries_total", "Requests and jobs that were repeated.", "cause"),
		Rejected:   counter("demeflow_rejected_total", "Messages set aside.", "role", "reason"),
		Duplicates: counter("demeflow_duplicates_total", "Results that the estimator had already.").WithLabelValues(),

		Open:     gauge("demeflow_runs_open", "Runs submitted to the cluster that have not ended.").WithLabelValues(),
		Held:     gauge("demeflow_runs_held", "Runs whose lease this process holds.", "role"),
		Finished: counter("demeflow_runs_finished_total", "Runs that this process ended.", "state"),

		Progress:    gauge("demeflow_run_progress_ratio", "Share of a run's work that is done.", "run"),
		Threshold:   gauge("demeflow_run_acceptance_threshold", "Largest distance in the accepted set; 0 without one.", "run"),
		SecondsLeft: gauge("demeflow_run_remaining_seconds", "Forecast of a run's time left; 0 when unknown.", "run"),
		Stage:       gauge("demeflow_run_stage", "Stages of work that a run has completed.", "run"),
		Round:       gauge("demeflow_run_round", "Round of a method that has rounds.", "run"),
		Misfit:      gauge("demeflow_run_emulator_misfit", "The emulator's error on fresh draws: 1 when it fits, 0 without one.", "run"),
	}
	// A counter that first appears at 1 has no rate, so an alert would miss the first event.
	for _, cause := range []string{BrokerError, QueueFull, StoreFull, Redelivered, Reissued} {
		m.Retries.WithLabelValues(cause)
	}
	for _, state := range []string{"done", "failed"} {
		m.Finished.WithLabelValues(state)
	}
	return m
}

// Forget removes a run's series.
func (m *Metrics) Forget(run string) {
	for _, gauge := range []*prometheus.GaugeVec{m.Progress, m.Threshold, m.SecondsLeft, m.Stage, m.Round, m.Misfit} {
		gauge.DeleteLabelValues(run)
	}
}
