package coalescent

// In the last deme most intervals are short, so most random points of random lineages miss them. While the lineages are
// few, their lengths are laid end to end instead. Rounded up to whole units, the ends fit in four vector registers.
const (
	fewLineages = 64
	unitShift   = axisBits - 8
)

// trackToEnd runs the last deme, whose size is constant, so that only the order of events matters.
func (w *Workspace) trackToEnd(d *deme, s *demePeriod) {
	w.odds = 2 * w.ruler.rate * s.young / w.perSize / axis
	w.group = append(w.group[:0], d)
	plain := !w.wide.used && len(w.ruler.pieces) == 1
	for w.drawBar(); d.k > 1 && !w.tooLarge; {
		few, hit := plain && d.k < fewLineages, float64(d.span) > w.bar*float64(d.k*(d.k-1))
		switch {
		case few && vectors:
			w.trackFew(d)
		case hit:
			w.drawBar()
			w.hit(d, few)
		default:
			w.drawBar()
			w.coalesce(d)
			w.untilPrune--
		}
		if w.untilPrune <= 0 {
			w.prune()
		}
	}
}

// drawBar decides the next event. It is drawn an event ahead, so that the processor has it after a wrong guess at the branch.
func (w *Workspace) drawBar() {
	u := w.rng.Float64()
	w.bar = (1 - u) / (u * w.odds)
}

// search returns the lineage at a point along the rounded lengths, and that point on the axis; or nil in what rounding added.
func search(lineages []lineage, point uint64) (*lineage, uint32) {
	for i := range lineages {
		a := &lineages[i]
		width := uint64(a.hi - a.lo)
		if point < width {
			return a, a.lo + uint32(point)
		}
		// Past a point in the rounding, the difference wraps round and no later lineage takes it.
		point -= (width>>unitShift + 1) << unitShift
	}
	return nil, 0
}
