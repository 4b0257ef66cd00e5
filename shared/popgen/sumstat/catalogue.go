package sumstat

// A class is a kind of statistic, computed for each sample or pair that it applies to. To add one,
// write its build function in a file of its own and list it in [classes].
type class struct {
	name        string
	needs       need
	populations int // the fewest that it applies to
	build       func(b *builder)
}

type need uint8

const (
	phase need = 1 << iota
	polarity
)

func classes() []class {
	return []class{
		{"segs", 0, 1, func(b *builder) { b.perSample("segs", segs) }},
		{"pi", 0, 1, func(b *builder) { b.perSample("pi", pi) }},
		{"theta_w", 0, 1, func(b *builder) { b.perSample("theta_w", thetaW) }},
		{"tajd", 0, 1, func(b *builder) { buildTajima(b, "tajd", b.samples()) }},
		{"theta_h", polarity, 1, func(b *builder) { b.perSample("theta_h", thetaH) }},
		{"fwh_raw", polarity, 1, func(b *builder) { b.perSample("fwh_raw", rawH) }},
		{"fwh", polarity, 1, func(b *builder) { buildFayWu(b, "fwh", wattersonSquared) }},
		{"fwh_zeng", polarity, 1, func(b *builder) { buildFayWu(b, "fwh_zeng", unbiasedThetaSquared) }},
		{"thomson", polarity, 1, func(b *builder) { b.perSample("thomson", thomson) }},
		{"thomson_var", polarity, 1, func(b *builder) { b.perSample("thomson_var", thomsonVariance) }},
		{"zns", phase, 1, buildZnS},
		{"dvk", phase, 1, func(b *builder) { b.perSample("dvk", haplotypeCount) }},
		{"dvh", phase, 1, func(b *builder) { b.perSample("dvh", haplotypeDiversity) }},
		{"fst_hbk", 0, 2, func(b *builder) { buildLocusFst(b, "fst_hbk", hudsonBoosKaplan) }},
		{"fst_hsm", 0, 2, func(b *builder) { buildLocusFst(b, "fst_hsm", hudsonSlatkinMaddison) }},
		{"fst_slatkin", 0, 2, func(b *builder) { buildLocusFst(b, "fst_slatkin", slatkin) }},
		{"dxy", 0, 2, buildDxy},
		{"shared", 0, 2, func(b *builder) { buildSiteClass(b, "shared", 2) }},
		{"private", 0, 2, func(b *builder) { buildSiteClass(b, "private", 1) }},
		{"fixed", 0, 2, func(b *builder) { buildSiteClass(b, "fixed", 0) }},

		{"HHA", phase, 1, buildHHA},
		{"HAW", phase, 1, buildHAW},
		{"HSS", 0, 1, buildHSS},
		{"LDR", phase, 1, buildLDR},
		{"NOA", phase, 1, buildNOA},
		{"NPA", phase, 2, buildNPA},
		{"TAD", 0, 1, func(b *builder) { buildTajima(b, "TAD", b.populations) }},
		{"FST", 0, 2, buildWeirFst},

		{"sfs", 0, 1, buildSpectrum},
		{"jsfs", 0, 2, func(b *builder) { buildJointSpectrum(b, "jsfs", true) }},
		{"ujsfs", polarity, 2, func(b *builder) { buildJointSpectrum(b, "ujsfs", false) }},
		{"usfs", polarity, 1, buildDerivedSpectrum},
		{"fst", 0, 2, buildOverallFst},
		{"f2", 0, 2, buildF2},
		{"f3", 0, 3, buildF3},
		{"f4", 0, 4, buildF4},
		{"ld", 0, 1, buildLinkage},
		{"spread", 0, 1, buildSpread},
	}
}

// A paperSet is the list of classes that a paper used.
type paperSet struct {
	name      string
	classes   []string
	tabulated []string // shown in a table, but left out of inference: they nearly or exactly repeat others
	variances bool
}

func paperSets() []paperSet {
	repeats := []string{"theta_w", "theta_h", "fwh_raw", "fwh_zeng", "fst_hsm", "fst_slatkin", "dxy"}
	return []paperSet{
		{name: "li-jakobsson", classes: []string{"HHA", "HAW", "HSS", "LDR", "NOA", "NPA", "TAD", "FST"}},
		{
			name: "msabc", tabulated: repeats, variances: true,
			classes: []string{"segs", "pi", "tajd", "fwh", "thomson", "thomson_var", "zns", "dvk", "dvh", "fst_hbk", "shared", "private", "fixed"},
		},
		{
			name: "msabc-unphased", tabulated: repeats, variances: true,
			classes: []string{"segs", "pi", "tajd", "fwh", "thomson", "thomson_var", "fst_hbk", "shared", "private", "fixed"},
		},
	}
}

// defaultSet is the name by which the default set is combined with other statistics.
const defaultSet = "default"

// manyPopulations is the number from which the default set keeps fewer statistics of each pair.
const manyPopulations = 6

// buildDefault declares the most informative statistics that the analysis makes safe.
func buildDefault(b *builder) {
	k := len(b.populations)
	b.perLocus("segs", segs(b, b.pooled), always)
	for _, s := range b.populations {
		b.perLocus("pi"+s.suffix, pi(b, s), always)
	}
	buildDxy(b)
	if k < manyPopulations {
		buildOverallFst(b)
	}
	buildFRing(b)
	buildSpectrum(b)
	if b.Polarised {
		buildDerivedSpectrum(b)
	}
	if b.Polarised && k < manyPopulations {
		buildJointSpectrum(b, "ujsfs", false)
	} else {
		buildJointSpectrum(b, "jsfs", true)
	}
	if b.Linkage {
		buildLinkage(b)
	}
	// Haplotypes are broken up by recombination, so they mislead when its rate is a guess.
	if b.Linkage && b.Phased {
		buildHHA(b)
		buildNOA(b)
		if k > 1 {
			buildNPA(b)
		}
	}
	if b.Spread {
		buildSpread(b)
	}
}
