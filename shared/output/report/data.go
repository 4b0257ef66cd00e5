package report

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/output/figure"
)

func (r *run) data() {
	a := r.audit
	r.section("data", "Data")
	var doubts []string
	for _, pair := range a.Pairs {
		doubts = append(doubts, fmt.Sprintf("Likely %s: %s and %s have a kinship of %.2f.", pair.Relation, pair.A, pair.B, pair.Kinship))
	}
	for _, m := range a.Mislabelled {
		doubts = append(doubts, fmt.Sprintf("Possibly mislabelled: %s is listed in %s, but resembles %s.", m.Sample, m.Labelled, m.Resembles))
	}
	if len(doubts) > 5 {
		r.add(block{Folded: fmt.Sprintf("%d doubts about samples", len(doubts)), List: doubts})
	} else {
		r.add(block{List: doubts})
	}
	facts := newTable("", "What was read", "")
	fact := func(name, text string) {
		if text != "" {
			facts.row(words(name), words(text))
		}
	}
	fact("Written by", a.Source)
	fact("Individuals", individuals(a))
	fact("Loci", fmt.Sprintf("%s, of which %s have a SNP", figure.Count(a.Loci.Count), figure.Count(a.Loci.Variable)))
	fact("A locus", a.Loci.Definition)
	fact("Loci without SNPs", a.Loci.Invariant)
	fact("Callable bases", figure.Count(a.Loci.Callable)+" ("+a.Loci.Length+")")
	fact("Missing calls", fmt.Sprintf("%s in the file, and %s at the SNPs kept", percent(a.Sites.MissingInFile), percent(a.Sites.Missing)))
	var deficits []string
	for _, f := range a.Inbreeding {
		deficits = append(deficits, fmt.Sprintf("%.3f ± %.3f in %s", f.F, f.SE, f.Population))
	}
	fact("F_IS", some(deficits, 20))
	fact("Only in the VCF", some(a.OnlyInVCF, 20))
	fact("Only in the map", some(a.OnlyInMap, 20))
	fact("Excluded", some(a.Excluded, 20))
	r.add(block{Table: facts})

	sites := newTable("", "Sites", "Count")
	sites.row(words("Records in the VCF"), count(a.Sites.Records))
	if a.Sites.Split > 0 {
		sites.row(words("Further sites, from records with several SNPs"), count(a.Sites.Split))
	}
	for _, c := range a.Sites.LeftOut {
		sites.row(words("Left out: "+c.Text), count(c.Sites))
	}
	sites.row(words("SNPs kept"), count(a.Sites.Kept))
	r.add(block{Table: sites})
	r.add(block{List: a.Notes})
	r.dataFigures()

	samples := newTable("At the SNPs kept. Heterozygosity is a share of the individual's calls.", "Sample", "Population", "Missing", "Heterozygous", "Mean depth")
	for _, s := range a.Samples {
		depth := figures("–")
		if s.MeanDepth > 0 {
			depth = number(s.MeanDepth, 3)
		}
		samples.row(words(s.Name), words(s.Population), figures(percent(s.Missing)), figures(percent(s.Heterozygosity)), depth)
	}
	if len(a.Samples) > 0 {
		r.add(block{Folded: "Every sample", Table: samples})
	}
}

func individuals(a *audit.Audit) string {
	parts := make([]string, len(a.Populations))
	for i, p := range a.Populations {
		parts[i] = fmt.Sprintf("%d from %s", p.Individuals, p.Name)
	}
	return and(parts)
}

func (r *run) dataFigures() {
	a := r.audit
	var keys []figure.Key
	for _, p := range a.Populations {
		keys = append(keys, figure.Key{Text: p.Name})
	}
	var panels []*figure.Drawing
	caption := "Each individual's share of missing calls against its heterozygosity."
	if len(a.Explained) >= 2 && !slices.ContainsFunc(a.Samples, func(s audit.Sample) bool { return len(s.PC) < 2 }) {
		label := func(i int) string { return fmt.Sprintf("PC%d (%s)", i+1, percent(a.Explained[i])) }
		panels = append(panels, samplePlot(a, label(0), label(1), func(s audit.Sample) figure.Point { return figure.Point{X: s.PC[0], Y: s.PC[1]} }))
		caption = "The individuals on the first two principal components of their genotypes, and each one's share of missing calls against its heterozygosity."
	}
	if len(a.Samples) > 0 {
		panels = append(panels, samplePlot(a, "Missing calls (%)", "Heterozygous calls (%)",
			func(s audit.Sample) figure.Point { return figure.Point{X: 100 * s.Missing, Y: 100 * s.Heterozygosity} }))
	}
	if depths := depthPlot(a); depths != nil {
		panels = append(panels, depths)
		caption += " The last panel gives each individual's heterozygosity by depth, before any depth filter: a line that rises shows shallow calls missing heterozygotes."
	}
	r.figure("samples", caption, keys, panels...)

	if len(a.Spectrum) < 2 {
		return
	}
	top := float64(slices.Max(a.Spectrum[1:]))
	y := figure.Span("SNPs", false, 0, top)
	y.Whole = true
	spectrum := figure.NewPanel("", figure.Axis{Label: "Minor allele count", Low: 0.4, High: float64(len(a.Spectrum)) - 0.4, Whole: true}, y)
	for copies, snps := range a.Spectrum {
		if copies > 0 && snps > 0 {
			spectrum.Bar(figure.Style{Fill: figure.Grey}, float64(copies)-0.4, 0, float64(copies)+0.4, float64(snps))
		}
	}
	r.figure("spectrum", "The folded frequency spectrum of the SNPs kept, over all populations.", nil, spectrum.Drawing)
}

func samplePlot(a *audit.Audit, across, up string, place func(audit.Sample) figure.Point) *figure.Drawing {
	xs, ys := make([]float64, len(a.Samples)), make([]float64, len(a.Samples))
	for i, s := range a.Samples {
		at := place(s)
		xs[i], ys[i] = at.X, at.Y
	}
	plot := figure.NewPlot("", figure.Span(across, false, xs...), figure.Span(up, false, ys...), figure.PanelWidth, sampleHeight)
	for i, s := range a.Samples {
		series := population(a, s)
		plot.Dot(figure.Style{Fill: figure.Palette(series), Opacity: 0.8, Stroke: "#fff", Width: 0.5}, plot.At(xs[i], ys[i]), 4, series)
	}
	return plot.Drawing
}

// depthPlot draws a line for each individual, as pooling would mix depth with who was sequenced deeply.
func depthPlot(a *audit.Audit) *figure.Drawing {
	const fewest = 50 // calls behind a point
	names := make([]string, len(a.Depths))
	for i, d := range a.Depths {
		if names[i] = strconv.Itoa(d.From); d.To == 0 {
			names[i] += "+"
		} else if d.To > d.From {
			names[i] += "–" + strconv.Itoa(d.To)
		}
	}
	lines, top := make([][]figure.Point, len(a.Samples)), 0.0
	for i, s := range a.Samples {
		for _, d := range s.Depths {
			class := slices.IndexFunc(a.Depths, func(all audit.Depth) bool { return all.From == d.From })
			if class >= 0 && d.Calls >= fewest {
				at := figure.Point{X: float64(class), Y: 100 * float64(d.Heterozygous) / float64(d.Calls)}
				lines[i], top = append(lines[i], at), max(top, at.Y)
			}
		}
	}
	if top == 0 {
		return nil
	}
	plot := figure.NewPlot("", figure.Named("Reads", names), figure.Span("Heterozygous calls (%)", false, 0, top), figure.PanelWidth, sampleHeight)
	for i, line := range lines {
		series := population(a, a.Samples[i])
		plot.Curve(figure.Style{Stroke: figure.Palette(series), Width: 0.7}, line...)
		for _, at := range plot.Places(line) {
			plot.Dot(figure.Style{Fill: figure.Palette(series)}, at, 2, series)
		}
	}
	return plot.Drawing
}

const sampleHeight = 260

func population(a *audit.Audit, s audit.Sample) int {
	return max(slices.IndexFunc(a.Populations, func(p audit.Population) bool { return p.Name == s.Population }), 0)
}
