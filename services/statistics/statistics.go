// Package statistics is the service that turns genotypes into sums.
package statistics

import (
	"context"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/worker"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// Run summarises genotypes until ctx ends.
func Run(ctx context.Context, env worker.Env) error {
	return worker.Consume(ctx, env, contracts.Simulated, func() worker.Handler[contracts.Genotypes] {
		var block genotype.Block
		sink := NewSink()
		return func(ctx context.Context, t *worker.Task, message *contracts.Genotypes) error {
			data := message.Data
			return sink(ctx, t, func(i int) (*genotype.Block, error) {
				size := message.Sizes[i]
				if err := block.UnmarshalBinary(data[:size]); err != nil || !block.Fits(t.Study.Layout.Panel) {
					return nil, contracts.Reject(contracts.Malformed, "block %d is damaged, or is not of the run's samples", i)
				}
				data = data[size:]
				return &block, nil
			})
		}
	})
}

// NewSink returns the sink that summarises blocks and publishes vectors, for one goroutine.
func NewSink() worker.Sink {
	var summarisers study.Memory[study.Summariser]
	return func(ctx context.Context, t *worker.Task, source worker.Source) error {
		if t.Order.Work.NewSummariser == nil {
			return contracts.Reject(contracts.Malformed, "the work %s takes no genotypes", t.Order.Work.Name)
		}
		summarise := summarisers.For(t.Study, t.Order.Work, func(s *study.Study, w *study.Work) study.Summariser { return w.NewSummariser(s) })
		return t.PublishSums(ctx, func(i int) (sumstat.Sums, error) {
			block, err := source(i)
			if err != nil {
				return sumstat.Sums{}, err
			}
			return summarise(block), nil
		})
	}
}
