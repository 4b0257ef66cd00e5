package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/data/starter"
	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/document"
	"github.com/demeflow/demeflow/shared/model/analysis"
)

type initCommand struct {
	VCF               []string `name:"vcf" required:"" sep:"none" placeholder:"FILE" help:"The observed VCF; repeat for several."`
	Popmap            string   `required:"" placeholder:"FILE" help:"The population map."`
	Out               string   `short:"o" placeholder:"FILE" help:"The file to write, which must not exist (default: standard output)."`
	Template          []string `placeholder:"NAME" help:"One history in place of a search; several make a model choice."`
	Populations       []string `placeholder:"NAME" help:"The populations to use, as the template's A, B and C. Without it, every order that matters becomes a model."`
	ExcludeSamples    []string `placeholder:"NAME" help:"Samples, or populations of the map, to leave out."`
	MutationRate      string   `placeholder:"RATE" help:"Per base and generation; LOW:HIGH gives it a prior. Asked for on a terminal, and never guessed."`
	RecombinationRate string   `placeholder:"RATE" help:"Per base and generation, or LOW:HIGH (default: a wide prior)."`
	GenerationTime    string   `placeholder:"YEARS" help:"Also give each time in years; LOW:HIGH gives it a prior."`
	Locus             string   `placeholder:"window|id|FILE" help:"For a VCF of chromosomes: window if the whole genome was sequenced, a BED file of the loci, or id if each ID names one. Asked for if the SNPs are sparse."`
	Loci              *int     `placeholder:"N" help:"All the loci that were surveyed, with or without SNPs, if you know it."`
	Length            *int     `placeholder:"BASES" help:"The length of a locus or window, if the VCF's positions understate it."`
	FailedSNPs        string   `name:"failed-snps" placeholder:"real|errors" help:"What the SNPs that failed FILTER are. Asked for if there are many."`
	Accept            []string `placeholder:"CODE" help:"Findings in the data that you know to be harmless, as under data.accept."`
	threadFlag
}

// Help is called by the parser.
func (*initCommand) Help() string { return "Templates:\n\n" + templateList(starter.MostPopulations) }

func templateList(populations int) string {
	var list strings.Builder
	fmt.Fprintf(&list, "  %-18s %s\n", starter.Search.Name, starter.Search.Summary)
	for _, t := range starter.Templates {
		if t.Populations <= populations {
			fmt.Fprintf(&list, "  %-18s %s\n", t.Name, t.Summary)
		}
	}
	return list.String()
}

func (c *initCommand) Run(ctx context.Context, console Console) error {
	if c.Out == "-" {
		c.Out = ""
	}
	if _, err := os.Lstat(c.Out); err == nil {
		return c.taken()
	}
	ask := newQuestioner(ctx, console)
	plan, err := c.start(ask)
	if err != nil {
		return err
	}
	labels, err := c.populations(ctx)
	if err != nil {
		return err
	}
	if err := c.chooseHistory(ask, plan, labels); err != nil {
		return err
	}
	if plan.Findings, err = c.settleLoci(ctx, ask, plan.Unused); err != nil {
		return err
	}
	if err := c.settleFailures(ask, plan.Findings); err != nil {
		return err
	}
	if others := plan.Findings.OtherChromosomes; len(others) > 0 {
		fmt.Fprintf(console.Err, "Left out, as sex chromosomes or organelles: %q\n", audit.List(others, 8))
	}
	text := starter.Write(plan)
	a, err := analysis.Parse("the analysis from these flags", text)
	if err == nil {
		err = a.Check()
	}
	if err != nil {
		return err
	}
	if chance := plan.GeneFlow(); chance != "" {
		fmt.Fprintln(console.Err, chance)
	}
	return c.save(console, text)
}

// start takes what needs no data, so that a mistake in it costs no wait.
func (c *initCommand) start(ask *questioner) (*starter.Plan, error) {
	plan := &starter.Plan{}
	for _, path := range append(slices.Clone(c.VCF), c.Popmap) {
		located, err := c.locate(path)
		if err != nil {
			return nil, err
		}
		plan.VCF = append(plan.VCF, located)
	}
	plan.VCF, plan.Popmap = plan.VCF[:len(c.VCF)], plan.VCF[len(c.VCF)]
	if c.GenerationTime != "" {
		years, ok := parseRange(c.GenerationTime)
		if !ok || years.Low <= 0 || years.High >= 1e6 {
			return nil, fault.Usage("--generation-time: %s cannot be the years in a generation; give a number above 0, or a range as 2:4",
				c.GenerationTime)
		}
		plan.GenerationTime = years
	}
	if c.RecombinationRate != "" {
		rate, err := readRange(c.RecombinationRate, true)
		if err != nil {
			return nil, fault.Usage("--recombination-rate: %w", err)
		}
		plan.Recombination = &rate
	}
	return plan, ask.settle(question{
		flag: "--mutation-rate", given: c.MutationRate,
		text: "What is the mutation rate per base and generation? The data cannot tell, and every size and time depends on it. " +
			"Give the best estimate for your species or a relative, or LOW:HIGH for a prior.",
		take: func(answer string) (err error) {
			plan.Mutation, err = readRange(answer, false)
			return err
		},
	})
}

// locate gives a data file's path as the analysis file must have it: relative to --out, or
// absolute when nobody knows where standard output will be saved.
func (c *initCommand) locate(path string) (string, error) {
	info, err := os.Stat(path)
	if path == "-" || err == nil && !info.Mode().IsRegular() {
		return "", fault.At(path, 0, "is not a file that an analysis can name; save the data to a file, and give that")
	}
	if err != nil {
		return "", fault.At(path, 0, "cannot be read: %w; check the path and the file", errors.Unwrap(err))
	}
	dir, err := realDir(path)
	if err != nil || c.Out == "" || filepath.IsAbs(path) {
		return filepath.Join(dir, filepath.Base(path)), err
	}
	home, err := realDir(c.Out)
	if err != nil {
		return "", fault.At(c.Out, 0, "cannot be written: %w; make its folder first", err)
	}
	return filepath.Rel(home, filepath.Join(dir, filepath.Base(path)))
}

func realDir(path string) (string, error) {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// parseRange reads a number, or LOW:HIGH.
func parseRange(text string) (starter.Range, bool) {
	from, to, spans := strings.Cut(text, ":")
	if !spans {
		to = from
	}
	low, okLow := document.Number(from)
	high, okHigh := document.Number(to)
	return starter.Range{Low: low, High: high}, okLow && okHigh && low <= high
}

func readRange(text string, zero bool) (starter.Range, error) {
	r, ok := parseRange(text)
	if !ok || r.High > 0.01 || r.Low < 1e-15 && (!zero || r != starter.Range{}) {
		return starter.Range{}, fmt.Errorf("%q is not a rate per base and generation; write it as 1e-8, or a range as 5e-9:2e-8", text)
	}
	return r, nil
}

func (c *initCommand) taken() error {
	return fault.At(c.Out, 0, "already exists, and init never overwrites; choose another name, or delete it")
}

func (c *initCommand) save(console Console, text []byte) error {
	if c.Out == "" {
		_, err := console.Out.Write(text)
		return err
	}
	file, err := os.OpenFile(c.Out, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666) //nolint:gosec // The umask decides, as for any document.
	if errors.Is(err, fs.ErrExist) {
		return c.taken()
	} else if err != nil {
		return fault.At(c.Out, 0, "cannot be written: %w; check its folder", errors.Unwrap(err))
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(c.Out))
	}
	fmt.Fprintf(console.Err, "Wrote %s. Read it through, then: demeflow check %[1]s\n", c.Out)
	return nil
}
