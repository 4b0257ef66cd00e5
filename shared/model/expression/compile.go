package expression

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/document"
)

// The limits of an expression.
const (
	MaxLength = 2000 // bytes
	MaxDepth  = 100  // operations within one another
)

var errNotArithmetic = errors.New("it is not arithmetic; use numbers, parameters, + - * / ^ and round brackets")

// Number compiles arithmetic such as "4 * Ne * T".
func (s *Scope) Number(text string) (*Expr, error) {
	if x, ok := document.Number(text); ok {
		return Literal(strings.TrimSpace(text), x), nil
	}
	return compile(text, s.number)
}

// Condition compiles a comparison such as "T1 < T2".
func (s *Scope) Condition(text string) (*Expr, error) { return compile(text, s.condition) }

// IsName reports whether a word can name a parameter.
func IsName(word string) bool {
	tree, err := parse(word)
	name, ok := tree.(*ast.IdentifierNode)
	return err == nil && ok && name.Value == word && word != "Infinity"
}

func compile(text string, build func(ast.Node, int) (*term, error)) (*Expr, error) {
	text = strings.Join(strings.Fields(text), " ")
	tree, err := parse(text)
	var root *term
	if err == nil {
		root, err = build(tree, 0)
	}
	if err != nil {
		return nil, fmt.Errorf("in %q, %w", document.Shorten(text), err)
	}
	return &Expr{Text: text, root: *root}, nil
}

// thousands finds a comma that cannot part arguments, as in max(N, 10,000).
var thousands = regexp.MustCompile(`\d,0\d\d\b`)

// parse borrows the grammar of expr, less its strings, comments and collections.
func parse(text string) (ast.Node, error) {
	if len(text) > MaxLength {
		return nil, fmt.Errorf("the length is past the limit of %d characters; give its parts names under parameters", MaxLength)
	}
	for _, c := range text {
		if !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune(" _.,()+-*/^<>=!&|", c) {
			return nil, fmt.Errorf("the character %q (%U) has no meaning; use + - * / ^ and round brackets", c, c)
		}
	}
	if strings.Contains(text, "//") || strings.Contains(text, "/*") {
		return nil, errNotArithmetic
	}
	if strings.Contains(text, ",") && !strings.Contains(text, "(") || thousands.MatchString(text) {
		return nil, errors.New("a comma has no meaning; write numbers as 10000 or 0.5")
	}
	if strings.Count(text, "(") != strings.Count(text, ")") {
		return nil, errors.New("the brackets do not pair up; close them, and inside { } or [ ] put quotes around an expression that holds a comma")
	}
	tree, err := parser.Parse(text)
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		return nil, fmt.Errorf("the syntax is wrong at character %d; write a product as 2 * N, and a number as 1000 or 1e-8", syntax.Column+1)
	} else if err != nil {
		return nil, errNotArithmetic
	}
	return tree.Node, nil
}

func (s *Scope) number(node ast.Node, depth int) (*term, error) {
	if depth > MaxDepth {
		return nil, fmt.Errorf("operations nest past the limit of %d; give its parts names under parameters", MaxDepth)
	}
	switch n := node.(type) {
	case *ast.IntegerNode:
		return &term{value: float64(n.Value)}, nil
	case *ast.FloatNode:
		return &term{value: n.Value}, nil
	case *ast.IdentifierNode:
		return s.name(n.Value)
	case *ast.UnaryNode:
		if n.Operator == "not" || n.Operator == "!" {
			return nil, errors.New("`not` applies to a number here; put the comparison in brackets, as in not (N + 1 < M)")
		}
		if n.Operator == "-" || n.Operator == "+" {
			return binary(arithmetic[n.Operator], s.number, &ast.IntegerNode{}, n.Node, depth)
		}
	case *ast.BinaryNode:
		if operation := arithmetic[n.Operator]; operation != nil {
			return binary(operation, s.number, n.Left, n.Right, depth)
		}
	case *ast.BuiltinNode:
		return s.call(n.Name, n.Arguments, depth)
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			return s.call(callee.Value, n.Arguments, depth)
		}
	}
	return nil, errNotArithmetic
}

func (s *Scope) name(name string) (*term, error) {
	if t, ok := s.names[name]; ok {
		return &t, nil
	}
	if len(s.names) == 0 {
		return nil, fmt.Errorf("%q is not a number or a parameter; write a number, or define it under parameters", document.Shorten(name))
	}
	return nil, fmt.Errorf("%q is not a parameter; the nearest is %q, and a parameter must be defined above any other that uses it",
		document.Shorten(name), fault.Nearest(name, s.sorted()))
}

func (s *Scope) call(name string, arguments []ast.Node, depth int) (*term, error) {
	switch f, g := unary[name], variadic[name]; {
	case f != nil && len(arguments) == 1:
		return binary(func(a, _ float64) float64 { return f(a) }, s.number, arguments[0], &ast.IntegerNode{}, depth)
	case f != nil:
		return nil, fmt.Errorf("%s has %d arguments; give it one", name, len(arguments))
	case g != nil && len(arguments) == 2:
		return binary(g, s.number, arguments[0], arguments[1], depth)
	case g != nil && len(arguments) > 2:
		return binary(g, s.number, arguments[0], &ast.BuiltinNode{Name: name, Arguments: arguments[1:]}, depth)
	case g != nil:
		return nil, fmt.Errorf("%s has %d arguments; give it two or more", name, len(arguments))
	}
	known := slices.Concat(slices.Sorted(maps.Keys(unary)), slices.Sorted(maps.Keys(variadic)))
	return nil, fmt.Errorf("%q is not a function; use %s, and write a product with *", document.Shorten(name), document.Alternatives(known))
}

func (s *Scope) condition(node ast.Node, depth int) (*term, error) {
	switch n := node.(type) {
	case *ast.UnaryNode:
		if n.Operator == "not" || n.Operator == "!" {
			inner, err := s.condition(n.Node, depth+1)
			if err != nil {
				return nil, err
			}
			return apply(arithmetic["-"], &term{value: 1}, inner), nil
		}
	case *ast.BinaryNode:
		if operation := comparisons[n.Operator]; operation != nil {
			// The grammar binds `not` to the first operand, where people mean the comparison.
			if not, ok := n.Left.(*ast.UnaryNode); ok && (not.Operator == "not" || not.Operator == "!") {
				compared := &ast.BinaryNode{Operator: n.Operator, Left: not.Node, Right: n.Right}
				return s.condition(&ast.UnaryNode{Operator: "not", Node: compared}, depth)
			}
			t, err := binary(operation, s.number, n.Left, n.Right, depth)
			if err == nil && !t.constant() {
				t.sense = senses[n.Operator]
			}
			return t, err
		}
		if operation := connectives[n.Operator]; operation != nil {
			return binary(operation, s.condition, n.Left, n.Right, depth)
		}
	}
	return nil, errors.New("nothing is compared; write a condition such as T1 < T2")
}

func binary(operation func(a, b float64) float64, operand func(ast.Node, int) (*term, error), left, right ast.Node, depth int) (*term, error) {
	a, err := operand(left, depth+1)
	if err != nil {
		return nil, err
	}
	b, err := operand(right, depth+1)
	if err != nil {
		return nil, err
	}
	return apply(operation, a, b), nil
}

func apply(operation func(a, b float64) float64, a, b *term) *term {
	if a.constant() && b.constant() {
		return &term{value: operation(a.value, b.value)}
	}
	return &term{operation: operation, a: a, b: b}
}

// Read compiles the number at a node. It returns nil for a nil or mistaken node.
func (s *Scope) Read(r *document.Reader, n *document.Node) *Expr {
	if n == nil || r.Err != nil {
		return nil
	}
	if n.Kind != document.Scalar {
		remedy := "it must be a number or an expression"
		if n.Get("uniform") != nil || n.Get("loguniform") != nil {
			remedy = "give the prior a name under parameters, and write that name here"
		}
		r.Fail(n, "found %s; %s", n, remedy)
		return nil
	}
	e, err := s.Number(n.Text)
	if err != nil {
		r.Fail(n, "%w", err)
	}
	return e
}

// Show writes a number for people: six digits at most, and no exponent from 0.0001 to a thousand million.
func Show(x float64) string {
	if x >= 1e6 && x < 1e9 {
		return fmt.Sprintf("%.0f", x)
	}
	return strings.NewReplacer("e-0", "e-", "e+0", "e", "e+", "e", "+Inf", "infinite").Replace(fmt.Sprintf("%.6g", x))
}
