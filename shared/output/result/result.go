// Package result holds what a run reports, and writes it as result.json, posterior.tsv and
// validation.json. Every method ends in the same types, so they share summaries, verdicts and files.
package result

import (
	"encoding/json"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/numeric"
)

// Format is the version of the result files.
const Format = 1

// A Result is result.json: that of a run, or of one model under models/NAME.
type Result struct {
	Format       int    `json:"format"`
	Version      string `json:"version"` // of the program
	Description  string `json:"description,omitempty"`
	Method       string `json:"method"`
	MethodReason string `json:"method_reason,omitempty"`
	Words        Words  `json:"-"`
	Seed         uint64 `json:"seed"`
	Algorithm    string `json:"algorithm,omitempty"` // of the coalescent
	// LociSimulated counts the loci behind the result, those of a reused table included.
	LociSimulated int64 `json:"loci_simulated"`

	Populations []string `json:"populations,omitempty"` // those sampled, in order
	// GenerationTime is in years: the number given, or its prior's median.
	GenerationTime float64  `json:"generation_time,omitempty"`
	Answer         []string `json:"answer,omitempty"` // what was found, in plain sentences

	// In a model choice the run's own Estimate is that of the most probable model.
	Estimate
	Fit    *Fit         `json:"fit,omitempty"`
	Models Named[Model] `json:"models,omitempty"`
	Choice *Choice      `json:"model_choice,omitempty"`

	Search *Search `json:"search,omitempty"`

	Caveats []string `json:"caveats,omitempty"` // what belongs beside every estimate
	Remarks

	Statistics []string          `json:"statistics,omitempty"`
	Analysis   string            `json:"analysis,omitempty"` // the resolved analysis file
	Checksums  map[string]string `json:"checksums,omitempty"`
	Audit      json.RawMessage   `json:"audit,omitempty"`
}

// An Estimate is one model's posterior.
type Estimate struct {
	Model      string           `json:"model,omitempty"`
	Parameters Named[Parameter] `json:"parameters"`
	// MarginsOnly says that each column of posterior.tsv is valid, but not their joint distribution.
	MarginsOnly    bool           `json:"margins_only,omitempty"`
	EffectiveDraws float64        `json:"effective_draws"`
	Fitted         Named[float64] `json:"fitted,omitempty"` // the point of fitted.yaml
	Table          *Table         `json:"table,omitempty"`
	Rounds         []Round        `json:"rounds,omitempty"`
	Likelihood     *Likelihood    `json:"likelihood,omitempty"` // of a method that fits the spectrum
	Neighbours     *Neighbours    `json:"neighbours,omitempty"`
	Sensitivity    Sensitivity    `json:"sensitivity,omitzero"`

	Posterior *numeric.Sample    `json:"-"` // posterior.tsv
	Prior     *numeric.Sample    `json:"-"` // draws from the prior, with the same columns
	Scenario  *analysis.Scenario `json:"-"` // fitted.yaml; nil for an estimate from a bare table
}

// A Parameter summarises one column of posterior.tsv. Mode and HDI are found on the prior's own
// scale, and given in natural units.
type Parameter struct {
	Mean   float64    `json:"mean"`
	Median float64    `json:"median"`
	Mode   float64    `json:"mode"`
	Q025   float64    `json:"q025"`
	Q975   float64    `json:"q975"`
	HDI95  [2]float64 `json:"hdi95"`
	// Robust95 is the 95% interval averaged over a user's model and its neighbours.
	Robust95 *[2]float64 `json:"robust95,omitempty"`

	Role    analysis.Role `json:"-"`
	Meaning string        `json:"meaning,omitempty"` // the role in words
	Unit    string        `json:"unit,omitempty"`    // of a time
	Log     bool          `json:"log_scale,omitempty"`
	Derived bool          `json:"derived,omitempty"` // an expression of other parameters
	Bounds  *[2]float64   `json:"bounds,omitempty"`  // of the prior; none for an expression
	Prior95 [2]float64    `json:"prior95"`           // the prior's central 95%, after its constraints
	// Narrowing is the width of the 95% interval over that of Prior95, on the prior's own scale.
	Narrowing float64 `json:"width_over_prior"`
	Verdict   Verdict `json:"verdict"`
	Note      string  `json:"note"` // the verdict as a sentence
	// DependsOn holds the rates that were fixed, by their keys in the analysis.
	DependsOn Named[string] `json:"depends_on,omitempty"`
}

// The units of times.
const (
	Generations = "generations"
	Years       = "years"
)

// A Verdict says how much to make of an estimate.
type Verdict string

// The verdicts.
const (
	WellEstimated  Verdict = "well estimated"
	PartlyInformed Verdict = "partly informed"
	HardlyInformed Verdict = "hardly informed"
	AtLowerBound   Verdict = "against the lower bound"
	AtUpperBound   Verdict = "against the upper bound"
	DependsOnModel Verdict = "depends on the model"
	ModelRejected  Verdict = "model rejected"
)

// A Table says how a reference table was used.
type Table struct {
	Rows            int      `json:"rows"`
	Reused          int      `json:"rows_reused"` // of Rows, those that an earlier run simulated
	Accepted        int      `json:"accepted,omitempty"`
	Tolerance       float64  `json:"tolerance,omitempty"`
	Threshold       float64  `json:"threshold,omitempty"` // the largest distance accepted
	Components      int      `json:"pls_components,omitempty"`
	Transform       string   `json:"transform,omitempty"`
	Scale           string   `json:"scale,omitempty"`
	Heteroscedastic bool     `json:"heteroscedastic,omitempty"`
	Recalibrated    bool     `json:"recalibrated"`
	Used            []string `json:"statistics_used,omitempty"`
	Notes           []string `json:"notes,omitempty"`            // choices made for the user, and settings without a use
	Disallowed      int      `json:"draws_disallowed,omitempty"` // adjusted draws that broke a constraint
}

// A Round is one step of a method that works in rounds.
type Round struct {
	Round         int             `json:"round"`
	Kind          string          `json:"kind,omitempty"` // what the round did, in a few words
	Draws         int             `json:"draws"`
	Loci          int64           `json:"loci"`           // simulated in this round
	EffectiveLoci float64         `json:"effective_loci"` // the loci that the tempered likelihood stands for
	Misfit        float64         `json:"misfit"`         // the emulator's error on fresh draws; 1 when it fits
	Intervals     Named[Interval] `json:"intervals"`
}

// FallbackRound is the kind of a last round whose posterior replaces that of the emulated likelihood.
const FallbackRound = "rejection on whole data sets"

// An Interval is a median with its central 95%.
type Interval struct {
	Median float64 `json:"median"`
	Q025   float64 `json:"q025"`
	Q975   float64 `json:"q975"`
}

// A Fit says whether the analysis can produce data like the observed.
type Fit struct {
	PValue  float64  `json:"p_value"`
	Test    string   `json:"test"`    // how the p-value was found, as a sentence
	Misfits []string `json:"misfits"` // the statistics that misfit, worst first
	Draws   int      `json:"predictive_draws"`
	Checks  []Check  `json:"checks,omitempty"`
}

// A Check compares an observed statistic with its posterior predictive distribution.
type Check struct {
	Statistic string  `json:"statistic"`
	Observed  float64 `json:"observed"`
	Mean      float64 `json:"mean"`
	Q025      float64 `json:"q025"`
	Q975      float64 `json:"q975"`
	Z         float64 `json:"z"`       // predictive standard deviations from the mean
	PValue    float64 `json:"p_value"` // two-sided
	// GivenOthers is in standard deviations from the value that the other statistics lead one to expect.
	GivenOthers float64 `json:"z_given_others,omitempty"`
	Misfit      bool    `json:"misfit,omitempty"`
}

// A Support is the evidence for a model, or for a group of models.
type Support struct {
	Probability      float64 `json:"probability"`
	PriorProbability float64 `json:"prior_probability"`
	// BayesFactor is the posterior odds against all the others, over the prior odds.
	BayesFactor float64 `json:"bayes_factor,omitempty"`
}

// A Model is one candidate of a model choice.
type Model struct {
	Support
	Group string `json:"group,omitempty"`
	Estimate
	Fit *Fit `json:"fit,omitempty"`
}

// A Choice is the outcome of a model choice, beside each model's probability.
type Choice struct {
	Best   string         `json:"best"`   // empty if every model is rejected
	Method string         `json:"method"` // as a sentence
	Groups Named[Support] `json:"groups,omitempty"`
	// BayesFactors[i][j] is for model i against model j, in the order of the analysis.
	BayesFactors [][]float64 `json:"bayes_factors,omitempty"`
	Confusion    *Confusion  `json:"confusion,omitempty"`
}

// A Confusion shows how data sets of known origin were classified.
type Confusion struct {
	True     []string `json:"true"`
	Chosen   []string `json:"chosen"`
	Counts   [][]int  `json:"counts"`   // by true model, then by chosen model
	Accuracy float64  `json:"accuracy"` // among data sets whose model is a candidate
	// Calibration groups the data sets by the probability stated for the chosen model.
	Calibration []Stated `json:"calibration,omitempty"`
}

// Stated compares stated probabilities with how often the chosen model was the true one.
type Stated struct {
	DataSets    int     `json:"data_sets"`
	Probability float64 `json:"probability"` // the mean stated
	Right       float64 `json:"right"`
}
