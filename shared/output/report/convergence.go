package report

import (
	"math"

	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/output/figure"
	"github.com/demeflow/demeflow/shared/output/result"
)

// convergence gives the evidence that the computation has settled, whatever the method.
func (r *run) convergence() {
	e := &r.result.Estimate
	if len(e.Parameters) == 0 {
		return
	}
	r.section("convergence", "Convergence")
	var facts prose
	if s := r.result.Search; s != nil && s.Complete {
		facts.say("The search fitted %s histories, and ended when no probable history had a neighbour left to try.", figure.Count(s.Fitted))
	} else if s != nil {
		facts.say("The search ended at its budget, after %s histories. A better one may remain; another seed shows how much that matters.",
			figure.Count(s.Fitted))
	}
	if l := e.Likelihood; l != nil && l.Starts > 0 {
		facts.say("Of %d fits from different starting points, %d reached the same maximum.", l.Starts, l.StartsAtMaximum)
	}
	if name, share, ok := lastMove(e); ok {
		facts.say("Between the last two rounds no median moved by more than %s%% of its 95%% interval (%s).", figure.Number(100*share, 2), name)
	}
	if t := e.Table; t != nil && t.Accepted > 0 {
		facts.say("Of %s simulations, the nearest %s were accepted. A larger table can only narrow the intervals.",
			figure.Count(t.Rows), figure.Count(t.Accepted))
	}
	if t := e.Table; t != nil && t.Recalibrated {
		facts.say("The intervals were recalibrated on rows of the table, whose truths are known.")
	}
	if e.EffectiveDraws > 0 {
		// The standard error of a normal's 2.5% quantile is 2.67σ/√n, and its interval is 3.92σ wide.
		facts.say("The draws of posterior.tsv are worth %s equal ones, which fixes each end of an interval to about %s%% of its width.",
			figure.Number(e.EffectiveDraws, 3), figure.Number(68/math.Sqrt(e.EffectiveDraws), 2))
	}
	facts.say("For an independent check, run again with another --seed, and put the two side by side with demeflow compare.")
	r.add(block{List: facts})
	r.rounds()
}

// lastMove returns the parameter whose median moved most in the last round, and the move as a share of its interval.
func lastMove(e *result.Estimate) (name string, share float64, ok bool) {
	if len(e.Rounds) < 2 {
		return "", 0, false
	}
	before := e.Rounds[len(e.Rounds)-2]
	for _, entry := range e.Rounds[len(e.Rounds)-1].Intervals {
		p, _ := e.Parameters.Get(entry.Name)
		if was, found := before.Intervals.Get(entry.Name); found {
			now := entry.Value
			if move := math.Abs(numeric.Distance(was.Median, now.Median, p.Log) / numeric.Distance(now.Q025, now.Q975, p.Log)); move > share {
				name, share = entry.Name, move
			}
		}
	}
	return name, share, name != "" && numeric.Defined(share)
}
