package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/output/figure"
	"github.com/demeflow/demeflow/shared/output/result"
)

func decimal(x float64) cell { return figures(strings.Replace(fmt.Sprintf("%.1f", x), "-", "−", 1)) }

func (r *run) spectrum() {
	l := r.result.Likelihood
	if l == nil {
		return
	}
	r.section("spectrum", "Spectrum")
	t := newTable("Logarithms are natural. A composite likelihood ignores linkage, so its differences overstate the evidence; the "+
		"criterion's penalty allows for that.",
		"At the maximum", "Value")
	t.row(words("Log-likelihood"), decimal(l.Log))
	if l.Error > 0 {
		t.row(words("Its standard error, from the simulated correction"), number(l.Error, 2))
	}
	t.row(words("Log-likelihood of the shape alone (multinomial)"), decimal(l.Multinomial))
	t.row(words("Log-likelihood of a perfect fit"), decimal(l.Saturated))
	t.row(words("Effective parameters"), decimal(l.Parameters))
	t.row(words("Information criterion (CLIC)"), decimal(l.Criterion))
	r.add(block{Folded: "The likelihood", Table: t})

	const mostPairs = 28
	var single, joint []*figure.Drawing
	for _, m := range l.Margins {
		if len(m.Populations) == 1 {
			single = append(single, marginalPanel(m, l.Folded))
		} else if len(joint) < 3*mostPairs {
			joint = append(joint, jointPanels(m, l)...)
		}
	}
	r.figure("spectra", "Each population's spectrum, observed and expected at the maximum.",
		[]figure.Key{{Text: "expected"}, {Text: "observed", Patch: figure.Style{Fill: figure.Faint}}}, single...)
	r.figure("residuals", "Joint spectra of pairs: the observed and the expected SNPs, darker for more on a logarithmic scale, "+
		"and the residuals, (observed − expected)/√expected. "+
		"Residuals are full in colour from ±4. Patches of one colour show a misfit; linked SNPs make single cells noisier.",
		residualKeys, joint...)
	r.f4()
}

func alleles(folded bool) string {
	if folded {
		return "Minor alleles"
	}
	return "Derived alleles"
}

func marginalPanel(m result.Margin, folded bool) *figure.Drawing {
	observed, expected := slices.Clone(m.Observed), slices.Clone(m.Expected)
	if n := len(observed) - 1; folded {
		for c := 0; 2*c < n; c++ {
			observed[c], expected[c] = observed[c]+observed[n-c], expected[c]+expected[n-c]
		}
		observed, expected = observed[:n/2+1], expected[:n/2+1]
	}
	x := figure.Axis{Label: alleles(folded), Low: -0.6, High: float64(len(observed)) - 0.4, Whole: true}
	plot := figure.NewPanel(m.Populations[0], x, figure.Span("SNPs", false, 0, slices.Max(observed), slices.Max(expected)))
	for c, snps := range observed {
		plot.Bar(figure.Style{Fill: figure.Faint}, float64(c)-0.45, 0, float64(c)+0.45, snps)
	}
	for c, snps := range expected {
		if snps > 0 {
			plot.Dot(figure.Style{Fill: figure.Palette(0)}, plot.At(float64(c), snps), min(3, max(1, 80/float64(len(expected)))), 0)
		}
	}
	return plot.Drawing
}

// jointPanels draws a pair's observed and expected spectra, and the residuals. Large spectra are drawn in squares of cells.
func jointPanels(m result.Margin, l *result.Likelihood) []*figure.Drawing {
	const most = 34 // squares along an axis
	across, up := m.Haplotypes[0], m.Haplotypes[1]
	wide, high := across/most+1, up/most+1
	rows := up/high + 1
	observed, expected := make([]float64, (across/wide+1)*rows), make([]float64, (across/wide+1)*rows)
	for cell := range m.Observed {
		x, y := cell/(up+1), cell%(up+1)
		if l.Folded && 2*(x+y) > across+up {
			x, y = across-x, up-y
		}
		observed[x/wide*rows+y/high] += m.Observed[cell]
		expected[x/wide*rows+y/high] += m.Expected[cell]
	}
	panel := func(title string, paint func(square int) figure.Style) *figure.Drawing {
		axis := func(name string, size int) figure.Axis {
			return figure.Axis{Label: alleles(l.Folded) + " in " + name, Low: -0.5, High: float64(size) + 0.5, Whole: true}
		}
		plot := figure.NewPlot(title, axis(m.Populations[0], across), axis(m.Populations[1], up), figure.PanelWidth, figure.PanelWidth)
		for square := range observed {
			if style := paint(square); expected[square] > 0 && style.Opacity > 0.01 {
				x, y := float64(square/rows*wide)-0.5, float64(square%rows*high)-0.5
				plot.Bar(style, x, y, x+float64(wide), y+float64(high))
			}
		}
		return plot.Drawing
	}
	top := math.Log1p(max(slices.Max(observed), slices.Max(expected)))
	return []*figure.Drawing{
		panel("Observed", func(i int) figure.Style {
			return figure.Style{Fill: figure.Ink, Opacity: math.Log1p(observed[i]) / top}
		}),
		panel("Expected", func(i int) figure.Style {
			return figure.Style{Fill: figure.Ink, Opacity: math.Log1p(expected[i]) / top}
		}),
		panel("Residuals", func(i int) figure.Style {
			return residualPaint((observed[i] - expected[i]) / math.Sqrt(expected[i]))
		}),
	}
}

// f4 draws the residuals of f4, which show gene flow that the history lacks.
func (r *run) f4() {
	const most = 20
	if r.result.Fit == nil {
		return
	}
	checks := slices.DeleteFunc(slices.Clone(r.result.Fit.Checks), func(c result.Check) bool { return !strings.HasPrefix(c.Statistic, "f4_") })
	if len(checks) == 0 {
		return
	}
	slices.SortStableFunc(checks, func(a, b result.Check) int { return cmp.Compare(math.Abs(b.Z), math.Abs(a.Z)) })
	shown := checks[:min(len(checks), most)]
	r.figure("f4", fmt.Sprintf("Residuals of f4: the largest %d of %d. One far outside the band points to gene flow, or to a tree, that the "+
		"history lacks, between the first and third populations or the second and fourth if it is positive.", len(shown), len(checks)),
		nil, r.checksPlot(shown))
}

// ranking compares the models' composite likelihoods.
func (r *run) ranking() {
	best, _ := r.result.Models.Get(r.result.Model)
	t := newTable("The criterion (CLIC; Varin & Vidoni 2005) is twice the effective parameters less twice the log-likelihood; lower is "+
		"better.",
		"Model", "Log-likelihood", "Effective parameters", "CLIC, less that of "+r.result.Model)
	for _, m := range r.result.Models {
		l := m.Value.Likelihood
		t.row(words(m.Name), decimal(l.Log), decimal(l.Parameters), decimal(l.Criterion-best.Likelihood.Criterion))
	}
	r.add(block{Folded: "The models' likelihoods", Table: t})
}

func (p *prose) spectrum(l *result.Likelihood) {
	var sizes []string
	for _, entry := range l.Haplotypes {
		sizes = append(sizes, fmt.Sprintf("%d haplotypes from %s", entry.Value, entry.Name))
	}
	kind, which := "unfolded", "joint frequency spectrum"
	if l.Folded {
		kind = "folded"
	}
	each := ""
	if l.Pairwise {
		each = " on average"
		which = "joint frequency spectrum of each pair of populations"
	}
	p.say("The data were summarised by the %s %s, for %s, which held %s SNPs%s.", kind, which, and(sizes),
		figure.Number(math.Round(l.SNPs), 9), each)
	if l.Blocks > 0 {
		p.say("Linkage between SNPs was allowed for through the covariance of %d blocks of loci.", l.Blocks)
	} else {
		p.say("Linkage between SNPs was allowed for through the covariance of simulated loci.")
	}
}
