package result

import "github.com/demeflow/demeflow/shared/model/demography"

// The files of a search.
const (
	SizesFile = "sizes.tsv"
	BestFile  = "best.yaml"
)

// A Search is what holds across the histories that a search weighed.
type Search struct {
	Populations []string `json:"populations"`
	// Features gives the probability of each, under names such as gene_flow_A_B, and FeaturePriors what it was before the data.
	Features      Named[float64] `json:"features"`
	FeaturePriors Named[float64] `json:"feature_priors"`
	Trees         []Tree         `json:"trees"`     // most probable first
	Histories     []History      `json:"histories"` // the most probable few
	Kinds         []string       `json:"kinds"`     // of feature that were searched
	// Priors are those of sizes, times and migration rates, in words.
	Priors Named[string] `json:"priors"`
	Fitted int           `json:"histories_fitted"`
	// Complete says that the search ended because no neighbour of a probable history was left to try, and not for its budget.
	Complete bool `json:"complete"`
	// Discrepancy is the factor by which the best histories' misfit widened all variances; 1 if they fit.
	Discrepancy float64 `json:"discrepancy"`
	// Share gives, for a parameter that only some histories have, their probability.
	Share Named[float64] `json:"share,omitempty"`

	Sizes []SizeBand `json:"-"` // sizes.tsv
}

// A Tree is a topology of the populations.
type Tree struct {
	Newick      string  `json:"newick"`
	Probability float64 `json:"probability"`
}

// A History is one model of a search.
type History struct {
	Probability float64  `json:"probability"`
	Newick      string   `json:"newick"`
	Features    []string `json:"features"` // each a phrase, such as "one change of size in A"
	Parameters  int      `json:"parameters"`
	ChiSquared  float64  `json:"chi_squared"` // its distance from the data, allowing for linkage

	Graph *demography.Graph `json:"-"` // at its best fit
}

// A SizeBand is the size along one population's line, at rising times in generations.
type SizeBand struct {
	Population  string
	Generations []float64
	Sizes       []Interval
}

// Neighbours says how a user's model fared against the models that add a few features to it.
type Neighbours struct {
	Fitted int `json:"fitted"`
	// Probability is that of the user's model as it is, among them all.
	Probability float64 `json:"probability"`
	// Features are those that the data ask for, most probable first.
	Features []Wanted `json:"features"`
}

// Wanted is a feature that a user's model lacks.
type Wanted struct {
	Feature     string  `json:"feature"` // a phrase, such as "gene flow between A and B"
	Probability float64 `json:"probability"`
	File        string  `json:"file"` // in the output folder: the analysis with the feature added
}

// SizesTSV returns sizes.tsv, with a last column of years if a generation has a known length.
func (s *Search) SizesTSV(years float64) []byte {
	text := []byte("population\tgenerations\tmedian\tq025\tq975")
	if years > 0 {
		text = append(text, "\tyears"...)
	}
	for _, band := range s.Sizes {
		for i, size := range band.Sizes {
			text = append(append(text, '\n'), Cell(band.Population)...)
			row := []float64{band.Generations[i], size.Median, size.Q025, size.Q975}
			if years > 0 {
				row = append(row, years*band.Generations[i])
			}
			for _, x := range row {
				text = appendExact(append(text, '\t'), x)
			}
		}
	}
	return append(text, '\n')
}
