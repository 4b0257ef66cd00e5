package estimate

import (
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// Probes are rows of the table that are analysed as if they had been observed, each without itself.
// A table has a fixed pool of them, and a target uses those nearest to it: so the correction is
// local, and however many targets there are, no more than the pool is ever analysed.
const probePool, probesUsed = 3000, 300

// probeAccepted is how many accepted rows are enough for a probe.
const probeAccepted = 500

type probes struct {
	rows   []int       // of the table; those that some target uses
	usedBy [][]int     // for each target, places in rows
	scores [][]float64 // for each parameter and place in rows: see score
}

// chooseProbes returns probes without scores. There are none unless the settings recalibrate.
func (e *Estimator) chooseProbes(targets linear.Points) *probes {
	p := &probes{usedBy: make([][]int, targets.Len())}
	if !e.settings.Recalibrated() {
		return p
	}
	pool := abc.Spread(e.table.Len(), probePool)
	abc.Nearest(e.points.Pick(pool), targets, nil, probesUsed, e.threads, func(i int, rows []abc.Neighbour) {
		p.usedBy[i] = abc.Indices(rows)
	})
	places := make(map[int]int)
	for _, used := range p.usedBy {
		for k, member := range used {
			place, ok := places[member]
			if !ok {
				place, places[member] = len(p.rows), len(p.rows)
				p.rows = append(p.rows, pool[member])
			}
			used[k] = place
		}
	}
	return p
}

// probe chooses and scores the probes of a method that has an accepted set.
func (e *Estimator) probe(targets linear.Points) *probes {
	p := e.chooseProbes(targets)
	if len(p.rows) == 0 {
		return p
	}
	for range e.axes {
		p.scores = append(p.scores, make([]float64, len(p.rows)))
	}
	// Where many rows are accepted, probes use a thinned table at the same tolerance. What they correct
	// comes from the tolerance; the estimators allow for the number of rows themselves.
	step := max(1, e.accepted/max(probeAccepted, rowsPerStatistic*e.dims()))
	thinned, own := e.points.Every(step), make([]int, len(p.rows))
	for i, row := range p.rows {
		own[i] = -1
		if row%step == 0 {
			own[i] = row / step
		}
	}
	abc.Nearest(thinned, e.points.Pick(p.rows), own, min(e.accepted/step, thinned.Len()-1), e.threads, func(i int, rows []abc.Neighbour) {
		for k := range rows {
			rows[k].Row *= step
		}
		d := e.draft(e.points.Row(p.rows[i]), rows, p.rows[i])
		truth, _ := e.table.Row(p.rows[i])
		for j, axis := range e.axes {
			p.scores[j][i] = score(d.columns[j], d.weights, axis.Forward(truth[j]))
		}
	})
	return p
}

// near returns, for each parameter, the scores of a target's probes; nil when there are none.
func (p *probes) near(target int) (scores [][]float64) {
	for _, all := range p.scores {
		used := make([]float64, len(p.usedBy[target]))
		for k, place := range p.usedBy[target] {
			used[k] = all[place]
		}
		scores = append(scores, used)
	}
	return scores
}
