package estimator

import (
	"cmp"
	"time"
)

// An effort is some of a run's work, in loci or in fits: the draws of any work that simulates no loci.
type effort struct{ done, seconds, left float64 }

func (e effort) secondsLeft() float64 {
	if e.done == 0 {
		return 0
	}
	return max(e.left, 0) * e.seconds / e.done
}

// A forecast turns what a run has cost so far into its share that is done, and its time left.
type forecast struct {
	loci, fits effort
	// other is the method's own forecast, in CPU seconds, of all that is not simulation: fits, and the procedure's arithmetic.
	other   float64
	slower  float64 // the fits' time over their forecast, since machines and their loads differ; 0 until it is known
	threads float64 // of the estimator
	own     float64 // seconds that the procedure has computed
	// The forecasts of the fits so far: of procedures that have ended, as a method has when its neighbours begin, and of this one.
	earlierFits, presentFits float64
	marks                    []mark // of the workers' seconds, while they were at work
}

type mark struct {
	when    time.Time
	seconds float64
}

const (
	// The workers' speed is taken over this many statuses, so it follows a change of replicas.
	speedOver = 60
	// overrun is the share of its time so far that other work is given, once it has outlasted its forecast.
	overrun = 0.1
	// nearlyDone is the most that a run without an outcome claims.
	nearlyDone = 0.99
)

// compare takes the forecast of the procedure's fits so far. The first fits are unlike the rest, so it trusts them little.
func (f *forecast) compare(fitSeconds float64) {
	if fitSeconds < f.presentFits {
		f.earlierFits += f.presentFits
	}
	f.presentFits = fitSeconds
	doubt := f.other / 5
	f.slower = (f.fits.seconds + doubt) / (f.earlierFits + f.presentFits + doubt)
}

func (f *forecast) mark(now time.Time) {
	f.marks = append(f.marks[max(0, len(f.marks)-speedOver):], mark{now, f.loci.seconds + f.fits.seconds})
}

// at returns the share and the seconds left, which are 0 when unknown, if the procedure has been computing for a time.
func (f *forecast) at(computing time.Duration) (share, secondsLeft float64) {
	spent := f.fits.seconds + (f.own+computing.Seconds())*f.threads
	simulating, other := f.loci.secondsLeft(), max(f.other*cmp.Or(f.slower, 1)-spent, overrun*spent, f.fits.secondsLeft())
	if f.loci.done == 0 && f.loci.left > 0 {
		return 0, 0
	}
	if done := f.loci.seconds + spent; done > 0 {
		share = min(done/(done+simulating+other), nearlyDone)
	}
	workers, own := simulating, other
	if f.fits.done > 0 {
		workers, own = simulating+other, 0
	}
	if workers == 0 {
		return share, own / f.threads
	}
	if len(f.marks) < 2 {
		return share, 0
	}
	first, last := f.marks[0], f.marks[len(f.marks)-1]
	if last.seconds == first.seconds {
		return share, 0
	}
	return share, workers/(last.seconds-first.seconds)*last.when.Sub(first.when).Seconds() + own/f.threads
}
