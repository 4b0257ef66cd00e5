package composite

import (
	"math"
	"math/bits"
	"slices"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

// A correction takes an exact spectrum to the one expected after the flaws that are not linear. It depends little
// on the history, and more on a few covariates, such as the SNPs in a locus. Without those, a count that hardly
// responds to the parameters, as under one SNP a locus, would seem to pin them down.
type correction struct {
	Ratio  []float64 `msgpack:"ratio"`
	Extra  []float64 `msgpack:"extra"` // SNPs that flaws bring to a bin where the history has next to none
	Class  []int     `msgpack:"class"` // of each bin
	Curves []curve   `msgpack:"curves"`
}

// A curve gives the log of a factor on each class of bins, at three values of a covariate.
type curve struct {
	Covariate int          `msgpack:"covariate"`
	At        [3]float64   `msgpack:"at"` // rising
	Total     [3]float64   `msgpack:"total"`
	Classes   [][3]float64 `msgpack:"classes"` // beyond the total's
}

// A covariate is the log of a number of a scenario, plus a floor below which that number makes no difference.
type covariate struct {
	field       func(*analysis.Scenario) *float64
	floor, step float64
	varies      func(*Problem) bool
}

// The first covariate is measured as the plain spectrum's sum, and moved through the mutation rate.
var covariates = []covariate{
	{func(c *analysis.Scenario) *float64 { return &c.MutationRate }, 0, 0.4,
		func(p *Problem) bool { return p.Study.Analysis.Genome.Mutation.Map == "" }},
	{func(c *analysis.Scenario) *float64 { return &c.MutationCV }, 0.5, 0.35,
		func(p *Problem) bool { return p.Study.Analysis.Genome.Mutation.CV.Free }},
	{func(c *analysis.Scenario) *float64 { return &c.SizeCV }, 0.5, 0.35,
		func(p *Problem) bool { return p.Study.Analysis.Genome.SizeCV.Free || p.VariesSizes }},
	{func(c *analysis.Scenario) *float64 { return &c.RecombinationRate }, 1e-10, 1,
		func(p *Problem) bool { return p.Study.Analysis.Genome.Recombination.Mean.Free }},
	{func(c *analysis.Scenario) *float64 { return &c.Depth }, 0, 0.3,
		func(p *Problem) bool { s := p.Study.Analysis.Data.Sequencing; return s != nil && s.Depth.Free }},
	{func(c *analysis.Scenario) *float64 { return &c.ErrorRate }, 1e-5, 0.5,
		func(p *Problem) bool { s := p.Study.Analysis.Data.Sequencing; return s != nil && s.ErrorRate.Free }},
}

func (v covariate) move(c *analysis.Scenario, shift float64) {
	*v.field(c) = max(0, (*v.field(c)+v.floor)*math.Exp(shift)-v.floor)
}

// shifts returns the two moves that a curve is measured at. Near the floor both go up.
func (v covariate) shifts(c *analysis.Scenario) [2]float64 {
	if (*v.field(c)+v.floor)*math.Exp(-v.step) < v.floor {
		return [2]float64{v.step, 2 * v.step}
	}
	return [2]float64{-v.step, v.step}
}

func covariateAt(i int, c *analysis.Scenario, plain float64) float64 {
	if i == 0 {
		return math.Log(plain)
	}
	return math.Log(*covariates[i].field(c) + covariates[i].floor)
}

// classesEach is how many classes a table has: by minor alleles, 1, 2, 3 to 4, 5 to 8, and more.
const classesEach = 5

func binClasses(grid *spectrum.Grid) []int {
	classes := make([]int, grid.Bins)
	for i := range grid.Tables {
		t := &grid.Tables[i]
		for cell := t.First; cell < t.End; cell++ {
			if bin, derived := grid.Bin[cell], grid.Derived(t, cell); bin >= 0 {
				minor := min(derived, t.Haplotypes()-derived)
				classes[bin] = i*classesEach + min(bits.Len(uint(minor-1)), classesEach-1)
			}
		}
	}
	return classes
}

func (c *correction) fits(bins int) bool {
	if c == nil {
		return true
	}
	return len(c.Ratio) == bins && len(c.Extra) == bins && len(c.Class) == bins && slices.Min(c.Class) >= 0 &&
		!slices.ContainsFunc(c.Curves, func(v curve) bool {
			return v.Covariate < 0 || v.Covariate >= len(covariates) || len(v.Classes) <= slices.Max(c.Class)
		})
}

// apply corrects a plain spectrum in place. A nil correction changes nothing.
func (c *correction) apply(bins []float64, s *analysis.Scenario) {
	if c == nil {
		return
	}
	plain := linear.Sum(bins)
	for bin := range bins {
		bins[bin] = bins[bin]*c.Ratio[bin] + c.Extra[bin]
	}
	if len(c.Curves) == 0 {
		return
	}
	factors := make([]float64, len(c.Curves[0].Classes))
	for i := range c.Curves {
		v := &c.Curves[i]
		x := covariateAt(v.Covariate, s, plain)
		// Beyond its points a curve's total goes straight on, and its classes, which are noisier, stay.
		within := min(max(x, v.At[0]), v.At[2])
		total, slope := v.parabola(v.Total, within)
		if v.Covariate == 0 {
			slope = max(slope, -0.98) // More mutations never give fewer SNPs.
		}
		for class, y := range v.Classes {
			own, _ := v.parabola(y, within)
			factors[class] += total + slope*(x-within) + own
		}
	}
	for class, x := range factors {
		factors[class] = math.Exp(x)
	}
	for bin, class := range c.Class {
		bins[bin] *= factors[class]
	}
}

func (v *curve) parabola(y [3]float64, x float64) (value, slope float64) {
	first, second := (y[1]-y[0])/(v.At[1]-v.At[0]), (y[2]-y[1])/(v.At[2]-v.At[1])
	bend := (second - first) / (v.At[2] - v.At[0])
	return y[0] + (x-v.At[0])*(first+bend*(x-v.At[1])), first + bend*(2*x-v.At[0]-v.At[1])
}
