package observe

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Validate checks that the layout is consistent, as one from the wire may not be.
func (l *Layout) Validate() error {
	for _, check := range []func() error{l.checkPanel, l.checkSettings, l.checkShapes, l.checkRecords, l.checkDepths, l.checkFlaws} {
		if err := check(); err != nil {
			return fmt.Errorf("inconsistent data layout: %w", err)
		}
	}
	return nil
}

func (l *Layout) checkPanel() error {
	const mostIndividuals = 1 << 20
	if l.Panel.Ploidy != 1 && l.Panel.Ploidy != 2 {
		return fmt.Errorf("ploidy %d", l.Panel.Ploidy)
	}
	for _, pop := range l.Panel.Populations {
		if pop.Individuals < 1 || pop.Individuals > mostIndividuals {
			return fmt.Errorf("%d individuals in %q", pop.Individuals, pop.Name)
		}
	}
	if n := l.Panel.Individuals(); n < 1 || n > mostIndividuals {
		return fmt.Errorf("%d individuals", n)
	}
	return nil
}

func (l *Layout) checkSettings() error {
	f := l.Filter
	for _, share := range []*float64{&l.Missing, &l.SNPLoss, &f.MinMAF, f.MaxMissing, f.MaxObsHet} {
		if share != nil && !(*share >= 0 && *share <= 1) {
			return fmt.Errorf("a share of %v", *share)
		}
	}
	switch {
	case l.Loci < 1:
		return fmt.Errorf("%d loci", l.Loci)
	case min(f.MinMAC, f.Thin, f.MinDepth, f.MinGQ) < 0:
		return errors.New("a negative filter")
	case !slices.Contains([]string{"", "all", "first", "random"}, f.SNPsPerLocus):
		return fmt.Errorf("snps_per_locus %q", f.SNPsPerLocus)
	case len(l.Chromosomes) != 0 && len(l.Chromosomes) != l.Loci:
		return fmt.Errorf("chromosomes for %d of %d loci", len(l.Chromosomes), l.Loci)
	}
	return nil
}

func (l *Layout) checkShapes() error {
	switch {
	case len(l.Shapes) == 0 && (l.Length < 1 || l.Length > math.MaxInt32):
		return fmt.Errorf("loci of %d bases", l.Length)
	case len(l.Shapes) != 0 && len(l.Shapes) != l.Loci:
		return fmt.Errorf("shapes for %d of %d loci", len(l.Shapes), l.Loci)
	}
	for i, s := range l.Shapes {
		if s.Length < 1 || !covers(s.Mutation, s.Length) || !covers(s.Recombination, s.Length) {
			return fmt.Errorf("locus %d has %d bases, or rates that do not cover them", i+1, s.Length)
		}
		var end int32
		for _, m := range s.Masked {
			if m.Start < end || m.End < m.Start || m.End > s.Length {
				return fmt.Errorf("the mask of locus %d is out of order", i+1)
			}
			end = m.End
		}
	}
	return nil
}

func covers(spans []RateSpan, length int32) bool {
	var end int32
	for _, s := range spans {
		if s.End < end || !(s.Rate >= 0 && s.Rate <= math.MaxFloat64) {
			return false
		}
		end = s.End
	}
	return len(spans) == 0 || end == length
}

func (l *Layout) checkRecords() error {
	records, all := &l.Records, &l.Records.All
	if len(all.Missing) == 0 {
		return nil
	}
	if all.Words != l.Panel.Words() || len(all.Missing) != all.Sites()*all.Words || records.Loci() > l.Loci ||
		records.Loci() == 0 || records.Ends[0] < 0 || !slices.IsSorted(records.Ends) || int(records.Ends[records.Loci()-1]) != all.Sites() {
		return errors.New("the records do not fit the samples and loci")
	}
	for i := range records.Loci() {
		if first, end := records.Span(i); !slices.IsSorted(all.Positions[first:end]) {
			return fmt.Errorf("the records of locus %d are out of order", i+1)
		}
	}
	last := all.Words - 1 // the one word that may have bits to spare
	spare := ^l.Panel.Mask(0, l.Panel.Haplotypes())[last]
	for i := last; i < len(all.Missing); i += all.Words {
		if all.Missing[i]&spare != 0 {
			return errors.New("a gap lies outside the samples")
		}
	}
	for _, donor := range l.Donors {
		if first, end := l.recordSpan(int(donor)); first == end {
			return fmt.Errorf("locus %d lends gaps but has no records", donor+1)
		}
	}
	return nil
}

func (l *Layout) checkDepths() error {
	if len(l.Depths) != 0 && len(l.Depths) != l.Panel.Individuals() {
		return fmt.Errorf("depths for %d of %d individuals", len(l.Depths), l.Panel.Individuals())
	}
	for i, calls := range l.Depths {
		if len(calls) > MaxDepth+1 || slices.ContainsFunc(calls, func(n int64) bool { return n < 0 }) {
			return fmt.Errorf("the depths of individual %d are not counts up to depth %d", i+1, MaxDepth)
		}
	}
	return nil
}

func (l *Layout) checkFlaws() error {
	notShare := func(x float64) bool { return !(x >= 0 && x <= 1) }
	switch {
	case notShare(l.Hits.Shape/1e6) || notShare(l.Hits.Transitions):
		return fmt.Errorf("multiple hits of %+v", l.Hits)
	case len(l.Inbreeding) != 0 && 2*len(l.Inbreeding) != l.Panel.Haplotypes() || slices.ContainsFunc(l.Inbreeding, notShare):
		return errors.New("the coefficients of inbreeding do not fit the samples")
	case notShare(l.Dropout/1000) || (l.Dropout > 0 || len(l.Inbreeding) > 0) && l.Panel.Ploidy != 2:
		return fmt.Errorf("a restriction site of %v bases, or inbreeding, at a ploidy of %d", l.Dropout, l.Panel.Ploidy)
	case l.Assembly != Assembly{} && (l.Assembly.Between < 1 || l.Assembly.Within < l.Assembly.Between || l.Panel.Ploidy != 2 || !l.OnlyVariable):
		return fmt.Errorf("an assembly of %+v, which needs limits, diploids and only variable loci", l.Assembly)
	}
	return nil
}
