package sequential

import (
	"fmt"
	"math"
)

// A plan sizes one model's rounds. It depends on the problem alone, never on measured speed.
type plan struct {
	loci       int // of a data set
	parameters int
	pairs      int   // in a round
	particles  int   // in a region
	block      int   // loci in each block of the last rounds
	dataSets   int   // in the final check
	ceiling    int64 // loci in all
	// resolution is how many times a pair's loci the posterior may stand for.
	resolution float64
}

const (
	mostTerms, mostParameters = 1000, 30      // The arithmetic grows as the cube of the one, and the fourth power of the other.
	fewestSimulations         = 20            // data sets' worth; with fewer the emulator errs more than the data
	cheapRound, cheapLoci     = 300_000, 1000 // Where loci are short, a full round has so many for a data set of so many.
	fewestPairs, pairsPerTerm = 500, 6        // for the covariance of the terms
	pairsPerCoefficient       = 8             // of the quadratic
	mostPairs, fewestPairLoci = 1500, 8       // More pairs slow the regression; smaller ones are far from normal.
	// The check finds its factor to about a tenth with the most data sets. Above the fewest, it costs that share of a round.
	fewestCheckSets, mostCheckSets, checkShare = 10, 500, 0.6
	baseParticles, particlesPerParameter       = 600, 100  // enough for the proposal's mixture
	baseRounds, roundsPerParameter             = 3.6, 0.45 // the full rounds that nearly always do: more parameters take longer to settle
	spareRounds                                = 1.4       // So many times those are allowed.
	// Whole data sets show the emulator's lack of fit at the data's own precision, so the posterior may stand for many
	// times a pair's loci; but for fewer if a cap leaves no room for enough of them.
	checkedResolution, cappedResolution = 150, 50
	firstSteps                          = 4 // from the first blocks to the full ones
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
	pl := plan{loci: p.loci, parameters: parameters, resolution: checkedResolution}
	pl.pairs = max(fewestPairs, pairsPerTerm*p.terms, pairsPerCoefficient*(parameters+1)*(parameters+2)/2)
	rounds := baseRounds + roundsPerParameter*float64(parameters)
	pairLoci := max(2, fewestPairLoci*min(1, firstRho/p.unitRho())) // A longer locus is near normal by itself.
	share := math.Inf(1)
	if p.simulations > 0 {
		share = float64(p.simulations) * loci / float64(len(p.models))
		least := max(fewestSimulations*loci, rounds*pairLoci*float64(pl.pairs))
		if share < least {
			return plan{}, fmt.Errorf("the sequential method needs at least %d simulations here, and %d are allowed; "+
				"raise the number, or leave it out", (int(least/loci)+1)*len(p.models), p.simulations)
		}
	}
	affordable := min(fewestCheckSets, share/rounds/loci) // whole data sets
	if affordable < fewestCheckSets {
		pl.resolution = cappedResolution
	}
	// Each pair of blocks must hold enough loci to vouch for all the data's precision.
	round := max(cheapRound*math.Sqrt(loci/cheapLoci)/p.cost, float64(pl.pairs)*max(pairLoci, loci/pl.resolution))
	round = min(round, share/rounds)
	pl.block = min(p.loci, int(round/float64(2*pl.pairs)))
	if pl.block == p.loci {
		pl.pairs = max(pl.pairs, min(mostPairs, int(round/(2*loci))))
	}
	pl.particles = max(pl.pairs, baseParticles+particlesPerParameter*parameters)
	pl.dataSets = min(mostCheckSets, max(int(affordable), int(checkShare*round/loci), 1))
	pl.ceiling = int64(min(share, spareRounds*rounds*round+float64(pl.checkLoci())))
	return pl, nil
}

// firstBlock is a few steps below the full size, so that the first round, over the whole prior, costs little.
func (p plan) firstBlock() int {
	block := p.block
	for step := 0; step < firstSteps && block >= 2*fastGrowth; step++ {
		block /= fastGrowth
	}
	if block > 2 && block == p.block {
		return 2
	}
	return block
}

// blockAfter returns the next block at the fast growth. The steps are counted down from the full size,
// since only a full round can be the last, and one just short of it would cost as much.
func (p plan) blockAfter(block int) int {
	next := p.block
	for next >= fastGrowth*(block+1) {
		next /= fastGrowth
	}
	return next
}

// roundLoci returns the loci of a round with blocks of a size.
func (p plan) roundLoci(block int) int64 { return 2 * int64(p.pairs) * int64(block) }

func (p plan) checkLoci() int64 { return int64(p.dataSets) * int64(p.loci) }

// expected is what a typical run simulates: blocks that grow to the full size, and the check.
func (p plan) expected() int64 {
	const parametersPerRepeat = 10 // With so many, one more full round is usual.
	loci := p.checkLoci() + p.roundLoci(p.block)*int64(1+p.parameters/parametersPerRepeat)
	for block := p.firstBlock(); block < p.block; block = p.blockAfter(block) {
		loci += p.roundLoci(block)
	}
	return min(p.ceiling, loci)
}
