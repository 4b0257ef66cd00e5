package observe

import "fmt"

const unevenChoice = "it takes more SNPs from long genealogies than from short ones, which changes the spectrum"

var (
	countFilter = Step{
		Key: "min_mac",
		Words: func(l *Layout) string {
			return fmt.Sprintf("SNPs with a minor allele count of at least %d", l.Filter.MinMAC)
		},
		acts: func(l *Layout, _ Errors) bool { return l.Filter.MinMAC > 1 },
	}
	frequencyFilter = Step{
		Key: "min_maf",
		Words: func(l *Layout) string {
			return fmt.Sprintf("SNPs with a minor allele frequency of at least %g", l.Filter.MinMAF)
		},
		acts: func(l *Layout, _ Errors) bool { return l.Filter.MinMAF > 0 },
	}
	missingFilter = Step{
		Key: "max_missing",
		Words: func(l *Layout) string {
			return fmt.Sprintf("SNPs with at most %.6g%% of calls missing", 100**l.Filter.MaxMissing)
		},
		acts: func(l *Layout, _ Errors) bool { return l.Filter.MaxMissing != nil },
	}
	heterozygosityFilter = Step{
		Key: "max_obs_het", Nonlinear: "it depends on genotypes, and a spectrum has only counts of alleles",
		Words: func(l *Layout) string {
			return fmt.Sprintf("SNPs with at most %.6g%% of calls heterozygous", 100**l.Filter.MaxObsHet)
		},
		acts: func(l *Layout, _ Errors) bool { return l.Filter.MaxObsHet != nil && *l.Filter.MaxObsHet < 1 },
		omit: func(l *Layout, _ *Errors) { l.Filter.MaxObsHet = nil },
	}
	thinFilter = Step{
		Key: "thin", Nonlinear: unevenChoice,
		Words: func(l *Layout) string { return fmt.Sprintf("SNPs at least %d bases apart", l.Filter.Thin) },
		acts:  func(l *Layout, _ Errors) bool { return l.Filter.Thin > 1 },
		omit:  func(l *Layout, _ *Errors) { l.Filter.Thin = 0 },
	}
	oneSNPFilter = Step{
		Key: "snps_per_locus", Nonlinear: unevenChoice,
		Words: func(l *Layout) string { return oneSNPWords[l.Filter.SNPsPerLocus] },
		acts:  func(l *Layout, _ Errors) bool { return l.Filter.keepsOne() },
		omit:  func(l *Layout, _ *Errors) { l.Filter.SNPsPerLocus = "" },
	}
	oneSNPWords = map[string]string{"first": "the first SNP of each locus", "random": "one random SNP of each locus"}
)

func (f Filter) keepsOne() bool { return f.SNPsPerLocus == "first" || f.SNPsPerLocus == "random" }
