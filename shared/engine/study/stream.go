package study

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// Stream simulates one data set on several threads, in bounded memory. Each thread turns its blocks
// into values with a function from newConverter, which is also given the block's first locus.
// The values reach use in the order of the blocks.
func Stream[T any](ctx context.Context, s *Study, model int, values []float64, threads int,
	newConverter func() func(b *genotype.Block, first int) T, use func(T) error,
) error {
	o := Order{Purpose: Single, Model: model}
	blocks := s.Blocks(o)
	group, ctx := errgroup.WithContext(ctx)
	// Thread i makes every len(made)-th block, so reading the channels in turn restores the order.
	made := make([]chan T, max(1, min(threads, blocks)))
	for i := range made {
		made[i] = make(chan T, 4)
		group.Go(func() error {
			simulator, convert := s.NewSimulator(), newConverter()
			if err := simulator.Prepare(o, 0, values); err != nil {
				return err
			}
			var block genotype.Block
			for b := i; b < blocks; b += len(made) {
				if err := simulator.Block(&block, b); err != nil {
					return err
				}
				first, _ := s.Span(o, b)
				select {
				case made[i] <- convert(&block, first):
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			return nil
		})
	}
	group.Go(func() error {
		for b := range blocks {
			select {
			case value := <-made[b%len(made)]:
				if err := use(value); err != nil {
					return err
				}
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	return group.Wait()
}
