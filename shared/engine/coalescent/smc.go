package coalescent

import (
	"math"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// smc is the state of SMC′ (Marjoram & Wall 2006), which walks along the locus with one tree. At a
// recombination a branch is cut, and its lower part goes back in time until it joins the tree as it
// was, possibly on the same branch. The cost grows with the locus's length, not with its square.
type smc struct {
	nodes  []node // the samples first
	root   int
	length float64 // of all branches
	path   []stop  // of the floating lineage
	events []crossing
	counts []int // the tree's lineages in each deme
	stack  []int
}

// A node has a branch up to its parent. Its path lists the demes of that branch, from the node's time on.
type node struct {
	time     float64
	parent   int
	children [2]int
	path     []stop
}

// A stop says that a lineage is in a deme from a time on.
type stop struct {
	time float64
	deme int
}

// A crossing changes the number of the tree's lineages in a deme.
type crossing struct {
	time         float64
	deme, change int
}

const none = -1

// SimulateSMC is [Workspace.Simulate] under SMC′.
func (w *Workspace) SimulateSMC(dst *genotype.Locus, h *History, l *Locus, rng *random.Stream) error {
	if !w.begin(dst, h, l, rng) {
		return nil
	}
	w.plantTree()
	t := &w.smc
	for x := 0.0; ; {
		if x += w.rng.Exp() / (w.ruler.rate * t.length) * axis; !(x < axis) {
			break
		}
		branch, time := t.point(w.rng.Float64() * t.length)
		if w.rng.Uint64()>>32 >= w.ruler.piece(uint32(x)).mutation {
			w.regraft(branch, time)
			continue
		}
		t.mutate(dst, branch, w.ruler.base(uint32(x)))
		if len(dst.Alleles) > maxMutationWords {
			return ErrTooLarge
		}
	}
	*rng = w.rng
	return nil
}

// plantTree builds the first tree by adding the samples one at a time, which is exact.
func (w *Workspace) plantTree() {
	t, n := &w.smc, w.history.haplotypes
	t.nodes, t.counts, t.root = resize(t.nodes, 2*n-1), resize(t.counts, w.history.demes), none
	for i := range t.nodes {
		t.nodes[i].parent, t.nodes[i].children, t.nodes[i].path = none, [2]int{none, none}, t.nodes[i].path[:0]
	}
	spare := n
	for i := range w.history.periods {
		p := &w.history.periods[i]
		for _, e := range p.entries {
			for leaf := e.first; leaf < e.first+e.count; leaf++ {
				t.nodes[leaf].time = p.start
				deme := w.passMoves(p, e.deme)
				if t.root == none {
					t.root, t.nodes[leaf].path = leaf, append(t.nodes[leaf].path, stop{p.start, deme})
					continue
				}
				target, time := w.float(p.start, deme)
				t.nodes[leaf].path = append(t.nodes[leaf].path, t.path...)
				t.attach(leaf, target, spare, time)
				spare++
			}
		}
	}
	t.measure()
}

// regraft cuts a branch at a time, and joins its lower part where the floating lineage ends.
func (w *Workspace) regraft(branch int, cut float64) {
	t := &w.smc
	b := &t.nodes[branch]
	below := stopAt(b.path, cut)
	target, time := w.float(cut, b.path[below].deme)
	if target == branch {
		t.path = appendFrom(t.path, b.path, time)
	}
	b.path = append(b.path[:below+1], t.path[1:]...)
	if target != branch {
		// The old parent goes, and its branch continues its other child's.
		old := b.parent
		o := &t.nodes[old]
		sibling := o.children[0] + o.children[1] - branch
		t.nodes[sibling].path = append(t.nodes[sibling].path, o.path...)
		t.replace(old, sibling)
		if target == old {
			target = sibling
		}
		t.attach(branch, target, old, time)
	}
	t.measure()
}

// attach makes joint, at the given time on target's branch, the parent of both branch and target.
func (t *smc) attach(branch, target, joint int, time float64) {
	j, at := &t.nodes[joint], &t.nodes[target]
	t.replace(target, joint)
	j.time, j.children, j.path = time, [2]int{branch, target}, appendFrom(j.path[:0], at.path, time)
	at.path = at.path[:stopAt(at.path, time)+1]
	at.parent, t.nodes[branch].parent = joint, joint
}

// replace hangs node to where node from hangs.
func (t *smc) replace(from, to int) {
	parent := t.nodes[from].parent
	t.nodes[to].parent = parent
	switch {
	case parent == none:
		t.root = to
	case t.nodes[parent].children[0] == from:
		t.nodes[parent].children[0] = to
	default:
		t.nodes[parent].children[1] = to
	}
}

// measure finds the tree's length, and forgets the path above the root, which is drawn anew when needed.
func (t *smc) measure() {
	t.nodes[t.root].path = t.nodes[t.root].path[:1]
	t.length = 0
	for i := range t.nodes {
		if n := &t.nodes[i]; n.parent != none {
			t.length += t.nodes[n.parent].time - n.time
		}
	}
}

// point returns the branch and the time at a distance along all branches.
func (t *smc) point(distance float64) (branch int, time float64) {
	for i := range t.nodes {
		if n := &t.nodes[i]; n.parent != none {
			length := t.nodes[n.parent].time - n.time
			if distance < length {
				return i, n.time + distance
			}
			distance -= length
		}
	}
	return 0, t.nodes[0].time // Rounding carried the distance past the end.
}

// mutate appends a site that the samples below a branch carry.
func (t *smc) mutate(dst *genotype.Locus, branch int, base int32) {
	dst.Positions = append(dst.Positions, base)
	dst.Alleles = resize(dst.Alleles, len(dst.Positions)*dst.Words)
	column := dst.Column(dst.Sites() - 1)
	clear(column)
	for t.stack = append(t.stack[:0], branch); len(t.stack) > 0; {
		last := len(t.stack) - 1
		i := t.stack[last]
		if children := t.nodes[i].children; children[0] != none {
			t.stack = append(t.stack[:last], children[0], children[1])
		} else {
			t.stack = t.stack[:last]
			column[i/64] |= 1 << (i % 64)
		}
	}
}

// top returns the time at which a node's branch ends.
func (t *smc) top(n *node) float64 {
	if n.parent == none {
		return math.Inf(1)
	}
	return t.nodes[n.parent].time
}

// stopAt returns the index of the stop that holds at a time.
func stopAt(path []stop, time float64) int {
	i := len(path) - 1
	for i > 0 && path[i].time > time {
		i--
	}
	return i
}

// appendFrom appends the part of a path from a time on.
func appendFrom(dst, path []stop, time float64) []stop {
	i := stopAt(path, time)
	return append(append(dst, stop{time, path[i].deme}), path[i+1:]...)
}
