package expression

import (
	"fmt"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/format/document"
)

// A Range is the values that a setting may take. It starts at 0.
type Range struct {
	Zero bool    // 0 itself is allowed
	Most float64 // the largest value allowed
}

// The ranges of sizes, times, rates and shares.
var (
	Positive           = Range{Most: math.MaxFloat64}
	PositiveOrInfinite = Range{Most: math.Inf(1)}
	NonNegative        = Range{Zero: true, Most: math.MaxFloat64}
	Share              = Range{Zero: true, Most: 1}
	PositiveShare      = Range{Most: 1}
)

func (r Range) String() string {
	switch {
	case r.Most < math.MaxFloat64 && r.Zero:
		return "from 0 to " + Show(r.Most)
	case r.Most < math.MaxFloat64:
		return "above 0 and at most " + Show(r.Most)
	case r.Zero:
		return "finite and not negative"
	case r.Most == math.MaxFloat64:
		return "finite and above 0"
	}
	return "above 0"
}

// A Setting is a number of the user's file, with its place there and the range that it must keep.
type Setting struct {
	*Expr
	Node  *document.Node
	Range Range
}

var infinities = []string{".inf", "+.inf", ".Inf", "+.Inf", ".INF", "+.INF", "Infinity"}

// Setting compiles the number at a node, and checks its range if it is constant.
// It returns nil for a nil or mistaken node.
func (s *Scope) Setting(r *document.Reader, n *document.Node, allowed Range) *Setting {
	setting := &Setting{Node: n, Range: allowed}
	switch {
	case n.Is(document.Scalar) && slices.Contains(infinities, n.Text):
		setting.Expr = Literal("infinity", math.Inf(1))
	case n.Is(document.Scalar) && n.Text == "-.inf":
		setting.Expr = Literal("minus infinity", math.Inf(-1))
	default:
		setting.Expr = s.Read(r, n)
	}
	if setting.Expr == nil {
		return nil
	}
	if setting.Constant() {
		if v := setting.Check(setting.Eval(nil)); v != nil {
			r.Fail(n, "%s; %s", v.Cause, v.Remedy)
		}
	}
	return setting
}

// Check returns nil if x, the setting's value, is in range.
func (s *Setting) Check(x float64) *Violation {
	if (x > 0 || x == 0 && s.Range.Zero) && x <= s.Range.Most {
		return nil
	}
	v := &Violation{Node: s.Node, Cause: "the value is " + s.Shown(x), Remedy: "it must be " + s.Range.String()}
	switch {
	case s.Constant() || math.IsNaN(x) || math.IsInf(x, 0):
	case x > 0:
		v.Constraint, v.Rounding = s.Text+" <= "+Show(s.Range.Most), Close(x, s.Range.Most)
	case s.Range.Zero:
		v.Constraint = s.Text + " >= 0"
	default:
		v.Constraint, v.Rounding = s.Text+" > 0", x == 0
	}
	return v
}

// Shown writes the setting's value x, after its expression if that is more than a number.
func (s *Setting) Shown(x float64) string {
	if _, plain := document.Number(s.Text); plain || s.Constant() && math.IsInf(x, 0) {
		return s.Text
	}
	return fmt.Sprintf("%s = %s", s.Text, Show(x))
}

// Close reports whether two finite numbers are equal but for rounding.
func Close(a, b float64) bool { return math.Abs(a-b) <= 1e-12*min(math.Abs(a), math.Abs(b)) }

// A Violation is a rule that a model breaks at some values of its parameters.
type Violation struct {
	Node          *document.Node
	Cause, Remedy string
	Constraint    string // rules such values out; empty if none would
	Rounding      bool   // the values are on the rule's edge, give or take rounding
}

// Err gives the violation as an error of the user's.
func (v *Violation) Err() error { return v.Node.Errorf("%s; %s", v.Cause, v.Remedy) }
