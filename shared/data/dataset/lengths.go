package dataset

import (
	"math"
	"sort"

	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/format/regions"
)

// inferLengths returns the cumulative distribution of the loci's lengths, in equal parts of
// genome.length, when the SNPs' positions show that one length does not fit them. De novo assemblers
// write such loci without their lengths, and the longest would make every size too small.
func (pl *placement) inferLengths() []float64 {
	d, length := &pl.a.Data, float64(pl.a.Genome.Length)
	if pl.Observed == nil || d.Locus == "window" || d.Locus == "bed" || pl.masks.table != nil || pl.masks.callable != nil ||
		len(pl.masks.excluded) > 0 && d.Locus != "id" || pl.allSites || pl.oneEach || pl.spaced > 2 {
		return nil
	}
	reach := pl.positions.Reach()
	if reach == nil {
		return nil
	}
	perPart := 0.0
	for _, r := range reach {
		perPart += r
	}
	// Loci that count only with a SNP are longer than the rest. Poisson counts with mean m have a
	// mean of m / (1 − e^−m) without their zeros.
	snps := share(pl.Observed.All.Sites(), pl.Audit.Loci.Variable)
	mean := snps
	for range 100 {
		mean = snps * -math.Expm1(-mean)
	}
	cumulative, total, bases := make([]float64, len(reach)), 0.0, 0.0
	for i, r := range reach {
		if i+1 < len(reach) {
			r -= reach[i+1]
		}
		if pl.Layout.OnlyVariable {
			r *= -math.Expm1(-mean * float64(i+1) / perPart)
		}
		total, bases = total+r, bases+r*length*float64(i+1)/evidence.LengthClasses
		cumulative[i] = total
	}
	for i := range cumulative {
		cumulative[i] /= total
	}
	pl.Audit.Loci.Length = "estimated from where the SNPs lie, up to genome.length"
	pl.Audit.Warn(finding.LengthsEstimated, finding.Fields{"bases": int(math.Round(bases / total))})
	return cumulative
}

// countPositions notes where the SNPs lie, along the reads and not along the chromosome.
func (pl *placement) countPositions() {
	var shares []float64
	for _, c := range pl.loci {
		shares = shares[:0]
		for i := range c.sites {
			s := &c.sites[i]
			if s.flags&listed == 0 || pl.a.Data.Locus == "id" && s.column == none {
				continue
			}
			x := (float64(s.pos-c.Start) + 0.5) / float64(c.Len())
			if s.flags&reverse != 0 {
				x = 1 - x
			}
			shares = append(shares, x)
		}
		pl.positions.Add(shares)
	}
}

// shorten masks the end of each locus, so that their lengths follow a distribution. Steps of the
// golden ratio spread the lengths evenly, with no regard to any locus's own SNPs.
func (pl *placement) shorten(cumulative []float64) {
	var loci []locus
	for c := range pl.withNameless {
		short := *c
		if short.Len() == 0 {
			short.End = int64(pl.a.Genome.Length)
		}
		_, u := math.Modf(float64(len(loci)+1) * math.Phi)
		parts := int64(min(sort.SearchFloat64s(cumulative, u)+1, len(cumulative)))
		end := short.Start + (short.Len()*parts+evidence.LengthClasses-1)/evidence.LengthClasses
		if masked := regions.Merge(append([]regions.Span{{Start: end, End: short.End}}, c.masked...)); regions.Bases(masked) < short.Len() {
			short.masked = masked
		}
		loci = append(loci, short)
	}
	pl.loci, pl.nameless = loci, 0
}
