package study

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Execute runs a procedure to its end in a bare loop, without services. Tests and benchmarks
// compare the pipeline with it.
func Execute(ctx context.Context, studies []*Study, p Procedure, threads int) error {
	handlers := make([]Memory[Handler], max(1, threads))
	for {
		orders, err := p.Next()
		if err != nil || len(orders) == 0 {
			return err
		}
		if err := executeStage(ctx, studies, orders, handlers, p.Add); err != nil {
			return err
		}
	}
}

// Rows carries out an order, and hands each row to add: one at a time, in any sequence.
func (s *Study) Rows(ctx context.Context, o Order, threads int, add func(Row)) error {
	o.Study = 0
	return executeStage(ctx, []*Study{s}, []Order{o}, make([]Memory[Handler], max(1, threads)), func(_ int, row Row) { add(row) })
}

// executeStage has a goroutine for each of the handlers.
func executeStage(ctx context.Context, studies []*Study, orders []Order, handlers []Memory[Handler], add func(int, Row)) error {
	shapes := make([]Shape, len(orders))
	for i, o := range orders {
		var err error
		if shapes[i], err = studies[o.Study].Shape(o); err != nil {
			return err
		}
	}
	taken := make([]atomic.Int64, len(orders))
	var adding sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for thread := range handlers {
		group.Go(func() error {
			for i, o := range orders {
				for draw := int(taken[i].Add(1)) - 1; draw < o.Count; draw = int(taken[i].Add(1)) - 1 {
					s := studies[o.Study]
					row, err := s.row(ctx, o, shapes[i], o.First+draw, handlers[thread].For(s, o.Kind(), (*Study).NewHandler))
					if err != nil {
						return err
					}
					adding.Lock()
					add(i, row)
					adding.Unlock()
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (s *Study) row(ctx context.Context, o Order, shape Shape, index int, handle Handler) (Row, error) {
	values, err := s.Draw(o, index)
	if err != nil {
		return Row{}, err
	}
	row := Row{Index: index, Values: values}
	for block := range shape.Blocks {
		sums, err := handle(ctx, o, index, values, block)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return Row{}, err
		}
		if err := shape.Check(sums); err != nil {
			return Row{}, err
		}
		row.Sums.Add(sums)
	}
	return row, nil
}
