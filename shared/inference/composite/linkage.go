package composite

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/demography"
)

// linkage holds rows of bins whose products add up to the covariance of the data about its expectation.
type linkage struct {
	rows  [][]float64 // from blocks of the data, or of simulated loci
	far   [][]float64 // linkage beyond a simulated window
	noise [][]float64 // of the correction
	// sharing is the part of noise that is a whole class of SNPs' error. See [Problem.sharingNoise].
	sharing [][]float64
	// By bin, the variance that the rows hold too few SNPs to show, and that of the SNPs that the data have beyond the
	// expected ones. Both are nil for the data's own blocks.
	unseen, surplus []float64
	// poisson is, by bin, the variance that the rows lack for having [Problem.denser] SNPs.
	poisson []float64
}

const (
	simulatedRows = 400
	// The rows hold half of the data's SNPs, but enough for a row's sums to be nearly normal, and at most a second's worth.
	fewestLinked, mostLinked = 6e4, 3e5
	// A bin with fewer SNPs in all the rows has about as much variance again as they show.
	rareBin = 10
)

// Link simulates the covariance at a fit, if the data has too few loci to show it.
func (p *Problem) Link(f Fit) error {
	if len(p.deviations) > 0 {
		return nil
	}
	p.Progress.Stage = "simulating linkage"
	c, _, err := p.plain(f)
	if err != nil {
		return err
	}
	s := p.sampling(&c, p.Counts)
	one, denser := simulation{Values: f.Values}, p.denser(s)
	if denser > 1 {
		one.Covariate, one.Shift = 1, math.Log(denser)
	}
	// The less of the variance the rows must show, the fewer SNPs they need.
	wanted := linkedSNPs(p.SNPs()) / denser / min(math.Sqrt(denser), 3)
	pairs, err := p.simulate(f.Model, []simulation{one}, s, simulatedRows, flawedTerms(p.Grid.Bins), wanted)
	if err != nil {
		return err
	}
	var rows [][]float64
	loci := 0.0
	for _, pair := range pairs[0] {
		rows = append(rows, pair.Flawed)
		loci += pair.Loci
	}
	// The data's own SNPs set the scale, which a fit of the shape alone does not know.
	times := p.share * float64(p.Study.Layout.Loci) / loci / (denser * denser)
	if p.Grid.Relative {
		times = p.SNPs() / max(snps(p.Grid, sumRows(rows)), 1) / denser
	}
	expected, err := p.Expected(f)
	if err != nil {
		return err
	}
	seen := sumRows(rows)
	p.linkage.rows, p.linkage.far = deviations(rows, times), nil
	p.linkage.poisson = floats.ScaleTo(make([]float64, len(expected)), 1-1/denser, expected)
	p.linkage.unseen, p.linkage.surplus = unseenVariance(p.linkage.rows, seen, expected, p.Counts)
	if s.window > 0 {
		p.linkage.far = p.longRange(&c, s)
	}
	// A bare spectrum does not say what became of the bases that were hit twice. Dropping them loses a share
	// of the SNPs about equal to their density, which a million SNPs would show as a smaller N.
	if a := p.Study.Analysis; a.Data.Spectrum != "" && !p.Grid.Relative && a.Genome.Mutation.Map == "" {
		floats.Scale(p.SNPs()/p.Grid.Exposure, expected)
		p.linkage.far = append(p.linkage.far, expected)
	}
	return nil
}

// denser returns a factor on the mutation rate, with which fewer genealogies show the linkage of loci that seldom have
// two SNPs. The rows then hold all the variance of the genealogies, but only its inverse of the Poisson variance. The rest
// is known where each SNP falls in one bin.
func (p *Problem) denser(s sampling) float64 {
	const snpsEach, mostDensity = 5, 0.02 // the last of a base, so that few are hit twice
	a, tables := p.Study.Analysis, p.Grid.Tables
	haplotypes := 0
	for _, population := range p.Study.Layout.Panel.Populations {
		haplotypes += population.Individuals * p.Study.Layout.Panel.Ploidy
	}
	if a.Data.Spectrum == "" || a.Genome.Mutation.Map != "" || p.Corrected() || s.window > 0 ||
		len(tables) > 1 || tables[0].Haplotypes() < haplotypes {
		return 1
	}
	return max(1, min(snpsEach, mostDensity*s.length)/s.snpsEach)
}

func linkedSNPs(observed float64) float64 { return min(max(observed/2, fewestLinked), mostLinked) }

// unseenVariance allows for the clumps in which linked SNPs come: one long branch can put dozens into a rare bin.
// A simulation may happen to have none in a bin, and the data to have one. The data's own blocks would show both.
func unseenVariance(rows [][]float64, seen, expected, counts []float64) (unseen, surplus []float64) {
	const surplusWeight = 1.5 // A surplus is likelier to be one large clump than several usual ones.
	unseen, surplus = make([]float64, len(seen)), make([]float64, len(seen))
	variance, mean := 0.0, 0.0
	for bin, count := range seen {
		unseen[bin] = expected[bin] * rareBin / (rareBin + count*count/rareBin)
		surplus[bin] = surplusWeight * max(0, counts[bin]-expected[bin])
		if count < 30*rareBin {
			mean += expected[bin]
			for _, row := range rows {
				variance += row[bin] * row[bin]
			}
		}
	}
	clump := variance / max(mean, 1) // the rare bins' variance for each SNP
	floats.Scale(clump, unseen)
	floats.Scale(clump, surplus)
	return unseen, surplus
}

// longRange gives the linkage that windows miss. A coalescence or a migrant t generations ago is shared by a
// stretch of about 1/rt bases, so the latest ones reach far. Their number is Poisson, and each moves the spectrum
// as a little more drift, or a small pulse, would then. That adds a few rows for each deme, and one for each route.
func (p *Problem) longRange(c *analysis.Scenario, s sampling) [][]float64 {
	const little = 1e-4
	g, layout := c.Graph, p.Study.Layout
	samples, _ := p.Study.Samples(c) // It has just given a spectrum.
	// missed is the share of pairs of bases that an event joins, beyond those in one window.
	missed := func(breaks float64) float64 {
		joined := func(x float64) float64 { return 2 * (x + math.Expm1(-x)) / (x * x) }
		window := float64(s.window)
		return (joined(breaks*s.length) - joined(breaks*window)*window/s.length) / float64(layout.Loci)
	}
	// overTime integrates a rate of events on so many lineages each, between two ages in generations.
	short := 10 / (s.recombination * float64(s.window)) // From this age on, stretches are shorter than windows.
	overTime := func(since, young, old, lineages float64, rate func(time float64) float64) (sum float64) {
		const steps = 40
		step := math.Log(old/young) / steps
		for i := 0.5; i < steps; i++ {
			t := young * math.Exp(i*step)
			sum += step * t * rate(since+t*g.GenerationTime) * missed(lineages*s.recombination*t)
		}
		return sum
	}
	scenarios, variances := []analysis.Scenario{*c}, []float64{0}
	add := func(graph *demography.Graph, variance float64) {
		scenarios, variances = append(scenarios, *c), append(variances, variance)
		scenarios[len(scenarios)-1].Graph = graph
	}
	for _, sample := range samples {
		n, ploidy, moment := float64(sample.Haplotypes), float64(layout.Panel.Ploidy), sample.Time+1e-3*g.GenerationTime
		pairRate := func(t float64) float64 { return 1 / (ploidy * g.SizeAlong(sample.Deme, t)) }
		const older = 3 // Each row's coalescences are so many times as old as the last row's.
		for young, old, drift := 1.0, max(2, short/1000), 0.0; young < short && n > 1; young, old = old, older*old {
			middle := sample.Time + math.Sqrt(young*old)*g.GenerationTime
			rate := pairRate(middle)
			// The lineages that are left, as Tavaré's (1984) mean has them roughly.
			left := n / (n - (n-1)*math.Exp(-(drift+rate*(old-young)/2)/2))
			drift += rate * (old - young)
			more := g.Resized(g.Line(sample.Deme, middle), middle, middle+g.GenerationTime, 1/(1+little/rate))
			add(more, overTime(sample.Time, young, old, 2, pairRate)/max(1, left*(left-1)/2))
		}
		for source := range g.Demes {
			flow := overTime(sample.Time, 1, max(2, short), 1, func(t float64) (rate float64) {
				for _, m := range g.Migrations {
					if m.Source == source && m.Dest == sample.Deme && m.Flows(t) {
						rate += m.Rate
					}
				}
				return rate
			})
			for _, pulse := range g.Pulses {
				if i := slices.Index(pulse.Sources, source); i >= 0 && pulse.Dest == sample.Deme && pulse.Time > sample.Time {
					share := pulse.Proportions[i]
					flow += share * (1 - share) * missed(s.recombination*max(1, (pulse.Time-sample.Time)/g.GenerationTime))
				}
			}
			if flow > 0 && g.Demes[source].Exists(moment) {
				add(g.WithPulse(source, sample.Deme, moment, little), flow/n)
			}
		}
	}
	rows := p.local.rows(len(scenarios))
	p.local.expect(rows, scenarios)
	for i, row := range rows[1:] {
		floats.Sub(row, rows[0])
		floats.Scale(math.Sqrt(variances[i+1])/little, row)
	}
	return slices.DeleteFunc(rows[1:], floats.HasNaN)
}
