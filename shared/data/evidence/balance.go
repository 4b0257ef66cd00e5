package evidence

import "math"

// NoBalance is the balance of a site whose heterozygotes have no allele depths.
const NoBalance = math.MinInt8

// Balance returns how far a heterozygote's reads of one allele lie from half, in standard errors.
func Balance(reads, others int32) float64 {
	return float64(reads-others) / math.Sqrt(float64(reads+others))
}

// BalanceClass returns a balance in steps of half a standard error.
func BalanceClass(balance float64) int8 { return int8(min(max(math.Floor(2*balance), -24), 23)) }

// Balances counts sites by the class of their minor allele's balance.
type Balances [48]int

// half is the first class with half of the reads or more.
const half = 24

// Add counts a site.
func (b *Balances) Add(class int8) { b[class+half]++ }

// At returns the count of a class.
func (b *Balances) At(class int8) *int { return &b[class+half] }

// Total returns the number of sites.
func (b *Balances) Total() int { return b.between(0, len(b)) }

func (b *Balances) between(from, to int) (n int) {
	for _, count := range b[from:to] {
		n += count
	}
	return n
}

// False returns how many of some rare SNPs are false in each class below the ceiling, or none unless they
// are evidently many. True heterozygotes have the balance of those at common SNPs, and an error hardly ever has half of the
// reads, so the classes from there up say how many are true.
func (b *Balances) False(common *Balances, ceiling int8) (surplus Balances) {
	const fewest = 2 * enough
	if common.between(half, len(b)) < fewest {
		return surplus
	}
	cut := half
	scale := func() float64 { return float64(b.between(cut, len(b))) / float64(common.between(cut, len(b))) }
	// The lower classes join in for as long as they show no errors.
	for ; cut > half-3; cut-- {
		if expected := scale() * float64(common[cut-1]); float64(b[cut-1]) > expected+1.5*math.Sqrt(expected*(1+scale())) {
			break
		}
	}
	end := min(cut, int(ceiling)+half)
	for class := range end {
		surplus[class] = max(0, b[class]-int(math.Round(scale()*float64(common[class]))))
	}
	// The test looks only where true heterozygotes are rare, two standard errors down.
	seen, expected := float64(b.between(0, half-4)), scale()*float64(common.between(0, half-4)+1)
	variance := expected*(1+scale()) + expected*expected/float64(b.between(cut, len(b))+1)
	if seen-expected < max(5*math.Sqrt(variance), 0.01*float64(b.Total()), 10) {
		return Balances{}
	}
	return surplus
}

// FalseAmong returns how many are false in one part of some SNPs, given the surplus of all. The part has the same
// share of the true ones in each class as it has of those with half of the reads or more.
func (b *Balances) FalseAmong(all, surplus *Balances) (own Balances) {
	share := float64(b.between(half, len(b))) / float64(max(1, all.between(half, len(b))))
	for class, n := range surplus {
		if n > 0 {
			own[class] = max(0, b[class]-int(math.Round(share*float64(all[class]-n))))
		}
	}
	return own
}
