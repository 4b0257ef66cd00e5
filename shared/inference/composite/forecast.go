package composite

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/inference/pilot"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

// Forecast refuses data with too few SNPs, and returns the cost of so much [exact.Solver.Work] and of the simulations.
func Forecast(st *study.Study, observed method.Data, work float64) (method.Cost, error) {
	snps := float64(st.Layout.Loci) // A design has none to count yet.
	if observed.Genotypes != nil || observed.Counts != nil {
		d, err := NewData(st, st.Spectrum, observed)
		if err != nil {
			return method.Cost{}, err
		}
		snps = d.SNPs()
	}
	return forecast(st, st.Spectrum.Design, snps, work), nil
}

// CheapSeconds forecasts so much work on the problem that [NewCheapProblem] would return. It is 0 if there is none.
func CheapSeconds(st *study.Study, observed method.Data, b Budget, work float64) float64 {
	if observed.Genotypes == nil {
		return forecast(st, st.Spectrum.Design, max(1, floats.Sum(observed.Counts)), work).Seconds
	}
	design, _, err := NewDesign(st.Analysis, &dataset.Dataset{Layout: st.Layout}, b)
	if err != nil {
		return 0
	}
	return forecast(st, design, float64(max(1, observed.Genotypes.All.Sites())), work).Seconds
}

func forecast(st *study.Study, d *spectrum.Design, snps, work float64) method.Cost {
	const secondsEach, secondsEachSNP = 2.5e-9, 4e-6 // of work, and of a simulated SNP
	simulated := 0.0
	if corrected(st, d) {
		simulated += (fullTimes*1.5 + 6*roughTimes) * min(max(snps, fewestSimulated), mostSimulated)
	}
	if blocks(st.Layout) == 1 || st.Analysis.Data.Spectrum != "" {
		simulated += linkedSNPs(snps)
	}
	return method.Cost{Loci: int64(simulated * float64(st.Layout.Loci) / snps), Seconds: work*secondsEach + simulated*secondsEachSNP}
}

// Pilot simulates nothing: the forecast is all in [Forecast]'s seconds.
func Pilot(_ context.Context, _ *study.Study, _ *genotype.Block, threads int) (*pilot.Pilot, error) {
	return &pilot.Pilot{Threads: threads}, nil
}

// SpectrumWork returns the usual [exact.Solver.Work] of one of a model's spectra. Migration and variation between
// loci can each make that ten times what the design's [Cost] suggests, so it is counted at two points of the prior.
func SpectrumWork(st *study.Study, model int) float64 {
	const abreast = 4 // as a fit asks for them
	e, joint := &evaluator{study: st}, st.Analysis.Models[model].Prior
	if e.aim(target{Design: *st.Spectrum.Design, Counts: make([]float64, st.Spectrum.Bins), Rough: true}) != nil {
		return 0 // The run reports it.
	}
	quantiles := []float64{0.5, 0.85} // A fit spends most of its time where rates and times are high.
	for _, u := range quantiles {
		var values []float64
		for _, p := range joint.Free {
			values = append(values, p.Quantile(u))
		}
		if !joint.Allows(values) {
			var err error
			if values, err = joint.Sample(new(random.New(fixedSeed))); err != nil {
				continue
			}
		}
		if c, err := st.Analysis.Scenario(model, values); err == nil {
			e.plain(e.rows(abreast), slices.Repeat([]analysis.Scenario{c}, abreast))
		}
	}
	return e.solver.Work / abreast / float64(len(quantiles))
}
