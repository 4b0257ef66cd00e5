package regions

import (
	"io"
	"regexp"
	"slices"

	"github.com/demeflow/demeflow/shared/fault"
)

// The states that GATK's CallableLoci, mosdepth and bcbio give bases, and their other spellings.
var (
	callableLabel   = regexp.MustCompile(`(?i)^(callable|pass|accessible)$`)
	uncallableLabel = regexp.MustCompile(`(?i)^((no|zero|low|high|excess(ive)?)[-_ ]?(cov(erage)?|depth)|poor_mapping_quality|ref_n|` +
		`(un|non|not)[-_ ]?callable|inaccessible|fail(ed)?)$`)
	depthLabel = regexp.MustCompile(`^[\d.]+(:([\d.]+|inf))?$`)
	noDepth    = regexp.MustCompile(`^0(\.0+)?(:[\d.]+)?$`)
)

// ReadSurveyed reads a BED file of the bases that were surveyed. Where the fourth column gives each
// row a state, only the callable rows are kept.
func ReadSurveyed(r io.Reader, path string) ([]Region, error) {
	all, err := ReadBED(r, path)
	if err != nil {
		return nil, err
	}
	states := statesOf(all)
	switch {
	case states.callable > 0:
		return slices.DeleteFunc(all, func(r Region) bool { return states.of[r.Label] != callable }), nil
	case states.uncallable == len(all):
		return nil, fault.At(path, all[0].Line, "every row has a label such as %q, so these are the bases to avoid; "+
			"give the file as data.exclude", all[0].Label)
	case states.uncallable > 0:
		return slices.DeleteFunc(all, func(r Region) bool { return states.of[r.Label] == uncallable }), nil
	case states.unread > 1 && states.unread < len(all):
		first := all[slices.IndexFunc(all, func(r Region) bool { return states.of[r.Label] == unread })]
		return nil, fault.At(path, first.Line, "the fourth column gives depths, here %q, and rows without reads would count as surveyed; "+
			"keep the rows that are deep enough, and cut the file to three columns", first.Label)
	case states.changes >= 10 && 2*states.changes > len(all) && len(states.of) <= min(len(all)/3, 20):
		return nil, fault.At(path, all[0].Line, "the fourth column divides the bases into states, such as %q and %q, "+
			"and all would count as surveyed; keep the callable rows, and cut the file to three columns", all[0].Label, all[1].Label)
	}
	return all, nil
}

// ReadAvoided reads a BED, GFF or GTF file of regions to avoid, without any rows that it calls callable.
func ReadAvoided(r io.Reader, path string) ([]Region, error) {
	all, err := ReadBED(r, path)
	if states := statesOf(all); states.callable < len(all) && states.uncallable > 0 {
		all = slices.DeleteFunc(all, func(r Region) bool { return states.of[r.Label] == callable })
	}
	return all, err
}

type state uint8

const (
	named state = iota
	callable
	uncallable
	unread // a depth of 0
)

// states counts a file's rows by what their labels say.
type states struct {
	of                           map[string]state
	callable, uncallable, unread int
	changes                      int // rows that start where one with another label ends
}

func statesOf(all []Region) states {
	s := states{of: map[string]state{}}
	depths := true
	for i, r := range all {
		kind, known := s.of[r.Label]
		if !known {
			switch {
			case callableLabel.MatchString(r.Label):
				kind = callable
			case uncallableLabel.MatchString(r.Label):
				kind = uncallable
			case noDepth.MatchString(r.Label):
				kind = unread
			}
			s.of[r.Label], depths = kind, depths && depthLabel.MatchString(r.Label)
		}
		switch kind {
		case callable:
			s.callable++
		case uncallable:
			s.uncallable++
		case unread:
			s.unread++
		case named:
		}
		if i > 0 && all[i-1].Chrom == r.Chrom && all[i-1].End == r.Start && all[i-1].Label != r.Label {
			s.changes++
		}
	}
	if !depths {
		s.unread = 0
	}
	return s
}
