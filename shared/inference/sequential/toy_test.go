package sequential

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// A toy is a model whose sums over any number of loci can be drawn at once, and whose posterior is known.
type toy struct {
	prior *prior.Joint
	sums  func(values []float64, loci float64, rng *random.Stream) []float64
}

func free(parameters ...prior.Parameter) *prior.Joint { return &prior.Joint{Free: parameters} }

// normalToy has independent terms of variance 1 about the given means.
func normalToy(joint *prior.Joint, means func(v []float64) []float64) toy {
	return toy{joint, func(values []float64, loci float64, rng *random.Stream) []float64 {
		sums := means(values)
		for i, mean := range sums {
			sums[i] = loci*mean + math.Sqrt(loci)*rng.Normal()
		}
		return sums
	}}
}

// poissonToy counts independent events at the given rates.
func poissonToy(joint *prior.Joint, rates func(v []float64) []float64) toy {
	return toy{joint, func(values []float64, loci float64, rng *random.Stream) []float64 {
		sums := rates(values)
		for i, rate := range sums {
			sums[i] = float64(rng.Poisson(loci * rate))
		}
		return sums
	}}
}

func locusSums(terms []float64) sumstat.Sums {
	s := sumstat.Sums{Loci: 1, Terms: terms}
	for i, x := range terms {
		for _, y := range terms[:i+1] {
			s.Products = append(s.Products, x*y)
		}
	}
	return s
}

func (m toy) observe(truth []float64, loci int, seed uint64) (total sumstat.Sums) {
	rng := random.New(seed, 1)
	for range loci {
		total.Add(locusSums(m.sums(truth, 1, &rng)))
	}
	return total
}

func toyProblem(observed sumstat.Sums, seed uint64, toys ...toy) *problem {
	p := &problem{
		loci: observed.Loci, terms: len(observed.Terms), cost: 1, seed: seed,
		observed: newObservation(observed, nil), finish: slices.Clone[[]float64],
	}
	for i := range p.terms {
		p.statistics = append(p.statistics, fmt.Sprint("s", i))
	}
	for i, m := range toys {
		p.models = append(p.models, analysis.Model{Name: fmt.Sprint("m", i), Weight: 1 / float64(len(toys)), Prior: m.prior})
	}
	return p
}

func (m toy) rows(p *problem, o study.Order) []study.Row {
	rows, loci := make([]study.Row, o.Count), cmp.Or(o.Sampled, p.loci)
	for j, values := range o.Values {
		rng := random.New(p.seed, 2, uint64(o.Round), uint64(o.Model), uint64(j))
		rows[j] = study.Row{Index: j, Values: values, Sums: sumstat.Sums{Loci: loci, Terms: m.sums(values, float64(loci), &rng)}}
	}
	return rows
}

// solve runs a problem to its end. Arrange gives the order in which an order's rows arrive, and may change them.
// The last toy simulates any windows.
func solve(t testing.TB, p *problem, arrange func([]study.Row), toys ...toy) (*Run, *result.Outcome) {
	t.Helper()
	r, err := newRun(p)
	if err != nil {
		t.Fatal(err)
	}
	for {
		orders, err := r.Next()
		if err != nil {
			t.Fatal(err)
		}
		if len(orders) == 0 {
			break
		}
		for i, o := range orders {
			m := toys[o.Model]
			if o.Work == Windows {
				m = toys[len(toys)-1]
			}
			rows := m.rows(p, o)
			if arrange != nil {
				arrange(rows)
			}
			for _, row := range rows {
				r.Add(i, row)
			}
		}
	}
	outcome, err := r.Outcome()
	if err != nil {
		t.Fatal(err)
	}
	return r, outcome
}

// infer analyses one data set from the toy, and returns its means too.
func (m toy) infer(t testing.TB, truth []float64, loci int, seed uint64) (*result.Outcome, []float64) {
	t.Helper()
	observed := m.observe(truth, loci, seed)
	_, outcome := solve(t, toyProblem(observed, seed, m), nil, m)
	return outcome, floats.ScaleTo(make([]float64, len(observed.Terms)), 1/float64(loci), observed.Terms)
}

func margin(o *result.Outcome, f func(values []float64) float64) numeric.Margin {
	var column []float64
	for _, values := range o.Models[0].Draws {
		column = append(column, f(values))
	}
	return numeric.NewMargin(column, o.Models[0].Weights, false)
}

func parameter(i int) func([]float64) float64 { return func(v []float64) float64 { return v[i] } }

// wantNormal compares a margin with the exact normal posterior. The method may be up to 60% wider,
// never 12% narrower, and off centre by 0.6 standard deviations.
func wantNormal(t *testing.T, name string, m numeric.Margin, mean, sd float64) {
	t.Helper()
	width := (m.Quantile(0.975) - m.Quantile(0.025)) / (2 * 1.96 * sd)
	if offset := (m.Quantile(0.5) - mean) / sd; !(math.Abs(offset) < 0.6 && width > 0.88 && width < 1.6) {
		t.Errorf("%s: median off by %.2f SD, and interval %.2f times the exact one", name, offset, width)
	}
}
