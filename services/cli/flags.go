package cli

import (
	"cmp"
	"runtime"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/inference/catalogue"
	"github.com/demeflow/demeflow/shared/model/analysis"
)

// dataFlags override the keys of an analysis file that every command reads.
type dataFlags struct {
	VCF        []string `name:"vcf" group:"Overrides of the file" sep:"none" placeholder:"FILE" help:"The observed VCF; repeat for several."`
	Popmap     string   `group:"Overrides of the file" placeholder:"FILE" help:"The population map."`
	Statistics []string `group:"Overrides of the file" placeholder:"NAME" help:"Sets or classes of statistics."`
	MinMAC     *int     `name:"min-mac" group:"Overrides of the file" placeholder:"N" help:"Keep sites with at least this pooled minor allele count."`
	Seed       *uint64  `group:"Overrides of the file" placeholder:"N" help:"The random seed."`
	threadFlag
}

func (f *dataFlags) overrides() analysis.Overrides {
	return analysis.Overrides{VCF: f.VCF, Popmap: f.Popmap, Statistics: f.Statistics, MinMAC: f.MinMAC, Seed: f.Seed}
}

// analysisFlags add the keys that inference reads.
type analysisFlags struct {
	dataFlags
	Method      string   `group:"Overrides of the file" placeholder:"NAME" help:"${methods}."`
	Simulations *int     `group:"Overrides of the file" placeholder:"N" help:"Data sets to simulate."`
	Tolerance   *float64 `group:"Overrides of the file" placeholder:"SHARE" help:"The share of simulations to accept."`
}

// A selection narrows an analysis for one run.
type selection struct {
	Model []string `group:"Overrides of the file" placeholder:"NAME" help:"Use only these of the file's models."`
	Set   []string `group:"Overrides of the file" sep:"none" placeholder:"NAME=VALUE" help:"Fix a parameter, give it a prior, or set a key."`
}

// load reads an analysis for inference, and checks it.
func (f *analysisFlags) load(path string, s selection) (*analysis.Analysis, error) {
	o := f.overrides()
	o.Method, o.Simulations, o.Tolerance = f.Method, f.Simulations, f.Tolerance
	a, err := analysis.Load(path, o)
	if err == nil && len(s.Model) > 0 {
		a, err = a.Only(s.Model)
	}
	for _, assignment := range s.Set {
		if err == nil {
			a, err = a.Set(assignment)
		}
	}
	if err != nil {
		return nil, err
	}
	asked, err := catalogue.Asked(a)
	if f.Method != "" && asked != nil && asked.OwnModels && a.Search == nil {
		if a, err = a.AsSearch(); err != nil {
			return nil, err
		}
	}
	return a, cmp.Or(a.Check(), err)
}

type threadFlag struct {
	Threads threadCount `env:"DEMEFLOW_THREADS" placeholder:"N" help:"Threads to use (default: all that this process may use)."`
}

func (f *threadFlag) threads() int {
	if f.Threads > 0 {
		return int(f.Threads)
	}
	return runtime.GOMAXPROCS(0)
}

type threadCount int

const maxThreads = 4096

// Validate is called by the parser.
func (n threadCount) Validate() error {
	if n < 0 || n > maxThreads {
		return fault.Usage("give a number from 1 to %d", maxThreads)
	}
	return nil
}
