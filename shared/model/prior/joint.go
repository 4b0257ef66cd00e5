// Package prior holds a model's parameters: their priors, the expressions derived from them and their constraints.
package prior

import (
	"math"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/format/document"
	"github.com/demeflow/demeflow/shared/model/expression"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

// A Joint is the prior over a model's parameters, after its constraints. It is safe for concurrent use.
//
// A vector of values has one number for each of Free, in natural units and in that order.
type Joint struct {
	Free    []Parameter
	Derived []string // expressions that depend on a free parameter
	Fixed   []Constant

	derived     []formula
	constraints []formula
}

// A Constant is a parameter with one value.
type Constant struct {
	Name  string
	Value float64
}

type formula struct {
	*expression.Expr
	node *document.Node
}

// maxTries is far past what the rarest constraints that [Joint.Probe] lets through will need.
const maxTries = 2_000_000

// Sample draws from the prior, and draws again while a constraint fails.
func (j *Joint) Sample(rng *random.Stream) ([]float64, error) {
	values := make([]float64, len(j.Free))
	for range maxTries {
		if j.draw(values, rng); j.broken(values) < 0 {
			return values, nil
		}
	}
	return nil, j.tooRare(j.broken(values))
}

func (j *Joint) draw(values []float64, rng *random.Stream) {
	for i, p := range j.Free {
		// The open interval keeps a prior that starts at 0 from giving a size or time of 0.
		values[i] = p.Quantile((float64(rng.Uint64()>>12) + 0.5) * 0x1p-52)
	}
}

// Allows reports whether values lie within the bounds and satisfy the constraints.
func (j *Joint) Allows(values []float64) bool {
	for i, p := range j.Free {
		if !(values[i] >= p.Low && values[i] <= p.High) {
			return false
		}
	}
	return j.broken(values) < 0
}

// broken returns the first constraint that fails, or -1.
func (j *Joint) broken(values []float64) int {
	if len(j.constraints) == 0 {
		return -1
	}
	var room [32]float64
	variables := j.AppendVariables(room[:0], values)
	for i, c := range j.constraints {
		if !c.Holds(variables) {
			return i
		}
	}
	return -1
}

// AppendSlacks appends each constraint's [expression.Expr.Slack].
func (j *Joint) AppendSlacks(dst, values []float64) []float64 {
	var room [64]float64
	variables := j.AppendVariables(room[:0], values)
	for _, c := range j.constraints {
		dst = append(dst, c.Slack(variables))
	}
	return dst
}

// AppendVariables appends values and then the derived values to an empty dst: one number for each
// of [Joint.Names], and what an expression in this prior's scope is evaluated on.
func (j *Joint) AppendVariables(dst, values []float64) []float64 {
	dst = append(dst, values[:len(j.Free)]...)
	for _, f := range j.derived {
		dst = append(dst, f.Eval(dst))
	}
	return dst
}

// Derive returns the value of each of Derived.
func (j *Joint) Derive(values []float64) []float64 {
	return j.AppendVariables(make([]float64, 0, len(j.Free)+len(j.derived)), values)[len(j.Free):]
}

// LogDensity is on each prior's own scale and unnormalised. It is -Inf where Allows is false.
func (j *Joint) LogDensity(values []float64) float64 {
	if !j.Allows(values) {
		return math.Inf(-1)
	}
	var sum float64
	for i, p := range j.Free {
		sum += p.LogDensity(values[i])
	}
	return sum
}

// Names lists the free parameters, then the derived ones.
func (j *Joint) Names() []string {
	names := make([]string, 0, len(j.Free)+len(j.Derived))
	for _, p := range j.Free {
		names = append(names, p.Name)
	}
	return append(names, j.Derived...)
}

// Index returns the place of a free parameter, or -1.
func (j *Joint) Index(name string) int {
	return slices.IndexFunc(j.Free, func(p Parameter) bool { return p.Name == name })
}

// Formula returns the expression of Derived[i], as the user wrote it.
func (j *Joint) Formula(i int) string { return j.derived[i].Text }

// Constraints returns the constraints as the user wrote them.
func (j *Joint) Constraints() []string {
	var texts []string
	for _, c := range j.constraints {
		texts = append(texts, c.Text)
	}
	return texts
}

// Format writes values as "N = 1000, T = 0.1".
func (j *Joint) Format(values []float64) string {
	parts := make([]string, len(j.Free))
	for i, p := range j.Free {
		parts[i] = p.Name + " = " + expression.Show(values[i])
	}
	return strings.Join(parts, ", ")
}
