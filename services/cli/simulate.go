package cli

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/msformat"
	"github.com/demeflow/demeflow/shared/format/textfile"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

type simulateCommand struct {
	Analysis  string   `arg:"" help:"An analysis file, or a bare Demes file."`
	Set       []string `sep:"none" placeholder:"NAME=VALUE" help:"A parameter's value. Every parameter with a prior needs one."`
	Model     string   `placeholder:"NAME" help:"The model to simulate, where the analysis has several."`
	Format    string   `enum:"ms,vcf,stats,expected" default:"ms" help:"What to print: ms, vcf, stats, or the exact expected spectrum."`
	PopmapOut string   `placeholder:"FILE" help:"With --format vcf, write the samples' population map here."`

	Samples           []string `group:"Overrides of the file" placeholder:"DEME=N[@TIME]" help:"Individuals to sample from each deme."`
	Loci              *int     `group:"Overrides of the file" placeholder:"N" help:"The number of loci."`
	Length            string   `group:"Overrides of the file" placeholder:"BASES" help:"The length of a locus."`
	Ploidy            *int     `group:"Overrides of the file" placeholder:"N" help:"1 or 2."`
	MutationRate      string   `group:"Overrides of the file" placeholder:"RATE" help:"Per base and generation."`
	RecombinationRate string   `group:"Overrides of the file" placeholder:"RATE" help:"Per base and generation."`
	Algorithm         string   `group:"Overrides of the file" placeholder:"NAME" help:"exact, or smc-prime for very long loci."`
	dataFlags
}

func (c *simulateCommand) Run(ctx context.Context, console Console) error {
	if c.PopmapOut != "" && c.Format != "vcf" {
		return fault.Usage("--popmap-out names the samples of a VCF; add --format vcf")
	}
	a, model, err := c.fixedAnalysis()
	if err != nil {
		return err
	}
	data, err := dataset.Load(ctx, a, c.threads())
	if err != nil {
		return err
	}
	if c.Format != "stats" {
		a.Statistics = analysis.Statistics{}
	}
	s, err := study.NewTabulated(a, data.Layout)
	if err != nil {
		return err
	}
	// A mistake in the model is reported before anything is printed.
	if err := s.NewSimulator().Prepare(study.Order{Model: model}, 0, nil); err != nil {
		return err
	}
	if c.Format == "expected" {
		return printExpected(console, s, model, data)
	}
	if c.Format != "stats" {
		return c.printLoci(ctx, console, s, model, data)
	}
	var sums sumstat.Sums
	err = study.Stream(ctx, s, model, nil, c.threads(),
		func() func(*genotype.Block, int) sumstat.Sums {
			summariser := s.Statistics.NewSummariser()
			return func(b *genotype.Block, _ int) sumstat.Sums { return summariser.Block(b, false) }
		},
		func(block sumstat.Sums) error { sums.Add(block); return nil })
	if err != nil {
		return err
	}
	return printStatistics(console.Out, s.Statistics, sums, nil)
}

// fixedAnalysis loads the analysis with the chosen model's parameters fixed.
func (c *simulateCommand) fixedAnalysis() (*analysis.Analysis, int, error) {
	o := c.overrides()
	o.Samples, o.Loci, o.Length, o.Ploidy = c.Samples, c.Loci, c.Length, c.Ploidy
	o.MutationRate, o.RecombinationRate, o.Algorithm = c.MutationRate, c.RecombinationRate, c.Algorithm
	a, err := analysis.Load(c.Analysis, o)
	if err != nil {
		return nil, 0, err
	}
	var names []string
	for _, m := range a.Models {
		names = append(names, m.Name)
	}
	model := slices.Index(names, c.Model)
	switch {
	case model < 0 && names[0] == "":
		return nil, 0, fault.Usage("%s has one model; leave out --model", c.Analysis)
	case model < 0:
		return nil, 0, fault.Usage("choose a model with --model: %s", strings.Join(names, ", "))
	}
	for _, setting := range c.Set {
		name, value, ok := strings.Cut(setting, "=")
		if !ok {
			return nil, 0, fault.Usage("--set %s has no value; write --set %s=VALUE", setting, name)
		}
		if a, err = a.With("parameters."+name, value); err != nil {
			return nil, 0, err
		}
	}
	var unset []string
	for _, p := range a.Models[model].Prior.Free {
		unset = append(unset, "--set "+p.Name+"=VALUE")
	}
	if len(unset) > 0 {
		return nil, 0, fault.Usage("every parameter with a prior needs a value; add %s", strings.Join(unset, " "))
	}
	return a, model, nil
}

func (c *simulateCommand) printLoci(ctx context.Context, console Console, s *study.Study, model int, data *dataset.Dataset) error {
	layout, haplotypes := s.Layout, s.Layout.Panel.Haplotypes()
	header := msformat.AppendHeader(nil, haplotypes, layout.Loci, s.Analysis.Seed)
	appendBlock := func(dst []byte, b *genotype.Block, first int) []byte {
		var locus genotype.Locus
		for i := range b.Loci() {
			length := layout.Length
			if len(layout.Shapes) > 0 {
				length = int(layout.Shapes[first+i].Length)
			}
			b.View(&locus, i)
			dst = msformat.AppendLocus(dst, &locus, haplotypes, length)
		}
		return dst
	}
	if c.Format == "vcf" {
		writer := data.Writer()
		header, appendBlock = writer.AppendHeader(nil, layout.Loci), writer.AppendBlock
		if c.PopmapOut != "" {
			if err := c.savePopmap(writer.AppendPopmap(nil)); err != nil {
				return err
			}
		}
	}
	if _, err := console.Out.Write(header); err != nil {
		return err
	}
	// Buffers go back to the threads once they are written.
	spare := make(chan []byte, 8*c.threads())
	return study.Stream(ctx, s, model, nil, c.threads(),
		func() func(*genotype.Block, int) []byte {
			return func(b *genotype.Block, first int) []byte {
				select {
				case text := <-spare:
					return appendBlock(text[:0], b, first)
				default:
					return appendBlock(nil, b, first)
				}
			}
		},
		func(text []byte) error {
			_, err := console.Out.Write(text)
			spare <- text
			return err
		})
}

// savePopmap never replaces a file, unless it is empty. One that has the same text is left, so that a command can be repeated.
func (c *simulateCommand) savePopmap(text []byte) error {
	if info, err := os.Stat(c.PopmapOut); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		if held, err := textfile.Read(c.PopmapOut, int64(len(text))); err == nil && bytes.Equal(held, text) {
			return nil
		}
		return fault.Usage("--popmap-out would overwrite %s, which holds something else; name another file, or delete it", c.PopmapOut)
	}
	if err := os.WriteFile(c.PopmapOut, text, 0o666); err != nil {
		return fault.Usage("--popmap-out: %w; choose a place that you can write to", err)
	}
	return nil
}
