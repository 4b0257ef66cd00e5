package composite

import (
	"cmp"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/numeric/optimise"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"gonum.org/v1/gonum/floats"
)

// Draws are made by randomising and then optimising (Oliver et al. 1996; Bardsley et al. 2014): each is the best
// fit to the data plus noise, pulled towards a draw from the prior. That is exact for a linear model, follows
// ridges and bounds, and returns an idle parameter's prior.

// A drawJob asks for DrawsEach draws around a mode.
type drawJob struct {
	Mode  []float64 `msgpack:"mode"`
	Seed  uint64    `msgpack:"seed"`
	Weigh bool      `msgpack:"weigh"`
	Work  float64   `msgpack:"work"` // if above 0, about the most for each draw
}

const (
	// DrawsEach is the draws of one job.
	DrawsEach = 4
	// Before the values come the work, the draws that the tangent did not give, and each draw's log weight.
	drawTerms = 2 + DrawsEach
	// slowDraw is how many times the work of the mode's tangent a draw may take. Stiff corners would take far more.
	slowDraw = 30
	// mostWeight keeps one draw from standing for a whole model.
	mostWeight = 6
	// straight is how far a cost may be from the tangent's promise, for the tangent's draw to stand.
	straight = 0.7
)

// A drawer holds what all draws around a mode share.
type drawer struct {
	*coordinates
	cost *optimise.Penalised
	mode optimise.Point
	rng  random.Stream
}

func (e *evaluator) newDrawer(m *Model, job *drawJob) *drawer {
	d := &drawer{coordinates: newCoordinates(m.Prior()), rng: random.New(job.Seed, forDraws)}
	d.cost = e.cost(m, d.coordinates)
	defer func(before bool) { e.patient = before }(e.patient)
	e.patient = true
	d.mode = d.cost.Evaluate(d.place(job.Mode))[0]
	d.mode.Tangent = d.cost.Differentiate(d.mode.At)
	return d
}

// A trial is one randomised cost, with the mode under it and the minimum that the mode's tangent gives.
type trial struct {
	cost     optimise.Penalised
	mode     optimise.Point
	at       []float64
	promised float64
}

func (d *drawer) next() (*trial, error) {
	centre, err := d.Sample(&d.rng)
	if err != nil {
		return nil, err
	}
	t := &trial{cost: *d.cost}
	t.cost.Centre, t.cost.Noise = d.place(centre), make([]float64, d.cost.Count)
	for j, x := range t.cost.Centre {
		t.cost.Centre[j] = d.score(j, x)
	}
	for bin := range t.cost.Noise {
		t.cost.Noise[bin] = d.rng.Normal()
	}
	t.mode = t.cost.Point(d.mode.At, slices.Clone(d.mode.Residuals))
	t.mode.Tangent = d.mode.Tangent
	t.at, t.promised = t.cost.Step(t.mode, 0)
	return t, nil
}

func (d *drawer) evidence(around optimise.Point) float64 {
	least, volume := d.cost.Laplace(around)
	return -least/2 - volume
}

func (e *evaluator) draw(m *Model, job *drawJob, terms []float64) error {
	before, d := e.solver.Work, e.newDrawer(m, job)
	tangent := e.solver.Work - before
	trials, places := make([]*trial, DrawsEach), make([][]float64, DrawsEach)
	for i := range trials {
		var err error
		if trials[i], err = d.next(); err != nil {
			return err
		}
		places[i] = trials[i].at
	}
	for i, plain := range d.cost.Evaluate(places...) {
		t := trials[i]
		end := t.cost.Point(plain.At, plain.Residuals)
		if !(math.Abs(end.Cost-t.promised) < straight) {
			terms[1]++
			if !(end.Cost < t.mode.Cost) {
				end = t.mode
			}
			limit := e.solver.Work + min(slowDraw*tangent, max(cmp.Or(job.Work, math.Inf(1)), 3*tangent))
			end = t.cost.Minimise(end, optimise.Limits{Gain: 0.12, Steps: 20, Spent: func() bool { return e.solver.Work > limit }})
		}
		copy(terms[drawTerms+i*len(end.At):], d.values(end.At))
		if job.Weigh {
			floats.Sub(end.Residuals, t.cost.Noise)
			end = d.cost.Point(end.At, end.Residuals)
			end.Tangent = d.cost.Differentiate(end.At)
			terms[2+i] = d.evidence(end) - d.evidence(d.mode)
		}
	}
	terms[0] = e.solver.Work - before
	return nil
}

// A Sample is some draws around one fit.
type Sample struct {
	Values [][]float64
	// Weights are each draw's own estimate of the evidence, over the mode's (Oliver 2017). Where the model is linear they
	// are 1. They are larger where the data constrain less, as for a change of size just after a split.
	Weights []float64
	curved  int // the draws that the tangent did not give
}

// Draw returns at least so many draws around each fit, under the metric. Unless they are weighed, their weights are 1.
func (p *Problem) Draw(fits []Fit, counts []int, weigh bool) ([]Sample, error) {
	var tasks []task
	var owners []int
	most := 0
	for i, f := range fits {
		for range (counts[i] + DrawsEach - 1) / DrawsEach {
			t := newTask(f.Model)
			t.Draw = &drawJob{f.Values, p.Seed(), weigh, p.DrawWork}
			tasks, owners = append(tasks, t), append(owners, i)
			most = max(most, len(f.Values))
		}
	}
	rows, err := p.order(Draws, tasks, drawTerms+DrawsEach*most, 0)
	samples := make([]Sample, len(fits))
	for k, row := range rows {
		s, free := &samples[owners[k]], len(fits[owners[k]].Values)
		p.Work += row[0]
		s.curved += int(row[1])
		for n := range DrawsEach {
			weight := min(math.Exp(row[2+n]), mostWeight)
			if math.IsNaN(weight) {
				weight = 1
			}
			s.Values, s.Weights = append(s.Values, row[drawTerms+n*free:][:free:free]), append(s.Weights, weight)
		}
	}
	return samples, err
}

// Posterior returns draws around one fit: a thousand where its tangent gives them, and otherwise as many as some
// work allows, but at least the fewest.
func (p *Problem) Posterior(f Fit, work float64, fewest int) ([][]float64, error) {
	const first, most = 32, 1000
	before := p.Work
	all, err := p.Draw([]Fit{f}, []int{first}, false)
	if err != nil || len(f.Values) == 0 {
		return all[0].Values, err
	}
	draws := all[0].Values
	if all[0].curved > first/16 {
		affordable := int(min(work/(p.Work-before)*first, most))
		all, err = p.Draw([]Fit{f}, []int{max(affordable, fewest, first) - first}, false)
		return slices.Concat(draws, all[0].Values), err
	}
	d := p.local.newDrawer(f.Model, &drawJob{Mode: f.Values, Seed: p.Seed()})
	chain := d.newChain()
	draws = nil
	for try := 0; len(draws) < most && try < 2*most; try++ {
		t, err := d.next()
		if err != nil {
			return nil, err
		}
		chain.mix(t.at)
		if values := d.values(t.at); d.Allows(values) {
			draws = append(draws, values)
		}
	}
	return draws, nil
}
