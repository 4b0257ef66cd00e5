package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/bus"
)

// ErrEnded is the cause that ends the context of a run that was finished, cancelled or deleted.
var ErrEnded = errors.New("the run has ended")

// Share calls serve for each open run whose lease this replica gets, for at most limit runs at
// once, until ctx ends. serve's context ends with the run or the lease.
func Share(ctx context.Context, env Env, role string, limit int, serve func(ctx context.Context, run string) error) error {
	events, err := env.Bus.Listen(ctx, contracts.EventPrefix+">")
	if err != nil {
		return err
	}
	env.expectRejections(role)
	env.Metrics.Held.WithLabelValues(role)
	s := sharer{env: env, role: role, serve: serve, held: map[string]holding{}}
	defer s.wait.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for {
		if err := s.review(ctx, limit); err != nil {
			return unlessDone(ctx, err)
		}
		// An event can be lost, and a lease expires without one.
		select {
		case <-events:
		case <-time.After(env.Bus.Beat()):
		case <-ctx.Done():
			return nil
		}
	}
}

type sharer struct {
	env   Env
	role  string
	serve func(context.Context, string) error
	held  map[string]holding
	seen  map[string]bool // the runs that were open at the last review
	wait  sync.WaitGroup
}

type holding struct {
	stop context.CancelCauseFunc
	done <-chan struct{}
}

// review lets go of the runs that have ended, and takes up those that nobody holds.
func (s *sharer) review(ctx context.Context, limit int) error {
	runs, err := s.env.Bus.Runs(ctx)
	if err != nil {
		return err
	}
	for run, h := range s.held {
		if !runs[run] {
			h.stop(ErrEnded)
		}
		select {
		case <-h.done:
			delete(s.held, run)
		default:
		}
	}
	// New runs come first: most of the others are some replica's already.
	var fresh, known []string
	for run, open := range runs {
		if open && s.seen[run] {
			known = append(known, run)
		} else if open {
			fresh = append(fresh, run)
		}
	}
	s.seen = runs
	s.env.Metrics.Open.Set(float64(len(fresh) + len(known)))
	return s.claim(ctx, append(fresh, known...), limit)
}

func (s *sharer) claim(ctx context.Context, runs []string, limit int) error {
	yield := true
	for _, run := range runs {
		if _, mine := s.held[run]; mine || len(s.held) >= limit {
			continue
		}
		if yield { // A replica with more runs asks later, which spreads them.
			_ = bus.Sleep(ctx, time.Duration(min(len(s.held), 10))*2*time.Millisecond)
		}
		lease, err := s.env.Bus.Acquire(ctx, s.role, run)
		if yield = err == nil; yield {
			s.hold(ctx, run, lease)
		} else if !errors.Is(err, bus.ErrExists) {
			return err
		}
	}
	return nil
}

func (s *sharer) hold(ctx context.Context, run string, lease *bus.Lease) {
	ctx, stop := context.WithCancelCause(ctx)
	s.held[run] = holding{stop, ctx.Done()}
	log, held := s.env.Log.With("role", s.role, "run", run), s.env.Metrics.Held.WithLabelValues(s.role)
	log.Info("took up a run")
	held.Inc()
	var work sync.WaitGroup
	work.Go(func() { stop(lease.Keep(ctx)) })
	work.Go(func() {
		err := Guard(func() error { return s.serve(ctx, run) })
		if err != nil && ctx.Err() == nil {
			log.Warn("cannot serve a run", "error", err)
		}
		stop(err)
	})
	s.wait.Go(func() {
		work.Wait()
		lease.Release()
		held.Dec()
		log.Info("let go of a run", "because", context.Cause(ctx))
	})
}
