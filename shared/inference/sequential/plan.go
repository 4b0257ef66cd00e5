package sequential

import (
	"fmt"
	"math"
)

// A plan sizes one model's rounds. It depends on the problem alone, never on measured speed.
type plan struct {
	loci      int   // of a data set
	pairs     int   // in a round
	particles int   // in a region
	block     int   // loci in each block of the last rounds
	dataSets  int   // in the final check
	ceiling   int64 // loci in all
}

const (
	mostTerms, mostParameters = 1000, 30    // The arithmetic grows as the cube of the one, and the fourth power of the other.
	fewestSimulations         = 20          // data sets' worth; with fewer the emulator errs more than the data
	roundSets, cheapRound     = 25, 300_000 // a full round: so many data sets, or so many short loci for a data set of 1,000
	fewestPairs, pairsPerTerm = 500, 6      // for the covariance of the terms
	mostPairs, fewestPairLoci = 1500, 8     // More pairs slow the regression; smaller ones are far from normal.
	mostCheckSets, checkShare = 500, 0.6    // The check finds its factor to about a tenth, and costs at most that share of a round.
)

// plans returns a plan for each model.
func (p *problem) plans() ([]plan, error) {
	plans := make([]plan, len(p.models))
	for i, m := range p.models {
		var err error
		if plans[i], err = newPlan(p, len(m.Prior.Free)); err != nil {
			return nil, err
		}
	}
	return plans, nil
}

func newPlan(p *problem, parameters int) (plan, error) {
	if p.terms > mostTerms || parameters > mostParameters {
		return plan{}, fmt.Errorf("the sequential method takes at most %d parameters, and statistics with %d terms a locus; "+
			"this analysis has %d and %d. Use fewer, or another method", mostParameters, mostTerms, parameters, p.terms)
	}
	loci := float64(p.loci)
	round := max(roundSets*loci, cheapRound*math.Sqrt(loci/1000)/p.cost)
	pl := plan{loci: p.loci, pairs: max(fewestPairs, pairsPerTerm*p.terms, 4*(parameters+1)*(parameters+2))} // 8 for each coefficient
	pl.particles = max(pl.pairs, 600+100*parameters)                                                         // enough for the proposal's mixture
	rounds := 3.6 + 0.45*float64(parameters)                                                                 // the full rounds allowed: more parameters take longer to settle
	// Each pair of blocks must hold enough loci to vouch for all the data's precision.
	round = max(round, float64(pl.pairs)*max(fewestPairLoci, loci/finalResolution))
	if p.simulations > 0 {
		share := float64(p.simulations) * loci / float64(len(p.models))
		least := max(fewestSimulations*loci, rounds*fewestPairLoci*float64(pl.pairs))
		if share < least {
			return plan{}, fmt.Errorf("the sequential method needs at least %d simulations here, and %d are allowed; "+
				"raise the number, or leave it out", (int(least/loci)+1)*len(p.models), p.simulations)
		}
		round = min(round, share/rounds)
	}
	pl.block = min(p.loci, int(round/float64(2*pl.pairs)))
	if pl.block == p.loci {
		pl.pairs = max(pl.pairs, min(mostPairs, int(round/(2*loci))))
	}
	pl.dataSets = min(mostCheckSets, max(1, int(checkShare*round/loci)))
	pl.ceiling = int64(rounds * round)
	return pl, nil
}

// firstBlock is four triplings below the full size, so that the first round, over the whole prior, costs little.
func (p plan) firstBlock() int { return max(1, min(2, p.block), p.block/81) }

// roundLoci returns the loci of a round with blocks of a size.
func (p plan) roundLoci(block int) int64 { return 2 * int64(p.pairs) * int64(block) }

func (p plan) checkLoci() int64 { return int64(p.dataSets) * int64(p.loci) }

// expected is what a typical run simulates: three full rounds' worth, and the check.
func (p plan) expected() int64 {
	return min(p.ceiling, 3*p.roundLoci(p.block)+p.checkLoci())
}
