package study

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// Execute runs a procedure to its end in a bare loop, without services. Tests and benchmarks
// compare the pipeline with it.
func Execute(ctx context.Context, studies []*Study, p Procedure, threads int) error {
	for {
		orders, err := p.Next()
		if err != nil || len(orders) == 0 {
			return err
		}
		for i, o := range orders {
			if err := studies[o.Study].Rows(ctx, o, threads, func(row Row) { p.Add(i, row) }); err != nil {
				return err
			}
		}
	}
}

// Rows simulates and summarises an order, and hands each row to add: one at a time, in any sequence.
func (s *Study) Rows(ctx context.Context, o Order, threads int, add func(Row)) error {
	var (
		taken  atomic.Int64
		adding sync.Mutex
	)
	group, ctx := errgroup.WithContext(ctx)
	for range max(1, threads) {
		group.Go(func() error {
			simulator, summariser := s.NewSimulator(), s.NewSummariser()
			var block genotype.Block
			for i := int(taken.Add(1)) - 1; i < o.Count; i = int(taken.Add(1)) - 1 {
				row, err := simulator.row(ctx, o, o.First+i, summariser, &block)
				if err != nil {
					return err
				}
				adding.Lock()
				add(row)
				adding.Unlock()
			}
			return nil
		})
	}
	return group.Wait()
}

func (s *Simulator) row(ctx context.Context, o Order, index int, summariser *Summariser, block *genotype.Block) (Row, error) {
	values, err := s.study.Draw(o, index)
	if err != nil {
		return Row{}, err
	}
	row := Row{Index: index, Values: values}
	if err := s.Prepare(o, index, values); err != nil {
		return Row{}, err
	}
	for b := range s.study.Blocks(o) {
		var sums sumstat.Sums
		if o.Purpose == Genealogies {
			sums, err = s.Branches(b)
		} else if err = s.Block(block, b); err == nil {
			sums = summariser.Block(o, block)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return Row{}, err
		}
		row.Sums.Add(sums)
	}
	return row, nil
}
