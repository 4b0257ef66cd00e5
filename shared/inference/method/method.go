// Package method says what a method of inference is. The methods are listed in package catalogue, and the rest
// of the program knows them by these values alone.
package method

import (
	"context"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/pilot"
	"github.com/demeflow/demeflow/shared/inference/reference"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

// A Method takes data to estimates.
type Method struct {
	Name  string // the value of inference.method
	Words result.Words

	// Table says that the method estimates from a reference table for each model. The tables are kept in the
	// output folder, and only such a method reads [TableKeys].
	Table bool
	// Spectrum is set by a method that fits the joint spectrum in place of statistics, and so takes a bare
	// spectrum too. It returns the study's spectrum and a bare one's counts, and refuses the flaws of the
	// data that the method cannot mirror.
	Spectrum func(*analysis.Analysis, *dataset.Dataset) (*spectrum.Design, []float64, error)
	// OwnModels says that the method makes its models as it runs, so the analysis has none to check or to choose among.
	OwnModels bool

	// Suits reports whether to use the method when the analysis names none, and why or why not, as a sentence.
	// Without it the method must be asked for.
	Suits func(*study.Study) (ok bool, why string)
	// Cost refuses what the method cannot do, as a mistake in the analysis, and forecasts the rest. The data is
	// empty for a design, and wherever only the refusals and Rows matter.
	Cost func(*study.Study, Data) (Cost, error)
	// Pilot times some of the method's work on this machine. The genotypes are nil for a design.
	Pilot func(ctx context.Context, st *study.Study, observed *genotype.Block, threads int) (*pilot.Pilot, error)

	// Start begins to analyse observed data.
	Start func(Task, Data) (Run, error)
	// TestWork is what a validation does to each pseudo-observed data set; nil is [study.Statistics].
	TestWork *study.Work
	// Validate begins to analyse them. See [OneByOne].
	Validate func(*Test) (Stages, error)
}

// TableKeys returns the keys under inference that an analysis sets, and that have a use only with a reference table.
func TableKeys(a *analysis.Analysis) []string {
	var keys []string
	for _, key := range []string{"tolerance", "reduce", "components", "transform", "scale", "heteroscedastic", "recalibrate"} {
		if a.Has("inference." + key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// A Cost is the work of one run.
type Cost struct {
	Rows    int     // of each model's reference table
	Loci    int64   // simulated in all, as the method's pilot counts them; an estimate where there is no table
	Seconds float64 // of CPU time for all other work, on an AMD EPYC core
}

// Data is what was observed: genotypes, or a bare spectrum's SNPs in each bin.
type Data struct {
	Genotypes *genotype.Block
	Counts    []float64
}

// A Task is what a method is given to work with.
type Task struct {
	Study   *study.Study
	Tables  []*reference.Table // by model, for a method with a table
	Seed    uint64
	Threads int
	// ScaleError is the standard error that correcting the data adds to the log of every size and time.
	// A method with models of its own adds it to their draws; the run does so for any other.
	ScaleError float64
}

// Stages order work and take its rows, as a [study.Procedure] does. They may order any kinds of work in the
// catalogue, and leave an order's Study at 0.
type Stages interface {
	Next() ([]study.Order, error)
	Add(order int, row study.Row)
}

// A Run is a method at work on one data set. It does no input or output, and its outcome depends on its task,
// the data and the rows, not on their sequence.
type Run interface {
	Stages
	Progress() study.Progress
	// Outcome is called once Next has no more orders.
	Outcome() (*result.Outcome, error)
}
