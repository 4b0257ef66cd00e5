package study

import (
	"cmp"

	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// A Purpose says what simulations are for. It keys their random streams, so that test data is
// never part of the table that analyses it.
type Purpose uint8

// The purposes. Their numbers are part of the stored formats.
const (
	Table       Purpose = 1 // the reference table
	Predictive  Purpose = 2 // posterior predictive checks
	Pseudo      Purpose = 3 // pseudo-observed data sets
	Round       Purpose = 4 // a round of the sequential method
	Single      Purpose = 5 // the simulate command, and pilots
	Genealogies Purpose = 6 // fits of a spectrum, and the simulations behind them
)

// An Order asks for one kind of work on the draws [First, First+Count). A draw's result depends on the
// study, on the draw's index and values, and on the rest of the order; not on how draws are grouped
// into orders or jobs.
type Order struct {
	Work    *Work // nil is [Statistics]
	Purpose Purpose
	Round   int
	Study   int // which of the run's studies: validation can have several
	Model   int
	First   int
	Count   int
	Values  [][]float64 // a vector for each draw; nil draws them from the model's prior

	// Sampled, when above 0, makes a draw that many loci, modelled on a systematic
	// sample of the observed ones, in place of a whole data set.
	Sampled int

	// Payload and Terms mean what the kind of work says; see [Stated]. Nobody changes a payload, and
	// orders with equal ones share them, so a large one travels to each worker's process once.
	Payload []byte
	Terms   int
}

// Kind returns the order's kind of work.
func (o Order) Kind() *Work { return cmp.Or(o.Work, Statistics) }

// A Row is a finished draw.
type Row struct {
	Index  int
	Values []float64
	Sums   sumstat.Sums
}

// A Procedure is the science of a run, as the estimator service sees it: it orders simulations,
// takes their rows and makes the result files. It does no input or output, and is deterministic,
// so that replaying the rows rebuilds it.
type Procedure interface {
	// Next returns the next stage's orders, or none when the run is done. It is called first of all,
	// and again when every row of the last stage has been added.
	Next() ([]Order, error)
	// Add takes a row of the stage's order-th order. Rows come once each, in any sequence.
	Add(order int, row Row)
	// Progress describes the run so far. It changes no result, and is called about once a second.
	Progress() Progress
	// Files returns the results by their slash-separated paths within the output folder.
	Files() (map[string][]byte, error)
}

// Progress is a provisional view of a run.
type Progress struct {
	Stage     string  // a few words for people
	Round     int     // of the sequential method
	LaterLoci int64   // loci that the stages after this one are expected to simulate
	Threshold float64 // the accepted set's largest distance; 0 when there is none
	Misfit    float64 // the emulator's error on fresh draws, 1 when it fits; 0 when there is none
	Estimates []Estimate
	// FitSeconds is what the fits so far would have taken on the core that the method's forecast is for; 0 if unknown.
	FitSeconds float64
}

// Show adds a round's intervals to the view, as those of a model.
func (p *Progress) Show(model string, round result.Round) {
	for _, e := range round.Intervals {
		p.Estimates = append(p.Estimates, Estimate{Model: model, Parameter: e.Name, Median: e.Value.Median, Q025: e.Value.Q025, Q975: e.Value.Q975})
	}
}

// An Estimate is a provisional posterior median and 95% interval.
type Estimate struct {
	Model, Parameter   string
	Median, Q025, Q975 float64
}
