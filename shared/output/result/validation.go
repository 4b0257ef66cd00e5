package result

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// A Validation is validation.json.
type Validation struct {
	Format        int    `json:"format"`
	Version       string `json:"version"`
	Description   string `json:"description,omitempty"`
	Seed          uint64 `json:"seed"`
	LociSimulated int64  `json:"loci_simulated"`

	// Assessment is that of the first design.
	Assessment
	Designs []Design `json:"designs"` // one, unless --vary compares several

	Fixed    Named[[]float64] `json:"set,omitempty"`   // the truths that --set fixed or swept
	Truth    string           `json:"truth,omitempty"` // the resolved analysis of --truth
	Analysis string           `json:"analysis"`
	Remarks
}

// A Design is one way to sample and sequence, with what it would learn.
type Design struct {
	Label    string        `json:"label"`              // such as "genome.loci=1000"; empty without --vary
	Settings Named[string] `json:"settings,omitempty"` // the same, by key
	Assessment
}

// An Assessment scores a method on pseudo-observed data sets.
type Assessment struct {
	Method       string `json:"method"`
	MethodReason string `json:"method_reason,omitempty"`
	Words        Words  `json:"-"`
	Simulations  int    `json:"simulations,omitempty"` // rows of the reference table
	Pods         int    `json:"pods"`
	Failed       int    `json:"pods_failed,omitempty"` // of Pods, those that gave no posterior
	// Parameters are scored against the truth of the same name. In a model choice each data set
	// is analysed under its true model, and a name is "model.parameter".
	Parameters Named[Score] `json:"parameters"`
	Confusion  *Confusion   `json:"confusion,omitempty"`
	// Power is the share of each true model's data sets in which that model was chosen.
	Power Named[float64] `json:"power,omitempty"`
	// Rejected is the share of data sets whose goodness-of-fit p-value was at most 0.05.
	Rejected float64   `json:"fit_rejected05"`
	PValues  []float64 `json:"-"`
}

// A Score is how well one parameter was recovered.
type Score struct {
	// RPE is the mean squared error of the posterior mean over the prior's variance, on the
	// prior's own scale. RPEMode is the same for the mode.
	RPE        float64 `json:"rpe"`
	RPEMode    float64 `json:"rpe_mode"`
	Coverage   float64 `json:"coverage95"`     // of the central interval
	HDICover   float64 `json:"hdi_coverage95"` // of the highest-density interval
	Coverage50 float64 `json:"coverage50"`
	Width      float64 `json:"width95"`          // mean, in natural units
	Narrowing  float64 `json:"width_over_prior"` // mean, on the prior's own scale
	MeanError  float64 `json:"mean_error"`       // mean absolute error of the posterior mean, in natural units
	Bias       float64 `json:"bias"`             // mean of the median less the truth, in natural units
	Pods       int     `json:"pods"`
	Log        bool    `json:"log_scale,omitempty"`

	// Ranks is the histogram of the posterior's share below the truth. It is flat for a
	// calibrated method when the truths come from the prior.
	Ranks []int `json:"ranks,omitempty"`
	// Sweep scores the data sets at each truth of --set apart.
	Sweep  []Step  `json:"sweep,omitempty"`
	Trials []Trial `json:"-"` // pods.tsv
}

// A Step is the score at one fixed truth.
type Step struct {
	Truth float64 `json:"truth"`
	Score
}

// A Trial is one parameter's estimate from one pseudo-observed data set.
type Trial struct {
	Pod                int
	Truth              float64
	Mean, Median, Mode float64
	ScaleMean          float64 // the mean taken on the prior's own scale, in natural units
	Q025, Q975         float64
	HDI95              [2]float64
	Width              float64 // of the 95% interval, on the prior's own scale
	Rank               float64 // the posterior's share below the truth
}

// Undercovers reports whether intervals miss the truth more often than chance gives for one score in a thousand.
func (s Score) Undercovers() bool {
	n := float64(s.Pods)
	return s.Pods > 0 && distuv.Binomial{N: n, P: 0.95}.CDF(math.Round(s.Coverage*n)) < 0.001
}
