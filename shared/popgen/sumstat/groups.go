package sumstat

import "math/bits"

// groups are the distinct items of a list, in order of first appearance.
type groups struct {
	members []int32 // one item of each
	weights []int32
}

// matches returns the number of ordered pairs, with replacement, that are in one group.
func (g *groups) matches() (pairs int) {
	for _, w := range g.weights {
		pairs += int(w) * int(w)
	}
	return pairs
}

// A grouper finds equal keys. It works in simple passes that have no branch to mispredict,
// which beats the usual hash table about threefold.
type grouper struct {
	table   []int32
	leaders []int32 // for each item of the last list, the one that stands for all with its key
	pending []int32
	totals  []int32 // by leader; all 0 between calls
}

// identify returns a leader for each key. Keys write their places into a table and read back the
// winner; the few that lose to another key try again with another hash.
func (g *grouper) identify(keys []uint64) []int32 {
	logSize := bits.Len(uint(16*len(keys) - 1))
	g.table, g.leaders = resized(g.table, 1<<logSize), resized(g.leaders, len(keys))
	if len(g.totals) < len(keys) {
		g.totals = make([]int32, len(keys))
	}
	table, leaders, pending := g.table, g.leaders[:len(keys)], g.pending[:0]
	shift, multiplier := (64-logSize)&63, uint64(baseKey)
	for i, key := range keys {
		at := key * multiplier >> shift
		table[at], leaders[i] = int32(i), int32(at)
	}
	for i, key := range keys {
		leader := table[leaders[i]]
		leaders[i] = leader
		if keys[leader] != key {
			pending = append(pending, int32(i))
		}
	}
	for len(pending) > 0 {
		multiplier *= baseKey
		for _, i := range pending {
			table[keys[i]*multiplier>>shift] = i
		}
		losers := pending[:0]
		for _, i := range pending {
			if leaders[i] = table[keys[i]*multiplier>>shift]; keys[leaders[i]] != keys[i] {
				losers = append(losers, i)
			}
		}
		pending = losers
	}
	g.pending = pending
	return leaders
}

// tally groups items by their leaders, and adds up their weights.
func (g *grouper) tally(dst *groups, leaders, weights []int32) {
	dst.members = resized(dst.members, len(leaders))
	members, totals, n := dst.members, g.totals, 0
	weights = weights[:len(leaders)]
	for i, leader := range leaders {
		total := totals[leader]
		members[n], totals[leader] = leader, total+weights[i]
		n += indicator(total == 0)
	}
	dst.members, dst.weights = members[:n], resized(dst.weights, n)
	for i, leader := range dst.members {
		dst.weights[i], totals[leader] = totals[leader], 0
	}
}
