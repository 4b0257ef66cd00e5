package sfs

import (
	"cmp"

	"github.com/demeflow/demeflow/shared/engine/study"
)

// MostParameters is the limit on one model's parameters.
const MostParameters = 30

const (
	mostFullRounds = 3
	finalRows      = 20 // simulated at the maximum; their scatter gives the likelihood's error
	draws          = 1000
)

// A plan sizes one model's rounds. It depends on the problem alone, never on measured speed.
type plan struct {
	places int
	trees  int // genealogies in each of a place's two rows, in the last rounds
}

// newPlan gives a full round enough genealogies for their noise to be small beside the data's.
// One genealogy serves every table of pairs, so the size is that for one table.
func newPlan(st *study.Study, parameters int, snps float64) plan {
	tables := float64(len(st.Spectrum.Tables))
	p := plan{places: max(200, 4*(parameters+1)*(parameters+2))}
	round := min(max(snps/tables*min(max(float64(st.Spectrum.Bins)/tables/20, 30), 80), 2e5), 2e7)
	p.trees = max(1, cmp.Or(st.Analysis.Inference.Simulations, int(round)/p.places)/2)
	return p
}

// firstTrees is small enough that the first round, over the whole prior, costs little.
func (p plan) firstTrees() int { return min(p.trees, max(20, p.trees/81)) }

func (p plan) roundTrees(trees int) int64 { return 2 * int64(p.places) * int64(trees) }

func (p plan) finalTrees() int { return max(1, p.places*p.trees/finalRows) }

// expected is what a typical search simulates.
func (p plan) expected() int64 { return 3 * p.roundTrees(p.trees) }

// ExpectedGenealogies forecasts what a run on so many SNPs simulates.
func ExpectedGenealogies(st *study.Study, snps float64) (trees int64) {
	for _, m := range st.Analysis.Models {
		trees += newPlan(st, len(m.Prior.Free), snps).expected()
	}
	return trees
}
