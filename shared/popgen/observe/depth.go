package observe

import (
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/demeflow/demeflow/shared/numeric/random"
)

// MaxDepth stands for itself and every greater depth, at which calls are as good as certain.
const MaxDepth = 255

// A depthTable draws depths by inversion, from a starting point that the top bits give.
type depthTable struct {
	upTo  [MaxDepth + 1]float64 // the chance of each depth or less
	start [256]uint8
}

// set takes the weights of the depths from least on. Without any weight, it always gives least.
func (t *depthTable) set(least int, weight func(depth int) float64) {
	clear(t.upTo[:least])
	total := 0.0
	for depth := least; depth <= MaxDepth; depth++ {
		total += weight(depth)
		t.upTo[depth] = total
	}
	for depth := least; depth <= MaxDepth; depth++ {
		if total > 0 {
			t.upTo[depth] /= total
		} else {
			t.upTo[depth] = 1
		}
	}
	depth := 0
	for i := range t.start {
		for t.upTo[depth] <= float64(i)/float64(len(t.start)) {
			depth++
		}
		t.start[i] = uint8(depth)
	}
}

func (t *depthTable) setPoisson(least int, mean float64) {
	poisson := distuv.Poisson{Lambda: min(mean, 4*MaxDepth)}
	t.set(least, func(depth int) float64 {
		if depth == MaxDepth {
			return poisson.Survival(MaxDepth - 1)
		}
		return poisson.Prob(float64(depth))
	})
}

func (t *depthTable) draw(rng *random.Stream) uint8 {
	u := rng.Float64()
	depth := t.start[uint8(u*256)]
	for t.upTo[depth] <= u {
		depth++
	}
	return depth
}
