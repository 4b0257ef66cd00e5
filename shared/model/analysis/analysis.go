// Package analysis reads the user's analysis file.
package analysis

import (
	"github.com/demeflow/demeflow/shared/format/document"
	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/model/prior"
)

// An Analysis is a checked analysis file. It is safe for concurrent use.
type Analysis struct {
	File        string
	Description string
	Models      []Model // one, with an empty name, unless the file has `models`
	Search      *Search // in place of a demography; otherwise nil
	Samples     []Sample
	Genome      Genome
	Data        Data
	Statistics  Statistics
	Inference   Inference
	Seed        uint64

	GenerationTime GenerationTime

	root         *document.Node // with the graphs inlined and the overrides applied
	bare         bool           // read from a plain Demes file
	inferenceErr error
}

// A Model is a prior and the demography that its parameters describe.
type Model struct {
	Name   string
	Key    uint64 // of its random streams: from its name, so that its place among the models means nothing; 0 without a name
	Group  string
	Weight float64      // prior probability; the weights add up to 1
	Prior  *prior.Joint // shared parameters first
	Demes  []string     // in the order of the graph; empty when the file has no demography

	graph    *demography.Template
	settings []setting
	samples  []sampleTime
	missing  error // a key that a simulation needs and `stats` does not
}

// A Sample is an entry of `samples`. Its time may be an expression: see [Scenario].
type Sample struct {
	Deme        string
	Individuals int // 0 when the population map gives the number
}

// A Quantity is what is known about a setting before any parameter is drawn.
type Quantity struct {
	Text  string  // as the user wrote it; empty when unset
	Free  bool    // it depends on a parameter with a prior
	Value float64 // when it is not Free
}

// A Rate is per base and generation.
type Rate struct {
	Mean, CV Quantity
	Map      string // path
}

// Genome holds the `genome` keys. Paths are ready to open, and 0 means unset.
type Genome struct {
	Loci                    int
	Length                  int
	LengthFile              string // a table or FASTA file of loci
	Ploidy                  int
	Mutation, Recombination Rate
	SizeCV, MigrationCV     Quantity
	Algorithm               string // "exact" or "smc-prime"
}

// Data holds the `data` keys. Paths are ready to open, and a zero value means unset.
type Data struct {
	VCF            []string
	Popmap         string
	Spectrum       string
	Projection     []Projection
	Locus          string // "chrom", "id", "window" or "bed"
	LocusBED       string
	Callable       string
	Exclude        []string
	Flank          int
	Chromosomes    []string
	Windows        Windows
	OnlyVariable   bool // invariant_loci: absent
	Phased         bool
	Ancestral      string // "unknown", "AA", "ref" or "outgroup"
	Outgroup       string
	MinMAF         float64
	MinMAC         int
	SNPsPerLocus   string // "", "all", "first" or "random"
	Thin           int
	MinDepth       int
	MinGQ          int
	MaxMissing     *float64
	MaxObsHet      *float64
	ExcludeSamples []string
	FailedSNPs     string // "", "real" or "errors"
	Missing        float64
	Sequencing     *Sequencing
	Accept         []string // codes of the findings that neither stop the run nor are corrected
}

// A Projection gives the haplotypes of a deme in a frequency spectrum.
type Projection struct {
	Deme       string
	Haplotypes int
}

// Windows chooses among the windows of `locus: window`.
type Windows struct {
	Count       int
	Gap         int
	MinCallable float64 // share of a window's bases
}

// Sequencing asks for simulated reads and genotype calls.
type Sequencing struct {
	Observed         bool // depth: observed
	Depth, ErrorRate Quantity
}

// Statistics names sets or classes, and the summaries across loci. Empty means the default.
type Statistics struct {
	Names   []string `json:"Names"`
	Moments []string `json:"Moments"`
}

// Inference holds the `inference` keys. A zero value leaves the choice to the product.
// Their mistakes are reported by [Analysis.Check] alone.
type Inference struct {
	Method      string
	Simulations int
	Tolerance   float64
	Reduce      string
	Transform   string
	Scale       string
	Recalibrate *bool

	Alone           bool // neighbours: false
	Heteroscedastic bool
	Components      int // of the PLS projection
}

// A Scenario is a model at one draw of its parameters: every setting as a number.
type Scenario struct {
	Graph                              *demography.Graph
	SampleTimes                        map[string]float64 // by deme, in the graph's units; absent means the deme's end
	MutationRate, MutationCV           float64            // the rate is 0 with a map
	RecombinationRate, RecombinationCV float64
	SizeCV, MigrationCV                float64
	SwitchError, AncestralError        float64
	Depth, ErrorRate                   float64
}
