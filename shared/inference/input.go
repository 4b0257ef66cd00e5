// Package inference is the science of a run: it chooses the method, orders the simulations, and
// turns them into posteriors, model probabilities, a goodness of fit and the result files.
package inference

import (
	"slices"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

// An Input is everything that a run needs, as plain data. It names no file that a service opens.
type Input struct {
	Setups   []Setup // one for a run; an order's Study is an index into them
	Layouts  []*observe.Layout
	Observed []byte    // a genotype.Block in its binary form; empty in a validation
	Counts   []float64 // in place of Observed, a bare spectrum's SNPs in each bin

	Audit     []byte            // JSON
	Checksums map[string]string // of the input files
	Files     map[string][]byte // passed on to the output folder, such as loci.bed

	// Tables holds an earlier run's table.tsv.gz for each model, or nothing. Only the estimator reads it.
	Tables [][]byte `json:"-"`

	Validation *Validation // nil for a run
}

// A Setup describes one study.
type Setup struct {
	File     string // the analysis's name, for messages
	Analysis []byte // resolved
	Layout   int    // which of the Layouts
	// Statistics, when not nil, are simulated in place of the analysis's own. They are those of
	// an earlier table, and include the analysis's.
	Statistics *analysis.Statistics
	// TestFor, in a study that only makes test data, is the earlier study that will analyse it.
	// The test data takes that study's statistics and seed.
	TestFor  *int
	Spectrum *spectrum.Design // for a method that fits one
}

// A Validation asks for pseudo-observed data sets to be analysed in place of data.
type Validation struct {
	Pods    int // for each design and each step of a sweep
	Designs []Design
	Fixed   []Truth
	Reused  int  // rows that the first design takes from Tables, for the forecast
	Other   bool // the test data comes from another analysis file
}

// A Design is one study that a validation assesses.
type Design struct {
	Keys, Values []string // the settings that --vary changed
	Study        int      // which of the Setups analyses the test data
	Truths       []int    // which of them simulate it: one for each step of the sweep
}

// A Truth fixes a parameter of the test data at one value, or at each of several in turn.
type Truth struct {
	Name   string
	Values []float64
}

// Name names a run after its input, so that repeating a command finds the run again. Paths and
// an earlier table are left out: they do not change the result.
func (in *Input) Name() string {
	bare := *in
	bare.Setups = slices.Clone(in.Setups)
	for i, setup := range in.Setups {
		if a, err := analysis.Parse(setup.File, setup.Analysis); err == nil {
			bare.Setups[i].File, bare.Setups[i].Analysis = "", a.WithoutPaths()
		}
	}
	return digest(bare)[:16]
}
