package composite

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/engine/exact"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

const (
	// A full correction is simulated on so many times the data's SNPs, within limits, and a rough one on fewer.
	fullTimes, roughTimes          = 8, 1
	fewestSimulated, mostSimulated = 5e3, 5e4 // SNPs, for each of those times
	correctionRows                 = 64
	mostRough                      = 5
	// classSNPs is the weight of its class in a bin's ratio. More would bias a class whose ratios differ, as under max_obs_het,
	// by much in its sum, though little in each bin.
	classSNPs = 2
)

// Corrected reports whether the data has flaws that the exact spectrum does not mirror.
func (p *Problem) Corrected() bool { return corrected(p.Study, p.Grid.Design) }

func corrected(st *study.Study, d *spectrum.Design) bool {
	_, _, lacks := st.PlainLayout(d, &analysis.Scenario{})
	return lacks
}

// Settle corrects the expected spectrum at a fit and fits again, until the fit stays near the one that was simulated.
// It ends with a full correction if asked, and returns the last fit.
func (p *Problem) Settle(f Fit, full bool) (_ Fit, err error) {
	if !p.Corrected() {
		return f, nil
	}
	p.Progress.Stage = "correcting for the data's flaws"
	for round := 0; round < mostRough && (round == 0 && (p.local.Correction == nil || !full) || p.Strayed(f)); round++ {
		if f, err = p.correct(f, roughTimes); err != nil {
			return f, err
		}
	}
	for round := 0; full && round < 3 && (round == 0 || p.Strayed(f)); round++ {
		if f, err = p.correct(f, fullTimes); err != nil {
			return f, err
		}
	}
	return f, nil
}

// Strayed reports whether a fit is too far from the one that the correction was simulated at: outside the middle of its
// curves, or with another share of rare alleles, on which the effect of a frequency filter depends.
func (p *Problem) Strayed(f Fit) bool {
	c, plain, err := p.plain(f)
	if err != nil || p.local.Correction == nil {
		return false
	}
	class := p.local.Correction.Class
	_, shifts := classRatios(class, study.Paired{Flawed: plain, Plain: p.simulated})
	counts := classSums(class, p.Counts)
	for k, shift := range shifts {
		if math.Abs(shift) > max(0.03, 3/math.Sqrt(counts[k]+1)) {
			return true
		}
	}
	return slices.ContainsFunc(p.local.Correction.Curves, func(v curve) bool {
		x, margin := covariateAt(v.Covariate, &c, linear.Sum(plain)), 0.0
		if v.Covariate == 0 {
			margin = covariates[0].step / 2
		}
		return x < v.At[0]+margin-0.1 || x > v.At[2]-margin+0.1
	})
}

func classSums(class []int, bins []float64) []float64 {
	sums := make([]float64, slices.Max(class)+1)
	for bin, k := range class {
		sums[k] += bins[bin]
	}
	return sums
}

func (p *Problem) plain(f Fit) (analysis.Scenario, []float64, error) {
	c, err := f.Scenario(f.Values)
	if err != nil {
		return c, nil, err
	}
	rows := p.local.rows(1)
	p.local.plain(rows, []analysis.Scenario{c})
	if floats.HasNaN(rows[0]) {
		return c, nil, p.failure(f.Model)
	}
	return c, rows[0], nil
}

// failure explains a model that gave no spectrum.
func (p *Problem) failure(m *Model) error {
	cause := cmp.Or(p.local.failed, exact.ErrStiff)
	return m.Analysis.Models[m.Index].Wrap(p.Study.Analysis.Errorf("parameters", "no expected spectrum was found: %v", cause))
}

// Expected returns a fit's SNPs in each bin.
func (p *Problem) Expected(f Fit) ([]float64, error) {
	c, _, err := p.plain(f)
	rows := p.local.rows(1)
	if err == nil {
		p.local.expect(rows, []analysis.Scenario{c})
	}
	return rows[0], err
}

// correct simulates a new correction at a fit, and fits again.
func (p *Problem) correct(f Fit, times float64) (Fit, error) {
	c, plain, err := p.plain(f)
	if err != nil {
		return f, err
	}
	s, snps := p.sampling(&c, p.Counts), min(max(p.SNPs(), fewestSimulated), mostSimulated)
	centre, err := p.simulate(f.Model, []simulation{{Values: f.Values}}, s, correctionRows, pairedTerms(p.Grid.Bins), times*snps)
	if err != nil {
		return f, err
	}
	var moves []simulation
	for i, v := range covariates {
		for _, shift := range v.shifts(&c) {
			if v.varies(p) {
				moves = append(moves, simulation{Values: f.Values, Covariate: i + 1, Shift: shift})
			}
		}
	}
	moved, err := p.simulate(f.Model, moves, s, 2, pairedTerms(p.Grid.Bins), max(1, times/4)*snps)
	if err != nil {
		return f, err
	}
	t := p.local.target
	middle := p.pool(centre[0], plain)
	t.Correction = newCorrection(p.correctionClasses(), centre[0], middle, plain)
	for i := 0; i < len(moves); i += 2 {
		v, err := p.curve(f.Model, t.Correction.Class, moves[i:i+2], moved[i:i+2], middle)
		if err != nil {
			return f, err
		}
		t.Correction.Curves = append(t.Correction.Curves, v)
	}
	p.simulated, p.linkage.noise = plain, p.correctionNoise(centre[0], t.Correction, middle.Loci)
	p.linkage.sharing = p.sharingNoise(t.Correction.Class, middle)
	p.linkage.noise = append(p.linkage.noise, p.linkage.sharing...)
	p.addShared(t.Correction, middle, plain)
	if err := p.aim(t); err != nil {
		return f, err
	}
	fits, err := p.Refit([]Fit{f}, 0.2/times)
	if err == nil && fits[0].Failed() {
		err = p.failure(f.Model)
	}
	if err != nil {
		return f, err
	}
	return fits[0], nil
}

// pool adds up rows. Where only variable loci count, a data set takes more tries than it has loci, so its plain
// spectrum is scaled to the exact one.
func (p *Problem) pool(rows []study.Paired, exact []float64) study.Paired {
	sum := study.Paired{Flawed: make([]float64, len(exact)), Plain: make([]float64, len(exact))}
	for _, row := range rows {
		floats.Add(sum.Flawed, row.Flawed)
		floats.Add(sum.Plain, row.Plain)
		sum.Loci += row.Loci
	}
	if l := p.Study.Layout; l.OnlyVariable && !p.Grid.Relative {
		floats.Scale(linear.Sum(exact)*sum.Loci/(p.share*float64(l.Loci))/max(linear.Sum(sum.Plain), 1e-9), sum.Plain)
	}
	return sum
}

// classRatios returns the log ratio of all bins, and that of each class beyond it.
func classRatios(class []int, sum study.Paired) (total float64, classes []float64) {
	const weight = 5 // SNPs, so that a class with next to none follows the total
	flawed, plain := classSums(class, sum.Flawed), classSums(class, sum.Plain)
	ratio := (linear.Sum(flawed) + 0.5) / (linear.Sum(plain) + 0.5)
	for k := range flawed {
		classes = append(classes, math.Log((flawed[k]+weight)/(ratio*plain[k]+weight)))
	}
	return math.Log(ratio), classes
}

func newCorrection(class []int, rows []study.Paired, sum study.Paired, exact []float64) *correction {
	c := &correction{Class: class, Ratio: make([]float64, len(class)), Extra: make([]float64, len(class))}
	total, classes := classRatios(class, sum)
	share := linear.Sum(exact) / max(linear.Sum(sum.Plain), 1e-9)
	pooled := 0.0
	for _, row := range rows {
		pooled += linear.Sum(row.Plain)
	}
	scale := linear.Sum(sum.Plain) / max(pooled, 1e-9) // by [Problem.pool]
	for bin, k := range class {
		usual := math.Exp(total + classes[k])
		// A bin with far more than its class's ratio gets SNPs from other bins, which need not grow with it.
		surplus := max(0, sum.Flawed[bin]-2*usual*sum.Plain[bin]-3*math.Sqrt(sum.Flawed[bin]))
		c.Extra[bin] = share * surplus
		weight := classSNPs * min(usual, 1)
		flawed, plain := sum.Flawed[bin]-surplus+weight, sum.Plain[bin]+weight/usual
		// A plain ratio of small counts is too large on average. Beale's (1962) takes that out, by how the rows vary together.
		var products, squares float64
		for _, row := range rows {
			products += row.Flawed[bin] * scale * row.Plain[bin]
			squares += scale * row.Plain[bin] * scale * row.Plain[bin]
		}
		products *= 1 - surplus/max(sum.Flawed[bin], 1)
		c.Ratio[bin] = (flawed*plain + products) / (plain*plain + squares)
	}
	return c
}

func (p *Problem) curve(m *Model, class []int, moves []simulation, rows [][]study.Paired, middle study.Paired) (curve, error) {
	points := []simulation{{Values: moves[0].Values}, moves[0], moves[1]}
	scenarios, plain := make([]analysis.Scenario, 3), p.local.rows(3)
	for i := range points {
		var err error
		if scenarios[i], err = points[i].scenario(m); err != nil {
			return curve{}, err
		}
	}
	p.local.plain(plain, scenarios)
	sums, order := []study.Paired{middle, p.pool(rows[0], plain[1]), p.pool(rows[1], plain[2])}, []int{0, 1, 2}
	if moves[0].Shift < 0 {
		order = []int{1, 0, 2}
	}
	total, classes := classRatios(class, middle)
	v := curve{Covariate: moves[0].Covariate - 1, Classes: make([][3]float64, len(classes))}
	for at, i := range order {
		if floats.HasNaN(plain[i]) {
			return v, fmt.Errorf("while correcting for the data's flaws: %w", p.failure(m))
		}
		v.At[at] = covariateAt(v.Covariate, &scenarios[i], linear.Sum(plain[i]))
		own, ownClasses := classRatios(class, sums[i])
		// A fit would take the noise of a covariate without effect for evidence about it.
		counts := classSums(class, sums[i].Flawed)
		v.Total[at] = own - total
		if v.Covariate > 0 {
			v.Total[at] = beyondNoise(own-total, snps(p.Grid, sums[i].Flawed))
		}
		for k := range classes {
			v.Classes[k][at] = beyondNoise(ownClasses[k]-classes[k], counts[k])
		}
	}
	return v, nil
}

// beyondNoise shrinks a log ratio of so many simulated SNPs, to nothing if chance would often give it.
func beyondNoise(x, snps float64) float64 {
	const variance = 3 // for each SNP, with some to spare
	return x * max(0, 1-variance/(snps*x*x+1e-9))
}

// correctionNoise returns rows whose products add up to the covariance that its own simulation gives a corrected spectrum.
func (p *Problem) correctionNoise(rows []study.Paired, c *correction, loci float64) [][]float64 {
	var noise [][]float64
	for _, row := range rows {
		unexplained := slices.Clone(row.Flawed)
		for bin := range unexplained {
			if !p.Study.Layout.OnlyVariable {
				unexplained[bin] -= c.Ratio[bin] * row.Plain[bin]
			}
		}
		noise = append(noise, unexplained)
	}
	scale := p.share * float64(p.Study.Layout.Loci) / loci
	return deviations(noise, scale*scale)
}
