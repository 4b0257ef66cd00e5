package abc

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// The methods that estimate parameters from a table.
const (
	Rejection   = "rejection"
	LocalLinear = "loclinear"
	Ridge       = "ridge"
	GLM         = "glm"
	Forest      = "forest"
)

// The ways to scale statistics.
const (
	None   = "none" // also a value of Reduce and of Transform
	MAD    = "mad"
	SD     = "sd"
	Normal = "normal" // a smooth increasing map to a nearly normal distribution
)

// The ways to transform parameters before a regression.
const (
	LogTangent = "logtan"
	Logit      = "logit"
	Logarithm  = "log"
)

// PLS is the value of Reduce that projects statistics by partial least squares.
const PLS = "pls"

// Settings choose and tune an estimator. A zero value leaves the choice to the product.
type Settings struct {
	Method          string
	Tolerance       float64 // the share of rows accepted
	Reduce          string  // None or PLS; by default PLS with fewer than ten accepted rows a statistic
	Components      int     // of PLS; by default chosen by cross-validation
	Transform       string
	Scale           string
	Heteroscedastic bool  // also regress the residuals' spread (Blum & François 2010)
	Recalibrate     *bool // false gives the published procedure exactly
	Seed            uint64
}

// A SettingError is a mistake in the setting that Key names, in the words of the analysis file.
type SettingError struct{ Key, Problem string }

// Refuse returns a [SettingError].
func Refuse(key, format string, args ...any) error {
	return &SettingError{key, fmt.Sprintf(format, args...)}
}

func (e *SettingError) Error() string { return e.Key + " " + e.Problem }

// Recalibrated reports whether resolved settings recalibrate.
func (s Settings) Recalibrated() bool { return s.Recalibrate != nil && *s.Recalibrate }

// Accepted returns how many of a table's rows resolved settings accept.
func (s Settings) Accepted(rows int) int {
	// 0.07 × 100 is a little above 7 in floating point.
	return min(rows, int(math.Ceil(s.Tolerance*float64(rows)*(1-1e-12))))
}

// Resolve checks the settings against a table's size and fills in the defaults, all but Reduce and
// Components, which depend on the table's contents. Its errors are [SettingError]s, joined.
func (s Settings) Resolve(rows, parameters int) (Settings, error) {
	var errs []error
	refuse := func(key, format string, args ...any) { errs = append(errs, Refuse(key, format, args...)) }
	choose := func(key, value string, choices ...string) {
		if value != "" && !slices.Contains(choices, value) {
			refuse(key, "cannot be %q; choose one of %s", value, strings.Join(choices, ", "))
		}
	}
	choose("method", s.Method, Rejection, LocalLinear, Ridge, GLM, Forest)
	choose("reduce", s.Reduce, None, PLS)
	choose("transform", s.Transform, LogTangent, Logit, Logarithm, None)
	choose("scale", s.Scale, Normal, MAD, SD, None)
	if !(s.Tolerance >= 0 && s.Tolerance <= 1) {
		refuse("tolerance", "is %v; give the share of simulations to accept, above 0 and at most 1", s.Tolerance)
	}
	if s.Components < 0 || s.Components > 0 && s.Reduce == None {
		refuse("components", "is %d; give a positive number with reduce: pls, or leave it out", s.Components)
	}
	if errs != nil {
		return s, errors.Join(errs...)
	}

	s.Method = cmp.Or(s.Method, LocalLinear)
	if s.Recalibrate == nil {
		s.Recalibrate = new(s.Method != Rejection)
	}
	if s.Recalibrated() {
		s.Scale = cmp.Or(s.Scale, Normal)
	}
	s.Scale = cmp.Or(s.Scale, MAD)
	if s.Method == LocalLinear || s.Method == Ridge {
		s.Transform = cmp.Or(s.Transform, LogTangent)
	} else if s.Heteroscedastic {
		refuse("heteroscedastic", "corrects a regression, which %s has not; remove it, or use loclinear or ridge", s.Method)
	}
	if s.Tolerance == 0 {
		s.Tolerance = min(max(0.01*float64(rows), 500), 2000, 0.2*float64(rows)) / float64(max(rows, 1))
	}

	const fewestRows, fewestRegressed = 100, 20
	fewest := max(fewestRegressed, 2*parameters+4)
	if s.Method == Rejection && !s.Recalibrated() {
		fewest = 1
	}
	switch k := s.Accepted(rows); {
	case rows < 2 || rows < fewestRows && fewest > 1:
		refuse("simulations", "is %d, too few for %s; use at least %d, and thousands for a result to rely on", rows, s.Method, fewestRows)
	case k < fewest && s.Method != Forest:
		refuse("tolerance", "%v accepts %d of %d simulations, and %s needs at least %d; raise the tolerance or the simulations", s.Tolerance, k, rows, s.Method, fewest)
	}
	return s, errors.Join(errs...)
}
