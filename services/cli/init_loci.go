package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/model/analysis"
)

// settleLoci surveys the data, and asks what a locus is if the data cannot say.
func (c *initCommand) settleLoci(ctx context.Context, ask *questioner, unused []string) (found *dataset.Findings, err error) {
	known := dataset.Known{VCF: c.VCF, Popmap: c.Popmap, Exclude: unused, Accept: c.Accept}
	if c.Length != nil {
		known.Length = *c.Length
		if known.Length < 1 || known.Length > analysis.MaxLength {
			return nil, fault.Usage("--length is %d; give a number of bases from 1 to %d", known.Length, analysis.MaxLength)
		}
	}
	if c.Locus == "" || c.Locus == "window" {
		if found, err = dataset.Survey(ctx, known, c.threads()); err != nil {
			return nil, err
		}
	}
	if c.Locus != "" || tooSparse(found) {
		err = ask.settle(question{
			flag: "--locus", given: c.Locus,
			text: "The SNPs are too sparse for a whole genome. " +
				"Bases that were never sequenced would pass for invariant ones, and make every size and time " +
				"far too small. Give a BED file of the loci that were sequenced; id if each ID names a locus, as TASSEL's do; " +
				"or window if all of each chromosome was sequenced.",
			take: func(answer string) error {
				if answer == "window" {
					return fitsWindows(found)
				}
				again, err := c.surveyLoci(ctx, known, answer)
				if err == nil {
					found = again
				}
				return err
			},
		})
	}
	if err != nil || c.Loci == nil {
		return found, err
	}
	loci := suggestion(found.Genome, "loci")
	if loci == nil {
		return nil, fault.Usage("--loci does not apply to this VCF, whose loci are windows or are all listed; leave it out")
	}
	*loci = dataset.Suggestion{Key: "loci", Value: strconv.Itoa(*c.Loci), Comment: "with or without SNPs, as you gave it"}
	found.Data = without(found.Data, "invariant_loci")
	return found, nil
}

// tooSparse reports whether windows, which count every base as sequenced, give a diversity that few species have.
func tooSparse(found *dataset.Findings) bool {
	callable := suggestion(found.Data, "callable")
	return callable != nil && (!callable.Optional || found.Diversity < 1e-4)
}

func fitsWindows(found *dataset.Findings) error {
	if callable := suggestion(found.Data, "callable"); callable != nil && !callable.Optional {
		return errors.New("the SNPs lie in tight clumps, so windows cannot describe them; give a BED file")
	}
	if locus := suggestion(found.Data, "locus").Value; locus != "window" {
		return fmt.Errorf("this VCF names its own loci, as locus: %s; leave the flag out", locus)
	}
	return nil
}

// surveyLoci surveys the loci that the IDs or a BED file give.
func (c *initCommand) surveyLoci(ctx context.Context, known dataset.Known, locus string) (*dataset.Findings, error) {
	known.ByID = locus == "id"
	if known.ByID {
		return dataset.Survey(ctx, known, c.threads())
	}
	path, err := c.locate(locus)
	if err != nil {
		return nil, err
	}
	if !strings.ContainsAny(path, `./\`) {
		path = "./" + path
	}
	known.BED = locus
	found, err := dataset.Survey(ctx, known, c.threads())
	if err == nil {
		suggestion(found.Data, "locus").Value = strconv.Quote(path)
	}
	return found, err
}
