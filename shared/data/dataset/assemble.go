package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// An assembly is the loci on their way through the filters.
type assembly struct {
	*placement
	rng   *random.Stream
	sieve *observe.Sieve
	// bySite has only the filters that judge a site by itself. It counts the lost SNPs that would
	// have passed them.
	bySite *observe.Sieve
	locus  genotype.Locus

	gappy             bool
	borrows           bool // some locus has no record to take gaps from
	offered           int  // SNPs given to the sieve
	unvarying         int  // SNPs of the VCF that these samples and calls lack
	lost, lostFailed  int
	lostThirds        int // of the lost SNPs, those with a third allele
	lostBeside        int // of the lost SNPs, those that share a record with another kind of variant
	failed            int // SNPs, whatever the filters would say
	observed, records genotype.Block
}

// assemble filters the observed loci, and finds what the simulations must copy from them.
func (pl *placement) assemble() error {
	bySite := *pl.Layout
	bySite.Filter.Thin, bySite.Filter.SNPsPerLocus = 0, ""
	m := &assembly{placement: pl, rng: pl.stream(forSieve), sieve: observe.NewSieve(pl.Layout), bySite: observe.NewSieve(&bySite)}
	pl.checkFrequencies()
	m.reserve()
	kept := make([]locus, 0, len(pl.loci))
	for c := range pl.withNameless {
		if m.add(c) && c.Len() > 0 {
			kept = append(kept, *c)
		}
		pl.store.hold(c.sites, -1)
	}
	m.account()
	m.checkThinned()
	if err := m.setLoss(); err != nil {
		return err
	}
	pl.loci, pl.Observed = kept, &m.observed
	if m.gappy {
		m.records.All.Alleles = make([]uint64, len(m.records.All.Missing))
		pl.Layout.Records = m.records
	}
	return nil
}

// add filters a locus, and reports whether it counts.
func (m *assembly) add(c *locus) bool {
	m.Audit.Loci.Recorded += min(len(c.sites), 1)
	for i := range c.sites {
		if s := &c.sites[i]; s.flags&listed != 0 && s.reason != snp && s.reason.observed() {
			m.unvarying++
		}
	}
	m.leaveOutRepeats(c.sites)
	m.countLost(c)
	m.load(c, func(s *site) bool { return s.reason == snp })
	m.offered += m.locus.Sites()
	if m.gappy && m.borrows {
		written := 0.0
		for i := range c.sites {
			written += float64(c.sites[i].written)
		}
		m.census.Add(&m.locus, written)
	}
	m.sieve.Apply(&m.locus, m.rng)
	if m.locus.Sites() > 0 {
		m.Audit.Loci.Variable++
	} else if m.Layout.OnlyVariable {
		return false
	}
	m.observed.Append(&m.locus)
	m.lend(c)
	return true
}

// withNameless yields the loci, with the nameless ones spread evenly among them as loci of no
// length, so that any run of loci is like the whole.
func (pl *placement) withNameless(yield func(*locus) bool) {
	done, empty := 0, &locus{}
	for i := 0; i <= len(pl.loci); i++ {
		for ; done < pl.nameless*(i+1)/(len(pl.loci)+1); done++ {
			if !yield(empty) {
				return
			}
		}
		if i < len(pl.loci) && !yield(&pl.loci[i]) {
			return
		}
	}
}

// reserve sizes the blocks once, since they are the largest things in memory.
func (m *assembly) reserve() {
	snps, lenders, words := 0, 0, m.store.words
	m.borrows = m.nameless > 0
	for _, c := range m.loci {
		m.borrows = m.borrows || !slices.ContainsFunc(c.sites, func(s site) bool { return m.lends(&s) && s.flags&unlisted == 0 })
		m.store.hold(c.sites, 1)
		for i := range c.sites {
			s := &c.sites[i]
			if s.reason == snp {
				snps++
			}
			if m.lends(s) {
				lenders++
				m.gappy = m.gappy || s.lent != none || s.gaps != none
			}
		}
	}
	if m.Layout.Filter.SNPsPerLocus != "" {
		snps = min(snps, len(m.loci))
	}
	m.observed.All = genotype.Locus{Words: words, Positions: make([]int32, 0, snps), Alleles: make([]uint64, 0, snps*words)}
	if m.gappy {
		m.observed.All.Missing = make([]uint64, 0, snps*words)
		m.records.All = genotype.Locus{Words: words, Positions: make([]int32, 0, lenders), Missing: make([]uint64, 0, lenders*words)}
	}
}

// leaveOutRepeats leaves out a SNP that shares its position with another variant, as the parts of a
// multi-allelic site do once they are split. However many they are, one true SNP is lost.
func (m *assembly) leaveOutRepeats(sites []site) {
	for len(sites) > 0 {
		n, variants := 0, 0
		for ; n < len(sites) && sites[n].pos == sites[0].pos; n++ {
			if s := &sites[n]; s.alleles != none || !s.reason.observed() && s.flags&absent == 0 {
				variants++
			}
		}
		var first *site
		for i := 0; variants > 1 && i < n; i++ {
			s := &sites[i]
			if s.reason == snp {
				s.reason = repeated
				m.seen.reasons[repeated]++
			}
			if s.alleles != none && first != nil {
				s.flags |= unlisted
			} else if s.alleles != none {
				first = s
			}
		}
		sites = sites[n:]
	}
}

func (m *assembly) load(c *locus, wanted func(*site) bool) { m.store.load(&m.locus, c, wanted) }

func (m *assembly) countLost(c *locus) {
	if !slices.ContainsFunc(c.sites, func(s site) bool { return s.reason != snp && s.alleles != none }) {
		return
	}
	m.load(c, func(s *site) bool { return s.reason != snp && s.reason != failed && s.flags&unlisted == 0 })
	m.bySite.Apply(&m.locus, m.rng)
	m.lost += m.locus.Sites()
	m.load(c, func(s *site) bool { return (s.reason == indel || s.reason == symbolic) && s.flags&unlisted == 0 })
	m.bySite.Apply(&m.locus, m.rng)
	m.lostBeside += m.locus.Sites()
	if m.mirroredThirds > 0 {
		m.load(c, func(s *site) bool { return (s.reason == multiallelic || s.reason == repeated) && s.flags&unlisted == 0 })
		m.bySite.Apply(&m.locus, m.rng)
		m.lostThirds += m.locus.Sites()
	}
	m.load(c, func(s *site) bool { return s.reason == failed && s.flags&unlisted == 0 })
	m.failed += m.locus.Sites()
	m.bySite.Apply(&m.locus, m.rng)
	m.lostFailed += m.locus.Sites()
}

// lends reports whether simulated SNPs near a site take its gaps. Sites that the filters remove do
// lend, since simulated SNPs must fail those filters as often.
func (m *assembly) lends(s *site) bool {
	return s.reason.observed() && (s.reason != uncalled || !m.allSites)
}

// lend appends a locus's gaps to the records. Within a run of equal gaps only the ends matter.
func (m *assembly) lend(c *locus) {
	if !m.gappy {
		return
	}
	all, words := &m.records.All, m.store.words
	first := all.Sites()
	add := func(pos int64, gaps int32) {
		at := int32(min(max(pos, c.Start), c.End-1) - c.Start)
		n := all.Sites()
		if n > first && at <= all.Positions[n-1] {
			return
		}
		all.Positions, all.Missing = append(all.Positions, at), m.store.appendColumn(all.Missing, gaps)
		if n > first && slices.Equal(all.Gaps(n), all.Gaps(n-1)) && (n == first+1 || slices.Equal(all.Gaps(n), all.Gaps(n-2))) {
			all.Positions[n-1] = at
			all.Positions, all.Missing = all.Positions[:n], all.Missing[:n*words]
		}
	}
	for i := range c.sites {
		if s := &c.sites[i]; m.lends(s) && s.flags&unlisted == 0 {
			add(s.pos, s.lent)
			add(s.pos+int64(s.span)-1, s.lent)
		}
	}
	m.records.Ends = append(m.records.Ends, int32(all.Sites()))
}

// account fills in the audit's count of sites.
func (m *assembly) account() {
	sites, seen, removed := &m.Audit.Sites, &m.seen, m.sieve.Removed
	sites.Records, sites.Split, sites.Kept = seen.records, seen.split, m.observed.All.Sites()
	sites.MissingInFile = share(seen.missing, seen.records*len(m.roster.samples))
	seen.reasons[outside] += seen.reasons[snp] - seen.reasons[repeated] - m.offered
	sites.LeftOut = []audit.Count{}
	add := func(reason, text string, n int) {
		if n > 0 {
			sites.LeftOut = append(sites.LeftOut, audit.Count{Reason: reason, Text: text, Sites: n})
		}
	}
	for r := invariant; r < reasons; r++ {
		add(reasonTexts[r][0], reasonTexts[r][1], seen.reasons[r])
	}
	add("max_missing", "above max_missing", removed.Missing)
	add("max_obs_het", "above max_obs_het", removed.Heterozygous)
	add("frequency", "below min_mac or min_maf", removed.Rare)
	add("thin", "closer together than thin", removed.Thinned)
	add("snps_per_locus", "beyond one SNP a locus", removed.Surplus)
}

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// fewFailed is the share of SNPs that may fail FILTER before it matters whether they are real.
const fewFailed = 0.02

// setLoss finds the share of true SNPs that were left out, by which simulated ones are thinned.
func (m *assembly) setLoss() error {
	passed := m.observed.All.Sites() + m.sieve.Removed.Thinned + m.sieve.Removed.Surplus
	if passed == 0 && (m.Layout.OnlyVariable || m.lost+m.lostFailed+m.seen.reasons[outside] > 0) || m.observed.Loci() == 0 {
		var causes []string
		for _, c := range m.Audit.Sites.LeftOut {
			causes = append(causes, fmt.Sprintf("%d %s", c.Sites, c.Text))
		}
		return m.a.Errorf("data.vcf", "no SNP is left of the VCF's %d records (%s); check the file and the settings under data",
			m.seen.records, strings.Join(causes, "; "))
	}
	if passed == 0 {
		m.Audit.Warn(finding.NoSNP, nil)
	}
	if m.allSites { // Bases with an indel and no SNP are masked, which mirrors the loss of as large a share of SNPs.
		masked := float64(m.seen.otherBare) / float64(m.seen.otherBare+m.seen.passBare+1)
		m.lost -= min(m.lostBeside, int(masked*float64(m.lost+passed)))
	}
	m.lost -= int(math.Round(m.mirroredThirds * float64(m.lostThirds)))
	// Two errors at one base are no true SNP, and pass for two copies of an allele.
	if m.Layout.Filter.MinMAC <= 2 {
		m.lost -= min(m.lost, int(m.falseRate*m.falseRate*m.bases()/3), m.seen.reasons[multiallelic])
	}
	m.checkSliver(passed)
	loss := share(m.lost, m.lost+passed)
	if m.a.Data.FailedSNPs != "errors" {
		// Where invariant bases failed too they are masked, which mirrors that much of the loss.
		masked := 0.0
		if m.allSites {
			masked = float64(m.seen.failedBare) / float64(m.seen.failedBare+m.seen.passBare+1)
		}
		loss = max(loss, 1-(1-share(m.lost+m.lostFailed, m.lost+m.lostFailed+passed))/(1-masked))
	}
	loss += (1 - loss) * m.lostToHits / (1 + m.lostToHits)
	m.Layout.SNPLoss, m.Audit.Sites.SNPLoss = loss, loss
	if failing := share(m.failed, m.failed+m.offered); failing > fewFailed && m.a.Data.FailedSNPs == "" {
		m.problem("data.vcf",
			Suggestion{Key: "failed_snps", Comment: "real, if the SNPs that failed FILTER are true ones; errors, if they are artefacts"},
			"%.1f%% of the SNPs failed FILTER. If they are true SNPs, leaving them out lowers every size and time by that share, "+
				"unless the simulations lose as many. To say which they are,", 100*failing)
	}
	return nil
}

// checkSliver refuses an analysis that can use only a sliver of the SNPs in its loci.
func (m *assembly) checkSliver(passed int) {
	worst, advice := repeated, "Set data.locus to id if the IDs name the loci, list each file once, "+
		"and join or remove repeated records with bcftools norm."
	if m.seen.reasons[repeated] <= m.offered {
		if 10*passed >= m.lost+passed {
			return
		}
		for _, r := range []reason{indel, symbolic, multiallelic, unpolarised} {
			if m.seen.reasons[r] > m.seen.reasons[worst] {
				worst, advice = r, "Check the VCF, and data.ancestral."
			}
		}
	}
	if lost := max(m.lost, m.seen.reasons[repeated]); lost >= fewestJudged/2 {
		m.doubt("data.vcf", finding.MostSNPsLost, finding.Fields{
			"kept": passed, "snps": passed + lost, "reason": reasonTexts[worst][1], "advice": advice,
		})
	}
}

// calledAlleles returns the number of the panel's alleles that a site has.
func (pl *placement) calledAlleles(s *site) int {
	n := pl.Layout.Panel.Haplotypes()
	if s.gaps != none {
		n -= ones(pl.store.column(s.gaps))
	}
	return n
}
