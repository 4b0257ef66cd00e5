package prior

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/demeflow/demeflow/shared/format/document"
	"github.com/demeflow/demeflow/shared/model/expression"
)

// The limits of one model.
const (
	MaxParameters  = 500 // constants and expressions included
	MaxConstraints = 500
	MaxBound       = 1e30 // in size, so that sums of squares and their products stay finite
)

// Read builds a prior from the entries of `parameters` and `constraints`, and returns with it the
// scope in which the model's other expressions are compiled.
func Read(r *document.Reader, parameters, constraints []*document.Node) (*Joint, *expression.Scope) {
	j, scope := &Joint{}, &expression.Scope{}
	if len(parameters) > MaxParameters {
		r.Fail(parameters[MaxParameters], "more than the limit of %d parameters in one model; make the model smaller", MaxParameters)
	}
	if len(constraints) > MaxConstraints {
		r.Fail(constraints[MaxConstraints], "more than the limit of %d constraints in one model; make the model smaller", MaxConstraints)
	}
	free := 0
	for _, n := range parameters {
		if n.Kind == document.Map {
			free++
		}
	}
	for _, n := range parameters {
		if r.Err != nil {
			return j, scope
		}
		switch {
		case !expression.IsName(n.Name), n.Name == "weight":
			r.Fail(n, "%q cannot name a parameter; use letters, digits and _, start with a letter, and avoid the words weight, and, or, not, in and if",
				document.Shorten(n.Name))
		case scope.Has(n.Name):
			r.Fail(n, "%s is already a shared parameter; rename this one, or move the shared one into the models that use it", n.Name)
		case n.Kind == document.Map:
			p := readPrior(r, n, scope)
			scope.SetVariable(n.Name, len(j.Free))
			j.Free = append(j.Free, p)
		case n.Kind == document.Scalar:
			j.readFormula(r, n, scope, free)
		default:
			r.Fail(n, "found %s; write a prior such as {uniform: [0, 1]}, a number or an expression", n)
		}
	}
	for _, n := range constraints {
		text := r.Text(n)
		if r.Err != nil {
			break
		}
		condition, err := scope.Condition(text)
		if err != nil {
			r.Fail(n, "%w", err)
		} else if condition.Constant() && !condition.Holds(nil) {
			r.Fail(n, "%s is false for these fixed values; change them, or remove the constraint", condition.Text)
		}
		j.constraints = append(j.constraints, formula{condition, n})
	}
	return j, scope
}

func (j *Joint) readFormula(r *document.Reader, n *document.Node, scope *expression.Scope, free int) {
	switch e := scope.Read(r, n); {
	case e == nil:
	case e.Constant():
		value := constant(r, n, scope)
		scope.SetConstant(n.Name, value)
		j.Fixed = append(j.Fixed, Constant{n.Name, value})
	default:
		scope.SetVariable(n.Name, free+len(j.derived))
		j.Derived, j.derived = append(j.Derived, n.Name), append(j.derived, formula{e, n})
	}
}

// constant reads a finite number, which may be an expression of constants.
func constant(r *document.Reader, n *document.Node, scope *expression.Scope) float64 {
	e := scope.Read(r, n)
	if e == nil {
		return 0
	}
	if !e.Constant() {
		r.Fail(n, "a prior cannot depend on another free parameter, as %s does; write a number here, and relate the two under constraints", e.Text)
		return 0
	}
	x := e.Eval(nil)
	if math.IsNaN(x) || math.IsInf(x, 0) {
		r.Fail(n, "%s is %v; it must be a finite number", e.Text, x)
	}
	return x
}

func readPrior(r *document.Reader, n *document.Node, scope *expression.Scope) Parameter {
	p := Parameter{Name: n.Name}
	r.Keys(n, "uniform", "loguniform", "normal", "lognormal", "gamma")
	if len(n.Items) != 1 {
		r.Fail(n, "has %d priors; write one, such as {uniform: [0, 1]}", len(n.Items))
	}
	if r.Err != nil {
		return p
	}
	family := n.Items[0]
	p.Log = family.Name == "loguniform" || family.Name == "lognormal"
	if family.Name == "uniform" || family.Name == "loguniform" {
		if !family.Is(document.List) || len(family.Items) != 2 {
			r.Fail(family, "needs exactly two bounds; write them as [1000, 50000], with no comma inside a number")
			return p
		}
		p.Low, p.High = constant(r, family.Items[0], scope), constant(r, family.Items[1], scope)
	} else {
		p.readShape(r, family, scope)
	}
	switch {
	case !(p.Low < p.High):
		r.Fail(family, "the lower bound %s is not below the upper bound %s; put the lower first, or write one number to fix the parameter",
			expression.Show(p.Low), expression.Show(p.High))
	case p.Log && p.Low <= 0:
		r.Fail(family, "the lower bound %s has no logarithm; give the bounds in natural units and above 0, or use uniform", expression.Show(p.Low))
	case max(-p.Low, p.High) > MaxBound || p.Log && p.Low < 1/MaxBound:
		r.Fail(family, "the bounds are too far apart to compute with; narrow them to within ±%g, and from %g on a log scale",
			MaxBound, 1/MaxBound)
	case p.High-p.Low < max(1/MaxBound, 1e-9*math.Abs(p.High)):
		r.Fail(family, "the bounds are too close together to compute with; write one number to fix the parameter")
	case p.shape != nil && r.Err == nil:
		p.shape.below = p.shape.law.CDF(p.ToScale(p.Low))
		p.shape.mass = p.shape.law.CDF(p.ToScale(p.High)) - p.shape.below
		if !(p.shape.mass >= 1e-6) {
			r.Fail(family, "less than a millionth of this distribution lies between min and max; check that all its numbers are in natural units")
		}
	}
	return p
}

// readShape reads a truncated normal, log-normal or gamma prior.
func (p *Parameter) readShape(r *document.Reader, n *document.Node, scope *expression.Scope) {
	keys := map[string][2]string{"normal": {"mean", "sd"}, "lognormal": {"median", "sdlog"}, "gamma": {"shape", "scale"}}[n.Name]
	form := fmt.Sprintf("{%s: {%s: …, %s: …, min: …, max: …}}", n.Name, keys[0], keys[1])
	if n.Kind != document.Map {
		r.Fail(n, "found %s; write %s", n, form)
	}
	r.Keys(n, keys[0], keys[1], "min", "max")
	number := func(key string, positive bool) float64 {
		value := r.Need(n, key, "it, as in "+form)
		x := constant(r, value, scope)
		if positive && value != nil && !(x > 0) {
			r.Fail(value, "is %s; it must be above 0", expression.Show(x))
		}
		return x
	}
	a, b := number(keys[0], n.Name != "normal"), number(keys[1], true)
	p.Low, p.High = number("min", false), number("max", false)
	p.shape = &truncated{words: fmt.Sprintf("%s (%s %s, %s %s)", n.Name, keys[0], expression.Show(a), keys[1], expression.Show(b))}
	switch n.Name {
	case "normal":
		p.shape.law = distuv.Normal{Mu: a, Sigma: b}
	case "lognormal":
		p.shape.law = distuv.Normal{Mu: math.Log(a), Sigma: b}
	default:
		p.shape.law = gamma{distuv.Gamma{Alpha: a, Beta: 1 / b}}
		if p.Low < 0 {
			r.Fail(n, "min is %s, but a gamma distribution has no negative values; write 0 or more", expression.Show(p.Low))
		}
		if a < 0.05 || a > 1e6 || math.IsInf(p.High/b, 0) {
			r.Fail(n, "this shape and scale cannot be computed accurately; use a shape from 0.05 to 1000000, or a normal or loguniform prior")
		}
	}
}
