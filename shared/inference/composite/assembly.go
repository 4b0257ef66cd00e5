package composite

import (
	"math"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// An assembler takes the loci with long branches, so its ratio depends on the history far more than other flaws' do.
// That is so most of all for the SNPs that are fixed between populations or shared by them, which date a split.

func (p *Problem) assembled() bool { return p.Study.Layout.Assembly != observe.Assembly{} }

// correctionClasses is [binClasses], with two more for each joint table of assembled data: its fixed SNPs, and its shared ones.
func (p *Problem) correctionClasses() []int {
	grid, classes := p.Grid, binClasses(p.Grid)
	for i := 0; i < len(grid.Tables) && p.assembled(); i++ {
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

// assemblyNoise returns a row for each of those classes: what its ratio may be off by at other histories than the simulated one.
func (p *Problem) assemblyNoise(class []int, sum study.Paired) (rows [][]float64) {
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
