package inference

import (
	"errors"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/sfs"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// usesSpectrum reports whether an analysis is for the composite likelihood.
func usesSpectrum(a *analysis.Analysis) bool {
	return a.Inference.Method == SFS || a.Inference.Method == "" && a.Data.Spectrum != ""
}

// newSetup describes the study of an analysis, and returns a bare spectrum's counts too.
func newSetup(a *analysis.Analysis, data *dataset.Dataset, layout int) (setup Setup, counts []float64, err error) {
	setup = Setup{File: a.File, Analysis: a.Resolved(), Layout: layout}
	if usesSpectrum(a) {
		setup.Spectrum, counts, err = dataset.FittedDesign(a, data)
	}
	return setup, counts, err
}

func (p *Plan) planSpectrum(st *study.Study) error {
	a := st.Analysis
	if st.Spectrum == nil {
		return errors.New("the run has no design for its spectrum")
	}
	for _, key := range tableSettings(a) {
		p.unused = append(p.unused, key+" is unused: the method sfs has no table and no accepted set.")
	}
	if a.Has("statistics") {
		p.unused = append(p.unused, "statistics is unused: the method sfs fits the spectrum itself.")
	}
	for _, m := range a.Models {
		if m.Weight != a.Models[0].Weight {
			return a.Errorf("models."+m.Name, "the method sfs ranks models by a criterion, in which weights have no place; remove them")
		}
		if len(m.Prior.Free) > sfs.MostParameters {
			return a.Errorf("parameters", "the method sfs takes at most %d parameters in a model; use fewer, or another method", sfs.MostParameters)
		}
	}
	if a.Data.Spectrum == "" && st.Layout.Loci < sfs.FewestBlocks {
		return a.Errorf("data.locus", "the bootstrap of the method sfs needs %d loci, and there are %d; cut them into windows, with locus: window", sfs.FewestBlocks, st.Layout.Loci)
	}
	// A design has no SNPs to count yet, and a locus has about one in each table.
	p.Loci = sfs.ExpectedGenealogies(st, float64(st.Layout.Loci*len(st.Spectrum.Tables)))
	return nil
}

// countSpectrum refuses too few SNPs, and forecasts the run from their number.
func (p *Plan) countSpectrum(st *study.Study, counts []float64, observed *genotype.Block) error {
	data, err := observedSpectrum(st, counts, observed)
	if err == nil {
		p.Loci = sfs.ExpectedGenealogies(st, data.SNPs())
		_, err = sfs.New(st, data, st.Analysis.Seed)
	}
	return err
}

// observedSpectrum returns the data of a run: a bare spectrum's counts if it has them, and otherwise its genotypes'.
func observedSpectrum(st *study.Study, counts []float64, observed *genotype.Block) (*sfs.Data, error) {
	if observed != nil {
		return sfs.FromLoci(st, observed), nil
	}
	if len(counts) != st.Spectrum.Bins || slices.ContainsFunc(counts, func(x float64) bool { return !(x >= 0 && x < math.MaxFloat32) }) {
		return nil, errors.New("the observed spectrum does not fit its design")
	}
	return sfs.FromSpectrum(st, counts), nil
}

// A spectrumPod simulates a test data set in the blocks that a bootstrap needs, and then fits it.
type spectrumPod struct {
	method // nil until the blocks are in
	study  *study.Study
	seed   uint64
	order  study.Order
	blocks [][]float64
}

func newSpectrumPod(st *study.Study, truth int, p pod, seed uint64) *spectrumPod {
	blocks := min(sfs.Blocks(st), 100)
	return &spectrumPod{study: st, seed: seed, order: study.Order{
		Work: study.Spectra, Purpose: study.Pseudo, Study: truth, Model: p.model,
		Count: blocks, Sampled: st.Layout.Loci / blocks, Values: slices.Repeat([][]float64{p.values}, blocks),
	}}
}

func (s *spectrumPod) Next() (orders []study.Order, err error) {
	if s.blocks == nil {
		s.blocks = make([][]float64, s.order.Count)
		return []study.Order{s.order}, nil
	}
	if s.method == nil {
		share := float64(s.order.Count*s.order.Sampled) / float64(s.study.Layout.Loci)
		if s.method, err = sfs.New(s.study, sfs.FromBlocks(s.blocks, share*s.study.Spectrum.Exposure), s.seed); err != nil {
			return nil, err
		}
	}
	return s.method.Next()
}

func (s *spectrumPod) Add(order int, row study.Row) {
	if s.method == nil {
		s.blocks[row.Index] = row.Sums.Terms
	} else {
		s.method.Add(order, row)
	}
}
