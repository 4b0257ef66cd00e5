package exact

import (
	"math"

	"github.com/demeflow/demeflow/shared/model/demography"
)

// Growth is followed in steps, each of two halves at constant sizes: the commutator-free Magnus method of
// fourth order (Blanes & Moan 2006, Appl. Numer. Math. 56:1519).
const (
	// changePerStep is the most that a log size changes in a step. Lone demes' steps cost little, so they are shorter.
	changePerStep, loneFactor = 0.5, 4
	// Rare alleles follow the latest size, so the steps shorten towards the present, by this power.
	grading = 2
)

// stepCounts returns the steps for each of a form's periods of growth, and 0 where sizes are constant.
// Every lane takes as many as the steepest needs.
func (s *Solver) stepCounts(all []lane) []int {
	counts := make([]int, len(all[0].steps))
	for i := range counts {
		change := 0.0
		for _, l := range all {
			st := &l.steps[i]
			for _, e := range st.epochs {
				if e.StartSize != e.EndSize {
					change = max(change, math.Abs(math.Log(e.SizeAt(st.old)/e.SizeAt(st.young))))
				}
			}
		}
		if change == 0 {
			continue
		}
		counts[i] = (1 + int(math.Ceil(change/changePerStep))) << s.Refinement
		if s.Rough {
			counts[i] = (counts[i] + 2) / 3
		}
		if all[0].steps[i].kind == drifting {
			counts[i] *= loneFactor
		}
		s.memory.approximate = true
	}
	return counts
}

// A stretch is a time at constant sizes.
type stretch struct {
	generations lanes
	pairRates   []lanes // of coalescence, for each of the step's axes
}

// stretches calls visit for each stretch of the i-th step, oldest first, until it fails.
func (m *memory) stretches(i, count int, visit func(*stretch) error) error {
	axes := len(m.lanes[0].steps[i].epochs)
	var room [2][8]lanes
	halves := [2]stretch{{pairRates: room[0][:0]}, {pairRates: room[1][:0]}}
	for h := range halves {
		halves[h].pairRates = append(halves[h].pairRates, make([]lanes, axes)...)
	}
	if count == 0 {
		for l, lane := range m.lanes {
			st := &lane.steps[i]
			halves[0].generations[l] = (st.old - st.young) / lane.model.Graph.GenerationTime
			for axis, e := range st.epochs {
				halves[0].pairRates[axis][l] = 1 / (lane.haplotypesEach() * e.EndSize)
			}
		}
		return visit(&halves[0])
	}
	for k := count; k > 0; k-- {
		for l, lane := range m.lanes {
			st := &lane.steps[i]
			old, young := st.timeAt(float64(k)/float64(count)), st.timeAt(float64(k-1)/float64(count))
			halves[0].generations[l] = (old - young) / 2 / lane.model.Graph.GenerationTime
			halves[1].generations[l] = halves[0].generations[l]
			for axis, e := range st.epochs {
				mean, tilt := inverseSize(e, young, old)
				halves[0].pairRates[axis][l] = (mean + tilt) / lane.haplotypesEach()
				halves[1].pairRates[axis][l] = (mean - tilt) / lane.haplotypesEach()
			}
		}
		for h := range halves {
			if err := visit(&halves[h]); err != nil {
				return err
			}
		}
	}
	return nil
}

// haplotypesEach is what an individual of the model counts for at the lane's kind of locus.
func (l *lane) haplotypesEach() float64 { return float64(l.model.Ploidy) * l.size }

// inverseSize returns the mean of 1/size over a step, and how far above it the older half is taken to be.
func inverseSize(e *demography.Epoch, young, old float64) (mean, tilt float64) {
	const gauss = 0.3872983346207417 // √0.15: the outer points of Gauss's rule of three, as shares of the step
	middle, reach := (young+old)/2, gauss*(old-young)
	younger, centre, older := 1/e.SizeAt(middle-reach), 1/e.SizeAt(middle), 1/e.SizeAt(middle+reach)
	return (5*younger + 8*centre + 5*older) / 18, 4 * 5.0 / 18 * gauss * (older - younger)
}

// timeAt returns the time at a share of a step's grid, counted from its young end. Before grading, the grid is even in log size.
func (st *step) timeAt(share float64) float64 {
	share = math.Pow(share, grading)
	linear := false
	for _, e := range st.epochs {
		linear = linear || e.SizeFunction == demography.Linear
	}
	if !linear || share == 0 || share == 1 {
		return st.young + share*(st.old-st.young)
	}
	change := func(time float64) (sum float64) {
		sum = (time - st.young) / (st.old - st.young)
		for _, e := range st.epochs {
			sum += math.Abs(math.Log(e.SizeAt(time) / e.SizeAt(st.young)))
		}
		return sum
	}
	low, high, goal := st.young, st.old, share*change(st.old)
	for range 50 {
		if middle := (low + high) / 2; change(middle) < goal {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}
