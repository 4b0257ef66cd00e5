package composite

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/optimise"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

// A Job is one fit of one model. It is a pure function of its fields and the target.
type Job struct {
	Model *Model `msgpack:"-"`
	// Starts are screened, and the most promising Tries of them are followed. A NaN in one, and all of an empty one, is
	// drawn from the prior.
	Starts [][]float64 `msgpack:"starts"`
	Tries  int         `msgpack:"tries"`
	// Alike says that the starts differ in a few parameters, so that one tangent can rank them by where they lead.
	Alike bool   `msgpack:"alike"`
	Seed  uint64 `msgpack:"seed"`
	// Gain and Ceiling are as in [optimise.Limits].
	Gain    float64 `msgpack:"gain"`
	Ceiling float64 `msgpack:"ceiling"`
	Screen  bool    `msgpack:"screen"` // starts above the Ceiling are not followed
	Work    float64 `msgpack:"work"`   // if above 0, the fit takes no further step once it has done so much
}

// A Fit is a job's result. One that failed everywhere has an infinite cost.
type Fit struct {
	*Model
	Values   []float64
	Cost     float64 // Distance, and the prior's pull
	Distance float64 // the deviance, or the metric's chi-squared
	Volume   float64 // see [optimise.Penalised.Laplace]
	Work     float64 // [exact.Solver.Work]
}

// Failed reports whether no start gave a spectrum.
func (f Fit) Failed() bool { return math.IsInf(f.Cost, 1) }

// Evidence is the log of the marginal likelihood under a metric, by Laplace's approximation in the prior's normal scores.
func (f Fit) Evidence() float64 { return -f.Cost/2 - f.Volume }

const (
	fitTerms  = 4 // before the values
	mostSteps = 100
	// startNarrowing keeps starts from the priors' corners, where spectra are slow and flat.
	startNarrowing = 0.7
)

func (e *evaluator) fit(m *Model, job *Job, terms []float64) error {
	c, rng := newCoordinates(m.Prior()), random.New(job.Seed, forStarts)
	cost, before := e.cost(m, c), e.solver.Work
	var places [][]float64
	for _, start := range job.Starts {
		if len(start) != len(c.Free) {
			start = nil
		}
		values, err := c.complete(start, startNarrowing, &rng)
		if err != nil {
			return err
		}
		places = append(places, c.place(values))
	}
	best := optimise.Point{At: places[0], Cost: math.Inf(1)}
	limits := optimise.Limits{Gain: job.Gain, Steps: mostSteps, Ceiling: job.Ceiling}
	// A lone start is an earlier fit's end, which must not fail for lying at the edge of patience.
	e.patient = len(places) == 1 && len(job.Starts[0]) > 0 && !floats.HasNaN(job.Starts[0]) && !job.Alike
	starts := cost.Evaluate(places...)
	e.patient = false
	if job.Work > 0 {
		limits.Spent = func() bool { return e.solver.Work-before > job.Work }
	}
	for _, start := range promising(cost, starts, job) {
		if end := cost.Minimise(start, limits); end.Cost < best.Cost {
			best = end
			limits.Ceiling = min(cmp.Or(limits.Ceiling, end.Cost), end.Cost)
		}
	}
	terms[0], terms[1] = min(best.Cost, math.MaxFloat64), linear.SquaredNorm(best.Residuals)
	if best.Tangent != nil && e.Metric != nil {
		_, terms[2] = cost.Laplace(best)
		if math.IsNaN(terms[2]) { // Its evidence is unknown, so it must not count.
			terms[0], terms[2] = math.MaxFloat64, 0
		}
	}
	terms[3] = e.solver.Work - before
	values := c.values(best.At)
	// A slope is also 0 where a probe failed, so the spectrum has the last word.
	centred := c.centreIdle(best)
	if e.Metric == nil && !slices.Equal(centred, values) && cost.Evaluate(c.place(centred))[0].Cost <= best.Cost+1e-3 {
		values = centred
	}
	copy(terms[fitTerms:], values)
	return nil
}

// centreIdle returns a point's values, with each parameter that changes nothing at its prior's median.
func (c *coordinates) centreIdle(p optimise.Point) []float64 {
	values := c.values(p.At)
	for j, before := range values {
		if p.Tangent != nil && linear.SquaredNorm(p.Tangent.Slopes[j]) == 0 {
			values[j] = c.Free[j].Quantile(0.5)
			if !c.Allows(values) {
				values[j] = before
			}
		}
	}
	return values
}

// promising returns the starts to follow.
func promising(cost *optimise.Penalised, starts []optimise.Point, job *Job) []optimise.Point {
	byCost := func(a, b optimise.Point) int { return cmp.Compare(a.Cost, b.Cost) }
	starts = slices.DeleteFunc(starts, func(p optimise.Point) bool { return math.IsInf(p.Cost, 1) || job.Screen && p.Cost > job.Ceiling })
	slices.SortStableFunc(starts, byCost)
	tries := min(max(job.Tries, 1), len(starts))
	if !job.Alike || tries == len(starts) {
		return starts[:tries]
	}
	starts[0].Tangent = cost.Differentiate(starts[0].At)
	ends, order := make([]float64, len(starts)), make([]int, len(starts))
	for i, start := range starts {
		start.Tangent, order[i] = starts[0].Tangent, i
		// The damping discounts what only a long step would gain.
		_, ends[i] = cost.Step(start, 3)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(ends[a], ends[b]) })
	var chosen []optimise.Point
	for _, i := range order[:tries] {
		chosen = append(chosen, starts[i])
	}
	return chosen
}

// Fit runs jobs on the simulators.
func (p *Problem) Fit(jobs []Job) ([]Fit, error) {
	tasks, most := make([]task, len(jobs)), 0
	for i := range jobs {
		tasks[i] = newTask(jobs[i].Model)
		tasks[i].Fit = &jobs[i]
		most = max(most, len(jobs[i].Model.Prior().Free))
	}
	rows, err := p.order(Fits, tasks, fitTerms+most, 0)
	if err != nil {
		return nil, err
	}
	fits := make([]Fit, len(jobs))
	for i, row := range rows {
		m := jobs[i].Model
		fits[i] = Fit{m, row[fitTerms:][:len(m.Prior().Free)], row[0], row[1], row[2], row[3]}
		if row[0] == math.MaxFloat64 {
			fits[i].Cost = math.Inf(1)
		}
		p.Work += fits[i].Work
	}
	return fits, nil
}

// Refit follows fits to their minima under the present target.
func (p *Problem) Refit(fits []Fit, gain float64) ([]Fit, error) {
	jobs := make([]Job, len(fits))
	for i, f := range fits {
		jobs[i] = Job{Model: f.Model, Starts: [][]float64{f.Values}, Gain: gain}
	}
	return p.Fit(jobs)
}
