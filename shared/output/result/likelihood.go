package result

// A Likelihood is a model's composite likelihood at its maximum, and the spectrum that it is of.
// Logarithms are natural.
type Likelihood struct {
	Log         float64 `json:"log"`             // with a Poisson count in each cell
	Error       float64 `json:"log_error"`       // its standard error, from a simulated correction
	Multinomial float64 `json:"log_multinomial"` // with the expected spectrum scaled to the observed SNPs
	Saturated   float64 `json:"log_saturated"`   // of a model that fits every cell exactly
	// Parameters is the criterion's penalty: the model's parameters, and more where SNPs are linked.
	Parameters float64 `json:"effective_parameters"`
	Criterion  float64 `json:"clic"` // 2·(Parameters − Log); the lowest is best
	// Starts counts the fits from different places, and StartsAtMaximum those that ended within 0.1 of the best.
	Starts          int `json:"starts,omitempty"`
	StartsAtMaximum int `json:"starts_at_maximum,omitempty"`

	Haplotypes Named[int] `json:"haplotypes"` // of each population, after projection
	Folded     bool       `json:"folded"`
	Pairwise   bool       `json:"pairwise"`         // the likelihood is a sum over the spectra of pairs
	SNPs       float64    `json:"snps"`             // in the spectrum; if pairwise, the mean over the pairs
	Blocks     int        `json:"bootstrap_blocks"` // 0 where linkage was simulated
	Margins    []Margin   `json:"margins"`
}

// A Margin is the spectrum of one or two populations. The last one's count changes fastest. If
// the spectrum is folded, a cell and its mirror image each hold half of their SNPs.
type Margin struct {
	Populations []string  `json:"populations"`
	Haplotypes  []int     `json:"haplotypes"`
	Observed    []float64 `json:"observed"`
	Expected    []float64 `json:"expected"`
}
