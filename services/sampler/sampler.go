// Package sampler is the service that draws parameters and cuts a run's stages into jobs. It keeps
// a window of jobs in flight for each run, and issues again whatever the broker loses.
//
// It stores nothing. What is done is in the estimator's ledger, and what is in flight is in the
// queues' subjects, so any replica can take a run over.
package sampler

import (
	"context"
	"errors"
	"math"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/bus"
	"github.com/demeflow/demeflow/shared/cluster/telemetry"
	"github.com/demeflow/demeflow/shared/cluster/worker"
)

const role = "sampler"

// Run serves the open runs until ctx ends.
func Run(ctx context.Context, env worker.Env) error {
	surveys := &surveyor{env: env}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go surveys.keepFresh(ctx)
	return worker.Share(ctx, env, role, math.MaxInt, func(ctx context.Context, run string) error {
		return (&feeder{env: env, run: run, surveys: surveys}).feed(ctx)
	})
}

// A feeder issues one run's jobs.
type feeder struct {
	env     worker.Env
	run     string
	surveys *surveyor
	plan    *plan // of the stage in the latest ledger
}

func (f *feeder) feed(ctx context.Context) error {
	ledgers, err := f.env.Bus.Listen(ctx, contracts.LedgerSubject(f.run))
	if err != nil {
		return err
	}
	began := time.Now()
	f.env.Bus.Notify(contracts.AskSubject(f.run), &contracts.Ask{})
	for {
		var envelope bus.Envelope
		select {
		case envelope = <-ledgers:
		case <-ctx.Done():
			return nil
		}
		var ledger contracts.Ledger
		heard := time.Now()
		if err := f.env.Bus.Open(ctx, envelope, &ledger); err != nil || ledger.Run != f.run {
			f.env.Bus.SetAside(ctx, role, envelope, errors.Join(err, errors.New("this is no ledger of the run")))
			continue
		}
		if err := f.env.Accepts(ledger.Step); err != nil {
			return err // A replica of the estimator's build can take the run.
		}
		// Workers that start with the run are not all counted at first, so look again soon.
		view, err := f.surveys.get(ctx, min(time.Since(began), time.Second))
		if err == nil {
			err = f.follow(ctx, &ledger, heard, view)
		}
		if err != nil && !errors.Is(err, bus.ErrAbsent) && ctx.Err() == nil {
			return f.env.Fail(ctx, f.run, ledger.Stamp, err)
		}
	}
}

// follow fills the window as a ledger allows.
func (f *feeder) follow(ctx context.Context, ledger *contracts.Ledger, heard time.Time, view *survey) error {
	if f.plan == nil || f.plan.stage.Step != ledger.Step {
		stage, err := f.stage(ctx, ledger.Step)
		if stage == nil {
			return err
		}
		f.plan = newPlan(stage, view.queued[f.run], view.began)
	}
	if lost := f.plan.settle(ledger, heard, view.queued[f.run], view.began, view.ended); lost > 0 {
		f.env.Metrics.Retries.WithLabelValues(telemetry.Reissued).Add(float64(lost))
		f.env.Log.Info("issuing lost jobs again", "run", f.run, "jobs", lost)
	}
	// Jobs are stored side by side: one at a time, the broker's latency would cap a cluster's speed.
	var group errgroup.Group
	group.SetLimit(32)
	spans := f.plan.cut(ledger, view.window(f.run), view.threads)
	for _, span := range spans {
		group.Go(func() error { return worker.Guard(func() error { return f.issue(ctx, span) }) })
	}
	err := group.Wait()
	f.plan.issued(spans, time.Now())
	return err
}

// stage fetches a stage. If the broker lacks it, it asks the estimator and returns nil.
func (f *feeder) stage(ctx context.Context, step contracts.Step) (*contracts.Stage, error) {
	var stage contracts.Stage
	envelope, err := f.env.Bus.Last(ctx, contracts.States, f.run, contracts.StageToken)
	if err == nil {
		err = f.env.Bus.Open(ctx, envelope, &stage)
	}
	switch {
	case err == nil && stage.Step == step:
		return &stage, nil
	case contracts.IsRejection(err):
		f.env.Bus.SetAside(ctx, role, envelope, err)
	case err != nil && !errors.Is(err, bus.ErrAbsent):
		return nil, err
	}
	f.env.Bus.Notify(contracts.AskSubject(f.run), &contracts.Ask{Stage: true})
	return nil, nil
}

// issue draws the parameters of a span's blocks, and publishes them as a job.
func (f *feeder) issue(ctx context.Context, span contracts.Span) error {
	stage := f.plan.stage
	lot := stage.Lots[stage.Find(span.First)]
	st, err := f.env.Study(ctx, stage.Step, lot.Order.Study)
	if err != nil {
		return err
	}
	began := time.Now()
	first, last := (span.First-lot.First)/lot.Blocks, (span.End-1-lot.First)/lot.Blocks
	job := contracts.Job{Batch: contracts.Batch{Ticket: contracts.Ticket{Step: stage.Step, Span: span},
		Order: lot.Order, Skip: (span.First - lot.First) % lot.Blocks, Blocks: lot.Blocks, Given: lot.Order.Values != nil}}
	job.Order.First, job.Order.Count, job.Order.Values = lot.Order.First+first, last-first+1, nil
	order := worker.Unpack(lot.Order)
	for draw := first; draw <= last; draw++ {
		if lot.Order.Values != nil {
			job.Values = append(job.Values, lot.Order.Values[draw]...)
			continue
		}
		values, err := st.Draw(order, order.First+draw)
		if err != nil {
			return err
		}
		job.Values = append(job.Values, values...)
	}
	body := contracts.Append(nil, &job)
	f.env.Metrics.Seconds.WithLabelValues(role).Observe(time.Since(began).Seconds())
	return f.env.Bus.Publish(ctx, contracts.Jobs, f.run, job.Token(), body)
}
