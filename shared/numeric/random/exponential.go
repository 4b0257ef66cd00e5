package random

import "math"

// The ziggurat of Marsaglia & Tsang (2000) with 256 layers of equal area.
const (
	tailStart = 7.69711747013104972
	layerArea = 0.0039496598225815571993
)

type layer struct {
	inner uint64  // draws below this lie wholly under the density
	scale float64 // the layer's width over 2⁵³
}

var layers, layerHeights = buildZiggurat()

func buildZiggurat() (z [256]layer, height [257]float64) {
	width, next := layerArea/math.Exp(-tailStart), tailStart
	for i := range z {
		z[i] = layer{inner: uint64(next / width * 0x1p53), scale: width * 0x1p-53}
		height[i+1] = math.Exp(-next)
		width, next = next, max(0, -math.Log(height[i+1]+layerArea/next))
		if i == len(z)-2 {
			next = 0
		}
	}
	return z, height
}

// Exp returns an exponential number with mean 1.
func (s *Stream) Exp() float64 {
	u := s.Uint64()
	if x, ok := QuickExp(u); ok {
		return x
	}
	return s.FinishExp(u)
}

// QuickExp turns 64 random bits into an exponential number, 98 times in 100. It inlines, which
// [Stream.Exp] does not; a hot loop calls it and hands the same bits to [Stream.FinishExp] on failure.
func QuickExp(u uint64) (float64, bool) {
	z := &layers[uint8(u)]
	return float64(int64(u>>11)) * z.scale, u>>11 < z.inner
}

// FinishExp completes a draw that [QuickExp] declined.
func (s *Stream) FinishExp(u uint64) float64 {
	x, _ := QuickExp(u)
	i := int(uint8(u))
	if i == 0 {
		return tailStart + s.Exp()
	}
	if low, high := layerHeights[i], layerHeights[i+1]; low+s.Float64()*(high-low) < math.Exp(-x) {
		return x
	}
	return s.Exp()
}
