// Package inference is the science of a run: it chooses the method, orders the simulations, and
// turns them into posteriors, model probabilities, a goodness of fit and the result files.
package inference

import (
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

// An Input is everything that a run needs, as plain data. It names no file that a service opens.
//
// The tags of its fields, and of all that it holds, are the keys of a stored submission and of the digests that name runs and
// folders, so they never change. A new field is `json:"Name,omitempty"`: while it is zero, it changes none of those.
type Input struct {
	Setups   []Setup           `json:"Setups"` // one for a run; an order's Study is an index into them
	Layouts  []*observe.Layout `json:"Layouts"`
	Observed []byte            `json:"Observed"` // a genotype.Block in its binary form; empty in a validation
	Counts   []float64         `json:"Counts"`   // in place of Observed, a bare spectrum's SNPs in each bin

	Audit     []byte            `json:"Audit"`     // JSON
	Checksums map[string]string `json:"Checksums"` // of the input files
	Files     map[string][]byte `json:"Files"`     // passed on to the output folder, such as loci.bed

	// Tables holds an earlier run's table.tsv.gz for each model, or nothing. Only the estimator reads it.
	Tables [][]byte `json:"-" msgpack:"Tables"`

	Validation *Validation `json:"Validation"` // nil for a run
}

// A Setup describes one study.
type Setup struct {
	File     string `json:"File"`     // the analysis's name, for messages
	Analysis []byte `json:"Analysis"` // resolved
	Layout   int    `json:"Layout"`   // which of the Layouts
	// Statistics, when not nil, are simulated in place of the analysis's own. They are those of
	// an earlier table, and include the analysis's.
	Statistics *analysis.Statistics `json:"Statistics"`
	// TestFor, in a study that only makes test data, is the earlier study that will analyse it.
	// The test data takes that study's statistics and seed.
	TestFor  *int             `json:"TestFor"`
	Spectrum *spectrum.Design `json:"Spectrum"` // for a method that fits one
}

// describe starts the setup of an analysis. It names none of the user's folders.
func describe(a *analysis.Analysis) Setup {
	return Setup{File: filepath.Base(a.File), Analysis: a.Resolved()}
}

// A Validation asks for pseudo-observed data sets to be analysed in place of data.
type Validation struct {
	Pods    int      `json:"Pods"` // for each design and each step of a sweep
	Designs []Design `json:"Designs"`
	Fixed   []Truth  `json:"Fixed"`
	Reused  int      `json:"Reused"` // rows that the first design takes from Tables, for the forecast
	Other   bool     `json:"Other"`  // the test data comes from another analysis file
}

// A Design is one study that a validation assesses.
type Design struct {
	Keys   []string `json:"Keys"` // the settings that --vary changed
	Values []string `json:"Values"`
	Study  int      `json:"Study"`  // which of the Setups analyses the test data
	Truths []int    `json:"Truths"` // which of them simulate it: one for each step of the sweep
}

// A Truth fixes a parameter of the test data at one value, or at each of several in turn.
type Truth struct {
	Name   string    `json:"Name"`
	Values []float64 `json:"Values"`
}

// Name names a run after its input, so that repeating a command finds the run again. Paths, the
// description and an earlier table are left out: they do not change the result.
func (in *Input) Name() string {
	bare := *in
	bare.Setups = slices.Clone(in.Setups)
	for i, setup := range in.Setups {
		if a, err := analysis.Parse(setup.File, setup.Analysis); err == nil {
			bare.Setups[i].File, bare.Setups[i].Analysis = "", a.Essence()
		}
	}
	// F_IS follows from the genotypes, and the first stored audits lack it.
	if read := new(audit.Audit); json.Unmarshal(in.Audit, read) == nil && read.Inbreeding != nil {
		read.Inbreeding = nil
		bare.Audit, _ = json.Marshal(read) // It was JSON.
	}
	return digest(bare)[:16]
}
