// Package expression evaluates the arithmetic and the conditions of an analysis file.
package expression

import (
	"maps"
	"math"
	"slices"
)

// An Expr is a compiled number or condition. It is safe for concurrent use.
type Expr struct {
	Text string // as the user wrote it
	root term
}

// A term is a constant, a variable or an operation.
type term struct {
	value     float64
	slot      int // of a variable, counting from 1
	operation func(a, b float64) float64
	a, b      *term
	sense     float64 // of a comparison: 1 if a must be the greater, -1 if b must, and otherwise 0
}

func (t *term) constant() bool { return t.slot == 0 && t.operation == nil }

func (t *term) eval(variables []float64) float64 {
	switch {
	case t.operation != nil:
		return t.operation(t.a.eval(variables), t.b.eval(variables))
	case t.slot > 0:
		return variables[t.slot-1]
	}
	return t.value
}

// Literal returns the expression for a fixed number.
func Literal(text string, value float64) *Expr { return &Expr{Text: text, root: term{value: value}} }

// Eval returns the value of a number, given the scope's variables. It does not allocate.
func (e *Expr) Eval(variables []float64) float64 { return e.root.eval(variables) }

// Holds reports whether a condition is true. One that meets an undefined number is not.
func (e *Expr) Holds(variables []float64) bool { return e.root.eval(variables) == 1 }

// Slack is how far a condition is from failing, and negative if it fails. For a comparison of order it is the log of
// the two sides' ratio, which is often linear where a fit moves. Any other condition gives 1 or -1.
func (e *Expr) Slack(variables []float64) float64 {
	t := &e.root
	if t.sense != 0 {
		a, b := t.a.eval(variables), t.b.eval(variables)
		if a > 0 && b > 0 && a != b {
			return t.sense * math.Log1p((a-b)/b)
		} else if a != b {
			return t.sense * (a - b)
		}
	}
	if e.Holds(variables) {
		return 1
	}
	return -1
}

// Constant reports whether the expression uses no variable, so that Eval(nil) is its value.
func (e *Expr) Constant() bool { return e.root.constant() }

// A Scope holds the names that expressions may use. The zero value has none.
type Scope struct{ names map[string]term }

// SetConstant gives a name a fixed value.
func (s *Scope) SetConstant(name string, value float64) { s.set(name, term{value: value}) }

// SetVariable makes a name stand for variables[slot].
func (s *Scope) SetVariable(name string, slot int) { s.set(name, term{slot: slot + 1}) }

func (s *Scope) set(name string, t term) {
	if s.names == nil {
		s.names = map[string]term{}
	}
	s.names[name] = t
}

// Has reports whether a name is defined.
func (s *Scope) Has(name string) bool {
	_, ok := s.names[name]
	return ok
}

func (s *Scope) sorted() []string { return slices.Sorted(maps.Keys(s.names)) }

var arithmetic = map[string]func(a, b float64) float64{
	"+":  func(a, b float64) float64 { return a + b },
	"-":  func(a, b float64) float64 { return a - b },
	"*":  func(a, b float64) float64 { return a * b },
	"/":  func(a, b float64) float64 { return a / b },
	"^":  math.Pow,
	"**": math.Pow,
}

// A condition is 1, 0, or NaN where a number in it is undefined.
var comparisons = map[string]func(a, b float64) float64{
	"<":  func(a, b float64) float64 { return truth(a < b, a, b) },
	"<=": func(a, b float64) float64 { return truth(a <= b, a, b) },
	">":  func(a, b float64) float64 { return truth(a > b, a, b) },
	">=": func(a, b float64) float64 { return truth(a >= b, a, b) },
	"==": func(a, b float64) float64 { return truth(a == b, a, b) },
	"!=": func(a, b float64) float64 { return truth(a != b, a, b) },
}

var senses = map[string]float64{"<": -1, "<=": -1, ">": 1, ">=": 1}

var connectives = map[string]func(a, b float64) float64{"and": both, "&&": both, "or": either, "||": either}

func both(a, b float64) float64 {
	if a == 0 || b == 0 {
		return 0
	}
	return a * b
}

func either(a, b float64) float64 { return 1 - both(1-a, 1-b) }

func truth(holds bool, a, b float64) float64 {
	switch {
	case math.IsNaN(a) || math.IsNaN(b):
		return math.NaN()
	case holds:
		return 1
	}
	return 0
}

var unary = map[string]func(float64) float64{
	"abs": math.Abs, "ceil": math.Ceil, "exp": math.Exp, "floor": math.Floor, "log": math.Log,
	"log10": math.Log10, "log2": math.Log2, "round": math.Round, "sqrt": math.Sqrt,
}

var variadic = map[string]func(a, b float64) float64{"min": math.Min, "max": math.Max}
