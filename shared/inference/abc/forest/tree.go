package forest

import (
	"math"
	"math/bits"

	"github.com/demeflow/demeflow/shared/numeric/random"
)

// A member is a row that a tree drew, and how often.
type member struct{ row, draws int32 }

// A leaf holds the members of a terminal node.
type leaf []member

// largestLeaf bounds the members kept of a node that cannot be split; they are a random choice.
const largestLeaf = 128

// A task is what all of a forest's trees share. The response is values or, when that is nil, labels.
type task struct {
	*Features
	values        []float64
	labels        []uint8
	classes       int
	tries         int // features searched at a node
	smallestSplit int // a node needs this many draws to be split
	queries       []Query
	seed          uint64
}

// A grower is one goroutine's memory.
type grower struct {
	*task
	draws    []int32
	members  []member
	spill    []member
	features []int
	// For each feature tried and each bin: the draws, then the response's sum or each class's draws.
	histogram   []float64
	occupied    [][bins / 64]uint64
	total, left []float64
	leaves      []leaf // by query
}

func newGrower(t *task) *grower {
	width := 1 + max(1, t.classes)
	return &grower{
		task: t, draws: make([]int32, t.rows()), features: make([]int, len(t.edges)),
		histogram: make([]float64, t.tries*bins*width), occupied: make([][bins / 64]uint64, t.tries),
		total: make([]float64, width), left: make([]float64, width),
	}
}

// grow returns each query's leaf in one tree, or nil for a query whose row the tree drew.
func (g *grower) grow(tree int) []leaf {
	rng := random.New(g.seed, uint64(tree))
	clear(g.draws)
	for range min(len(g.draws), mostDraws) {
		g.draws[rng.IntN(len(g.draws))]++
	}
	g.members = g.members[:0]
	for row, draws := range g.draws {
		if draws > 0 {
			g.members = append(g.members, member{int32(row), draws})
		}
	}
	if len(g.spill) < len(g.members) {
		g.spill = make([]member, cap(g.members))
	}
	var asking []int
	for i, q := range g.queries {
		if q.row < 0 || g.draws[q.row] == 0 {
			asking = append(asking, i)
		}
	}
	g.leaves = make([]leaf, len(g.queries))
	g.descend(g.members, asking, rng.Uint64())
	return g.leaves
}

// descend splits a node for as long as a query lies in it. A node's randomness comes from its key
// alone, so the branches that are grown are those of the whole tree, whatever the queries.
func (g *grower) descend(members []member, asking []int, key uint64) {
	if len(asking) == 0 {
		return
	}
	rng := random.New(key)
	feature, threshold, ok := g.bestSplit(members, &rng)
	if !ok {
		l := make(leaf, min(len(members), largestLeaf))
		offset := rng.IntN(len(members))
		for i := range l {
			l[i] = members[(offset+i*len(members)/len(l))%len(members)]
		}
		for _, q := range asking {
			g.leaves[q] = l
		}
		return
	}
	low, high, stride := 0, 0, len(g.edges)
	column, spill := g.binned[feature:], g.spill[:len(members)]
	for _, m := range members {
		members[low], spill[high] = m, m
		goesHigh := int(uint(threshold-int(column[int(m.row)*stride])) >> (bits.UintSize - 1))
		low, high = low+1-goesHigh, high+goesHigh
	}
	copy(members[low:], spill[:high])
	lowQueries := 0
	for i, q := range asking {
		if int(g.queries[q].binned[feature]) <= threshold {
			asking[i], asking[lowQueries] = asking[lowQueries], q
			lowQueries++
		}
	}
	g.descend(members[:low], asking[:lowQueries], rng.Uint64())
	g.descend(members[low:], asking[lowQueries:], rng.Uint64())
}

// bestSplit searches a random choice of features for the threshold that leaves the least sum of
// squares. For labels that is the Gini criterion. Bins up to the threshold go to the low side.
func (g *grower) bestSplit(members []member, rng *random.Stream) (feature, threshold int, ok bool) {
	if !g.worthSplitting(members) {
		return 0, 0, false
	}
	for j := range g.features {
		g.features[j] = j
	}
	for j := range g.tries {
		k := j + rng.IntN(len(g.features)-j)
		g.features[j], g.features[k] = g.features[k], g.features[j]
	}
	g.count(members)
	best, width := math.Inf(-1), len(g.total)
	for try, candidate := range g.features[:g.tries] {
		clear(g.left)
		previous := -1
		for word, mask := range g.occupied[try] {
			for ; mask != 0; mask &= mask - 1 {
				bin := word*64 + bits.TrailingZeros64(mask)
				cell := g.histogram[(try*bins+bin)*width:][:width]
				if cell[0] == 0 {
					continue
				}
				var low, high float64
				drawsLow := g.left[0]
				for c := 1; c < width; c++ {
					sum, rest := g.left[c], g.total[c]-g.left[c]
					low, high = low+sum*sum, high+rest*rest
					g.left[c], cell[c] = sum+cell[c], 0
				}
				g.left[0], cell[0] = drawsLow+cell[0], 0
				if previous >= 0 {
					drawsHigh := g.total[0] - drawsLow
					if score := (low*drawsHigh + high*drawsLow) / (drawsLow * drawsHigh); score > best {
						best, feature, threshold, ok = score, candidate, (previous+bin-1)/2, true
					}
				}
				previous = bin
			}
		}
	}
	return feature, threshold, ok
}

// worthSplitting adds up the node into g.total, and reports whether it is large enough and mixed.
func (g *grower) worthSplitting(members []member) bool {
	clear(g.total)
	var draws int32
	mixed := false
	if g.values != nil {
		var sum float64
		for _, m := range members {
			draws += m.draws
			sum += float64(m.draws) * g.values[m.row]
			mixed = mixed || g.values[m.row] != g.values[members[0].row]
		}
		g.total[1] = sum
	} else {
		for _, m := range members {
			draws += m.draws
			g.total[1+int(g.labels[m.row])] += float64(m.draws)
		}
		mixed = g.total[1+int(g.labels[members[0].row])] < float64(draws)
	}
	g.total[0] = float64(draws)
	return mixed && int(draws) >= g.smallestSplit
}

// count fills the histograms of the features tried. A small node marks the bins that it touches,
// so that its search visits no others.
func (g *grower) count(members []member) {
	tried, width := g.features[:g.tries], len(g.total)
	if len(members) < bins {
		clear(g.occupied)
		for _, m := range members {
			row := g.row(int(m.row))
			for try, j := range tried {
				g.occupied[try][row[j]/64] |= 1 << (row[j] % 64)
			}
		}
	} else {
		for try := range tried {
			g.occupied[try] = [bins / 64]uint64{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64}
		}
	}
	histogram := g.histogram
	for _, m := range members {
		row, draws := g.row(int(m.row)), float64(m.draws)
		if g.values != nil {
			sum := draws * g.values[m.row]
			for try, j := range tried {
				cell := (*[2]float64)(histogram[(try*bins+int(row[j]))*2:])
				cell[0] += draws
				cell[1] += sum
			}
			continue
		}
		class := 1 + int(g.labels[m.row])
		for try, j := range tried {
			at := (try*bins + int(row[j])) * width
			histogram[at] += draws
			histogram[at+class] += draws
		}
	}
}
