// Package audit describes an observed data set: what was read, what was left out and why, and
// which samples look wrong.
package audit

import "github.com/demeflow/demeflow/shared/finding"

// An Audit is plain data, which `check` prints and a run's report shows. It holds no NaN.
type Audit struct {
	Source      string       `json:"source,omitempty"` // the program that wrote the VCF
	Populations []Population `json:"populations"`
	Samples     []Sample     `json:"samples,omitempty"` // in the panel's order

	OnlyInVCF []string `json:"only_in_vcf,omitempty"`
	OnlyInMap []string `json:"only_in_map,omitempty"`
	Excluded  []string `json:"excluded_samples,omitempty"`

	Loci     Loci    `json:"loci"`
	Sites    Sites   `json:"sites"`
	Spectrum []int   `json:"spectrum,omitempty"` // kept SNPs by minor allele count, from 0
	Depths   []Depth `json:"depths,omitempty"`   // all samples together, before min_depth

	// Explained is the share of variance on each axis of the samples' PC; empty without a PCA.
	Explained   []float64     `json:"pca_explained,omitempty"`
	Pairs       []Pair        `json:"related_pairs,omitempty"`
	Mislabelled []Mislabelled `json:"mislabelled,omitempty"`
	Inbreeding  []Inbreeding  `json:"f_is,omitempty"` // of the populations with enough SNPs

	Corrected []string `json:"corrected,omitempty"` // the codes of the flaws that were removed or mirrored
	// ScaleError is the standard error that correcting flaws adds to the log of every size and time.
	ScaleError float64 `json:"scale_error,omitempty"`

	Notes []string `json:"notes,omitempty"` // how the data was read
	// Findings bear on the estimates, and belong beside them. Warnings has their sentences, and is
	// all that the first stored audits have.
	Findings []finding.Finding `json:"findings,omitempty"`
	Warnings []string          `json:"warnings,omitempty"`
}

// Warn adds a finding.
func (a *Audit) Warn(kind finding.Kind, fields finding.Fields) {
	f := kind.With(fields)
	a.Findings, a.Warnings = append(a.Findings, f), append(a.Warnings, f.String())
}

// Inbreeding is a population's F_IS, with its standard error.
type Inbreeding struct {
	Population string  `json:"population"`
	F          float64 `json:"f_is"`
	SE         float64 `json:"se"`
}

// A Population is a sampled deme.
type Population struct {
	Name        string `json:"name"`
	Individuals int    `json:"individuals"`
}

// A Sample describes one individual at the SNPs that were kept.
type Sample struct {
	Name           string    `json:"name"`
	Population     string    `json:"population"`
	Missing        float64   `json:"missing"`
	Heterozygosity float64   `json:"heterozygosity"` // share of its calls
	MeanDepth      float64   `json:"mean_depth,omitempty"`
	Depths         []Depth   `json:"depths,omitempty"` // before min_depth
	PC             []float64 `json:"pc,omitempty"`     // its place on the first axes of the PCA
}

// Depth counts the calls with From to To reads. To is 0 in the last, open, class.
type Depth struct {
	From         int `json:"from"`
	To           int `json:"to"`
	Calls        int `json:"calls"`
	Heterozygous int `json:"heterozygous"`
}

// Loci says what the loci are.
type Loci struct {
	Count      int    `json:"count"`
	Recorded   int    `json:"recorded"` // with a record in the VCF, before any is left out
	Variable   int    `json:"variable"` // with a SNP after the filters
	Callable   int64  `json:"callable_bases"`
	Shortest   int    `json:"shortest"`
	Longest    int    `json:"longest"`
	Definition string `json:"definition"` // in words: what a locus is
	Invariant  string `json:"invariant"`  // in words: how the loci without SNPs are known
	Length     string `json:"length"`     // in words: where callable length comes from
}

// Sites accounts for the VCF's records. Kept and LeftOut add up to Records plus Split.
type Sites struct {
	Records int     `json:"records"`
	Split   int     `json:"split,omitempty"` // further sites, from records that hold several SNPs
	Kept    int     `json:"kept"`
	LeftOut []Count `json:"left_out"`

	MissingInFile      float64 `json:"missing_in_file"` // share of the chosen samples' calls, as written
	Missing            float64 `json:"missing"`         // at the SNPs kept, after min_depth and min_gq
	Complete           int     `json:"complete"`        // SNPs kept that have every call
	LackingAPopulation int     `json:"lacking_a_population"`
	SNPLoss            float64 `json:"snp_loss"` // share of true SNPs left out, by which simulations are thinned
}

// A Count is the number of sites left out for one reason.
type Count struct {
	Reason string `json:"reason"` // a fixed key, such as "indel"
	Text   string `json:"text"`   // for people
	Sites  int    `json:"sites"`
}

// A Pair is two samples that look like one individual, or like close relatives.
type Pair struct {
	A        string  `json:"a"`
	B        string  `json:"b"`
	Kinship  float64 `json:"kinship"`
	Relation string  `json:"relation"` // "duplicates", "first-degree relatives" or "second-degree relatives"
}

// A Mislabelled sample is closer to another population than to its own.
type Mislabelled struct {
	Sample    string `json:"sample"`
	Labelled  string `json:"labelled"`
	Resembles string `json:"resembles"`
}
