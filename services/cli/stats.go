package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/msformat"
	"github.com/demeflow/demeflow/shared/format/textfile"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

type statsCommand struct {
	Analysis string `arg:"" optional:"" help:"An analysis file that names a VCF."`
	MS       string `name:"ms" group:"Without an analysis" placeholder:"FILE" help:"The output of ms, scrm or mspms; - is standard input."`
	Samples  []int  `group:"Without an analysis" placeholder:"N" help:"The haplotypes of each population, as given to ms -I."`
	Length   int    `group:"Without an analysis" placeholder:"BASES" help:"The length of a locus."`
	Format   string `enum:"table,dadi,fastsimcoal2" default:"table" help:"table for the statistics; dadi or fastsimcoal2 for the joint frequency spectrum."`
	SE       bool   `name:"se" help:"Add standard errors from a jackknife over blocks of loci, and every f3 and f4 with its z."`
	Blocks   int    `placeholder:"N" help:"Blocks of the jackknife (default: 50 along chromosomes, or 200 of separate loci). Implies --se."`
	dataFlags
}

func (c *statsCommand) Run(ctx context.Context, console Console) error {
	c.SE = c.SE || c.Blocks != 0
	switch forMS := c.MS != "" || len(c.Samples) > 0 || c.Length != 0; {
	case c.Analysis == "" && c.MS == "":
		return fault.Usage("give an analysis file, or --ms FILE --samples 20,20 --length N")
	case forMS && (c.Analysis != "" || len(c.VCF) > 0 || c.Popmap != ""):
		return fault.Usage("--ms, --samples and --length take the place of an analysis and its VCF; give one or the other")
	case forMS && c.Format != "table":
		return fault.Usage("--format %s needs an analysis, which names the populations and says whether to fold", c.Format)
	case c.SE && c.Format != "table":
		return fault.Usage("--se is for the table of statistics; leave it out, or --format")
	case c.Blocks != 0 && (c.Blocks < 2 || c.Blocks > mostBlocks):
		return fault.Usage("--blocks: give a number from 2 to %d", mostBlocks)
	case forMS:
		return c.summariseMS(ctx, console)
	}
	a, err := analysis.Load(c.Analysis, c.overrides())
	if err != nil {
		return err
	}
	if len(a.Data.VCF) == 0 && a.Data.Spectrum == "" {
		return a.Errorf("data", "there is no observed data; add `data.vcf` and `data.popmap`, or give --vcf and --popmap")
	}
	data, err := dataset.Load(ctx, a, c.threads())
	if err != nil {
		return err
	}
	fmt.Fprint(console.Err, data.Audit.Omitted(), data.Audit.FindingsText())
	if c.Format != "table" {
		return c.printSpectrum(console, a, data)
	}
	if data.Observed == nil {
		return a.Errorf("data.spectrum",
			"statistics need genotypes; give data.vcf, or convert the spectrum with --format dadi or fastsimcoal2")
	}
	a.Statistics.Names = c.withF(a.Statistics.Names, data.Layout)
	s, err := study.NewTabulated(a, data.Layout)
	if err != nil {
		return err
	}
	return printStatistics(console.Out, s.Statistics, s.Summarise(data.Observed), c.errors(s, data.Observed))
}

// msLayout describes ms output: phased and polarised haplotypes, in populations named 1, 2 and so on.
func (c *statsCommand) msLayout() (*observe.Layout, error) {
	if len(c.Samples) == 0 || c.Length < 1 || c.Length > math.MaxInt32 {
		return nil, fault.Usage("--ms needs the haplotypes of each population and the length of a locus, " +
			"as in --samples 20,20 --length 1000")
	}
	layout := &observe.Layout{Panel: genotype.Panel{Ploidy: 1}, Loci: 1, Length: c.Length, Phased: true, Polarised: true}
	for i, n := range c.Samples {
		layout.Panel.Populations = append(layout.Panel.Populations, genotype.Population{Name: strconv.Itoa(i + 1), Individuals: n})
	}
	if c.MinMAC != nil {
		layout.Filter.MinMAC = *c.MinMAC
	}
	if err := layout.Validate(); err != nil {
		return nil, fault.Usage("%w; check --samples and --min-mac", err)
	}
	return layout, nil
}

func (c *statsCommand) summariseMS(ctx context.Context, console Console) error {
	layout, err := c.msLayout()
	if err != nil {
		return err
	}
	set, err := sumstat.NewSet(sumstat.Config{
		Panel: layout.Panel, Names: c.withF(c.Statistics, layout), Tabulate: true, Length: c.Length, Phased: true, Polarised: true,
	})
	if err != nil {
		return fault.Usage("--statistics: %w", err)
	}
	text, err := textfile.Open(c.MS)
	if err != nil {
		return err
	}
	defer text.Close()
	var (
		sums  sumstat.Sums
		block genotype.Block
		locus genotype.Locus
	)
	haplotypes := layout.Panel.Haplotypes()
	reader, sieve, summariser := msformat.NewReader(text, c.MS, haplotypes, c.Length), observe.NewSieve(layout), set.NewSummariser()
	jackknife := set.NewJackknife(cmp.Or(c.Blocks, separateBlocks))
	for size := study.BlockLoci(haplotypes, c.Length); err == nil; err = errors.Join(err, ctx.Err()) {
		for block.Reset(layout.Panel.Words()); block.Loci() < size; block.Append(&locus) {
			if err = reader.Read(&locus); err != nil {
				break
			}
			sieve.Apply(&locus, nil)
			if c.SE {
				jackknife.Add((sums.Loci+block.Loci())%cmp.Or(c.Blocks, separateBlocks), &locus)
			}
		}
		sums.Add(summariser.Block(&block, false))
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if c.SE {
		return printStatistics(console.Out, set, sums, jackknife.Errors())
	}
	return printStatistics(console.Out, set, sums, nil)
}

// printStatistics writes the table, with two more columns if there are standard errors.
func printStatistics(out io.Writer, set *sumstat.Set, sums sumstat.Sums, se []float64) error {
	number := func(x float64) string {
		if math.IsNaN(x) {
			return "NA"
		}
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
	w := bufio.NewWriter(out)
	fmt.Fprint(w, "statistic\tmean\tvariance\tn_defined")
	if se != nil {
		fmt.Fprint(w, "\tse\tz")
	}
	for i, line := range set.Table(sums) {
		fmt.Fprintf(w, "\n%s\t%s\t%s\t%d", line.Statistic, number(line.Mean), number(line.Variance), line.Defined)
		if se == nil {
			continue
		}
		z := math.NaN() // Only f3 and f4 are tested against zero.
		if se[i] > 0 && (strings.HasPrefix(line.Statistic, "f3_") || strings.HasPrefix(line.Statistic, "f4_")) {
			z = line.Mean / se[i]
		}
		fmt.Fprintf(w, "\t%s\t%s", number(se[i]), number(z))
	}
	fmt.Fprintln(w)
	return w.Flush()
}
