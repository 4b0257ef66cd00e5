package observe

import (
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// bases is a locus's extent. Its callable bases are also numbered among themselves, by rank.
type bases struct {
	length int32
	masked []Interval
}

func (l *Layout) bases(locus int) bases {
	if len(l.Shapes) == 0 {
		return bases{length: int32(l.Length)}
	}
	return bases{l.Shapes[locus].Length, l.Shapes[locus].Masked}
}

func (b bases) callable() int32 {
	n := b.length
	for _, m := range b.masked {
		n -= m.End - m.Start
	}
	return n
}

// rank drops the masked sites, and numbers the others by rank.
func (b bases) rank(l *genotype.Locus) {
	masked, kept, hidden := b.masked, 0, int32(0)
	for site, at := range l.Positions {
		for len(masked) > 0 && masked[0].End <= at {
			hidden, masked = hidden+masked[0].End-masked[0].Start, masked[1:]
		}
		if len(masked) == 0 || at < masked[0].Start {
			moveSite(l, kept, site)
			l.Positions[kept] = at - hidden
			kept++
		}
	}
	truncate(l, kept)
}

// unrank turns sorted ranks into positions.
func (b bases) unrank(ranks []int32) {
	masked, hidden := b.masked, int32(0)
	for i, rank := range ranks {
		for len(masked) > 0 && masked[0].Start <= rank+hidden {
			hidden, masked = hidden+masked[0].End-masked[0].Start, masked[1:]
		}
		ranks[i] = rank + hidden
	}
}

func repeats(positions []int32) bool {
	for i := 1; i < len(positions); i++ {
		if positions[i] == positions[i-1] {
			return true
		}
	}
	return false
}

// place drops the masked sites and gives each of the others a callable base of its own, as in a VCF.
func place(l *genotype.Locus, b bases, rng *random.Stream) {
	if len(b.masked) > 0 {
		b.rank(l)
	}
	if repeats(l.Positions) {
		spreadOut(l, b.callable(), rng)
	}
	if len(b.masked) > 0 {
		b.unrank(l.Positions)
	}
}

// spreadOut moves sites that share a base to the next ones, pushing their neighbours along, and
// back from the locus's end. Of more sites than bases it keeps as many as fit, at random.
func spreadOut(l *genotype.Locus, room int32, rng *random.Stream) {
	if sites := l.Sites(); sites > int(room) {
		kept := 0
		for site := range sites {
			if rng.IntN(sites-site) < int(room)-kept {
				moveSite(l, kept, site)
				kept++
			}
		}
		truncate(l, kept)
	}
	at := l.Positions
	// Sites on one base arrive in an order that may follow their ages, which "the first SNP" must not.
	for site, first := 1, 0; site < len(at); site++ {
		if at[site] != at[first] {
			first = site
			continue
		}
		x, y := l.Column(site), l.Column(first+rng.IntN(site-first+1))
		for w := range x {
			x[w], y[w] = y[w], x[w]
		}
	}
	next := int32(0)
	for site := range at {
		at[site] = min(max(at[site], next), room-int32(len(at)-site))
		next = at[site] + 1
	}
}
