package finding

// The flaws that are measured and corrected, unless data.accept lists their code. {done} is a sentence
// that says which of the two happened.
var (
	FalseHeterozygotes = acceptable("false-heterozygotes",
		"About {false} rare SNPs, {percent}% of the singletons among them, have too few reads of their allele to be true heterozygotes. "+
			"Such errors read as growth. {done}",
		"A caller that is stricter about allele balance would avoid them.")
	SingletonExcess = acceptable("singleton-excess",
		"About {percent}% of the singletons may be false heterozygotes: {sign}. {done}",
		"A VCF with AD would show which are true. If you trust them all, list singleton-excess under data.accept.")
	SingletonsInDoubt = acceptable("singletons-in-doubt",
		"About {percent}% of the singletons are due to a very recent expansion or to false heterozygotes, and nothing in the VCF says which. "+
			"{done}",
		"The intervals then allow for both. A VCF with AD would tell. If you trust the calls, list singletons-in-doubt under data.accept.")
	MultipleHits = acceptable("multiple-hits",
		"{percent}% of the SNPs have a third allele, so many bases have mutated more than once. "+
			"Counting each SNP as one mutation makes sizes and times too small. {done}",
		"The mutation rate should be the mean over all bases, the fastest included.")
	MultipleHitsUnseen = acceptable("multiple-hits-unseen",
		"No SNP has a third allele, where SNPs this dense imply {percent}% or more, so those were evidently removed. "+
			"The mutations that they held are lost unseen, which makes sizes and times too small. {done}",
		"The VCF from before that filter would show how much the rates vary, and give narrower intervals.")
	Paralogs = acceptable("paralogs",
		"{loci} loci are heterozygous in far more individuals than their allele frequencies allow, or are as deep as those that are, "+
			"as when paralogs are collapsed into one locus. {done}",
		"Stricter clustering or mapping would keep the copies apart.")
	HeterozygoteExcess = acceptable("heterozygote-excess",
		"{loci} of the {all} loci with SNPs are heterozygous in nearly all individuals, too many to leave out as paralogs. "+
			"Polyploids, clones and hybrids of the first generation look like this, and no model here describes them.",
		"Leave such samples out with data.exclude_samples.")
	RelatedSamples = acceptable("related-samples",
		"Duplicates or close relatives make up {pairs}, such as {a} and {b}. The model takes samples as unrelated, "+
			"so they make sizes too small. {done}",
		"data.exclude_samples chooses which to leave out.")
	MislabelledSamples = acceptable("mislabelled-samples",
		"{samples} may be mislabelled: {sample} is in {labelled} but resembles {resembles}. That reads as migration. {done}",
		"Correct the population map, unless they are true migrants.")
	Inbreeding = acceptable("heterozygote-deficit",
		"Heterozygotes are too few at all kinds of loci, as under inbreeding: F_IS is {f_is}. That reads as a decline in size. {done}",
		"Sizes are those of the genealogy; with selfing, the number of individuals is 1 + F times as large. "+
			"If many calls have under ten reads, try a higher min_depth.")
	AlleleDropout = acceptable("allele-dropout",
		"Heterozygotes are too few (F_IS is {f_is}), most of all at loci with missing calls, as when a mutation in the restriction site "+
			"makes an allele drop out. The most diverged haplotypes are lost, which makes sizes too small. {done}",
		"If the calls are shallow instead, set min_depth.")
	AssemblerLimit = acceptable("assembler-limit",
		"Loci hardly ever have more {what} than {limit}: {seen} have one more, where any history gives {fewest} or more. "+
			"A de novo assembly has split or dropped the most diverged loci, which makes split times and ancestral sizes too small. {done}",
		"To use all the loci, assemble again with more mismatches allowed (Stacks's M and n, or a lower clust_threshold in ipyrad), "+
			"or map to a reference.")
	PooledPopulations = define("pooled-populations",
		"{population} falls into two groups, with an F_ST of {fst}: one of them is {samples}. The model takes it as one population "+
			"that mates at random, so its size is that of neither group.",
		"Give the groups their own demes in the population map, or add one to data.exclude_samples.")
)
