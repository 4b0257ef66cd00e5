package study

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// A Work is a kind of work: what becomes of each draw of an order. The services know it by its name,
// through the list in shared/inference/catalogue. It has a summariser or a handler, each for one goroutine.
type Work struct {
	Name string
	// Shape checks an order, and describes each of its draws. It is called for every job, with the order
	// cut down to the job's draws.
	Shape func(*Study, Order) (Shape, error)
	// NewSummariser is for work on the genotypes of the order's model, which the statistics service does.
	NewSummariser func(*Study) Summariser
	// NewHandler is for any other work, which the simulator service does alone.
	NewHandler func(*Study) Handler
}

// A Shape is the size of a draw. Its blocks can be done apart, and their sums are added in order.
type Shape struct {
	Blocks          int
	Loci            int // simulated; 0 for work that simulates nothing
	Values          int
	Terms, Products int // the lengths of each block's sums
}

// A Summariser sums one block of genotypes.
type Summariser func(*genotype.Block) sumstat.Sums

// A Handler does one block of the draw with this index and these values. The sums must depend on its
// arguments and the study alone, whatever it has kept from earlier calls. An error ends the run.
type Handler func(ctx context.Context, o Order, index int, values []float64, block int) (sumstat.Sums, error)

// The work on statistics.
var (
	// Statistics sums the terms of the study's statistics.
	Statistics = statisticsWork("statistics", false)
	// Covariances also sums their cross-products.
	Covariances = statisticsWork("covariances", true)
)

func statisticsWork(name string, products bool) *Work {
	return &Work{
		Name: name,
		Shape: func(s *Study, o Order) (Shape, error) {
			shape, err := s.genotypeShape(o, s.Statistics.Terms())
			if products {
				shape.Products = shape.Terms * (shape.Terms + 1) / 2
			}
			return shape, err
		},
		NewSummariser: func(s *Study) Summariser {
			summariser := s.Statistics.NewSummariser()
			return func(b *genotype.Block) sumstat.Sums { return summariser.Block(b, products) }
		},
	}
}

// genotypeShape is that of loci simulated under one of the analysis's models.
func (s *Study) genotypeShape(o Order, terms int) (Shape, error) {
	if o.Model < 0 || o.Model >= len(s.Analysis.Models) {
		return Shape{}, fmt.Errorf("the study has no model %d", o.Model)
	}
	return Shape{Blocks: s.Blocks(o), Loci: s.Loci(o), Values: len(s.Analysis.Models[o.Model].Prior.Free), Terms: terms}, nil
}

// Stated is the Shape of work that the order describes by itself: each draw is one block, which takes
// the order's Values and returns the order's number of Terms.
func Stated(_ *Study, o Order) (Shape, error) {
	if len(o.Values) == 0 || o.Terms < 1 {
		return Shape{}, errors.New("the order must give its draws' values, and the length of their results")
	}
	return Shape{Blocks: 1, Values: len(o.Values[0]), Terms: o.Terms}, nil
}

// Shape describes each of an order's draws, or says why the study cannot take the order.
func (s *Study) Shape(o Order) (Shape, error) {
	shape, err := o.Kind().Shape(s, o)
	uneven := func(values []float64) bool { return len(values) != shape.Values }
	if err == nil && o.Values != nil && (len(o.Values) != o.Count || slices.ContainsFunc(o.Values, uneven)) {
		err = fmt.Errorf("the order does not have %d values for each of its %d draws", shape.Values, o.Count)
	}
	return shape, err
}

// Simulated returns the loci that an order simulates in all.
func (s *Study) Simulated(o Order) int64 {
	shape, _ := s.Shape(o) // Whoever carries the order out reports its error.
	return int64(o.Count) * int64(shape.Loci)
}

// Check returns an error for sums of another shape, which the estimator would ask for again for ever.
func (s Shape) Check(sums sumstat.Sums) error {
	if len(sums.Terms) != s.Terms || len(sums.Products) != s.Products {
		return fmt.Errorf("a block gave %d terms and %d products, in place of %d and %d",
			len(sums.Terms), len(sums.Products), s.Terms, s.Products)
	}
	return nil
}

// NewHandler returns one goroutine's handler for any kind of work. For work on genotypes, it both simulates and summarises.
func (s *Study) NewHandler(w *Work) Handler {
	if w.NewHandler != nil {
		return w.NewHandler(s)
	}
	simulator, summarise := s.NewSimulator(), w.NewSummariser(s)
	var genotypes genotype.Block
	return func(_ context.Context, o Order, index int, values []float64, block int) (sumstat.Sums, error) {
		if err := simulator.Prepare(o, index, values); err != nil {
			return sumstat.Sums{}, err
		}
		if err := simulator.Block(&genotypes, block); err != nil {
			return sumstat.Sums{}, err
		}
		return summarise(&genotypes), nil
	}
}

// A Memory keeps one goroutine's handlers or simulators for the few studies and kinds of work that it
// served last. The zero value is ready.
type Memory[T any] struct{ kept map[memoryKey]T }

type memoryKey struct {
	study *Study
	work  *Work
}

// mostKept covers the work of a few runs at once, and lets go of that of the runs that have ended.
const mostKept = 8

// For returns the memory for a study and a kind of work, which it creates if need be.
func (m *Memory[T]) For(s *Study, w *Work, create func(*Study, *Work) T) T {
	memory, ok := m.kept[memoryKey{s, w}]
	if !ok {
		if m.kept == nil || len(m.kept) >= mostKept {
			m.kept = map[memoryKey]T{}
		}
		memory = create(s, w)
		m.kept[memoryKey{s, w}] = memory
	}
	return memory
}
