package search

import (
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/inference/composite"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// A weighting is the posterior over candidates.
type weighting struct {
	fitted []float64 // of the best candidates, in order
	// A search leaves many candidates unfitted, each too improbable to be worth it. Together they hold much of the
	// probability of gene flow, which has the most forms. Each is given what its move gained elsewhere.
	unfitted []unfitted
}

type unfitted struct {
	candidate
	probability float64
	like        int // the fitted candidate that stands for it in the draws
}

func (e *explorer) weighting() weighting {
	const standing = 200 // of the best candidates may stand for others
	const undecided = -2 // is what a feature loses that the data neither show nor rule out
	var w weighting
	var scores []float64
	best := e.all[:e.within(20)]
	for _, c := range best {
		scores = append(scores, c.score)
	}
	seen, outlines := map[string]bool{}, map[string]bool{}
	for _, c := range best {
		outlines[c.outline()] = true
	}
	e.listOptions(best[:min(len(best), standing)])
	for i, from := range best[:min(len(best), standing)] {
		for _, m := range from.next {
			g, made := e.gains[m.name]
			if !made {
				g.evidence = undecided
			}
			// Gene flow that the work did not reach must not read as gene flow that the data rule out.
			key, outline := m.key, m.to.outline()
			if e.byKey[key] == nil && !seen[key] && (made && outline == from.outline() || !outlines[outline]) {
				seen[key] = true
				w.unfitted = append(w.unfitted, unfitted{candidate: m.to, like: i})
				scores = append(scores, min(from.Evidence()+min(g.evidence, 0)+m.logPrior, from.score))
			}
		}
	}
	w.fitted = numeric.Softmax(scores)[:len(best)]
	for i := range w.unfitted {
		w.unfitted[i].probability = scores[len(best)+i]
	}
	return w
}

// all visits every candidate with its probability.
func (w weighting) all(fitted []*weighed, visit func(candidate, float64)) {
	for i, probability := range w.fitted {
		visit(fitted[i].candidate, probability)
	}
	for _, u := range w.unfitted {
		visit(u.candidate, u.probability)
	}
}

// drawn returns the fitted candidates' probabilities, with those of the ones that they stand for.
func (w weighting) drawn() []float64 {
	probabilities := slices.Clone(w.fitted)
	for _, u := range w.unfitted {
		probabilities[u.like] += u.probability
	}
	return probabilities
}

// A draw is one of the posterior over candidates and their parameters.
type draw struct {
	*weighed
	values []float64
	weight float64
}

// draw shares out about so much work among the candidates that have a probability above 0.
// Improbable ones get more than their share, and less weight, since they make the intervals' ends.
func (e *explorer) draw(probabilities []float64, work float64) ([]draw, error) {
	const fewest, most, flattening = 30, 250, 0.7 // jobs
	shares, each, total := make([]float64, len(probabilities)), 0.0, 0.0
	for i, p := range probabilities {
		shares[i] = math.Pow(p, flattening)
		total += shares[i]
		each += shares[i] * e.all[i].Work
	}
	if total == 0 {
		return nil, nil
	}
	jobs := int(min(max(work/(composite.DrawsEach*each/total), fewest), most))
	counts := make([]int, len(shares))
	for _, i := range numeric.Resample(shares, jobs) {
		counts[i] += composite.DrawsEach
	}
	var fits []composite.Fit
	for _, w := range e.all[:len(counts)] {
		fits = append(fits, w.Fit)
	}
	samples, err := e.Draw(fits, counts, true)
	var draws []draw
	drawn, weighed := 0.0, 0.0
	for i, sample := range samples {
		// One that got a job by luck stands for those that did not.
		each := probabilities[i] / (composite.DrawsEach * float64(jobs) * shares[i] / total)
		if float64(jobs)*shares[i] >= total {
			each = probabilities[i] / float64(len(sample.Values))
		}
		for k, values := range sample.Values {
			draws = append(draws, draw{e.all[i], values, each * sample.Weights[k]})
			drawn += each
			weighed += each * sample.Weights[k]
		}
	}
	// The weights may give these candidates more or less than their probability, against any that were left out.
	share := linear.Sum(probabilities)
	for i := range draws {
		draws[i].weight *= share / drawn / (share*weighed/drawn + 1 - share)
	}
	return draws, err
}
