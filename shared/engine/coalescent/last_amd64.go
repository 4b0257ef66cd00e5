package coalescent

import (
	"math"
	"slices"

	"golang.org/x/sys/cpu"
)

var vectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

// fromLane, read from fewLineages − i on, is a mask of the lanes from the i-th on.
var fromLane = func() (lanes [2 * fewLineages]uint16) {
	for i := fewLineages; i < len(lanes); i++ {
		lanes[i] = math.MaxUint16
	}
	return lanes
}()

// trackFewAVX2 is the loop of [Workspace.trackToEnd] for few lineages, to the bit. It stops when there is one or they are
// no longer few, when pruning is due, and after so many edits. A hit is a mutation if 32 random bits are below mutation.
//
//go:noescape
func trackFewAVX2(w *Workspace, d *deme, mutation uint64, edits int, ones *uint16)

// trackFew makes some events among few lineages.
func (w *Workspace) trackFew(d *deme) {
	const edits = 256 // The scheduler cannot interrupt assembly.
	d.reserve(fewLineages - d.k)
	w.edits, w.mutations = slices.Grow(w.edits, edits), slices.Grow(w.mutations, edits)
	trackFewAVX2(w, d, w.ruler.pieces[0].mutation, edits, &fromLane[fewLineages])
	w.tooLarge = len(w.edits) > maxEvents
}
