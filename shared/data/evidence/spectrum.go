// Package evidence finds the traces that filters and shallow calls leave in a VCF. Each test asks
// for something that no demography produces, since a bottleneck must not look like a filter.
package evidence

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// enough is the number of sites that make an empty neighbouring class evident. The
// spectrum of a population never rises with frequency, so by chance it happens less than once in 10⁸.
const enough = 50

// A Site is a biallelic SNP, counted in all of a VCF's samples.
type Site struct {
	Called, Alt int32
	// Segregating is false when every call is a diploid homozygote, as at a difference fixed between
	// populations. Such sites fill any one class of the spectrum, and prove nothing.
	Segregating bool
	Stretch     int64 // sites that may be linked share it, and come together
}

type class struct{ called, alt int32 }

func (c class) minor() int { return int(min(c.alt, c.called-c.alt)) }

func (c class) frequency() float64 { return float64(c.minor()) / float64(c.called) }

type tally struct {
	sites, segregating int
	independent        int // segregating sites, at most one from a stretch
	last               int64
}

// A Spectrum counts sites by their numbers of called and ALT alleles. The zero value is ready.
type Spectrum struct {
	classes map[class]*tally
	sites   int
}

// Add counts a site, if it varies.
func (s *Spectrum) Add(site Site) {
	c := class{site.Called, site.Alt}
	if c.minor() == 0 {
		return
	}
	t := s.classes[c]
	if t == nil {
		if s.classes == nil {
			s.classes = map[class]*tally{}
		}
		t = &tally{last: -1}
		s.classes[c] = t
	}
	s.sites++
	t.sites++
	if !site.Segregating {
		return
	}
	t.segregating++
	if site.Stretch != t.last {
		t.independent++
		t.last = site.Stretch
	}
}

// A Floor is a frequency filter. The zero value is none.
type Floor struct {
	MAC int
	MAF float64
}

// Least returns the lowest minor allele count that passes, among so many called alleles.
func (f Floor) Least(called int) int {
	return observe.Filter{MinMAC: f.MAC, MinMAF: f.MAF}.LeastMinor(called)
}

// Floor returns the frequency filter that the sites have evidently passed.
func (s *Spectrum) Floor() Floor {
	// A few sites fall below a floor when calls are removed after the filter.
	for _, strays := range []int{0, s.sites / 500} {
		if f := s.hardFloor(strays); f != (Floor{}) {
			return f
		}
	}
	return s.softFloor()
}

func (s *Spectrum) hardFloor(strays int) Floor {
	count := Floor{MAC: int(s.lowest(func(c class) float64 { return float64(c.minor()) }, strays))}
	share := Floor{MAF: roundDown(s.lowest(class.frequency, strays))}
	switch byCount, byShare := s.evident(count, share), s.evident(share, count); {
	case byCount && byShare:
		return Floor{count.MAC, share.MAF}
	case byShare:
		return share
	case byCount || s.evident(count, Floor{}):
		return count
	case s.evident(share, Floor{}):
		return share
	}
	return Floor{}
}

// lowest returns the least value of any site, once so many strays are set aside.
func (s *Spectrum) lowest(value func(class) float64, strays int) float64 {
	for _, c := range slices.SortedFunc(maps.Keys(s.classes), func(a, b class) int { return cmp.Compare(value(a), value(b)) }) {
		strays -= s.classes[c].sites
		if strays < 0 {
			return value(c)
		}
	}
	return 0
}

// roundDown keeps three significant digits.
func roundDown(x float64) float64 {
	if x == 0 {
		return 0
	}
	scale := math.Pow(10, 2-math.Floor(math.Log10(x)))
	return math.Floor(x*scale+1e-9) / scale
}

// evident reports whether the classes that f removes, and other does not, are all but empty, while
// as many classes just above them are full. Linked sites count here, since every genealogy has
// branches that lead to one sample.
func (s *Spectrum) evident(f, other Floor) bool {
	below, above := 0, 0
	for c, t := range s.classes {
		least, from := f.Least(int(c.called)), other.Least(int(c.called))
		switch minor := c.minor(); {
		case least <= from || minor < from:
		case minor < least:
			below += t.segregating
		case minor < least+max(least-from, 2):
			above += t.segregating
		}
	}
	return above >= enough && above >= 20*below
}

// softFloor finds singletons that are under half as many as each of two neighbouring classes, as
// when samples or calls were removed after a filter. It returns the peak.
func (s *Spectrum) softFloor() Floor {
	var byMinor []int
	most := 0
	for c, t := range s.classes {
		byMinor = append(byMinor, make([]int, max(0, c.minor()+1-len(byMinor)))...)
		byMinor[c.minor()] += t.independent
		most = max(most, int(c.called))
	}
	peak, height := 0, 0
	// Further up, the differences between two populations make peaks of their own.
	for minor := 2; minor <= max(2, most/6) && minor+1 < len(byMinor); minor++ {
		if h := min(byMinor[minor], byMinor[minor+1]); h > height {
			peak, height = minor, h
		}
	}
	if peak == 0 || height < 2*byMinor[1] {
		return Floor{}
	}
	// Six standard errors from the flat spectrum, which no one population's history goes beyond.
	if pair := float64(byMinor[peak] + byMinor[peak+1]); pair-2*float64(byMinor[1]) < 6*math.Sqrt(2*(pair+float64(byMinor[1]))) {
		return Floor{}
	}
	for byMinor[peak-1] > height && peak > 2 {
		peak--
	}
	return Floor{MAC: peak}
}

// MajorREF reports whether REF is evidently the commoner allele at every site, and so not the ancestral one.
func (s *Spectrum) MajorREF() bool {
	near, ties, above := 0, 0, 0
	for c, t := range s.classes {
		switch {
		case 2*c.alt > c.called:
			above += t.sites
		case 2*c.alt == c.called:
			ties += t.sites
		case 5*c.alt >= c.called:
			near += t.independent
		}
	}
	// Two equal samples, long apart, have no derived allele above a half, but many at it.
	return near >= 2*enough && 200*above <= near && ties < near
}

// Ceiling returns the share of alleles missing above which sites were evidently removed, or 0.
// Without a filter, the sites with fewest calls are a thin tail, or have only one or two samples.
func (s *Spectrum) Ceiling() float64 {
	byCalled := map[int32]int{}
	for c, t := range s.classes {
		byCalled[c.called] += t.independent
	}
	if len(byCalled) < 3 {
		return 0
	}
	called := slices.Sorted(maps.Keys(byCalled))
	fewest, most := called[0], called[len(called)-1]
	if edge := byCalled[fewest]; fewest <= 4 || edge < enough || 10*edge < slices.Max(slices.Collect(maps.Values(byCalled))) {
		return 0
	}
	return 1 - float64(fewest)/float64(most)
}

// Unmirrored returns about what share of the sites that a declared filter passes among called
// alleles, an earlier one took away. Counts are weighted as in a population of constant size.
func Unmirrored(earlierLeast, declaredLeast, called int) float64 {
	if earlierLeast <= declaredLeast || 2*declaredLeast > called {
		return 0
	}
	// Σ 1/k + 1/(n−k), from k = least up to n/2, as an integral.
	mass := func(least int) float64 {
		return math.Log(max(1, (float64(called-least)+0.5)/(float64(least)-0.5)))
	}
	return 1 - mass(earlierLeast)/mass(declaredLeast)
}

// BareFloor returns the least minor count that a frequency filter has left whole in a bare spectrum, or 1.
// Its SNPs are by minor count, and open says which counts are not masked. Projection blurs a
// filter's edge into a peak, which is then not exact. smallest is the fewest haplotypes of a population.
func BareFloor(snps []float64, open []bool, smallest int) (least int, exact bool) {
	first := slices.IndexFunc(open[1:], func(is bool) bool { return is }) + 1
	filled := slices.IndexFunc(snps[1:], func(x float64) bool { return x > 0 }) + 1
	if first == 0 {
		return 1, true
	}
	if filled > first && snps[filled] >= enough {
		return filled, true
	}
	// Differences between populations make peaks of their own, from the smallest's size on.
	peak, height := 0, 0.0
	for minor := first + 1; minor+1 < min(len(snps), smallest) && minor <= max(2, len(snps)/2); minor++ {
		if h := min(snps[minor], snps[minor+1]); h > height {
			peak, height = minor, h
		}
	}
	if rarest := snps[first]; height < enough || rarest > 0.8*height || height-rarest < 6*math.Sqrt(height+rarest) {
		return 1, true
	}
	for snps[peak-1] > height {
		peak--
	}
	return peak + 1, false
}
