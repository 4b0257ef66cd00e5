// Package simulator is the service that turns draws into genotypes.
package simulator

import (
	"context"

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
		var simulators worker.Scratch[*study.Simulator]
		var block genotype.Block
		sink := newSink()
		return func(ctx context.Context, t *worker.Task, _ *contracts.Job) error {
			simulator := simulators.For(t.Study, t.Study.NewSimulator)
			if t.Order.Purpose == study.Genealogies {
				// Branch lengths are sums already, and leave the statistics service nothing to do.
				return t.PublishSums(ctx, func(i int) (sumstat.Sums, error) {
					place, err := begin(ctx, env, t, simulator, i)
					if err != nil {
						return sumstat.Sums{}, err
					}
					return simulator.Branches(place)
				})
			}
			return sink(ctx, t, func(i int) (*genotype.Block, error) {
				place, err := begin(ctx, env, t, simulator, i)
				if err != nil {
					return nil, err
				}
				return &block, simulator.Block(&block, place)
			})
		}
	})
}

// begin readies the simulator for the task's i-th block, counts it, and returns its place in its draw.
func begin(ctx context.Context, env worker.Env, t *worker.Task, simulator *study.Simulator, i int) (place int, err error) {
	draw, place := t.At(i)
	if err = ctx.Err(); err == nil && (i == 0 || place == 0) {
		err = simulator.Prepare(t.Order, t.Order.First+draw, t.Draw(draw))
	}
	if err != nil {
		return 0, err
	}
	first, end := t.Study.Span(t.Order, place)
	env.Metrics.Loci.Add(float64(end - first))
	if place == t.Blocks-1 {
		env.Metrics.Datasets.Inc()
	}
	return place, nil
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
			if before > 0 && len(data)+8*(len(t.Values)+len(sizes)) > contracts.MaxInline-4096 {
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
