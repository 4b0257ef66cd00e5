package sumstat

import (
	"cmp"
	"slices"
	"strings"
)

// classWords say what each class is, as a noun phrase for a paper.
var classWords = map[string]string{
	"segs": "segregating sites", "pi": "nucleotide diversity", "theta_w": "Watterson's θ", "tajd": "Tajima's D",
	"theta_h": "Fay and Wu's θ", "fwh_raw": "Fay and Wu's H, not normalised", "fwh": "Fay and Wu's H", "fwh_zeng": "Zeng's normalised H",
	"thomson": "Thomson's estimator of coalescence time", "thomson_var": "the variance of Thomson's estimator",
	"zns": "Kelly's ZnS", "dvk": "the number of haplotypes", "dvh": "haplotype diversity",
	"fst_hbk": "Fst of each locus (Hudson, Boos and Kaplan's)", "fst_hsm": "Fst of each locus (Hudson's)",
	"fst_slatkin": "Fst of each locus (Slatkin's)", "dxy": "absolute divergence",
	"shared": "shared polymorphisms", "private": "private polymorphisms", "fixed": "fixed differences",
	"HHA": "haplotype heterozygosity", "HAW": "haplotype heterozygosity in 10 kb windows", "HSS": "heterozygosity at segregating sites",
	"LDR": "linkage disequilibrium at 10 kb", "NOA": "the number of haplotypes", "NPA": "private haplotypes", "TAD": "Tajima's D",
	"FST": "Weir's Fst", "fst": "Hudson's Fst", "f2": "f2", "f3": "f3", "f4": "f4",
	"sfs": "the folded frequency spectrum", "usfs": "the frequencies of derived alleles",
	"jsfs": "the folded joint frequency spectrum", "ujsfs": "the joint spectrum of derived alleles",
	"ld": "linkage disequilibrium", "spread": "variation between loci in diversity and divergence",
}

// Levels are the frequencies of a joint spectrum's cells, in order.
var Levels = []string{"none", "rare", "low", "some", "mid", "high", "most", "all"}

// LevelWords say what each of the levels is.
var LevelWords = map[string]string{
	"none": "absent", "rare": "rare", "low": "uncommon", "some": "polymorphic", "mid": "intermediate",
	"high": "common", "most": "nearly fixed", "all": "fixed",
}

// snpCounts is the class of the sums of a spectrum's cells, by which a composite likelihood checks its fit.
const snpCounts = "snps"

// A Name is a statistic's name, taken apart.
type Name struct {
	Class       string
	Variance    bool     // across loci, in place of the mean
	Bins        []string // such as 3to4, or rare and none
	Populations []string
}

// ParseName reads the name of a statistic of these populations, whose own names may hold underscores.
func ParseName(name string, populations []string) (n Name, ok bool) {
	name, n.Variance = strings.CutPrefix(name, "var_")
	bins := map[string]int{"sfs": 1, "usfs": 1, "ld": 1, "spread": 1, "jsfs": 2, "ujsfs": 2, snpCounts: 1}
	for _, k := range slices.Backward(append(classes(), class{name: snpCounts})) {
		rest, found := strings.CutPrefix(name+"_", k.name+"_")
		parts := strings.SplitN(rest, "_", bins[k.name]+1)
		if !found || len(parts) <= bins[k.name] {
			continue
		}
		if n.Populations, ok = splitPopulations(parts[bins[k.name]], populations, 4); ok {
			n.Class, n.Bins = k.name, parts[:bins[k.name]]
			return n, true
		}
	}
	return n, false
}

// splitPopulations reads at most so many names that each end in an underscore.
func splitPopulations(text string, populations []string, most int) ([]string, bool) {
	for _, p := range populations {
		if rest, found := strings.CutPrefix(text, p+"_"); found && most > 0 {
			if others, ok := splitPopulations(rest, populations, most-1); ok {
				return append([]string{p}, others...), true
			}
		}
	}
	return nil, text == ""
}

// Kind returns the words for the statistic's class.
func (n Name) Kind() string { return classWords[n.Class] }

// String says what the statistic is.
func (n Name) String() string {
	p := n.Populations
	where := " over all samples"
	switch len(p) {
	case 1:
		where = " in " + p[0]
	case 2:
		where = " between " + p[0] + " and " + p[1]
	}
	span := strings.NewReplacer("to", " to ", "up", " or more")
	text := strings.TrimPrefix(n.Kind(), "the ") + where
	switch {
	case n.Class == snpCounts:
		kind := map[string]string{"1": "singletons", "shared": "shared polymorphisms", "fixed": "fixed differences"}[n.Bins[0]]
		text = "number of " + cmp.Or(kind, "SNPs with "+span.Replace(n.Bins[0])+" copies of an allele") + where
	case n.Class == "sfs" && n.Bins[0] == "1":
		text = "share of SNPs that are singletons" + where
	case n.Class == "sfs":
		text = "share of SNPs with " + span.Replace(n.Bins[0]) + " minor alleles" + where
	case n.Class == "usfs":
		text = "share of SNPs whose derived allele is " + LevelWords[n.Bins[0]] + where
	case len(n.Bins) == 2 && len(p) == 2:
		allele := map[string]string{"jsfs": "an allele", "ujsfs": "the derived allele"}[n.Class]
		text = "share of SNPs with " + allele + " " + LevelWords[n.Bins[0]] + " in " + p[0] + " and " + LevelWords[n.Bins[1]] + " in " + p[1]
	case n.Class == "ld" && n.Bins[0] != "0up":
		text = "linkage disequilibrium at " + span.Replace(n.Bins[0]) + " bases" + where
	case n.Class == "spread":
		text = "variation between loci in " + map[string]string{"pi": "diversity", "dxy": "divergence", "net": "net divergence"}[n.Bins[0]] +
			where
	case n.Class == "f2":
		text = "squared difference in frequency" + where
	case len(p) == 3:
		text = "f3 of " + p[0] + " against " + p[1] + " and " + p[2] + ", negative if " + p[0] + " is admixed"
	case len(p) == 4:
		text = "f4 of " + p[0] + " and " + p[1] + " against " + p[2] + " and " + p[3] + ", zero if they are clades"
	}
	if n.Variance {
		return "variance across loci of " + text
	}
	return text
}
