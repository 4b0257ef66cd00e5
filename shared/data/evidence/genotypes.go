package evidence

import (
	"math"
	"math/bits"
)

// firsts has the bit of each diploid's first haplotype, in a word of a column.
const firsts = 0x5555_5555_5555_5555

// Genotypes counts some diploids' calls at a SNP.
type Genotypes struct{ Called, Heterozygous, Derived int }

// Count counts the members' calls. gaps may be empty.
func Count(alleles, gaps, members []uint64) (g Genotypes) {
	for w, mask := range members {
		if len(gaps) > 0 {
			mask &^= gaps[w]
		}
		carried := alleles[w] & mask
		g.Called += bits.OnesCount64(mask & firsts)
		g.Derived += bits.OnesCount64(carried)
		g.Heterozygous += bits.OnesCount64((carried ^ carried>>1) & firsts)
	}
	return g
}

// Minor returns the copies of the rarer allele.
func (g Genotypes) Minor() int { return min(g.Derived, 2*g.Called-g.Derived) }

// Expected returns the heterozygotes that there would be if an individual's two haplotypes differed as
// often as those of two individuals.
func (g Genotypes) Expected() float64 {
	if g.Called < 2 {
		return float64(g.Heterozygous)
	}
	return float64(g.Derived*(2*g.Called-g.Derived)-g.Heterozygous) / float64(2*(g.Called-1))
}

// Chance returns the chance of just so many heterozygotes under random mating, given the copies of each
// allele (Levene 1949, Annals of Mathematical Statistics 20:91).
func (g Genotypes) Chance() float64 {
	factorial := func(n int) float64 { return logGamma(float64(n + 1)) }
	minor, major := g.Minor(), 2*g.Called-g.Minor()
	all := factorial(g.Called) + factorial(minor) + factorial(major) - factorial(2*g.Called)
	h := g.Heterozygous
	return math.Exp(all + float64(h)*math.Ln2 - factorial(h) - factorial((minor-h)/2) - factorial((major-h)/2))
}

// blocks is the number of runs of loci that a standard error is taken over.
const blocks = 40

// A Deficit adds up heterozygotes, seen and expected, in runs of neighbouring loci. The zero value is ready.
type Deficit struct{ seen, expected [blocks]float64 }

// Add counts a SNP that lies at a share of the way through the data, below 1.
func (d *Deficit) Add(place float64, g Genotypes) {
	if g.Called >= 2 {
		d.seen[int(place*blocks)] += float64(g.Heterozygous)
		d.expected[int(place*blocks)] += g.Expected()
	}
}

// AddPart counts the heterozygotes that random mating gives within a part of the samples, as seen, against those that
// it gives within the whole. F is then Nei's G_ST.
func (d *Deficit) AddPart(place float64, part, whole Genotypes) {
	d.seen[int(place*blocks)] += part.Expected()
	d.expected[int(place*blocks)] += whole.Expected() * float64(part.Called) / float64(whole.Called)
}

// Join adds another's counts.
func (d *Deficit) Join(other *Deficit) {
	for b := range blocks {
		d.seen[b] += other.seen[b]
		d.expected[b] += other.expected[b]
	}
}

// Expected returns the heterozygotes that random mating gives.
func (d *Deficit) Expected() (sum float64) {
	for _, x := range d.expected {
		sum += x
	}
	return sum
}

// F returns F_IS, and its standard error. With under ten runs that have a SNP, the error is 1.
func (d *Deficit) F() (f, se float64) {
	seen, expected, used := 0.0, d.Expected(), 0.0
	if expected == 0 {
		return 0, 1
	}
	for _, x := range d.seen {
		seen += x
	}
	for b := range blocks {
		residual := d.seen[b] - seen/expected*d.expected[b]
		se, used = se+residual*residual, used+min(d.expected[b], 1)
	}
	if used < 10 {
		return 1 - seen/expected, 1
	}
	return 1 - seen/expected, math.Sqrt(se*used/(used-1)) / expected
}
