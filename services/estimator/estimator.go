// Package estimator is the service that owns a run's science. It orders each stage, feeds the rows
// to the run's procedure as they arrive, and stores the results.
//
// It keeps its state in memory only. A procedure is deterministic, so a replica that takes a run
// over rebuilds it by reading the stored vectors again.
package estimator

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"sync"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/bus"
	"github.com/demeflow/demeflow/shared/cluster/worker"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/inference"
	"github.com/demeflow/demeflow/shared/inference/catalogue"
)

const role = "estimator"

// maxStarts is how many estimators may die on a run without bringing it up to date.
const maxStarts = 10

// writing is the last stage of every run.
const writing = "writing the results"

// Run serves the open runs until ctx ends.
func Run(ctx context.Context, env worker.Env) error {
	var chores sync.WaitGroup
	defer chores.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	chores.Go(func() { sweep(ctx, env) })
	chores.Go(func() { measure(ctx, env) })
	return worker.Share(ctx, env, role, env.MaxRuns, func(held context.Context, name string) error {
		defer chores.Go(func() { _ = tidy(ctx, env, name) }) // The sweep makes up for a failure.
		return serve(held, env, name)
	})
}

// A run is one estimator's work on one submission.
type run struct {
	env         worker.Env
	step        contracts.Step
	procedure   inference.Procedure
	feed        *feed
	stageObject string // holds the last stage, if that was too large for a message
	asks        <-chan bus.Envelope
	costs       []contracts.Cost
	reporter    *reporter
	objects     map[[sha256.Size]byte]string // of the large payloads stored so far, by their digests
}

func serve(ctx context.Context, env worker.Env, name string) error {
	submission, err := env.Bus.Last(ctx, contracts.Runs, name, contracts.SubmissionToken)
	if err != nil {
		return err
	}
	r := &run{env: env, step: contracts.Step{Run: name, Stamp: submission.Time.UnixNano(), Version: env.Version}}
	r.objects = map[[sha256.Size]byte]string{}
	status, _, err := env.Bus.Status(ctx, name)
	if err != nil {
		return err
	}
	status.Starts++
	if status.Starts > maxStarts {
		return env.Fail(ctx, name, r.step.Stamp, fmt.Errorf("%d estimators died on this run; they may need more memory", maxStarts))
	}
	if err := env.Bus.SetStatus(ctx, name, status); err != nil {
		return err
	}
	var reporting sync.WaitGroup
	defer reporting.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r.reporter = &reporter{status: *status, forecast: forecast{threads: float64(max(env.Threads, 1))}}
	reporting.Go(func() {
		r.reporter.publish(ctx, env, name, r.step.Stamp)
		stop()
	})

	// A procedure cannot be interrupted, so it runs aside and is abandoned if need be.
	stamp, done := r.step.Stamp, make(chan error, 1)
	go func() { done <- worker.Guard(func() error { return r.complete(ctx, submission) }) }()
	select {
	case err = <-done:
	case <-ctx.Done():
	}
	if err == nil || ctx.Err() != nil {
		return nil
	}
	return env.Fail(ctx, name, stamp, err)
}

// complete takes the run from its submission to its outcome.
func (r *run) complete(ctx context.Context, submission bus.Envelope) error {
	input, err := r.input(ctx, submission)
	if err != nil {
		return err
	}
	if r.asks, err = r.env.Bus.Listen(ctx, contracts.AskSubject(r.step.Run)); err != nil {
		return err
	}
	if r.procedure, err = inference.New(input, r.env.Threads); err != nil {
		return err
	}
	// The status has no name yet if another program submitted the run, or the broker restarted.
	r.reporter.update(func(s *contracts.Status) {
		s.Name, r.reporter.forecast.other = path.Base(input.Setups[0].File), r.procedure.OtherSeconds()
	})
	for ; ctx.Err() == nil; r.step.Stage++ {
		var orders []study.Order
		r.reporter.compute(func() { orders, err = r.procedure.Next() })
		if err != nil {
			return err
		} else if len(orders) == 0 {
			return r.finish(ctx)
		}
		rows, err := r.newAssembler(ctx, orders)
		if err != nil {
			return err
		}
		if err := r.collect(ctx, rows); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) newAssembler(ctx context.Context, orders []study.Order) (*assembler, error) {
	a := &assembler{stage: contracts.Stage{Step: r.step}, open: map[int]*draw{}}
	for _, o := range orders {
		if catalogue.Work(o.Kind().Name) != o.Kind() {
			return nil, fmt.Errorf("the kind of work %q is not in the catalogue", o.Kind().Name)
		}
		st, err := r.env.Study(ctx, r.step, o.Study)
		if err != nil {
			return nil, err
		}
		shape, err := st.Shape(o)
		if err != nil {
			return nil, err
		}
		a.order(o, shape)
	}
	return a, nil
}

func (r *run) input(ctx context.Context, envelope bus.Envelope) (*inference.Input, error) {
	var submission contracts.Submission[inference.Input]
	err := r.env.Bus.Open(ctx, envelope, &submission)
	for _, object := range submission.Tables {
		if err == nil {
			var table []byte
			table, err = r.env.Bus.Get(ctx, object, 8*contracts.MaxBody)
			submission.Input.Tables = append(submission.Input.Tables, table)
		}
	}
	if errors.Is(err, bus.ErrAbsent) {
		err = contracts.Reject(contracts.Malformed, "an object that it names is missing or damaged")
	}
	if contracts.IsRejection(err) {
		r.env.Bus.SetAside(ctx, role, envelope, err)
		return nil, fault.Usage("the submission cannot be read: %w", err)
	}
	return &submission.Input, err
}

func (r *run) finish(ctx context.Context) (err error) {
	r.reporter.update(func(s *contracts.Status) {
		s.Stage, s.Draws, s.DrawsDone, s.Loci = writing, 0, 0, s.LociDone
		r.reporter.forecast.loci.left = 0
	})
	var files map[string][]byte
	r.reporter.compute(func() { files, err = r.procedure.Files() })
	if err != nil {
		return err
	}
	stored, err := r.env.Bus.PutFiles(ctx, r.step.Run, files)
	if err != nil {
		return err
	}
	return r.env.End(ctx, r.step.Run, r.step.Stamp, contracts.Outcome{State: contracts.Done, Files: stored})
}
