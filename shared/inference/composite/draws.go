package composite

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/numeric/optimise"
	"github.com/demeflow/demeflow/shared/numeric/random"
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
	// A draw is also sought from its own draw of the prior, or from the best of some values, and the better fit is kept.
	FromPrior bool        `msgpack:"from_prior"`
	Starts    [][]float64 `msgpack:"starts"`
}

func (j *drawJob) suits(parameters int) bool {
	return len(j.Mode) == parameters && !slices.ContainsFunc(j.Starts, func(values []float64) bool { return len(values) != parameters })
}

const (
	// DrawsEach is the draws of one job.
	DrawsEach = 4
	// Before the values come the work, and each draw's log weight.
	drawTerms = 1 + DrawsEach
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
	cost        *optimise.Penalised
	mode        optimise.Point
	rng         random.Stream
	tangentWork float64 // of the mode and its tangent
}

func (e *evaluator) newDrawer(m *Model, job *drawJob) *drawer {
	d := &drawer{coordinates: newCoordinates(m.Prior()), rng: random.New(job.Seed, forDraws)}
	d.cost = e.cost(m, d.coordinates)
	defer func(before bool) { e.patient = before }(e.patient)
	e.patient = true
	work := e.solver.Work
	d.mode = d.cost.Evaluate(d.place(job.Mode))[0]
	d.mode.Tangent = d.cost.Differentiate(d.mode.At)
	d.tangentWork = e.solver.Work - work
	return d
}

// A trial is one randomised cost, with the mode under it and the minimum that the mode's tangent gives.
type trial struct {
	cost     optimise.Penalised
	mode     optimise.Point
	centre   []float64 // the prior's draw
	at       []float64
	promised float64
}

func (d *drawer) next() (*trial, error) {
	centre, err := d.Sample(&d.rng)
	if err != nil {
		return nil, err
	}
	t := &trial{cost: *d.cost, centre: d.place(centre)}
	t.cost.Centre, t.cost.Noise = slices.Clone(t.centre), make([]float64, d.cost.Count)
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

func (d *drawer) trials(count int) (trials []*trial, places [][]float64, err error) {
	for range count {
		t, err := d.next()
		if err != nil {
			return nil, nil, err
		}
		trials, places = append(trials, t), append(places, t.at)
	}
	return trials, places, nil
}

// borneOut reports whether the cost at the tangent's draw is what the tangent promised.
func (t *trial) borneOut(end optimise.Point) bool { return math.Abs(end.Cost-t.promised) < straight }

// cheapest returns the best of some points of the plain cost, under the trial's.
func (t *trial) cheapest(points []optimise.Point) optimise.Point {
	best := optimise.Point{Cost: math.Inf(1)}
	for _, plain := range points {
		if point := t.cost.Point(plain.At, slices.Clone(plain.Residuals)); point.Cost < best.Cost {
			best = point
		}
	}
	return best
}

func (e *evaluator) draw(m *Model, job *drawJob, terms []float64) error {
	const gain, steps = 0.12, 20
	before := e.solver.Work
	d := e.newDrawer(m, job)
	follow := func(t *trial, from optimise.Point, ceiling float64) optimise.Point {
		limit := e.solver.Work + min(slowDraw*d.tangentWork, max(cmp.Or(job.Work, math.Inf(1)), 3*d.tangentWork))
		spent := func() bool { return e.solver.Work > limit }
		return t.cost.Minimise(from, optimise.Limits{Gain: gain, Steps: steps, Ceiling: ceiling, Spent: spent})
	}
	trials, places, err := d.trials(DrawsEach)
	if err != nil {
		return err
	}
	var starts []optimise.Point
	for some := range slices.Chunk(job.Starts, DrawsEach) {
		starts = append(starts, d.cost.Evaluate(d.places(some)...)...)
	}
	for i, plain := range d.cost.Evaluate(places...) {
		t := trials[i]
		end := t.cost.Point(plain.At, plain.Residuals)
		if !t.borneOut(end) {
			if !(end.Cost < t.mode.Cost) {
				end = t.mode
			}
			end = follow(t, end, 0)
		}
		if job.FromPrior {
			starts = d.cost.Evaluate(t.centre)
		}
		if other := follow(t, t.cheapest(starts), end.Cost); other.Cost < end.Cost {
			end = other
		}
		copy(terms[drawTerms+i*len(end.At):], d.values(end.At))
		if job.Weigh {
			floats.Sub(end.Residuals, t.cost.Noise)
			end = d.cost.Point(end.At, end.Residuals)
			end.Tangent = d.cost.Differentiate(end.At)
			terms[1+i] = d.evidence(end) - d.evidence(d.mode)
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
}

// Draw returns at least so many draws around each fit, under the metric. Unless they are weighed, their weights are 1.
func (p *Problem) Draw(fits []Fit, counts []int, weigh bool) ([]Sample, error) {
	return p.draw(fits, counts, drawJob{Weigh: weigh})
}

func (p *Problem) draw(fits []Fit, counts []int, job drawJob) ([]Sample, error) {
	var tasks []task
	var owners []int
	most := 0
	for i, f := range fits {
		for range (counts[i] + DrawsEach - 1) / DrawsEach {
			t := newTask(f.Model)
			job.Mode, job.Seed, job.Work = f.Values, p.Seed(), p.DrawWork
			t.Draw = new(job)
			tasks, owners = append(tasks, t), append(owners, i)
			most = max(most, len(f.Values))
		}
	}
	rows, err := p.order(Draws, tasks, drawTerms+DrawsEach*most, 0)
	samples := make([]Sample, len(fits))
	for k, row := range rows {
		s, free := &samples[owners[k]], len(fits[owners[k]].Values)
		p.Work += row[0]
		for n := range DrawsEach {
			weight := min(math.Exp(row[1+n]), mostWeight)
			if math.IsNaN(weight) {
				weight = 1
			}
			s.Values, s.Weights = append(s.Values, row[drawTerms+n*free:][:free:free]), append(s.Weights, weight)
		}
	}
	return samples, err
}
