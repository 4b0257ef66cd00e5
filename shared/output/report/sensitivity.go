package report

import (
	"fmt"
	"math"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/answer"
	"github.com/demeflow/demeflow/shared/output/figure"
	"github.com/demeflow/demeflow/shared/output/result"
)

// notableMove is the share of its interval by which a median must move for the prior to matter: one standard deviation.
const notableMove = 0.25

func (r *run) sensitivity() {
	s := &r.result.Sensitivity
	if len(s.Priors)+len(s.MutationPowers) == 0 {
		return
	}
	r.section("sensitivity", "Sensitivity")
	r.otherPriors(s)
	r.otherRates(s)
}

func otherPrior(other *result.OtherPrior) string {
	if len(other.Changed) > 1 {
		return other.Change
	}
	return other.Changed[0] + " " + other.Change
}

func (r *run) otherPriors(s *result.Sensitivity) {
	caption := "The draws were reweighted for another prior on each parameter in turn, and on all at once. The table gives the change that " +
		"moves each median furthest. Reweighting cannot look past a prior's bounds: for that, run again with --set."
	var unsound []string
	for i, other := range s.Priors {
		if other.Intervals == nil {
			unsound = append(unsound, otherPrior(&s.Priors[i]))
		}
	}
	if len(unsound) > 0 {
		caption += " Too few draws would carry the weight to judge these: " + some(unsound, 6) + "."
	}
	t := newTable(caption, "Parameter", "Median", "Under another prior", "Its 95% interval", "Move, of the interval", "That prior")
	for _, entry := range r.shown(&r.result.Estimate) {
		other, share := s.Furthest(entry.Name, entry.Value)
		if other == nil || entry.Value.Role.Kind == analysis.Nuisance {
			continue
		}
		in, _ := other.Intervals.Get(entry.Name)
		digits, move := answer.Digits(entry.Value), figures(fmt.Sprintf("%.0f%%", 100*share))
		if share > notableMove {
			move.Tone = mixed
		}
		t.row(words(entry.Name), number(entry.Value.Median, digits), number(in.Median, digits), interval(in.Q025, in.Q975, digits), move,
			words(otherPrior(other)))
	}
	if len(t.Rows) > 0 {
		r.add(block{Heading: "Other priors", Table: t})
	} else if len(unsound) > 0 {
		r.add(block{Heading: "Other priors", Text: "Too few draws would carry the weight to try other priors. Run again with --set."})
	}
}

func (r *run) otherRates(s *result.Sensitivity) {
	if r.analysis == nil {
		return
	}
	half, twice := "At half the rate", "At twice the rate"
	caption := "The data tell only the products of sizes and times with the mutation rate, so these medians follow from it exactly, " +
		"as long as they stay within the priors."
	if rate := r.analysis.Genome.Mutation.Mean; rate.Free {
		caption += " Here the rate has a prior, whose uncertainty is already in the intervals; the columns halve and double that prior."
	} else if rate.Value > 0 {
		half, twice = "At "+figure.Number(rate.Value/2, 3), "At "+figure.Number(2*rate.Value, 3)
	}
	t := newTable(caption, "Parameter", half, "As reported", twice)
	var still []string
	shown := r.shown(&r.result.Estimate)
	for _, entry := range s.MutationPowers {
		p, ok := shown.Get(entry.Name)
		factor := math.Pow(2, float64(entry.Value))
		switch {
		case !ok || p.Median == 0 || p.Role.Kind == analysis.Nuisance:
		case entry.Value == 0:
			still = append(still, entry.Name)
		default:
			t.row(words(entry.Name), number(p.Median/factor, 3), number(p.Median, 3), number(p.Median*factor, 3))
		}
	}
	if len(still) > 0 {
		t.Caption += " It has no effect on " + some(still, 8) + "."
	}
	if len(t.Rows) > 0 {
		r.add(block{Heading: "Another mutation rate", Table: t})
	}
}
