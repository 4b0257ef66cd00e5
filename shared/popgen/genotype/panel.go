// Package genotype holds the one form that observed and simulated SNPs take: a column of bits for each site.
package genotype

// A Population is a named group of sampled individuals.
type Population struct {
	Name        string `json:"Name"`
	Individuals int    `json:"Individuals"`
}

// A Panel orders the haplotypes of a data set: by population, then by individual. Individual i
// has the haplotypes from Ploidy·i. Haplotype h is bit h%64 of word h/64 of a column.
type Panel struct {
	Populations []Population `json:"Populations"`
	Ploidy      int          `json:"Ploidy"` // 1 or 2
}

// Individuals returns the number of individuals in all populations.
func (p Panel) Individuals() int {
	n := 0
	for _, pop := range p.Populations {
		n += pop.Individuals
	}
	return n
}

// Haplotypes returns the number of haplotypes in all populations.
func (p Panel) Haplotypes() int { return p.Individuals() * p.Ploidy }

// Words returns the number of 64-bit words in a column.
func (p Panel) Words() int { return (p.Haplotypes() + 63) / 64 }

// Range returns the haplotypes [first, end) of a population.
func (p Panel) Range(pop int) (first, end int) {
	for _, earlier := range p.Populations[:pop] {
		first += earlier.Individuals * p.Ploidy
	}
	return first, first + p.Populations[pop].Individuals*p.Ploidy
}

// Mask returns a column in which the haplotypes [first, end) are set.
func (p Panel) Mask(first, end int) []uint64 {
	mask := make([]uint64, p.Words())
	for h := first; h < end; h++ {
		mask[h/64] |= 1 << (h % 64)
	}
	return mask
}

// Names returns those of the populations.
func (p Panel) Names() (names []string) {
	for _, population := range p.Populations {
		names = append(names, population.Name)
	}
	return names
}
