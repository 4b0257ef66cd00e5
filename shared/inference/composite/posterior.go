package composite

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	mostDraws = 1000
	// drawWork is what optimised draws may take, about a second, before their number falls below that.
	drawWork    = 5e8
	fewestDraws = 160
	// Those may take about a minute before they fall further. A few finished fits are truer than many that stop short.
	slowDrawsWork, fewestSlowDraws = 2.5e10, 64
	// smcWork is the most that sequential Monte Carlo may be expected to take, and it gives up at so many times as much.
	smcWork, smcOverrun = 2e9, 3
	// One in so many of the fewest draws starts from the prior too, to find where the later ones may start.
	exploringEach = 5
)

// Posterior returns draws under the metric, with a share of the usual effort. A model that is nearly linear around its
// only maximum has them from its tangent. Any other has them by sequential Monte Carlo, if its spectra are cheap enough,
// and otherwise by optimising from several starts.
func (p *Problem) Posterior(m *Maximum, effort float64) ([][]float64, error) {
	if len(m.Values) == 0 {
		return make([][]float64, mostDraws), nil
	}
	d := p.local.newDrawer(m.Model, &drawJob{Mode: m.Values, Seed: p.Seed()})
	eachSpectrum := d.tangentWork / float64(len(m.Values)+2)
	places, linear, err := d.tryTangent()
	if err != nil {
		return nil, err
	}
	rivals := p.rivals(m, d.coordinates, places)
	if linear && len(rivals) == 0 {
		return d.alongTangent()
	}
	if _, narrowing := d.cost.Laplace(d.mode); eachSpectrum*smcSpectra(len(m.Values), narrowing) < effort*smcWork {
		if draws, err := p.sampled(m.Model, effort*smcWork*smcOverrun); draws != nil || err != nil {
			return draws, err
		}
	}
	return p.optimised(m.Fit, rivals, effort)
}

// tryTangent returns some of the tangent's draws, and whether the model bears nearly all of them out.
func (d *drawer) tryTangent() (places [][]float64, linear bool, err error) {
	const tries, mostCurved = 32, 2
	trials, places, err := d.trials(tries)
	if err != nil {
		return nil, false, err
	}
	curved := 0.0
	for i, plain := range d.cost.Evaluate(places...) {
		curved += oneIf(!trials[i].borneOut(trials[i].cost.Point(plain.At, plain.Residuals)))
	}
	return places, curved <= mostCurved, nil
}

func (d *drawer) alongTangent() (draws [][]float64, err error) {
	chain := d.newChain()
	for try := 0; len(draws) < mostDraws && try < 2*mostDraws; try++ {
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

// rivals returns the values at which starts ended that the data may not rule out, and that lie far from the best one.
// Far is more than the range of some draws around it.
func (p *Problem) rivals(m *Maximum, c *coordinates, places [][]float64) (found [][]float64) {
	const ruledOut, most = 16, 8 // a deviance: a likelihood ratio of 3,000
	ranges, column := make([]float64, len(c.Free)), make([]float64, len(places))
	for j := range ranges {
		for i, at := range places {
			column[i] = at[j]
		}
		ranges[j] = floats.Max(column) - floats.Min(column)
	}
	// Linkage makes a difference in deviance count for less.
	least := slices.Min(p.local.Metric.Scales)
	ends := slices.SortedStableFunc(slices.Values(m.ends), byCost)
	for _, end := range ends {
		near := func(values []float64) bool {
			for j, x := range values {
				if math.Abs(c.placeOne(j, x)-c.placeOne(j, end.Values[j])) > ranges[j] {
					return false
				}
			}
			return true
		}
		if len(found) <= most && end.Cost < ends[0].Cost+ruledOut/min(least*least, 1) && !slices.ContainsFunc(found, near) {
			found = append(found, end.Values)
		}
	}
	return found[1:]
}

// optimised returns draws that are each the better of two fits. One starts from the mode. The other starts from the prior at
// first, and later from the best of those first draws and of some rivals.
func (p *Problem) optimised(f Fit, rivals [][]float64, effort float64) ([][]float64, error) {
	fewest, before := int(effort*fewestDraws), p.Work
	first, err := p.draw([]Fit{f}, []int{fewest / exploringEach}, drawJob{FromPrior: true})
	if err != nil {
		return nil, err
	}
	draws := first[0].Values
	each := (p.Work - before) / float64(len(draws))
	fewest = int(min(float64(fewest), max(slowDrawsWork/each, fewestSlowDraws)))
	count := max(fewest, int(min(effort*drawWork/each, mostDraws)))
	rest, err := p.draw([]Fit{f}, []int{count - len(draws)}, drawJob{Starts: slices.Concat(draws, rivals)})
	return slices.Concat(draws, rest[0].Values), err
}
