package finding

// What the observed data show.
var (
	NoSNP = define("no-snp", "No SNP is left, so the data can give only an upper bound on sizes.",
		"Check the filters under data, or sequence more loci.")
	SamplesUnmatched = define("samples-unmatched",
		"The map lacks samples of the VCF ({only_in_vcf}), and names others that the VCF lacks ({only_in_map}). None of them is used.",
		"Check their spelling.")
	ExcludeUnmatched = define("exclude-unmatched",
		`data.exclude removes nothing: it names chromosomes like "{excluded}", and the VCF like "{recorded}".`,
		"Check that the file is on the VCF's assembly.")
	ContigEndsEstimated = define("contig-ends-estimated",
		"The header gives no length for {contigs} short contigs, so their ends are estimated from their last records.",
		"data.callable would be exact.")
	LengthsEstimated = define("lengths-estimated",
		"SNPs thin out along the loci, so many are shorter than genome.length. The simulations use lengths estimated from "+
			"the SNPs' positions, {bases} bases on average, whose error is not in the intervals.",
		"Give genome.length as a table or FASTA file of the loci to use the true ones.")
	ShallowCalls           = define("shallow-calls", "At min_depth: {min_depth}, {loss}.", "min_depth: {safe_depth} would leave those calls out.")
	IncompleteSitesRemoved = define("incomplete-sites-removed",
		"Sites with over about {percent}% of their calls missing were evidently removed from the VCF, and what is left cannot show "+
			"how many. Unless their loci or bases are also left out of genome.loci or the mask, every size and time is too small.",
		"The VCF from before that filter, with max_missing, is mirrored exactly.")
	FewInvariantLoci = define("few-invariant-loci",
		"{invariant} loci have no SNP, but the {with_one} with one and the {with_two} with two imply about {implied} or more. "+
			"If loci without SNPs are missing from the count, every size and time is too large.",
		"`invariant_loci: absent` needs no count.")
	NoAbsoluteScale = define("no-absolute-scale",
		"With one SNP a locus and no count of the loci without SNPs, the data cannot give absolute sizes or times. "+
			"Ratios are estimated; their scale comes from the priors.",
		"Use the VCF with all its SNPs, or give genome.loci.")
)
