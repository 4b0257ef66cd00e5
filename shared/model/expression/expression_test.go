package expression_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/demeflow/demeflow/shared/model/expression"
	"github.com/demeflow/demeflow/shared/testkit"
)

var variables = []float64{2, 0.5}

func scope() *expression.Scope {
	s := &expression.Scope{}
	s.SetVariable("N", 0)
	s.SetVariable("T", 1)
	s.SetConstant("NA", 1000)
	s.SetConstant("len", 7) // A function of the library whose grammar we borrow.
	return s
}

func TestNumbers(t *testing.T) {
	for text, want := range map[string]float64{
		"1e-8": 1e-8, "1.E3": 1000, "10_000": 10000, "010": 10, "010 + 1": 11, ".5": 0.5, "1/2": 0.5, "2 * NA * (T + N)": 5000,
		"-N^2": -4, "N ** -1": 0.5, "2^3^2": 512, "10 - 4 - N": 4, "8 / N / 2": 2, "len + 1": 8, "4000000000 * 4000000000": 1.6e19,
		"max(1, N, T)": 2, "min(N, T)": 0.5, "log10(NA)": 3, "sqrt(8 * N)": 4, "exp(log(N))": 2, "abs(-T)": 0.5, "round(2.6)": 3, "N *\n T": 1,
	} {
		e, err := scope().Number(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := e.Eval(variables); !(math.Abs(got-want) <= 1e-14*math.Abs(want)) {
			t.Errorf("%s = %v, want %v", text, got, want)
		}
	}
}

func TestConditions(t *testing.T) {
	for text, want := range map[string]bool{
		"T < N": true, "N < T": false, "0 < T < N": true, "0 < N < T": false, "3 > N >= 2": true, "T < N and N > 3": false,
		"T > N or N == 2": true, "not (T > N)": true, "log(-N) < 1": false, "not (log(-N) < 1)": false, "N > 1 or log(-N) < 1": true,
	} {
		e, err := scope().Condition(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if e.Holds(variables) != want {
			t.Errorf("%s is not %v", text, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"2N": "write a product as 2 * N", "Na": `the nearest is "NA"`, "N // 2": "not arithmetic", "N /* 2 */": "not arithmetic",
		"10,000": "a comma", "max(N, 10,000)": "a comma", "5%": "'%'", "1e−8": "U+2212", "ln(N)": "not a function", "max(N": "do not pair", "N < T": "not arithmetic",
		"N.x": "not arithmetic", "log(N, 2)": "give it one", "": "syntax", "true": "not arithmetic", "10 000": "syntax",
		strings.Repeat("N+", 200) + "N": "limit of 100", strings.Repeat("(", 1e5): "limit of 2000",
	} {
		if _, err := scope().Number(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %q", text, err, want)
		}
	}
}

func TestAgreesWithGoArithmetic(t *testing.T) {
	var grow func(t *rapid.T, depth int) (string, float64)
	grow = func(t *rapid.T, depth int) (string, float64) {
		kind := rapid.IntRange(0, 5).Draw(t, "kind")
		if depth == 0 || kind > 3 {
			if kind%2 == 0 {
				return "T", variables[1]
			}
			x := rapid.Float64Range(1e-9, 1e9).Draw(t, "number")
			return fmt.Sprint(x), x
		}
		left, a := grow(t, depth-1)
		right, b := grow(t, depth-1)
		return fmt.Sprintf("(%s %c %s)", left, "+-*/"[kind], right), [...]float64{a + b, a - b, a * b, a / b}[kind]
	}
	testkit.Property(t, func(t *rapid.T) {
		text, want := grow(t, 5)
		e, err := scope().Number(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := e.Eval(variables); got != want && !(math.IsNaN(got) && math.IsNaN(want)) {
			t.Fatalf("%s = %v, want %v", text, got, want)
		}
	})
}
