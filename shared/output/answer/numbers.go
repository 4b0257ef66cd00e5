package answer

import (
	"fmt"
	"math"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/figure"
	"github.com/demeflow/demeflow/shared/output/result"
)

// Digits gives enough digits to show a narrow interval, and no more than the draws support.
func Digits(p result.Parameter) int {
	ratio := math.Abs(p.Median) / (p.Q975 - p.Q025)
	if !(ratio > 1) || math.IsInf(ratio, 0) {
		return 3
	}
	return min(3+int(math.Log10(ratio)), 8)
}

// Probability never rounds to certainty.
func Probability(p float64) string {
	switch {
	case p < 0.0005:
		return "< 0.001"
	case p >= 0.9995:
		return "> 0.999"
	}
	return fmt.Sprintf("%.3f", p)
}

// round writes a number for a sentence, which needs a digit less than a table.
func round(x float64, p result.Parameter) string {
	text := figure.Number(x, Digits(p)-1)
	if x >= 1e6 && x < 1e10 {
		text = figure.Number(x/1e6, Digits(p)-1) + " million"
	}
	return text
}

func span(p result.Parameter) string { return round(p.Q025, p) + " to " + round(p.Q975, p) }

// about writes a median with its interval, and with its robust one where the model matters.
func about(p result.Parameter) string {
	text := "about " + round(p.Median, p) + " (" + span(p)
	reach := round(p.Reach()[0], p) + " to " + round(p.Reach()[1], p)
	switch {
	case reach == span(p) || p.Verdict != result.DependsOnModel && p.Verdict != result.ModelRejected:
	case p.Role.Kind == analysis.PresentSize: // A neighbour may let it change.
		text += "; robust, as a mean over time, " + reach
	default:
		text += "; robust " + reach
	}
	return text + ")"
}

// InYears returns a time's twin in years if there is one, and otherwise the time.
func InYears(e *result.Estimate, name string) result.Parameter {
	p, _ := e.Parameters.Get(name)
	if twin, ok := e.Parameters.Get(name + result.YearsSuffix); ok && twin.Unit == result.Years {
		return twin
	}
	return p
}

// ago writes a time, in years where they are known.
func ago(e *result.Estimate, name string) string {
	p := InYears(e, name)
	return fmt.Sprintf("about %s %s ago (95%% interval %s)", round(p.Median, p), p.Unit, span(p))
}

// robust writes a parameter's robust interval as a clause, or nothing.
func robust(p result.Parameter) string {
	if p.Robust95 == nil {
		return ""
	}
	return "; the robust interval, which allows for other histories, is " + round(p.Robust95[0], p) + " to " + round(p.Robust95[1], p)
}
