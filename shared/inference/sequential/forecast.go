package sequential

import (
	"context"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/inference/pilot"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

func cost(st *study.Study, data method.Data) (c method.Cost, err error) {
	p := newProblem(st, data.Genotypes)
	plans, err := p.plans()
	if err != nil {
		return c, st.Analysis.Errorf("inference.method", "%v", err)
	}
	for _, pl := range plans {
		c.Loci += pl.expected()
		c.Seconds += pl.arithmetic(p.terms)
		if p.opening != nil {
			// The pilot times the opening windows, so the longer ones are added by their ρ.
			const perRhoSquared = 2e-8
			opening, _ := newPlan(p.opening, pl.parameters) // It has the same limits.
			c.Seconds += perRhoSquared * square(p.unitRho()) * float64(2*pl.roundLoci(pl.block)+pl.checkLoci())
			c.Loci += opening.expected() - opening.checkLoci() - pl.expected()
		}
	}
	return c, nil
}

// arithmetic returns the CPU seconds of a typical run besides simulating.
func (p plan) arithmetic(terms int) float64 {
	// Seconds for each multiplication that evaluates the particles once, for each step of factoring a covariance, and for each row.
	const perProduct, perCube, perRow = 1e-7, 1e-7, 3e-4
	polynomials, k := float64((p.parameters+1)*(p.parameters+2)/2), float64(terms)
	return perProduct*float64(p.particles)*polynomials*(polynomials/2+k) + perCube*k*k*k + perRow*float64(2*p.pairs)
}

// timeLoci is the pilot, of windows where the run would cut the loci.
func timeLoci(ctx context.Context, st *study.Study, observed *genotype.Block, threads int) (*pilot.Pilot, error) {
	first, _ := newScales(st, observed)
	if window := first.window; window > 0 {
		if observed != nil {
			observed = st.Layout.CutGenotypes(observed, window)
		}
		var err error
		if st, err = st.Derive(st.Analysis, st.Layout.Cut(window)); err != nil {
			return nil, err
		}
	}
	return pilot.Narrowing(ctx, st, observed, threads)
}
