package dataset

import (
	"context"
	"errors"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// Findings are what a VCF and its population map show before there is an analysis.
type Findings struct {
	Source           string                // the program that wrote the VCF, if it says
	Populations      []genotype.Population // in the map's order, with names fit for demes
	Records, SNPs    int
	OtherChromosomes []string // sex chromosomes and organelles, which are left out
	Diversity        float64  // rough pairwise differences a base, to centre priors on; 0 when unknown
	Genome, Data     []Suggestion
}

// A Suggestion is a line for the `genome` or `data` section of an analysis file.
type Suggestion struct {
	Key, Value string // Value is YAML; it is empty when only the user can know it
	Comment    string
	Optional   bool // to be written commented out
}

// Known is what the user has said of the data.
type Known struct {
	VCF     []string
	Popmap  string
	Exclude []string // samples and populations that the analysis will not use
	BED     string   // the loci, if a file lists them
	ByID    bool     // each ID is a locus
	Accept  []string // as data.accept
	Length  int      // of a locus or window; 0 when unknown
}

// Survey reads a VCF and its population map, and suggests the settings that fit them, other
// than paths and rates. It refuses data that no setting can make fit.
func Survey(ctx context.Context, known Known, threads int) (*Findings, error) {
	var g preview
	for _, path := range known.VCF {
		if err := g.read(ctx, path, threads); err != nil {
			return nil, err
		}
	}
	if known.ByID && known.Length == 0 && g.stacksIDs < g.records {
		return nil, fault.Usage("the IDs do not show how long a locus is; give --length, such as 64 for TASSEL's tags")
	}
	a := &analysis.Analysis{File: known.VCF[0], Seed: 1,
		Data: analysis.Data{VCF: known.VCF, Popmap: known.Popmap, ExcludeSamples: known.Exclude, Accept: known.Accept}}
	found := g.suggest(a, known)
	pl := newStages(a)
	if err := pl.load(ctx, threads); err != nil {
		return nil, err
	}
	var refusal error
	for _, p := range pl.problems {
		if len(p.Fixes) == 0 {
			refusal = errors.Join(refusal, p.Err)
		}
		found.Data = append(found.Data, p.Fixes...)
	}
	if refusal != nil {
		return nil, refusal
	}
	if len(known.Accept) > 0 {
		found.Data = append(found.Data, Suggestion{Key: "accept", Value: "[" + strings.Join(known.Accept, ", ") + "]", Comment: "as you gave it"})
	}
	if pl.clumped {
		found.Data = slices.DeleteFunc(found.Data, func(s Suggestion) bool { return s.Key == "invariant_loci" })
	} else if !pl.invariantKnown {
		if a.Data.Locus == "window" {
			found.Data = append(found.Data, Suggestion{"callable", "callable.bed", "the bases where a SNP would have been called; " +
				"better than invariant_loci: absent, which it replaces", true})
		} else {
			found.Genome = append(found.Genome, Suggestion{"loci", strconv.Itoa(2 * pl.Layout.Loci),
				"all the loci surveyed, with or without SNPs; if you know it, put it here and delete invariant_loci", true})
		}
	}
	if pl.seen.heterozygous > 0 && pl.seen.unphased == 0 {
		found.Data = append(found.Data,
			Suggestion{"phased", "true", "the calls are phased; trust that only with a switch_error, if the phase was inferred", true})
	}
	if 2*g.ancestral > g.records {
		found.Data = append(found.Data,
			Suggestion{"ancestral", "AA", "the VCF names ancestral alleles; give ancestral_error a prior if you use them", true})
	}
	found.Source, found.Populations = pl.Audit.Source, pl.Layout.Panel.Populations
	found.Records, found.SNPs, found.Diversity = pl.seen.records, pl.Audit.Sites.Kept, pl.diversity()
	return found, nil
}

// diversity is π a base, over the loci that are known. One SNP a locus says nothing of it.
func (pl *placement) diversity() float64 {
	if pl.oneEach || pl.clumped {
		return 0
	}
	all, sum := &pl.Observed.All, 0.0
	for site := range all.Sites() {
		called, derived := pl.Layout.Panel.Haplotypes(), 0
		for w, word := range all.Column(site) {
			derived += bits.OnesCount64(word)
			if len(all.Missing) > 0 {
				called -= bits.OnesCount64(all.Gaps(site)[w])
			}
		}
		sum += 2 * share(derived*(called-derived), called*(called-1))
	}
	return sum / float64(pl.Audit.Loci.Callable)
}
