package composite

import (
	"math"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// The SNPs that are fixed between populations or shared by them date a split. Some flaws' ratios there depend on the history far
// more than elsewhere: an assembler takes the loci with long branches, and a second mutation or a read error at a SNP makes it look shared.

func (p *Problem) assembled() bool { return p.Study.Layout.Assembly != observe.Assembly{} }

// addsShared reports whether the flaws' chief effect on the shared SNPs is to add false ones. An assembler's is to keep more true ones.
func (p *Problem) addsShared() bool {
	return !p.assembled() && (p.Study.Layout.Hits != observe.Hits{} || p.Study.Analysis.Data.Sequencing != nil)
}

// correctionClasses is [binClasses], with two more for each joint table under such a flaw: its fixed SNPs, and its shared ones.
func (p *Problem) correctionClasses() []int {
	grid, classes := p.Grid, binClasses(p.Grid)
	for i := 0; i < len(grid.Tables) && (p.assembled() || p.addsShared()); i++ {
		t := &grid.Tables[i]
		for cell := t.First; cell < t.End; cell++ {
			varying := 0
			for k, size := range t.Sizes {
				if n := grid.Count(t, cell, k); n > 0 && n < size {
					varying++
				}
			}
			if bin := grid.Bin[cell]; bin >= 0 && varying != 1 {
				classes[bin] = len(grid.Tables)*classesEach + 2*i + min(varying, 1)
			}
		}
	}
	return classes
}

// sharingNoise returns a row for each of those classes: what its ratio may be off by at other histories than the simulated one.
func (p *Problem) sharingNoise(class []int, sum study.Paired) (rows [][]float64) {
	const drift = 0.3 // of the log of a class's ratio, beyond the total's
	_, ratios := classRatios(class, sum)
	scale := p.share * float64(p.Study.Layout.Loci) / sum.Loci
	for k := len(p.Grid.Tables) * classesEach; k < len(ratios); k++ {
		row := make([]float64, len(class))
		for bin := range row {
			if class[bin] == k {
				row[bin] = drift * math.Abs(ratios[k]) * scale * sum.Flawed[bin]
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// addShared makes what flaws add to the shared SNPs an amount, where it is much: it does not grow with those that the history gives.
func (p *Problem) addShared(c *correction, sum study.Paired, exact []float64) {
	const much = 1.25 // times the total's ratio
	if !p.addsShared() {
		return
	}
	total, ratios := classRatios(c.Class, sum)
	share := linear.Sum(exact) / max(linear.Sum(sum.Plain), 1e-9)
	for bin, k := range c.Class {
		if own := k - len(p.Grid.Tables)*classesEach; own > 0 && own%2 == 1 && ratios[k] > math.Log(much) {
			c.Ratio[bin], c.Extra[bin] = math.Exp(total), -math.Expm1(-ratios[k])*share*sum.Flawed[bin]
		}
	}
}
