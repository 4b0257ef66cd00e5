package evidence

import "math"

// Hits is what SNPs show of bases that mutated more than once.
type Hits struct {
	Density     float64 // of other variable bases, around a variable base
	Third       float64 // share of the variable bases with three or four alleles
	Transitions float64 // share of the SNPs
	SameBranch  float64 // chance that two mutations of a locus part the samples alike
}

// ThirdAt returns the share of variable bases with a third allele, where rates between bases have a gamma shape.
func (h Hits) ThirdAt(shape float64) float64 {
	same := h.Transitions*h.Transitions + (1-h.Transitions)*(1-h.Transitions)/2
	shows := (1 - same) * (1 - h.SameBranch) // that a further mutation adds an allele
	// A base's mutations are negative binomial. spared is the mean of (1 − chance) to the power of their number.
	odds := math.Expm1(-math.Log1p(-h.Density) / shape)
	spared := func(chance float64) float64 { return math.Exp(-shape * math.Log1p(odds*chance)) }
	return 1 - (spared(shows)-spared(1))/(1-shows)/h.Density
}

// Shape returns the gamma shape that gives the share of third alleles. 1000 is as good as equal rates.
func (h Hits) Shape() float64 {
	low, high := 0.005, 1000.0
	for range 50 {
		if middle := math.Sqrt(low * high); h.ThirdAt(middle) > h.Third {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}
