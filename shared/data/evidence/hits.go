package evidence

import "math"

// Hits is what SNPs show of bases that mutated more than once.
type Hits struct {
	Density     float64 // of other variable bases, around a variable base
	Third       float64 // share of the variable bases with three or four alleles
	Transitions float64 // share of the SNPs
	SameBranch  float64 // chance that two mutations of a locus part the samples alike
}

// shows returns the chance that a further mutation at a base adds an allele.
func (h Hits) shows() float64 { return (1 - h.alike()) * (1 - h.SameBranch) }

// alike returns the chance that two mutations make the same change.
func (h Hits) alike() float64 {
	return h.Transitions*h.Transitions + (1-h.Transitions)*(1-h.Transitions)/2
}

// Parallel returns the share of variable bases that had the same mutation twice, given the share with a third allele.
func (h Hits) Parallel(third float64) float64 { return third / h.shows() * h.alike() }

// Lost returns the mutations that leave no biallelic SNP of their own, for each variable base, where hardly any base has three.
// Of two on a base both are lost if they give a third allele or undo each other, and otherwise one is.
func (h Hits) Lost() float64 {
	return h.Third / h.shows() * (1 + h.shows() + h.alike()*h.SameBranch)
}

// ThirdAt returns the share of variable bases with a third allele, where rates between bases have a gamma shape.
func (h Hits) ThirdAt(shape float64) float64 {
	shows := h.shows()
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
