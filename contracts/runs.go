package contracts

import (
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference"
)

// A Submission starts a run. Its subject names the run.
type Submission struct {
	Head
	Input inference.Input
	// Tables names the objects that hold Input.Tables, which only the estimator needs.
	Tables []string
}

// A Status is the estimator's provisional view of a run.
type Status struct {
	Head
	Name string // the analysis's, for people
	study.Progress
	Draws, DrawsDone int     // of the current stage
	Loci, LociDone   int64   // of the whole run; Loci is a forecast
	SecondsLeft      float64 // 0 when unknown
	// Starts counts the estimators that took the run up since it last advanced. It lets a run
	// that kills its estimator be stopped before it has killed them all.
	Starts int
}

// Fraction returns the share of the run's loci that have been simulated.
func (s *Status) Fraction() float64 { return float64(s.LociDone) / float64(max(s.Loci, 1)) }

// A State is how a run ended.
type State string

// The states.
const (
	Done      State = "done"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// An Outcome ends a run. The first one stands.
type Outcome struct {
	Head
	Name    string
	State   State
	Error   string
	Mistake bool   // the error is in the user's input
	Files   []File // the results
}

// A File is a result: its slash-separated path in the output folder, and the object that holds it.
type File struct {
	Path, Object string
}
