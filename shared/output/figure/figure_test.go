package figure_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/demeflow/demeflow/shared/output/figure"
	"github.com/demeflow/demeflow/shared/testkit"
)

func TestNumber(t *testing.T) {
	for x, want := range map[float64]string{
		0: "0", 1: "1", 0.1: "0.1", 12345: "12,300", 999.6: "1,000", -0.001234: "−0.00123", 1234567: "1,230,000",
		4.6e-9: "4.6×10⁻⁹", 1e-8: "10⁻⁸", 9.9996e-5: "10⁻⁴", 2e10: "2×10¹⁰", math.Inf(1): "∞",
	} {
		if got := figure.Number(x, 3); got != want {
			t.Errorf("Number(%v) = %q, want %q", x, got, want)
		}
	}
}

func TestTicksLieOnTheAxisAndDiffer(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		low := math.Pow(10, rapid.Float64Range(-12, 9).Draw(t, "low"))
		high := low * (1 + math.Pow(10, rapid.Float64Range(-5, 8).Draw(t, "reach")))
		a := figure.Span("", rapid.Bool().Draw(t, "log"), low, high)
		ticks := a.Ticks(250, figure.Across)
		if len(ticks) < 2 {
			t.Fatalf("%+v has the ticks %v, which give no scale", a, ticks)
		}
		for i, tick := range ticks {
			if share := a.Share(tick.Value); !(share > -1e-6 && share < 1+1e-6) || i > 0 && tick.Text == ticks[i-1].Text {
				t.Fatalf("%+v has the ticks %v", a, ticks)
			}
		}
	})
}
