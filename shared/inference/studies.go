package inference

import (
	"errors"
	"fmt"
	"path"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/catalogue"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

// Studies builds what the sampler, the simulators and the statistics service work from.
// It checks the input as it goes, since an input may come from another program.
func Studies(in *Input) ([]*study.Study, error) {
	if len(in.Setups) == 0 || len(in.Setups) > maxSetups {
		return nil, fmt.Errorf("the run has %d studies; it needs from 1 to %d", len(in.Setups), maxSetups)
	}
	for _, layout := range in.Layouts {
		if layout == nil {
			return nil, errors.New("the run has an empty layout")
		}
		if err := layout.Validate(); err != nil {
			return nil, err
		}
	}
	var studies []*study.Study
	for i, setup := range in.Setups {
		if !within(setup.Layout, len(in.Layouts)) || setup.TestFor != nil && !within(*setup.TestFor, i) {
			return nil, fmt.Errorf("study %d refers to a layout or a study that the run lacks", i)
		}
		a, err := analysis.Parse(path.Base(setup.File), setup.Analysis)
		if err != nil {
			return nil, err
		}
		if setup.Statistics != nil {
			a.Statistics = *setup.Statistics
		}
		if setup.TestFor != nil {
			a.Statistics, a.Seed = analysis.Statistics{}, studies[*setup.TestFor].Analysis.Seed
		}
		st, err := study.New(a, in.Layouts[setup.Layout])
		if err != nil {
			return nil, err
		}
		if setup.TestFor != nil {
			analyst := studies[*setup.TestFor]
			if err := sameDesign(st, analyst); err != nil {
				return nil, err
			}
			st.Statistics, st.Spectrum = analyst.Statistics, analyst.Spectrum
		} else if err := useSpectrum(st, setup.Spectrum); err != nil {
			return nil, err
		}
		studies = append(studies, st)
	}
	return studies, nil
}

// useSpectrum gives a study the design of its spectrum. A submitter of genotypes need not know that the method fits one.
func useSpectrum(st *study.Study, design *spectrum.Design) error {
	if design == nil {
		m, _, err := catalogue.Choose(st)
		if err != nil || m.Spectrum == nil || st.Analysis.Data.Spectrum != "" {
			return nil //nolint:nilerr // The run's plan reports what is wrong.
		}
		if design, _, err = m.Spectrum(st.Analysis, &dataset.Dataset{Layout: st.Layout}); err != nil {
			return err
		}
	}
	return st.UseSpectrum(design)
}

func within(i, n int) bool { return 0 <= i && i < n }

// A Procedure carries out a run or a validation.
type Procedure interface {
	study.Procedure
	// OtherSeconds forecasts the CPU time of all its work but the simulation of loci.
	OtherSeconds() float64
}

// New returns the procedure that carries out a run or a validation.
func New(in *Input, threads int) (Procedure, error) {
	studies, err := Studies(in)
	if err != nil {
		return nil, err
	}
	threads = max(threads, 1)
	if in.Validation != nil {
		return newValidation(in, studies, threads)
	}
	return newRun(in, studies[0], threads)
}

// asked returns the names of the statistics that the analysis asks for, which are among the study's.
func asked(setup Setup, st *study.Study) ([]string, error) {
	if setup.Statistics == nil {
		return st.Statistics.Names(), nil
	}
	a, err := analysis.Parse(setup.File, setup.Analysis)
	if err != nil {
		return nil, err
	}
	own, err := study.New(a, st.Layout)
	if err != nil {
		return nil, err
	}
	return own.Statistics.Names(), nil
}
