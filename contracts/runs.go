package contracts

import "cmp"

// A Submission starts a run. Its subject names the run. I is the science's description of a run, which is plain data. Its fields
// have their keys in `json` tags, since the digests that name runs and folders are made from the same keys.
type Submission[I any] struct {
	Head
	Input I `msgpack:"Input"`
	// Tables names the objects that hold an earlier run's tables, which only the estimator needs.
	Tables []string `msgpack:"Tables"`
}

func (*Submission[I]) large() {}

// A Status is the estimator's provisional view of a run.
type Status struct {
	Head
	Name        string     `msgpack:"Name"`  // the analysis's, for people
	Stage       string     `msgpack:"Stage"` // a few words for people
	Round       int        `msgpack:"Round"`
	LaterLoci   int64      `msgpack:"LaterLoci"` // that the stages after this one are expected to simulate
	Threshold   float64    `msgpack:"Threshold"` // the accepted set's largest distance; 0 when there is none
	Misfit      float64    `msgpack:"Misfit"`    // the emulator's error on fresh draws; 0 when there is none
	Estimates   []Estimate `msgpack:"Estimates"`
	Draws       int        `msgpack:"Draws"` // of the current stage
	DrawsDone   int        `msgpack:"DrawsDone"`
	Loci        int64      `msgpack:"Loci"` // of the whole run; Loci is a forecast
	LociDone    int64      `msgpack:"LociDone"`
	SecondsLeft float64    `msgpack:"SecondsLeft"`     // 0 when unknown
	Share       float64    `msgpack:"Share,omitempty"` // of the run's CPU time that has been spent, by forecast
	// Starts counts the estimators that took the run up since it last advanced. It lets a run
	// that kills its estimator be stopped before it has killed them all.
	Starts int `msgpack:"Starts"`
}

// An Estimate is a provisional posterior median and 95% interval.
type Estimate struct {
	Model     string  `msgpack:"Model"`
	Parameter string  `msgpack:"Parameter"`
	Median    float64 `msgpack:"Median"`
	Q025      float64 `msgpack:"Q025"`
	Q975      float64 `msgpack:"Q975"`
}

// Fraction returns the share of the run that is done. Until there is a forecast, it is that of the loci.
func (s *Status) Fraction() float64 {
	return cmp.Or(s.Share, float64(s.LociDone)/float64(max(s.Loci, 1)))
}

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
	Name    string `msgpack:"Name"`
	State   State  `msgpack:"State"`
	Error   string `msgpack:"Error"`
	Mistake bool   `msgpack:"Mistake"` // the error is in the user's input
	Files   []File `msgpack:"Files"`   // the results
}

// A File is a result: its slash-separated path in the output folder, and the object that holds it.
type File struct {
	Path   string `msgpack:"Path"`
	Object string `msgpack:"Object"`
}
