// Package starter writes a first analysis file, with comments, from a template and a survey of the data.
package starter

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/format/document"
	"github.com/demeflow/demeflow/shared/model/expression"
)

// A Plan is all that the file is written from.
type Plan struct {
	VCF      []string // paths as the file will give them
	Popmap   string
	Findings *dataset.Findings // with every suggestion's value filled in
	Unused   []string          // populations and samples of the map that are left out

	Templates []*Template // several make a model choice
	Demes     []string    // as many as each template takes
	InOrder   bool        // the user gave Demes as A, B and C

	Mutation       Range
	Recombination  *Range // nil for a wide prior
	GenerationTime Range  // years; zero when unknown
}

// A line is a key of the file, with its comment.
type line struct {
	key, value, comment string
	off                 bool // commented out
}

// Write returns the analysis file.
func Write(p *Plan) []byte {
	ploidy := 2
	if slices.ContainsFunc(p.Findings.Genome, func(s dataset.Suggestion) bool { return s.Key == "ploidy" && s.Value == "1" }) {
		ploidy = 1
	}
	s := NewScales(p.Findings.Diversity, ploidy, p.Mutation)
	fill := func(rootChanges bool) (models []*model) {
		for _, t := range p.Templates {
			models = append(models, t.models(p.Demes, p.InOrder, rootChanges, s)...)
		}
		return models
	}
	models := fill(false)
	if testsGeneFlow(models) { // An ancestor that grew looks like migration (Momigliano et al. 2021).
		models = fill(true)
	}
	var w writer
	w.header(p, s)
	if chance := p.GeneFlow(); chance != "" {
		w.text("", "# "+chance)
	}
	if g := p.GenerationTime; g.Low > 0 {
		w.lines("", line{key: "generation_time", value: g.String(), comment: "years; every time is also given in years"})
	}
	w.text("", "parameters:")
	shared := sharedParameters(models)
	w.lines("  ", shared...)
	w.nuisances(p)
	switch len(models) {
	case 0:
		w.search()
	case 1:
		w.model("", models[0])
	default:
		w.models(models, shared)
	}
	w.genome(p, slices.ContainsFunc(models, func(m *model) bool { return len(m.migrations) > 0 }))
	w.data(p)
	w.text("", "", "# demeflow chooses the statistics and the method; the keys statistics and inference overrule it.", "seed: 1")
	return []byte(w.String())
}

// GeneFlow says what chance the templates give gene flow before any data, or nothing where that means nothing.
func (p *Plan) GeneFlow() string {
	all, flowing := 0, 0
	for _, t := range p.Templates {
		for _, m := range t.models(p.Demes, p.InOrder, false, NewScales(0, 2, p.Mutation)) {
			all++
			if m.group != "isolation" {
				flowing++
			}
		}
	}
	switch pairs := len(p.Demes) * (len(p.Demes) - 1) / 2; {
	case p.Searches() && pairs > 0:
		whose := map[bool]string{false: "each pair of populations, and for each pair of sister ancestors", true: "the two populations"}[pairs == 1]
		return fmt.Sprintf("The prior chance of gene flow is %.0f%% for %s.", 100/float64(1+pairs), whose)
	case len(p.Demes) < 2 || all == 0:
		return ""
	case flowing == 0:
		return "The prior chance of gene flow is 0%: no model here has any, so the run cannot find it."
	case flowing == all:
		return "The prior chance of gene flow is 100%: every model here has some, so the run cannot rule it out."
	}
	return fmt.Sprintf("The prior chance of gene flow is %.0f%%: %d of the %d models. A weight on each model changes that.",
		100*float64(flowing)/float64(all), flowing, all)
}

// testsGeneFlow reports whether some models have gene flow and some have none.
func testsGeneFlow(models []*model) bool {
	return slices.ContainsFunc(models, func(m *model) bool { return m.group != models[0].group })
}

// sharedParameters returns those that every model has, with one meaning.
func sharedParameters(models []*model) []line {
	if len(models) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(models[0].parameters), func(l line) bool {
		return slices.ContainsFunc(models, func(m *model) bool { return !slices.Contains(m.parameters, l) })
	})
}

type writer struct{ strings.Builder }

func (w *writer) text(indent string, lines ...string) {
	for _, text := range lines {
		w.WriteString(strings.TrimRight(indent+text, " ") + "\n")
	}
}

// lines writes keys with their comments in one column.
func (w *writer) lines(indent string, lines ...line) {
	const widest = 56
	texts, column := make([]string, len(lines)), 0
	for i, l := range lines {
		texts[i] = l.key + ": " + l.value
		if l.off {
			texts[i] = "# " + texts[i]
		}
		if l.comment != "" && len(texts[i]) <= widest {
			column = max(column, len(texts[i]))
		}
	}
	for i, l := range lines {
		if l.comment != "" {
			texts[i] = fmt.Sprintf("%-*s  # %s", column, texts[i], l.comment)
		}
	}
	w.text(indent, texts...)
}

func (w *writer) header(p *Plan, s Scales) {
	names := make([]string, len(p.Templates))
	for i, t := range p.Templates {
		names[i] = t.Name
	}
	description := fmt.Sprintf("The history of %s, as %s.", strings.Join(p.Demes, ", "), document.Alternatives(names))
	if p.Searches() {
		description = fmt.Sprintf("The history of %s.", strings.Join(p.Demes, ", "))
	}
	w.text("",
		"# Written by `demeflow init`. Read it through, then use `demeflow check` and `demeflow run`.",
		"# The VCF must come from before any pruning by linkage or Hardy-Weinberg tests, which simulations cannot mirror.",
		"description: "+scalar(description), "")
	if p.Searches() {
		return
	}
	if p.Findings.Diversity > 0 {
		w.text("", fmt.Sprintf("# A diversity of about %.2g a base suggests sizes near %s, and the priors reach far to either side.",
			p.Findings.Diversity, expression.Show(significant(s.Size()))))
	} else {
		w.text("", "# These data do not show the diversity a base, so the priors cover that of most species.")
	}
	w.text("", "# Replace them with what you know. Sizes are individuals, and times are generations before the present.")
}

// significant rounds to two digits.
func significant(x float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(x))-1)
	return math.Round(x/unit) * unit
}

func (w *writer) nuisances(p *Plan) {
	recombination := line{key: "r", value: rounded(p.Mutation.Low/20, min(10*p.Mutation.High, 1)).String(),
		comment: "recombination; with a prior, linkage is used as evidence"}
	if p.Searches() {
		recombination.comment = "recombination; a search leaves it at its prior, and ABC on best.yaml learns it"
	}
	if p.Recombination != nil {
		recombination.value, recombination.comment = p.Recombination.String(), "recombination, as you gave it"
	}
	rates := []line{recombination}
	if p.Recombination == nil && p.Mutation.Low < p.Mutation.High {
		// Bounds on r itself would seem to tell the mutation rate, since the data see only the ratio.
		rates = []line{{key: "r_over_mu", value: rounded(0.05, 10).String(), comment: recombination.comment}, {key: "r", value: "r_over_mu * mu"}}
	}
	w.text("  ", "# Rates are per base and generation.")
	w.lines("  ", line{key: "mu", value: p.Mutation.String(), comment: "mutation, as you gave it; every size and time scales with 1 / mu"})
	w.lines("  ", rates...)
	w.text("  ", "# Loci differ, and a model that ignores it takes that for gene flow. Each cv is a standard deviation over a mean.")
	variation := []line{
		{key: "size_cv", value: "{uniform: [0, 1]}", comment: "in effective size, as under linked selection"},
		{key: "mutation_cv", value: "{uniform: [0, 0.6]}", comment: "in mutation rate"},
	}
	if p.Searches() { // It adds variation in size where the data ask for it.
		variation = variation[1:]
	}
	w.lines("  ", variation...)
}

func (w *writer) models(models []*model, shared []line) {
	w.text("", "", "# These models are compared, with equal prior probabilities. The parameters above are shared.", "models:")
	grouped := len(models) > 2 && testsGeneFlow(models)
	for _, m := range models {
		w.text("  ", m.name+":")
		if grouped {
			w.text("    ", "group: "+m.group)
		}
		if own := slices.DeleteFunc(slices.Clone(m.parameters), func(l line) bool { return slices.Contains(shared, l) }); len(own) > 0 {
			w.text("    ", "parameters:")
			w.lines("      ", own...)
		}
		w.model("    ", m)
	}
}

func (w *writer) model(indent string, m *model) {
	if indent == "" {
		w.text("", "")
	}
	if len(m.constraints) > 0 {
		w.text(indent, "constraints: ["+strings.Join(m.constraints, ", ")+"]")
	}
	w.text(indent, "demography:", "  time_units: generations", "  demes:")
	w.text(indent+"    ", m.demes...)
	if len(m.migrations) > 0 {
		w.text(indent, "  migrations:  # forward in time, from source to dest")
		w.text(indent+"    ", m.migrations...)
	}
}

func suggested(suggestions []dataset.Suggestion) []line {
	var lines []line
	for _, s := range suggestions {
		if !slices.ContainsFunc(lines, func(l line) bool { return l.key == s.Key }) {
			lines = append(lines, line{s.Key, s.Value, s.Comment, s.Optional})
		}
	}
	return lines
}

func (w *writer) genome(p *Plan, migration bool) {
	lines := append(suggested(p.Findings.Genome),
		line{key: "mutation_rate", value: "{mean: mu, cv: mutation_cv}"}, line{key: "recombination_rate", value: "r"})
	if !p.Searches() {
		lines = append(lines, line{key: "size_cv", value: "size_cv"})
	}
	if migration {
		lines = append(lines,
			line{key: "migration_cv", value: "1", comment: "barriers to gene flow at some loci; it may have a prior too", off: true})
	}
	w.text("", "", "genome:")
	w.lines("  ", lines...)
}

func (w *writer) data(p *Plan) {
	vcf := scalar(p.VCF[0])
	if len(p.VCF) > 1 {
		vcf = list(p.VCF)
	}
	w.text("", "", "# Each setting applies to the observed and the simulated data alike.",
		"data:", "  vcf: "+vcf, "  popmap: "+scalar(p.Popmap))
	lines := suggested(p.Findings.Data)
	if len(p.Unused) > 0 {
		lines = append(lines, line{key: "exclude_samples", value: list(p.Unused), comment: "in the map, but not in this analysis"})
	}
	w.lines("  ", lines...)
}

var plain = regexp.MustCompile(`^[\pL\pN_./][\pL\pN_./+-]*$`)

// scalar quotes a name or a path unless it is plainly safe. Go's escapes are also YAML's.
func scalar(text string) string {
	if plain.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

func list(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = scalar(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
