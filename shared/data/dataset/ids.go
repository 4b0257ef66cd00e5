package dataset

import (
	"regexp"

	"github.com/demeflow/demeflow/shared/format/variant"
)

var (
	// radID matches the IDs of Stacks 2 (12:45:+), Stacks 1 (12_45) and ipyrad (loc12_pos45).
	radID = regexp.MustCompile(`^(\d+|loc\d+)(?::|_|_pos)(\d{1,9})(?::([+-]))?(?:_.*)?$`)
	// dartID matches DArT's, as dartR (100001-58-A/C) and its reports (100001|F|0-58:A>C-58:A>C) write them.
	// R and PLINK may have put other marks between the parts.
	dartID = regexp.MustCompile(`^X?(\d+)(?:[|._]F[|._]\d+)?[-._]+(\d{1,3})[-._:][ACGT][/>._-][ACGT]\b`)
)

// A placeID is an ID that names a locus and a place within it.
type placeID struct {
	locus         []byte
	column        int64
	reverse, dart bool
}

func parseID(id []byte) (placeID, bool) {
	if len(id) < 3 {
		return placeID{}, false
	}
	if last := id[len(id)-1]; last >= 'A' {
		if parts := dartID.FindSubmatch(id); parts != nil {
			column, _ := variant.Position(parts[2])
			return placeID{locus: parts[1], column: column + 1, dart: true}, true // DArT counts from 0.
		}
	}
	parts := radID.FindSubmatch(id)
	if parts == nil {
		return placeID{}, false
	}
	column, _ := variant.Position(parts[2])
	return placeID{locus: parts[1], column: column, reverse: string(parts[3]) == "-"}, true
}

func (g *gatherer) readID(r *variant.Record, s *site) error {
	tag := r.ID
	if string(tag) == "." || len(tag) == 0 {
		return r.Errorf("the record has no ID, which `locus: id` needs; set data.locus to chrom, window or a BED file")
	}
	s.column = none
	if id, ok := parseID(tag); ok {
		tag, s.column = id.locus, int32(id.column)
		if id.reverse {
			s.flags |= reverse
		}
		if id.dart && r.Pos <= id.column { // The tag is not mapped, and POS is 0 or the same place.
			s.pos = id.column - 1
		}
	}
	if n := len(g.tags); n == 0 || g.tags[n-1] != string(tag) {
		g.tags = append(g.tags, string(tag))
	}
	s.tag = int32(len(g.tags) - 1)
	return nil
}
