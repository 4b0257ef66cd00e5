package composite

import (
	"cmp"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

// A Body is a method that works on a problem.
type Body func(*Problem) (*result.Outcome, error)

func (body Body) run(t method.Task, data func(*method.Script) (*Data, error)) method.Run {
	return method.Scripted(func(script *method.Script) (*result.Outcome, error) {
		d, err := data(script)
		if err != nil {
			return nil, err
		}
		p, err := NewProblem(script, t, d)
		if err != nil {
			return nil, err
		}
		p.ScaleError = t.ScaleError
		return body(p)
	})
}

// Start returns the method's [method.Method.Start].
func Start(body Body) func(method.Task, method.Data) (method.Run, error) {
	return func(t method.Task, observed method.Data) (method.Run, error) {
		d, err := NewData(t.Study, t.Study.Spectrum, observed)
		if err != nil {
			return nil, err
		}
		return body.run(t, func(*method.Script) (*Data, error) { return d, nil }), nil
	}
}

// Validate returns the method's [method.Method.Validate], given what makes a test data set, such as [Simulated].
func Validate(body Body, data func(*method.Script, method.Task, *method.Pod) (*Data, error)) func(*method.Test) (method.Stages, error) {
	return method.OneByOne(func(t method.Task, pod *method.Pod) (method.Run, error) {
		return body.run(t, func(script *method.Script) (*Data, error) { return data(script, t, pod) }), nil
	})
}

const secondsEach, secondsEachSNP = 2.5e-9, 4e-6 // of work, and of a simulated SNP

// Caveats returns what belongs beside the estimates.
func (p *Problem) Caveats() (caveats []string) {
	if len(p.deviations) == 0 {
		caveats = append(caveats, "There are too few loci to resample, so linkage was simulated from the analysis's genome. "+
			"If its loci are shorter than the real ones, or recombine more, the intervals and the fit's p-value are too sure.")
	}
	if p.Grid.Relative {
		caveats = append(caveats, "Without a count of the loci that have no SNP, only the spectrum's shape is fitted. "+
			"Ratios of sizes and times are estimated; their common scale comes from the priors.")
	}
	return caveats
}

// NewCheapProblem returns the problem of a run's data within a budget, whatever spectrum its method has.
func NewCheapProblem(script *method.Script, t method.Task, observed method.Data, b Budget) (*Problem, error) {
	grid := t.Study.Spectrum
	if observed.Genotypes != nil {
		design, _, err := NewDesign(t.Study.Analysis, &dataset.Dataset{Layout: t.Study.Layout}, b)
		if err != nil {
			return nil, err
		}
		grid = spectrum.NewGrid(design)
	}
	d, err := NewData(t.Study, grid, observed)
	if err != nil {
		return nil, err
	}
	if observed.Genotypes == nil {
		d = cmp.Or(d.projected(d.Counts, b), d)
	}
	return NewProblem(script, t, d)
}
