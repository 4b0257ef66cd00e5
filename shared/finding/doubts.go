package finding

// What stops a run unless data.accept lists its code. The finding is then a warning.
var (
	ChromosomesUnrecorded = acceptable("chromosomes-without-records",
		"The VCF has no record on {chromosomes}, where about {expected} SNPs are expected. "+
			"Their {percent}% of the bases would count as invariant, and make every size and time too small.",
		"Give every file of the VCF, or keep only what it covers: under data.chromosomes, and in the BED file or genome.loci.")
	TooManyEmptyLoci = acceptable("too-many-empty-loci",
		"{empty} of the {loci} loci have no SNP, where the SNPs of the others imply about {implied}. "+
			"The VCF may be incomplete, or the number of loci too high, and every size and time would be too small.",
		"Give the whole VCF and the number of loci behind it, or set `invariant_loci: absent` under data.")
	InvariantRecordsLacking = acceptable("invariant-records-lacking",
		"The VCF gives invariant bases, but none near {percent}% of its SNPs, from {place} on. "+
			"A filter has evidently removed invariant records or their calls and kept the SNPs, so every size and time would be too large.",
		"Give the unfiltered VCF, or a BED file of the bases that were surveyed as data.callable.")
	MostSNPsLost = acceptable("most-snps-lost",
		"Only {kept} of {snps} SNPs can be used; most of the others are left out as: {reason}.", "{advice}")
	NoReferenceCalls = acceptable("no-reference-calls",
		"No call of {who} is homozygous for REF, and many are missing, as when VCFs of variants that were called apart are merged. "+
			"Their reference calls would count as gaps, which changes every frequency.",
		"Call the samples jointly, or merge with `bcftools merge -0` if every sample was sequenced at every locus.")
	NoHeterozygotes = acceptable("no-heterozygotes",
		"There is no heterozygote among the calls of {samples}, at up to {snps} SNPs. "+
			"Haploid or pseudo-haploid calls that are written twice look like this, as do inbred lines, and make sizes too small.",
		"Give diploid calls, write haploid ones once and set genome.ploidy: 1, or add the samples to data.exclude_samples.")
	PopulationAbsent = acceptable("population-absent",
		"The VCF has none of the samples that the map puts in the deme {deme} ({samples}), so nothing would inform its parameters.",
		"Correct the names, or add {deme} to data.exclude_samples to fit it as a deme without samples.")
)

var acceptables []string

func acceptable(code, message, remedy string) Kind {
	acceptables = append(acceptables, code)
	return define(code, message, remedy)
}

// Acceptable returns the codes that data.accept may list.
func Acceptable() []string { return acceptables }
