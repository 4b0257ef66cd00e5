package sumstat

import "math"

// buildSpread declares how much diversity and divergence vary between loci, as a standard
// deviation over a mean, which leaves the overall scale to other statistics.
func buildSpread(b *builder) {
	declare := func(name string, x, scale slot) {
		b.overall("spread_"+name, func(m []float64) float64 { return quotient(math.Sqrt(max(0, m[1]-m[0]*m[0])), m[2]) },
			term{slot: x}, term{x, true}, term{slot: scale})
	}
	for _, s := range b.populations {
		declare("pi"+s.suffix, pi(b, s), pi(b, s))
	}
	for _, p := range b.pairs {
		if len(b.populations) < manyPopulations {
			declare("dxy"+p.suffix, dxy(b, p), dxy(b, p))
			net, between := netDivergence(b, p)
			declare("net"+p.suffix, net, between)
		} else if p.b == p.a+1 {
			declare("dxy"+p.suffix, dxy(b, p), dxy(b, p))
		}
	}
}
