package composite

import (
	"context"
	"math"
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
	simulated := 0.0
	if corrected(st, d) {
		const roughRounds = 3
		moves := 0.0
		for _, v := range covariates {
			moves += 2 * oneIf(v.varies(&Problem{Study: st}))
		}
		simulated += (roughRounds*roughTimes*(1+moves) + fullTimes*(1+moves/4)) * min(max(snps, fewestSimulated), mostSimulated)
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

// trialsEach is the spectra that a step of a fit usually tries, beside those of its tangent.
const trialsEach = 8

// MaximumWork forecasts the [exact.Solver.Work] of a thorough [Problem.Maximise] for one of the analysis's models, and of a
// tangent with its trial steps at the maximum.
func MaximumWork(st *study.Study, model int) (work, step float64) {
	// The usual steps of a start, and of the fits that finish the best.
	const startSteps, lastSteps = 10, 20
	design, d := st.Spectrum.Design, float64(len(st.Analysis.Models[model].Prior.Free))
	step = (d + trialsEach) * spectrumWork(st, design, model)
	start := startSteps * step
	if coarse := coarseBudget(st.Analysis, design).smaller(design); coarse != nil {
		start = startSteps * (d + trialsEach) * spectrumWork(st, coarse, model)
	}
	work = (8+3*d)*start + lastSteps*step
	if corrected(st, design) {
		work += 2*d*start + max(min((8+3*d)*start, scoutWork), d*start) + lastSteps*step
	}
	return work, step
}

// spectrumWork returns the usual work of one of a model's spectra. Migration and variation between loci can each make
// that ten times what the design's [Cost] suggests, so it is counted, at the middle one of three points of the prior.
func spectrumWork(st *study.Study, d *spectrum.Design, model int) float64 {
	const abreast = 4 // as a fit asks for them
	e, joint := &evaluator{study: st}, st.Analysis.Models[model].Prior
	if e.aim(target{Design: *d, Counts: make([]float64, spectrum.NewGrid(d).Bins), Rough: true}) != nil {
		return 0 // The run reports it.
	}
	var works []float64
	for i, u := range []float64{0.4, 0.55, 0.7} { // A fit spends most of its time where rates and times are high.
		var values []float64
		for _, p := range joint.Free {
			values = append(values, p.Quantile(u))
		}
		if !joint.Allows(values) {
			var err error
			if values, err = newCoordinates(joint).complete(nil, startNarrowing, new(random.New(fixedSeed, uint64(i)))); err != nil {
				return 0
			}
		}
		c, err := st.Analysis.Scenario(model, values)
		if err != nil {
			return 0
		}
		scenarios := slices.Repeat([]analysis.Scenario{c}, abreast)
		for k := range scenarios { // Equal ones would be solved once.
			scenarios[k].Graph = c.Graph.Resized(0, 0, math.Inf(1), 1+1e-5*float64(k))
		}
		e.solver.Work = 0
		e.plain(e.rows(abreast), scenarios)
		works = append(works, e.solver.Work/abreast+e.residualWork())
	}
	slices.Sort(works)
	return works[1]
}

// PosteriorWork is about what [Problem.Posterior] takes, given the work of one step of a fit.
func PosteriorWork(parameters int, step, effort float64) float64 {
	const drawSteps = 8 // of both fits of a draw
	d := float64(parameters)
	work := step / (d + trialsEach) * smcSpectra(parameters, d)
	if work > effort*smcWork {
		work = max(effort*fewestDraws*drawSteps*step, effort*drawWork)
	}
	// Models of up to seven parameters are seldom curved, and those of nine nearly always are.
	return min(max((d-7)/2, 0), 1) * work
}
