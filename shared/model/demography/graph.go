// Package demography reads Demes graphs (Gower et al. 2022, Genetics 222:iyac131) in which any
// number may be an expression, and resolves them to plain numbers.
package demography

// A Graph is a resolved and valid Demes model: no default is left. Times run back from the
// present, in TimeUnits, and sizes count individuals.
type Graph struct {
	Description    string
	TimeUnits      string
	GenerationTime float64 // 1 when TimeUnits is "generations"
	DOI            []string
	Demes          []Deme // ancestors come before their descendants
	Migrations     []Migration
	Pulses         []Pulse // oldest first; pulses at one time keep the file's order
}

// A Deme exists in the times [EndTime of its last epoch, StartTime).
type Deme struct {
	Name        string
	Description string
	StartTime   float64 // +Inf for a deme without ancestors
	Ancestors   []int   // indexes into Graph.Demes
	Proportions []float64
	Epochs      []Epoch // oldest first
}

// A SizeFunction says how a size moves from the start of an epoch to its end.
type SizeFunction string

// The size functions of the Demes specification.
const (
	Constant    SizeFunction = "constant"
	Exponential SizeFunction = "exponential"
	Linear      SizeFunction = "linear"
)

// An Epoch covers the times [EndTime, StartTime). StartSize is the size at its older end.
type Epoch struct {
	StartTime, EndTime       float64
	StartSize, EndSize       float64
	SizeFunction             SizeFunction
	SelfingRate, CloningRate float64
}

// A Migration makes Rate the share of Dest's individuals whose parents lived in Source, in each
// generation of [EndTime, StartTime). Back in time, a lineage moves from Dest to Source.
type Migration struct {
	Source, Dest       int
	StartTime, EndTime float64
	Rate               float64
}

// A Pulse replaces Proportions of Dest by individuals from Sources at one time.
type Pulse struct {
	Sources     []int
	Proportions []float64
	Dest        int
	Time        float64
}

// EndTime is the deme's most recent time.
func (d *Deme) EndTime() float64 { return d.Epochs[len(d.Epochs)-1].EndTime }
