package sfs

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/inference/pilot"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// Method is the composite likelihood, as the catalogue lists it.
var Method = &method.Method{
	Name: "sfs",
	Words: result.Words{
		Approach: "composite likelihood",
		Estimator: "maximising a composite likelihood, whose expected spectrum came from the branch lengths of simulated genealogies " +
			"(Nielsen 2000)",
		Simulated: "genealogies", Replicates: "bootstrap replicates around the expected spectrum",
	},
	Spectrum: dataset.FittedDesign,
	Suits: func(st *study.Study) (bool, string) {
		if st.Analysis.Data.Spectrum == "" {
			return false, ""
		}
		return true, "The data is a spectrum."
	},
	Cost: cost,
	Pilot: func(ctx context.Context, st *study.Study, _ *genotype.Block, threads int) (*pilot.Pilot, error) {
		return pilot.Time(ctx, st, study.Order{Work: study.Branches, Purpose: study.Genealogies, Count: 50, Sampled: 1000}, threads)
	},
	Start:    func(t method.Task, data method.Data) (method.Run, error) { return start(t.Study, data, t.Seed) },
	Validate: method.OneByOne(newPodRun),
}

func cost(st *study.Study, data method.Data) (c method.Cost, err error) {
	a := st.Analysis
	for _, m := range a.Models {
		if m.Weight != a.Models[0].Weight {
			return c, a.Errorf("models."+m.Name, "the method sfs ranks models by a criterion, in which weights have no place; remove them")
		}
		if len(m.Prior.Free) > MostParameters {
			return c, a.Errorf("parameters", "the method sfs takes at most %d parameters in a model; use fewer, or another method", MostParameters)
		}
	}
	if a.Data.Spectrum == "" && st.Layout.Loci < FewestBlocks {
		return c, a.Errorf("data.locus", "the bootstrap of the method sfs needs %d loci, and there are %d; "+
			"cut them into windows, with locus: window", FewestBlocks, st.Layout.Loci)
	}
	// A design has no SNPs to count yet, and a locus has about one in each table.
	snps := float64(st.Layout.Loci * len(st.Spectrum.Tables))
	if data.Genotypes != nil || data.Counts != nil {
		r, err := start(st, data, a.Seed)
		if err != nil {
			return c, err
		}
		snps = r.data.SNPs()
	}
	return method.Cost{Loci: ExpectedGenealogies(st, snps)}, nil
}

func start(st *study.Study, data method.Data, seed uint64) (*Run, error) {
	if data.Genotypes != nil {
		return New(st, FromLoci(st, data.Genotypes), seed)
	}
	impossible := func(x float64) bool { return !(x >= 0 && x < math.MaxFloat32) }
	if len(data.Counts) != st.Spectrum.Bins || slices.ContainsFunc(data.Counts, impossible) {
		return nil, errors.New("the observed spectrum does not fit its design")
	}
	return New(st, FromSpectrum(st, data.Counts), seed)
}

// A podRun simulates a test data set in the blocks that a bootstrap needs, and then fits it.
type podRun struct {
	*Run   // nil until the blocks are in
	task   method.Task
	order  study.Order
	blocks [][]float64
}

func newPodRun(t method.Task, p *method.Pod) (method.Run, error) {
	blocks := min(Blocks(t.Study), 100)
	return &podRun{task: t, order: study.Order{
		Work: study.Spectra, Purpose: study.Pseudo, Study: p.OriginIndex, Model: p.Model,
		Count: blocks, Sampled: t.Study.Layout.Loci / blocks, Values: slices.Repeat([][]float64{p.Values}, blocks),
	}}, nil
}

func (r *podRun) Next() (orders []study.Order, err error) {
	if r.blocks == nil {
		r.blocks = make([][]float64, r.order.Count)
		return []study.Order{r.order}, nil
	}
	if st := r.task.Study; r.Run == nil {
		share := float64(r.order.Count*r.order.Sampled) / float64(st.Layout.Loci)
		if r.Run, err = New(st, FromBlocks(r.blocks, share*st.Spectrum.Exposure), r.task.Seed); err != nil {
			return nil, err
		}
	}
	return r.Run.Next()
}

func (r *podRun) Add(order int, row study.Row) {
	if r.Run == nil {
		r.blocks[row.Index] = row.Sums.Terms
	} else {
		r.Run.Add(order, row)
	}
}
