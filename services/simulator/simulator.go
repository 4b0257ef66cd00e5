// Package simulator is the service that turns draws into genotypes.
package simulator

import (
	"cmp"
	"context"
	"time"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/worker"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// Run serves jobs until ctx ends, and publishes their genotypes.
func Run(ctx context.Context, env worker.Env) error { return RunInto(ctx, env, newShipper) }

// RunInto is [Run] with another destination for the genotypes: a sink for each thread.
func RunInto(ctx context.Context, env worker.Env, newSink func() worker.Sink) error {
	return worker.Consume(ctx, env, contracts.Jobs, func() worker.Handler[contracts.Job] {
		thread := &thread{env: env, sink: newSink()}
		return func(ctx context.Context, t *worker.Task, _ *contracts.Job) error {
			began := time.Now()
			defer func() { env.Metrics.DrawSeconds.WithLabelValues(t.Order.Work.Name).Add(time.Since(began).Seconds()) }()
			if t.Order.Work.NewHandler != nil {
				return thread.handle(ctx, t)
			}
			return thread.simulate(ctx, t)
		}
	})
}

// A thread is one goroutine's memory.
type thread struct {
	env        worker.Env
	sink       worker.Sink
	handlers   study.Memory[study.Handler]
	simulators study.Memory[*study.Simulator]
	genotypes  genotype.Block
}

// handle does work that gives sums by itself, and leaves the statistics service nothing to do.
func (h *thread) handle(ctx context.Context, t *worker.Task) error {
	handler := h.handlers.For(t.Study, t.Order.Work, (*study.Study).NewHandler)
	return t.PublishSums(ctx, func(i int) (sumstat.Sums, error) {
		draw, block := t.At(i)
		sums, err := handler(ctx, t.Order, t.Order.First+draw, t.Draw(draw), block)
		h.count(t, block, min(sums.Loci, t.Shape.Loci))
		return sums, cmp.Or(err, ctx.Err())
	})
}

func (h *thread) simulate(ctx context.Context, t *worker.Task) error {
	simulator := h.simulators.For(t.Study, nil, func(s *study.Study, _ *study.Work) *study.Simulator { return s.NewSimulator() })
	return h.sink(ctx, t, func(i int) (*genotype.Block, error) {
		draw, block := t.At(i)
		if err := cmp.Or(ctx.Err(), simulator.Prepare(t.Order, t.Order.First+draw, t.Draw(draw))); err != nil {
			return nil, err
		}
		first, end := t.Study.Span(t.Order, block)
		h.count(t, block, end-first)
		return &h.genotypes, simulator.Block(&h.genotypes, block)
	})
}

func (h *thread) count(t *worker.Task, block, loci int) {
	h.env.Metrics.Loci.Add(float64(loci))
	if block < t.Blocks-1 {
		return
	}
	h.env.Metrics.Draws.WithLabelValues(t.Order.Work.Name).Inc()
	if t.Shape.Loci > 0 {
		h.env.Metrics.Datasets.Inc()
	}
}

// denseSites is the number of SNPs in a locus past which the hop to the statistics service costs
// more than a tenth of the simulation. For loci of 100 kb it costs half.
const denseSites = 2

// Shortcut returns sinks that publish a job's genotypes unless they are dense. Those go straight to
// a sink of the statistics service, which is in the same process.
func Shortcut(newStatistics func() worker.Sink) func() worker.Sink {
	return func() worker.Sink {
		ship, summarise := newShipper(), newStatistics()
		return func(ctx context.Context, t *worker.Task, source worker.Source) error {
			first, err := source(0)
			if err != nil {
				return err
			}
			sink := ship
			if first.All.Sites() > denseSites*first.Loci() {
				sink = summarise
			}
			return sink(ctx, t, func(i int) (*genotype.Block, error) {
				if i == 0 {
					return first, nil
				}
				return source(i)
			})
		}
	}
}

// shipSize is the size past which a message ends with its draw. The cost of a hop is by the byte
// from there on, and a draw that stays whole is summed to a single piece.
const shipSize = 256 << 10

// newShipper returns the sink that packs blocks into messages.
func newShipper() worker.Sink {
	var data []byte
	var sizes []int
	return func(ctx context.Context, t *worker.Task, source worker.Source) error {
		data, sizes = data[:0], sizes[:0]
		first := 0
		// ship sends the blocks before end, which take so many bytes, and keeps any later one.
		ship := func(end, bytes int) error {
			message := contracts.Genotypes{Batch: t.Cut(first, end), Seconds: t.Lap(), Sizes: sizes[:end-first], Data: data[:bytes]}
			err := t.Publish(ctx, contracts.Simulated, &message)
			data, sizes, first = append(data[:0], data[bytes:]...), append(sizes[:0], sizes[end-first:]...), end
			return err
		}
		for i := range t.Len() {
			block, err := source(i)
			if err != nil {
				return err
			}
			before := len(data)
			if data, err = block.AppendBinary(data); err != nil {
				return err
			}
			sizes = append(sizes, len(data)-before)
			if before > 0 && len(data)+8*(len(t.Values)+len(sizes)) > t.Room() {
				if err := ship(i, before); err != nil {
					return err
				}
			}
			if _, place := t.At(i); i == t.Len()-1 || (place == t.Blocks-1 && len(data) >= shipSize) {
				if err := ship(i+1, len(data)); err != nil {
					return err
				}
			}
		}
		return nil
	}
}
