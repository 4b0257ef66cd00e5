// Package choice gives the posterior probabilities of models from a reference table for each.
package choice

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/abc/forest"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

// MostModels is how many models can be compared.
const MostModels = 64

// fewestRows is the least that a model's table may have.
const fewestRows = 20

// heldOutRows is how many simulations of each model are classified without themselves.
const heldOutRows = 1500

// A Result holds the answers for some observed vectors, and how well the models can be told apart.
type Result struct {
	Method        string      // abc.Rejection or abc.Forest
	Probabilities [][]float64 // for each observed vector, of each model; they add up to 1
	// Confusion[i][j] counts held-out simulations of model i for which model j was the most probable.
	Confusion  [][]int
	PriorError float64 // the chance of choosing wrongly, with models drawn by their weights
}

// Choose compares models whose tables have the same statistics and whose prior probabilities are
// weights. The method rejection gives shares of the accepted rows; any other, calibrated probabilities
// from a classification forest. One call for many vectors costs little more than a call for one.
func Choose(tables []*abc.Table, weights []float64, observed [][]float64, settings abc.Settings, threads int) (*Result, error) {
	if len(tables) < 2 || len(tables) > MostModels {
		return nil, fault.Usage("there are %d models; a model choice compares from 2 to %d", len(tables), MostModels)
	}
	if smallest := slices.MinFunc(tables, func(a, b *abc.Table) int { return a.Len() - b.Len() }).Len(); smallest < fewestRows {
		return nil, fault.Usage("a model has %d simulations; a model choice needs at least %d of each, and thousands for a result to rely on", smallest, fewestRows)
	}
	p := newPool(tables)
	settings, err := settings.Resolve(len(p.labels), 0)
	if err != nil {
		return nil, fault.Usage("%w", err)
	}
	var lone []float64
	if len(observed) == 1 {
		lone = observed[0]
	}
	space := abc.NewSpace(p.head(abc.PilotRows), settings.Scale, lone)
	if space.Dims() == 0 {
		return nil, fault.Usage("no statistic varies among the simulations, so they cannot tell models apart; check that the priors and rates give the data sets SNPs")
	}
	points := linear.Fill(len(p.labels), space.Dims(), threads, func(dst []float64, i int) { space.Apply(dst, p.stats(i)) })
	targets := linear.NewPoints(len(observed), space.Dims())
	for i, stats := range observed {
		if len(stats) != len(tables[0].Statistics) {
			return nil, fmt.Errorf("choice: %d observed statistics for tables of %d", len(stats), len(tables[0].Statistics))
		}
		space.Apply(targets.Row(i), stats)
	}

	r := &Result{Method: abc.Forest}
	var evidence [][]float64 // for the targets and then the held-out rows, in proportion to each model's likelihood
	if settings.Method == abc.Rejection {
		r.Method, evidence = abc.Rejection, p.shares(points, targets, settings.Accepted(len(p.labels)), threads)
	} else {
		evidence = p.classify(points, targets, settings.Seed, threads)
	}
	for _, e := range evidence {
		floats.Mul(e, weights)
		numeric.Normalise(e)
	}
	r.Probabilities = evidence[:len(observed)]
	r.confuse(p, evidence[len(observed):], weights)
	return r, nil
}

func (r *Result) confuse(p *pool, probabilities [][]float64, weights []float64) {
	counts := make([]int, len(weights))
	for range weights {
		r.Confusion = append(r.Confusion, make([]int, len(weights)))
	}
	for k, row := range p.heldOut {
		r.Confusion[p.labels[row]][floats.MaxIdx(probabilities[k])]++
		counts[p.labels[row]]++
	}
	for m, n := range counts {
		r.PriorError += weights[m] / linear.LongSum(weights) * float64(n-r.Confusion[m][m]) / float64(n)
	}
}

// A pool is the models' tables dealt into one, a row of each in turn, so that the pilot holds them
// all and ties favour none.
type pool struct {
	tables  []*abc.Table
	labels  []uint8 // each row's model
	sources []int32 // and its row there
	heldOut []int
}

func newPool(tables []*abc.Table) *pool {
	p := &pool{tables: tables}
	longest := slices.MaxFunc(tables, func(a, b *abc.Table) int { return a.Len() - b.Len() }).Len()
	for i := range longest {
		for m, t := range tables {
			if i >= t.Len() {
				continue
			}
			if i >= t.Len()-heldOutRows {
				p.heldOut = append(p.heldOut, len(p.labels))
			}
			p.labels, p.sources = append(p.labels, uint8(m)), append(p.sources, int32(i))
		}
	}
	return p
}

func (p *pool) stats(row int) []float64 { return p.tables[p.labels[row]].Vector(int(p.sources[row])) }

func (p *pool) head(rows int) *abc.Table {
	t := abc.NewTable(nil, p.tables[0].Statistics, min(rows, len(p.labels)))
	for i := range t.Len() {
		t.Set(i, nil, p.stats(i))
	}
	return t
}

// shares returns the part of each model's table that is among the k nearest rows.
func (p *pool) shares(points, targets linear.Points, k, threads int) [][]float64 {
	evidence := make([][]float64, targets.Len()+len(p.heldOut))
	countFrom := func(first int) func(int, []abc.Neighbour) {
		return func(i int, rows []abc.Neighbour) {
			e := make([]float64, len(p.tables))
			for _, n := range rows {
				e[p.labels[n.Row]]++
			}
			for m, t := range p.tables {
				e[m] /= float64(t.Len())
			}
			evidence[first+i] = e
		}
	}
	abc.Nearest(points, targets, nil, k, threads, countFrom(0))
	abc.Nearest(points, points.Pick(p.heldOut), p.heldOut, k, threads, countFrom(targets.Len()))
	return evidence
}

// classify returns a forest's votes, calibrated on the held-out rows for models of equal weight.
func (p *pool) classify(points, targets linear.Points, seed uint64, threads int) [][]float64 {
	const stream = 0xabcc
	models := len(p.tables)
	points, asked := p.withDiscriminants(points, targets, threads)
	features := forest.NewFeatures(points, threads)
	var queries []forest.Query
	for i := range asked.Len() {
		queries = append(queries, features.At(asked.Row(i)))
	}
	truths := make([]uint8, len(p.heldOut))
	for k, row := range p.heldOut {
		queries, truths[k] = append(queries, features.OutOfBag(row)), p.labels[row]
	}
	rng := random.New(seed, stream)
	votes := features.Classify(p.labels, models, queries, rng.Uint64(), threads)
	c := calibrate(votes[targets.Len():], truths)
	for i, v := range votes {
		votes[i] = c.probabilities(v)
	}
	return votes
}
