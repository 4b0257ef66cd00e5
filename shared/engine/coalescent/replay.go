package coalescent

import "github.com/demeflow/demeflow/shared/popgen/genotype"

// Up to this many words of mutations, a pass without branches for each word beats one pass over rows.
const fewWords = 3

// replay applies the tracker's log forward in time. A haplotype is a row with a bit for each mutation,
// in order of position. Rows left over from ended lineages do no harm: they only reach positions that
// all or none of the sample inherit, and such columns are dropped.
func (w *Workspace) replay(dst *genotype.Locus) {
	words := (len(w.mutations) + 63) / 64
	if w.tooLarge = words*w.ids > maxMutationWords; w.tooLarge {
		return
	}
	w.sorter.sort(w.mutations)
	edits := w.edits
	w.sorter.rankCuts(edits)
	if words <= fewWords {
		w.useRows(w.ids)
		for first := 0; first < len(w.mutations); first += 64 {
			replayWord(w.rows, edits, first)
			w.emit(dst, w.rows, first)
		}
		return
	}
	// The extra word spares a test for a cut after the last mutation.
	stride := words + 1
	w.matrix = resize(w.matrix, w.ids*stride)
	replayRows(w.matrix, edits, stride)
	w.useRows(w.history.haplotypes)
	for word := range words {
		for h := range w.rows {
			w.rows[h] = w.matrix[h*stride+word]
		}
		w.emit(dst, w.rows, 64*word)
	}
}

// A rankMask has the bit of a rank within a word, and the bits from it on.
type rankMask struct{ at, from uint64 }

// rankMasks is indexed by a rank less the word's first, plus 64·fewWords.
var rankMasks = func() (masks [128*fewWords + 1]rankMask) {
	for i := range masks {
		masks[i] = rankMask{1 << uint(i-64*fewWords), ^uint64(0) << max(0, i-64*fewWords)}
	}
	return masks
}()

// replayWord follows the 64 mutations from the first-th.
func replayWord(rows []uint64, edits []edit, first int) {
	masks := (*[64*fewWords + 1]rankMask)(rankMasks[64*fewWords-first:])
	clear(rows)
	for i := len(edits) - 1; i >= 0; i-- {
		e := &edits[i]
		row, mutation := rows[e.dst], masks[e.cut].at
		if e.dst != e.src {
			mutation = 0
		}
		rows[e.dst] = row ^ (row^rows[e.src])&masks[e.cut].from | mutation
	}
}

func replayRows(rows []uint64, edits []edit, stride int) {
	clear(rows)
	for i := len(edits) - 1; i >= 0; i-- {
		e := &edits[i]
		word, bit := int(e.cut/64), e.cut%64
		dst, src := rows[int(e.dst)*stride:][word:stride], rows[int(e.src)*stride:][word:stride]
		if e.dst == e.src {
			dst[0] |= 1 << bit
			continue
		}
		dst[0] ^= (dst[0] ^ src[0]) >> bit << bit
		copy(dst[1:], src[1:])
	}
}
