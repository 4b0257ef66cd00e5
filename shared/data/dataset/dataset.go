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
	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/format/tabular"
	"github.com/demeflow/demeflow/shared/format/vcf"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

// Limits on what is analysed. Package vcf has those on what is read.
const (
	MaxIndividuals = 10_000
	MaxLoci        = 10_000_000 // that are named or placed; `genome.loci` may be larger
)

// A Dataset is the observed side of an analysis.
type Dataset struct {
	Layout    *observe.Layout
	Observed  *genotype.Block // after the filters; nil for a design without a VCF
	Spectrum  *spectrum.File  // in place of Observed, for data.spectrum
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
	l := newLoader(a)
	if err := l.load(ctx, threads); err != nil {
		return nil, l.problems, err
	}
	return l.Dataset, l.problems, nil
}

// A loader holds one data set while it is made.
type loader struct {
	*Dataset
	a        *analysis.Analysis
	problems []Problem

	ground   ground
	roster   roster
	headers  []*vcf.File // closed
	contigs  contigs
	store    store
	seen     tallies
	census   observe.Census
	loci     []locus
	nameless int // further loci, known only to have no record
	// invariantKnown says that the loci include all those without SNPs.
	invariantKnown bool
	allSites       bool

	// What the VCF has evidently been through.
	shallow, oneEach, clumped bool
	positions                 evidence.Positions
	spaced, thinned           int64 // the least distance between SNPs; and the same, if loci keep several
}

func newLoader(a *analysis.Analysis) *loader {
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
	return &loader{a: a, Dataset: &Dataset{
		Layout: layout, Audit: &audit.Audit{}, Checksums: map[string]string{}, Files: map[string][]byte{}, outgroup: d.Outgroup,
	}}
}

func (l *loader) load(ctx context.Context, threads int) error {
	steps := []func() error{l.readGround, l.design, l.shape}
	if l.a.Data.Spectrum != "" {
		steps = append(steps, l.readSpectrum)
	} else if len(l.a.Data.VCF) > 0 {
		read := func() error { return l.readVCFs(ctx, threads) }
		steps = []func() error{l.readGround, read, l.checkCalls, l.placeLoci, l.assemble, l.shape}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	for _, pop := range l.Layout.Panel.Populations {
		l.Audit.Populations = append(l.Audit.Populations, audit.Population(pop))
	}
	if l.Observed != nil {
		l.Layout.ChooseDonors(&l.census)
		l.Audit.Examine(l.Layout.Panel, l.Observed)
	}
	l.warnOfScale()
	return l.Layout.Validate()
}

// readFile parses a text file, and records the checksum of its text under key.
func readFile[T any](l *loader, key, path string, parse func(io.Reader, string) (T, error)) (T, error) {
	digest := sha256.New()
	text, err := tabular.Load(path, digest)
	if err != nil {
		var none T
		return none, err
	}
	l.Checksums[key] = hex.EncodeToString(digest.Sum(nil))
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
)

// stream returns random numbers that no simulation shares.
func (l *loader) stream(use uint64) *random.Stream {
	s := random.New(l.a.Seed, 0xda7a, use)
	return &s
}

func (l *loader) note(format string, args ...any) {
	l.Audit.Notes = append(l.Audit.Notes, fmt.Sprintf(format, args...))
}

func (l *loader) warn(format string, args ...any) {
	l.Audit.Warnings = append(l.Audit.Warnings, fmt.Sprintf(format, args...))
}
