package composite

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"
)

// A class is a sum over bins that a reader can name.
type class struct {
	name    string
	weights []float64
}

// weigh returns the weights of a sum over the table that holds some populations. The function gets their counts and
// haplotypes; for a folded spectrum it must not mind which allele is counted.
func (p *Problem) weigh(weight func(counts, sizes []int) float64, populations ...int) []float64 {
	grid := p.Grid
	t, weights := grid.Holding(populations...), make([]float64, grid.Bins)
	counts, sizes := make([]int, len(populations)), make([]int, len(populations))
	for cell := t.First; cell < t.End; cell++ {
		if bin := grid.Bin[cell]; bin >= 0 {
			for i, q := range populations {
				counts[i], sizes[i] = grid.Count(t, cell, slices.Index(t.Populations, q)), t.Size(q)
			}
			weights[bin] = weight(counts, sizes)
		}
	}
	return weights
}

func oneIf(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

// classes returns each population's SNPs in ranges of counts that double, each pair's shared and fixed SNPs, and f4.
func (p *Problem) classes() (classes []class) {
	grid, names := p.Grid, p.Study.Layout.Panel.Populations
	for a := range names {
		last := grid.Holding(a).Size(a) - 1
		if grid.Folded {
			last = (last + 1) / 2
		}
		for low := 1; low <= last; {
			high := min(last, max(low, 2*low-2))
			name := fmt.Sprintf("snps_%dto%d_%s", low, high, names[a].Name)
			if low == high {
				name = fmt.Sprintf("snps_%d_%s", low, names[a].Name)
			}
			classes = append(classes, class{name, p.weigh(func(k, n []int) float64 {
				count := k[0]
				if grid.Folded {
					count = min(count, n[0]-count)
				}
				return oneIf(low <= count && count <= high)
			}, a)})
			low = high + 1
		}
	}
	for b := range names {
		for a := range b {
			shared := func(k, n []int) float64 { return oneIf(k[0]%n[0] != 0 && k[1]%n[1] != 0) }
			fixed := func(k, n []int) float64 { return oneIf(k[0]%n[0] == 0 && k[1]%n[1] == 0 && k[0]/n[0] != k[1]/n[1]) }
			pair := names[a].Name + "_" + names[b].Name
			classes = append(classes, class{"snps_shared_" + pair, p.weigh(shared, a, b)}, class{"snps_fixed_" + pair, p.weigh(fixed, a, b)})
		}
	}
	return append(classes, p.f4()...)
}

// Differences returns the sum over the SNPs of the chance that a haplotype of a differs from another of b, which may be a.
func (p *Problem) Differences(a, b int) float64 { return floats.Dot(p.differences(a, b), p.Counts) }

func (p *Problem) differences(a, b int) []float64 {
	if a == b {
		return p.weigh(func(k, n []int) float64 { return float64(2*k[0]*(n[0]-k[0])) / float64(max(1, n[0]*(n[0]-1))) }, a)
	}
	return p.weigh(func(k, n []int) float64 {
		return float64(k[0]*(n[1]-k[1])+k[1]*(n[0]-k[0])) / float64(n[0]*n[1])
	}, min(a, b), max(a, b))
}

// f4 returns f4(A, B; C, D), summed over the SNPs, for the three pairings of every four populations (Patterson et al. 2012).
func (p *Problem) f4() (classes []class) {
	names := p.Study.Layout.Panel.Populations
	if len(names) < 4 || len(names) > 8 {
		return nil
	}
	for _, four := range combin.Combinations(len(names), 4) {
		for _, order := range [][4]int{{0, 1, 2, 3}, {0, 2, 1, 3}, {0, 3, 1, 2}} {
			a, b, c, d := four[order[0]], four[order[1]], four[order[2]], four[order[3]]
			weights := p.differences(a, d)
			floats.Add(weights, p.differences(b, c))
			floats.Sub(weights, p.differences(a, c))
			floats.Sub(weights, p.differences(b, d))
			floats.Scale(0.5, weights)
			classes = append(classes, class{fmt.Sprintf("f4_%s_%s_%s_%s", names[a].Name, names[b].Name, names[c].Name, names[d].Name), weights})
		}
	}
	return classes
}

// Diversity returns the differences between two haplotypes of a spectrum, for each base, averaged over all pairs of populations.
func (p *Problem) Diversity(bins []float64) (sum float64) {
	n := len(p.Grid.Sizes)
	for a := range n {
		for b := range n {
			sum += floats.Dot(p.differences(a, b), bins)
		}
	}
	return sum / float64(n*n) / p.local.Design.Exposure
}

// PlainDiversity is [Problem.Diversity] for a fit, without the flaws that are not linear.
func (p *Problem) PlainDiversity(f Fit) (float64, error) {
	_, plain, err := p.plain(f)
	if err != nil {
		return 0, err
	}
	return p.Diversity(plain), nil
}
