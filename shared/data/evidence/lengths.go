package evidence

import "math"

// LengthClasses is the number of equal parts into which [Positions] divides a locus.
const LengthClasses = 20

// Positions counts SNPs by where they lie in loci that are said to have one length. The zero value is ready.
type Positions struct {
	counts     [LengthClasses]float64
	loci, snps float64
	sum        float64 // of positions, as shares of the length
	squares    float64 // of each locus's number of SNPs
}

// Add counts the SNPs of a locus, each at a share of the length from 0 up to 1.
func (p *Positions) Add(shares []float64) {
	for _, x := range shares {
		p.counts[min(max(int(x*LengthClasses), 0), LengthClasses-1)]++
		p.sum += x
	}
	n := float64(len(shares))
	p.loci, p.snps, p.squares = p.loci+min(n, 1), p.snps+n, p.squares+n*n
}

// Reach returns the share of loci that reach each part, or nil unless many evidently end early.
// Every base is as likely to vary as any other, so the density of SNPs at a place is proportional
// to the loci that are that long.
func (p *Positions) Reach() []float64 {
	// The standard error takes a locus's SNPs as one, since they share its length.
	se := math.Sqrt(p.squares/12) / p.snps
	if mean := p.sum / p.snps; p.loci < 2*enough || mean > 0.47 || mean > 0.5-5*se {
		return nil
	}
	// The density cannot rise, so neighbours are pooled where it does. The first fifth is pooled
	// anyway, or its noise would shorten every locus.
	const first = LengthClasses / 5
	type pool struct{ snps, parts float64 }
	var pools []pool
	for i, n := range p.counts {
		pools = append(pools, pool{n, 1})
		for k := len(pools) - 1; k > 0 && (i < first || pools[k].snps*pools[k-1].parts > pools[k-1].snps*pools[k].parts); k-- {
			pools[k-1], pools = pool{pools[k-1].snps + pools[k].snps, pools[k-1].parts + pools[k].parts}, pools[:k]
		}
	}
	var reach []float64
	for _, q := range pools {
		for range int(q.parts) {
			reach = append(reach, q.snps/q.parts/(pools[0].snps/pools[0].parts))
		}
	}
	return reach
}
