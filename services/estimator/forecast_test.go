package estimator

import (
	"math"
	"testing"
	"time"
)

func TestAForecastOfFitsFollowsTheMachinesSpeed(t *testing.T) {
	// A quarter of the forecast work is done, by two threads that are five times as slow as the forecast's.
	f := forecast{other: 8, threads: 2, slower: 5}
	began := time.Unix(0, 0)
	f.mark(began)
	f.fits = effort{done: 100, seconds: 10, left: 4}
	f.mark(began.Add(5 * time.Second))
	if share, left := f.at(0); share != 0.25 || left != 15 {
		t.Errorf("%v is done and %v s are left, want 0.25 and 15", share, left)
	}
}

func TestTheEstimateAfterTheLastLocusHasItsShareAndItsTime(t *testing.T) {
	f := forecast{other: 30, threads: 2, loci: effort{done: 1000, seconds: 10}}
	if share, left := f.at(5 * time.Second); share != 0.5 || left != 10 {
		t.Errorf("%v is done and %v s are left, want 0.5 and 10", share, left)
	}
	if share, left := f.at(time.Hour); share > nearlyDone || math.Abs(left-overrun*3600) > 1e-9 {
		t.Errorf("past its forecast, %v is done and %v s are left", share, left)
	}
}

func TestQuickFirstFitsDoNotMakeARunLookNearlyDone(t *testing.T) {
	f := forecast{other: 10, threads: 1, fits: effort{done: 2, seconds: 0.01}}
	f.compare(0.5)
	if share, _ := f.at(0); share > 0.01 {
		t.Errorf("%v is done after a thousandth of the forecast", share)
	}
	// The neighbours' fits count from 0 again.
	f.fits.seconds = 2
	f.compare(2)
	f.fits.seconds = 2.1
	f.compare(0.1)
	if math.Abs(f.slower-1) > 1e-9 {
		t.Errorf("fits that kept to their forecast are %v times as slow", f.slower)
	}
}
