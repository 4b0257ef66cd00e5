// Package dataset turns an analysis's files into observed genotypes and the layout that the
// simulations mirror. Whatever was done to the data is mirrored, or refused with the setting
// that would mirror it.
package dataset

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/format/spectrumfile"
	"github.com/demeflow/demeflow/shared/format/tabular"
	"github.com/demeflow/demeflow/shared/format/vcf"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// Limits on what is analysed. Package variant has those on what is read.
const (
	MaxIndividuals = 10_000
	MaxLoci        = 10_000_000 // that are named or placed; `genome.loci` may be larger
)

// A Dataset is the observed side of an analysis.
type Dataset struct {
	Layout    *observe.Layout
	Observed  *genotype.Block    // after the filters; nil for a design without a VCF
	Spectrum  *spectrumfile.File // in place of Observed, for data.spectrum
	Audit     *audit.Audit
	Checksums map[string]string // SHA-256 of each input, by its key in the analysis file
	Files     map[string][]byte // for the output folder: loci.bed

	names    []string // of the loci, when a table gives them
	outgroup string
}

// Writer returns a VCF writer for data simulated like this data set.
func (d *Dataset) Writer() *vcf.Writer { return vcf.NewWriter(d.Layout, d.names, d.outgroup) }

// Load reads an analysis's data, or lays out its design when it has no VCF. It refuses data that
// went through anything the analysis does not declare, and lists all such problems at once.
func Load(ctx context.Context, a *analysis.Analysis, threads int) (*Dataset, error) {
	d, problems, err := Inspect(ctx, a, threads)
	for _, p := range problems {
		err = errors.Join(err, p.Err)
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

// A Problem is something done to the data that the simulations would not mirror.
type Problem struct {
	Err   error
	Fixes []Suggestion // for the `data` section; none if the remedy lies elsewhere
}

// Inspect is [Load] for an audit: it returns a data set with its problems, which make it unfit for
// inference. With an error it returns the problems found so far.
func Inspect(ctx context.Context, a *analysis.Analysis, threads int) (*Dataset, []Problem, error) {
	p := newStages(a)
	if err := p.load(ctx, threads); err != nil {
		return nil, p.problems, err
	}
	return p.Dataset, p.problems, nil
}

// A draft is a data set while it is made. It passes through stages, each a type that sees only those
// before it: [masks] and [roster], then [reading], [placement], [correction] and [assembly].
type draft struct {
	*Dataset
	a        *analysis.Analysis
	problems []Problem
}

// Declared returns the part of a layout that the analysis file gives by itself.
func Declared(a *analysis.Analysis) *observe.Layout {
	d := &a.Data
	layout := &observe.Layout{
		OnlyVariable: d.OnlyVariable,
		Phased:       d.Phased,
		Polarised:    d.Ancestral != "" && d.Ancestral != "unknown",
		Filter: observe.Filter{
			MinMAC: d.MinMAC, MinMAF: d.MinMAF, MaxMissing: d.MaxMissing, MaxObsHet: d.MaxObsHet,
			Thin: d.Thin, MinDepth: d.MinDepth, MinGQ: d.MinGQ,
		},
	}
	if d.SNPsPerLocus != "all" {
		layout.Filter.SNPsPerLocus = d.SNPsPerLocus
	}
	return layout
}

func newStages(a *analysis.Analysis) *placement {
	d := &draft{a: a, Dataset: &Dataset{
		Layout: Declared(a), Audit: &audit.Audit{}, Checksums: map[string]string{}, Files: map[string][]byte{}, outgroup: a.Data.Outgroup,
	}}
	return &placement{reading: reading{draft: d, masks: masks{draft: d}, roster: roster{draft: d}}}
}

func (pl *placement) load(ctx context.Context, threads int) error {
	stages := []func() error{pl.masks.read, pl.design, pl.shape}
	if pl.a.Data.Spectrum != "" {
		stages = append(stages, pl.readSpectrum)
	} else if len(pl.a.Data.VCF) > 0 {
		read := func() error { return pl.readFiles(ctx, threads) }
		stages = []func() error{pl.masks.read, read, pl.checkCalls, pl.placeLoci, pl.correct, pl.assemble, pl.shape}
	}
	for _, stage := range stages {
		if err := stage(); err != nil {
			return err
		}
	}
	for _, pop := range pl.Layout.Panel.Populations {
		pl.Audit.Populations = append(pl.Audit.Populations, audit.Population(pop))
	}
	if pl.Observed != nil {
		if pl.Layout.Dropout > 0 {
			pl.Layout.AddRestrictionSites(pl.onlyNulls, pl.siteDiversity, pl.stream(forDropout))
		}
		pl.Layout.ChooseDonors(&pl.census)
		pl.Audit.Examine(pl.Layout.Panel, pl.Observed)
		pl.checkGenotypes()
	}
	pl.warnOfScale()
	return pl.Layout.Validate()
}

// readFile parses a text file, and records the checksum of its text under key.
func readFile[T any](dr *draft, key, path string, parse func(io.Reader, string) (T, error)) (T, error) {
	digest := sha256.New()
	text, err := tabular.Load(path, digest)
	if err != nil {
		var none T
		return none, err
	}
	dr.Checksums[key] = hex.EncodeToString(digest.Sum(nil))
	return parse(text, path)
}

// listKey names an entry of a setting that may be a list.
func listKey(key string, i int) string {
	if i == 0 {
		return key
	}
	return fmt.Sprintf("%s[%d]", key, i)
}

// The uses of randomness in reading data.
const (
	forWindows = iota + 1
	forSieve
	forUnplaced
	forCoverage
	forErrors
	forDropout
)

// stream returns random numbers that no simulation shares.
func (dr *draft) stream(use uint64) *random.Stream {
	s := random.New(dr.a.Seed, 0xda7a, use)
	return &s
}

func (dr *draft) note(format string, args ...any) {
	dr.Audit.Notes = append(dr.Audit.Notes, fmt.Sprintf(format, args...))
}
