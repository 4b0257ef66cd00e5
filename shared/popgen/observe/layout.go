// Package observe makes simulated loci look like the observed ones, with the same gaps and
// errors, and holds the filters that both pass through.
package observe

import "github.com/demeflow/demeflow/shared/popgen/genotype"

// A Layout is all that the simulations take from the observed data. It is plain data that
// travels with a run, and holds no allele.
type Layout struct {
	Panel  genotype.Panel `json:"Panel"`
	Loci   int            `json:"Loci"`   // loci in a data set
	Length int            `json:"Length"` // of every locus, when there are no Shapes
	Shapes []Shape        `json:"Shapes"` // one for each locus, or none

	// Records has the positions and the Missing columns of each observed locus's records, from
	// before the filters. Its Alleles are not read, and it may end before the loci do. It is empty
	// when no call is missing.
	Records genotype.Block `json:"Records"`
	// Donors are loci with records, from which a locus without any draws one to take its gaps.
	// [Layout.ChooseDonors] sets them; when empty, every locus with records serves.
	Donors  []int32 `json:"Donors"`
	Missing float64 `json:"Missing"` // share of calls missing at random, in a design without data

	// Depths counts each individual's present calls by their depth, up to [MaxDepth], for
	// `sequencing: {depth: observed}`.
	Depths [][]int64 `json:"Depths"`

	Filter       Filter  `json:"Filter"`
	SNPLoss      float64 `json:"SNPLoss"`      // share of true SNPs that the reader left out
	OnlyVariable bool    `json:"OnlyVariable"` // a locus counts only if a SNP is left after the filters
	Phased       bool    `json:"Phased"`
	Polarised    bool    `json:"Polarised"`

	// The flaws that were measured in the data.
	Hits       Hits      `json:"Hits,omitempty,omitzero"`
	Inbreeding []float64 `json:"Inbreeding,omitempty"` // each individual's coefficient, or none
	// Dropout is the bases in which a mutation makes a null allele. They are the last [Layout.DropoutBases] of each shape.
	Dropout float64 `json:"Dropout,omitempty"`
	// Assembly needs OnlyVariable, since a locus that it splits is simulated again.
	Assembly Assembly `json:"Assembly,omitempty,omitzero"`

	// Chromosomes numbers each locus's chromosome, where loci lie in order along chromosomes and
	// may be linked. It is empty when each locus stands alone.
	Chromosomes []int32 `json:"Chromosomes"`
}

// A Shape is one locus's extent and local rates.
type Shape struct {
	Length        int32      `json:"Length"`
	Masked        []Interval `json:"Masked"`   // bases that are not callable, in order
	Mutation      []RateSpan `json:"Mutation"` // from a map; they cover the locus
	Recombination []RateSpan `json:"Recombination"`
}

// An Interval is the bases [Start, End) of a locus.
type Interval struct {
	Start int32 `json:"Start"`
	End   int32 `json:"End"`
}

// A RateSpan gives a rate, per base and generation, from the end of the span before it up to End.
type RateSpan struct {
	End  int32   `json:"End"`
	Rate float64 `json:"Rate"`
}

// A Filter chooses sites, in observed and simulated loci alike. A zero field is no filter.
type Filter struct {
	MinMAC       int      `json:"MinMAC"`
	MinMAF       float64  `json:"MinMAF"`
	MaxMissing   *float64 `json:"MaxMissing"`
	MaxObsHet    *float64 `json:"MaxObsHet"`
	Thin         int      `json:"Thin"`
	SNPsPerLocus string   `json:"SNPsPerLocus"` // "first" or "random" keeps one
	MinDepth     int      `json:"MinDepth"`     // applies to simulated reads; the reader has applied it to observed calls
	MinGQ        int      `json:"MinGQ"`
}

// Errors are the mistakes of one draw, whose rates may be parameters.
type Errors struct {
	Switch, Ancestral float64
	Sequencing        bool
	Depth, ReadError  float64 // Depth 0 takes the layout's Depths
}
