package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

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
	dataFlags
}

func (c *statsCommand) Run(ctx context.Context, console Console) error {
	switch forMS := c.MS != "" || len(c.Samples) > 0 || c.Length != 0; {
	case c.Analysis == "" && c.MS == "":
		return fault.Usage("give an analysis file, or --ms FILE --samples 20,20 --length N")
	case forMS && (c.Analysis != "" || len(c.VCF) > 0 || c.Popmap != ""):
		return fault.Usage("--ms, --samples and --length take the place of an analysis and its VCF; give one or the other")
	case forMS && c.Format != "table":
		return fault.Usage("--format %s needs an analysis, which names the populations and says whether to fold", c.Format)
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
	fmt.Fprint(console.Err, data.Audit.Omitted())
	if c.Format != "table" {
		return c.printSpectrum(console, a, data)
	}
	if data.Observed == nil {
		return a.Errorf("data.spectrum",
			"statistics need genotypes; give data.vcf, or convert the spectrum with --format dadi or fastsimcoal2")
	}
	s, err := study.NewTabulated(a, data.Layout)
	if err != nil {
		return err
	}
	return printStatistics(console.Out, s.Statistics, s.Summarise(data.Observed))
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
		Panel: layout.Panel, Names: c.Statistics, Tabulate: true, Length: c.Length, Phased: true, Polarised: true,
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
	for size := study.BlockLoci(haplotypes, c.Length); err == nil; err = errors.Join(err, ctx.Err()) {
		for block.Reset(layout.Panel.Words()); block.Loci() < size; block.Append(&locus) {
			if err = reader.Read(&locus); err != nil {
				break
			}
			sieve.Apply(&locus, nil)
		}
		sums.Add(summariser.Block(&block, false))
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	return printStatistics(console.Out, set, sums)
}

func printStatistics(out io.Writer, set *sumstat.Set, sums sumstat.Sums) error {
	number := func(x float64) string {
		if math.IsNaN(x) {
			return "NA"
		}
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
	w := bufio.NewWriter(out)
	fmt.Fprintln(w, "statistic\tmean\tvariance\tn_defined")
	for _, line := range set.Table(sums) {
		fmt.Fprintf(w, "%s\t%s\t%s\t%d\n", line.Statistic, number(line.Mean), number(line.Variance), line.Defined)
	}
	return w.Flush()
}
