package sequential

import (
	"fmt"
	"math"
)

// A plan sizes one model's rounds. It depends on the problem alone, never on measured speed.
type plan struct {
	loci     int   // of a data set
	pairs    int   // in a round
	block    int   // loci in each block of the last rounds
	dataSets int   // in the final check
	ceiling  int64 // loci in all
}

const (
	fewestSimulations = 20
	mostTerms         = 1000
	mostParameters    = 30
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
	// A full round is 25 data sets' worth of loci, or more where they are cheap: 300 for 1,000 short loci.
	round := max(25*loci, 300_000*math.Sqrt(loci/1000)/p.cost)
	pl := plan{loci: p.loci, pairs: max(500, 6*p.terms, 4*(parameters+1)*(parameters+2))}
	rounds := 3.6 + 0.45*float64(parameters)
	// Each pair of blocks must hold enough loci to vouch for all the data's precision.
	round = max(round, float64(pl.pairs)*max(8, loci/finalResolution))
	if p.simulations > 0 {
		share := float64(p.simulations) * loci / float64(len(p.models))
		least := max(fewestSimulations*loci, rounds*8*float64(pl.pairs))
		if share < least {
			return plan{}, fmt.Errorf("the sequential method needs at least %d simulations here, and %d are allowed; "+
				"raise the number, or leave it out", (int(least/loci)+1)*len(p.models), p.simulations)
		}
		round = min(round, share/rounds)
	}
	pl.block = min(p.loci, int(round/float64(2*pl.pairs)))
	if pl.block == p.loci {
		pl.pairs = max(pl.pairs, min(1500, int(round/(2*loci))))
	}
	pl.dataSets = min(500, max(1, int(0.6*round/loci)))
	pl.ceiling = int64(rounds * round)
	return pl, nil
}

// firstBlock is small enough that the first round, over the whole prior, costs little.
func (p plan) firstBlock() int { return max(1, min(2, p.block), p.block/81) }

// roundLoci returns the loci of a round with blocks of a size.
func (p plan) roundLoci(block int) int64 { return 2 * int64(p.pairs) * int64(block) }

func (p plan) checkLoci() int64 { return int64(p.dataSets) * int64(p.loci) }

// expected is what a typical run simulates.
func (p plan) expected() int64 {
	return min(p.ceiling, 3*p.roundLoci(p.block)+p.checkLoci())
}
