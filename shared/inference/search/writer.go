package search

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/demeflow/demeflow/shared/inference/composite"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/demography"
)

// settings are values by keys, which mean the same in all of a family's candidates, as their names may not.
// A key that ends in [placed] gives an event's place between its bounds, and overrules its time.
type settings map[string]float64

const placed = "@"

// A frame is what all of a family's candidates share.
type frame struct {
	*analysis.Frame
	// derived adds values that a later candidate may start from.
	derived func(composite.Fit, settings)
}

// A writer makes a candidate's analysis, and one start for it.
type writer struct {
	frame        *frame
	known, guess settings
	graph        demography.Sketch
	lines        []string
	set          [][2]string
	taken        []string
	keys         map[string]string  // by name
	starts       map[string]float64 // likewise
}

// A quantity is an expression, and its value at the start.
type quantity struct {
	text  string
	value float64
}

func number(x float64) quantity { return quantity{fmt.Sprintf("%.3g", x), x} }

func (f *frame) newWriter(known, guess settings) *writer {
	return &writer{
		frame: f, known: known, guess: guess, taken: slices.Clone(f.Names), keys: map[string]string{}, starts: map[string]float64{},
	}
}

// unique returns a name that is not yet taken, and takes it.
func unique(taken *[]string, name string) string {
	for slices.Contains(*taken, name) {
		name += "_"
	}
	*taken = append(*taken, name)
	return name
}

func (w *writer) value(key string, otherwise float64) float64 {
	for _, s := range []settings{w.guess, w.known} {
		if x, ok := s[key]; ok {
			return x
		}
	}
	return otherwise
}

// define adds an expression, and returns its name.
func (w *writer) define(key, name, text string) string {
	name = unique(&w.taken, name)
	w.lines = append(w.lines, name+": "+text)
	w.keys[name] = key
	return name
}

// parameter adds one with a prior. It starts at its known value, or else at a usual one.
func (w *writer) parameter(key, name string, prior analysis.Range, usual float64) quantity {
	name = w.define(key, name, prior.Text)
	// A start on a bound would be slow to leave it.
	margin := math.Pow(prior.High/prior.Low, 0.005)
	if prior.Low <= 0 {
		margin = 1
	}
	w.starts[name] = min(max(w.value(key, usual), prior.Low*margin), prior.High/margin)
	return quantity{name, w.starts[name]}
}

func uniform(low, high float64) analysis.Range {
	return analysis.Range{Text: fmt.Sprintf("{uniform: [%g, %g]}", low, high), Low: low, High: high}
}

func logUniform(low, high float64) analysis.Range {
	return analysis.Range{Text: fmt.Sprintf("{loguniform: [%.3g, %.3g]}", low, high), Low: low, High: high}
}

// between adds a time that is even in its logarithm between two others. So no constraint is needed to keep events in order.
func (w *writer) between(key, name string, young, old quantity) quantity {
	return w.placed(key, name, young, old, 1)
}

// after is between for an event on a branch that reaches the present. The density of its log time rises as
// the square of its distance from the young bound, so that the prior is not spent on
// the last few generations, of which data say little.
func (w *writer) after(key, name string, young, old quantity) quantity {
	return w.placed(key, name, young, old, 3)
}

// before is between for an event above the root. Most of its prior lies near the split, where it matters.
func (w *writer) before(key, name string, young, old quantity) quantity {
	return w.placed(key, name, young, old, 2.0/3)
}

func (w *writer) placed(key, name string, young, old quantity, power float64) quantity {
	const usual = 0.7
	place, ok := w.guess[key+placed]
	if time := w.value(key, 0); !ok && time > 0 && old.value > young.value {
		place = math.Log(time/young.value) / math.Log(old.value/young.value)
	} else if !ok {
		place = math.Pow(w.value(key+placed, math.Pow(usual, power)), 1/power)
	}
	at := w.define(key+placed, "place_"+name, uniform(0.001, 0.995).Text)
	w.starts[at] = min(max(math.Pow(max(place, 0), power), 0.005), 0.985)
	exponent := at
	if power > 1 {
		exponent = fmt.Sprintf("(%s ^ (1 / %g))", at, power)
	} else if power < 1 {
		exponent = fmt.Sprintf("(%s ^ %g)", at, 1/power)
	}
	text := fmt.Sprintf("%s * (%s / %[1]s) ^ %[3]s", young.text, old.text, exponent)
	return quantity{w.define(key, name, strconv.Quote(text)), young.value * math.Pow(old.value/young.value, math.Pow(w.starts[at], 1/power))}
}

func (w *writer) text() string { return w.frame.Fill(w.lines, &w.graph, w.set) }

// start returns the values of a model's parameters. Those of the frame are known by their names.
func (w *writer) start(m *composite.Model) (values []float64) {
	for _, p := range m.Prior().Free {
		x, ok := w.starts[p.Name]
		if !ok {
			x = w.value(p.Name, p.Quantile(0.5))
		}
		values = append(values, x)
	}
	return values
}

// read returns a fit's values by their keys.
func (f *frame) read(fit composite.Fit, keys map[string]string) settings {
	known, names := settings{}, fit.Prior().Names()
	for j, x := range fit.Prior().AppendVariables(nil, fit.Values) {
		known[cmp.Or(keys[names[j]], names[j])] = x
	}
	if f.derived != nil && !fit.Failed() {
		f.derived(fit, known)
	}
	return known
}

// A setting is a feature outside the graph.
type setting struct {
	kind, key, words string // the kind names its parameter too
	prior            analysis.Range
	starts           []float64
	chance           float64
}

var genomeSettings = []setting{
	{"size_cv", "genome.size_cv", "variation in size between loci", uniform(0.05, 1), []float64{0.3, 0.6}, 0.15},
	{"migration_cv", "genome.migration_cv", "variation in migration between loci", uniform(0.1, 2), []float64{0.6, 1.2}, 0.1},
	{"ancestral_error", "data.ancestral_error", "misread ancestral alleles", logUniform(0.001, 0.2), []float64{0.005, 0.03}, 0.4},
}

// open reports whether an analysis leaves the setting to be added.
func (s *setting) open(a *analysis.Analysis) bool {
	return !a.Has(s.key) && (s.kind != "ancestral_error" || a.Data.Ancestral != "unknown")
}

func (s *setting) write(w *writer) {
	w.set = append(w.set, [2]string{s.key, w.parameter("/"+s.kind, s.kind, s.prior, s.starts[0]).text})
}

func (s *setting) guesses() (all []settings) {
	for _, x := range s.starts {
		all = append(all, settings{"/" + s.kind: x})
	}
	return all
}
