package analysis

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/document"
	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/model/expression"
	"github.com/demeflow/demeflow/shared/model/prior"
)

// A setting is a number outside the graph that may depend on the draw.
type setting struct {
	*expression.Setting
	field func(*Scenario) *float64
}

type sampleTime struct {
	*expression.Setting
	deme int
}

// modelName is safe as a folder's name, a column's value and a subject's token. A bound on its length here would take 6 ms to compile.
var modelName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_+-]*$`)

func (a *Analysis) readModels(r *document.Reader) {
	models := a.root.Get("models")
	if models == nil {
		a.Models = []Model{a.readModel(r, nil)}
		a.Models[0].Weight = 1
		return
	}
	entries := r.Entries(models)
	switch {
	case a.root.Get("demography") != nil:
		r.Fail(models, "the file has both demography and models; move the demography into a model, or remove models")
	case len(entries) == 0:
		r.Fail(models, "no model is listed; give each a name and a demography")
	case len(entries) > MaxModels:
		r.Fail(models, "more than the limit of %d models; compare fewer", MaxModels)
	}
	var total float64
	for i, n := range entries {
		r.Keys(n, "parameters", "constraints", "demography", "weight", "group")
		r.Need(n, "demography", "the model's Demes graph, or the path of one")
		if !modelName.MatchString(n.Name) || utf8.RuneCountInString(n.Name) > 64 {
			r.Fail(n, "%q cannot name a model, as it also names a folder; use up to 64 letters, digits, _, + and -", document.Shorten(n.Name))
		}
		if slices.ContainsFunc(entries[:i], func(other *document.Node) bool { return strings.EqualFold(other.Name, n.Name) }) {
			r.Fail(n, "the name differs from another model's only in case, so their folders could collide; rename one")
		}
		if (n.Get("weight") == nil) != (entries[0].Get("weight") == nil) {
			r.Fail(n, "only some models have a weight; give one to every model, or to none for equal weights")
		}
		if r.Err != nil {
			return
		}
		m := a.readModel(r, n)
		m.Name, m.Group, m.Weight = n.Name, r.Text(n.Get("group")), 1
		sum := sha256.Sum256([]byte(m.Name))
		m.Key = binary.BigEndian.Uint64(sum[:])
		if weight := n.Get("weight"); weight != nil {
			m.Weight = r.Float(weight, 1e-9, 1e9)
		}
		a.Models, total = append(a.Models, m), total+m.Weight
	}
	for i := range a.Models {
		a.Models[i].Weight /= total
	}
}

// readModel reads an entry of `models`, or the file's only model if own is nil.
func (a *Analysis) readModel(r *document.Reader, own *document.Node) Model {
	var parameters, constraints []*document.Node
	for _, owner := range []*document.Node{a.root, own} {
		if n := owner.Get("parameters"); !n.Is(document.Null) {
			parameters = append(parameters, r.Entries(n)...)
		}
		if n := owner.Get("constraints"); !n.Is(document.Null) {
			constraints = append(constraints, document.OneOrMore(n)...)
		}
	}
	var m Model
	var scope *expression.Scope
	m.Prior, scope = prior.Read(r, parameters, constraints)

	graph := a.root.Get("demography")
	if own != nil {
		graph = own.Get("demography")
	}
	switch {
	case r.Err != nil:
	case a.Search != nil: // Its error comes after those of the rates, which a search needs too.
	case graph == nil:
		m.missing = a.Errorf("", "demography is missing; add a Demes graph or the path of one, or start from `demeflow init`")
	default:
		m.graph = demography.Compile(r, graph, scope)
		m.Demes = m.graph.Names()
		a.readSampleTimes(r, &m, scope, own)
	}
	a.readSettings(r, &m, scope)
	return m
}

func (a *Analysis) readSampleTimes(r *document.Reader, m *Model, scope *expression.Scope, own *document.Node) {
	for _, n := range r.Entries(a.root.Get("samples")) {
		if r.Err != nil {
			return
		}
		deme := slices.Index(m.Demes, n.Name)
		if deme < 0 {
			where := "the demography"
			if own != nil {
				where = "model " + own.Name
			}
			r.Fail(n, "%s has no deme %q; the nearest is %q", where, document.Shorten(n.Name), fault.Nearest(n.Name, m.Demes))
		}
		if time := scope.Setting(r, n.Get("time"), expression.NonNegative); time != nil {
			m.samples = append(m.samples, sampleTime{time, deme})
		}
	}
}

var (
	perBase = expression.Range{Zero: true, Most: 1}
	spread  = expression.Range{Zero: true, Most: 100}
	depths  = expression.Range{Most: 10_000}
)

// readSettings compiles the numbers of `genome` and `data` in one model's scope.
func (a *Analysis) readSettings(r *document.Reader, m *Model, scope *expression.Scope) {
	read := func(n *document.Node, allowed expression.Range, q *Quantity, field func(*Scenario) *float64) {
		s := scope.Setting(r, n, allowed)
		if s == nil {
			return
		}
		m.settings = append(m.settings, setting{s, field})
		// A constant that differs between models is not known before the draw either.
		if !s.Constant() || q.Free || q.Text != "" && q.Value != s.Eval(nil) {
			*q = Quantity{Text: s.Text, Free: true}
		} else {
			*q = Quantity{Text: s.Text, Value: s.Eval(nil)}
		}
	}
	genome, data, g, d := a.root.Get("genome"), a.root.Get("data"), &a.Genome, &a.Data
	mean := func(key, flag, remedy string) *document.Node {
		n := genome.Get(key)
		if a.bare {
			remedy = "give it with " + flag
		}
		if n == nil && m.missing == nil {
			m.missing = a.Errorf("genome", "%s is missing; %s", key, remedy)
		}
		if n.Is(document.Map) {
			return n.Get("mean")
		}
		return n
	}
	read(mean("mutation_rate", "--mutation-rate", "add the rate per base and generation under genome"),
		perBase, &g.Mutation.Mean, func(s *Scenario) *float64 { return &s.MutationRate })
	read(mean("recombination_rate", "--recombination-rate", "add the rate per base and generation under genome, or 0 for none within loci"),
		perBase, &g.Recombination.Mean, func(s *Scenario) *float64 { return &s.RecombinationRate })
	read(genome.Get("mutation_rate", "cv"), spread, &g.Mutation.CV, func(s *Scenario) *float64 { return &s.MutationCV })
	read(genome.Get("recombination_rate", "cv"), spread, &g.Recombination.CV, func(s *Scenario) *float64 { return &s.RecombinationCV })
	read(genome.Get("size_cv"), spread, &g.SizeCV, func(s *Scenario) *float64 { return &s.SizeCV })
	read(genome.Get("migration_cv"), spread, &g.MigrationCV, func(s *Scenario) *float64 { return &s.MigrationCV })
	read(data.Get("switch_error"), expression.Share, new(Quantity), func(s *Scenario) *float64 { return &s.SwitchError })
	read(data.Get("ancestral_error"), expression.Share, new(Quantity), func(s *Scenario) *float64 { return &s.AncestralError })
	if d.Sequencing == nil {
		return
	}
	read(data.Get("sequencing", "error_rate"), expression.Share, &d.Sequencing.ErrorRate, func(s *Scenario) *float64 { return &s.ErrorRate })
	if !d.Sequencing.Observed {
		read(data.Get("sequencing", "depth"), depths, &d.Sequencing.Depth, func(s *Scenario) *float64 { return &s.Depth })
	}
}

// Free returns the names of the parameters that have priors.
func (m Model) Free() []string { return m.Prior.Names()[:len(m.Prior.Free)] }

// Path returns where one of the model's files lies in the output folder.
func (m Model) Path(name string) string {
	if m.Name == "" {
		return name
	}
	return "models/" + m.Name + "/" + name
}

// Wrap names the model in an error, if it is one of several.
func (m Model) Wrap(err error) error {
	if m.Name == "" {
		return err
	}
	return fmt.Errorf("model %s: %w", m.Name, err)
}

// Names returns the names of the models.
func (a *Analysis) Names() []string {
	var names []string
	for _, m := range a.Models {
		names = append(names, m.Name)
	}
	return names
}

// Weights returns the prior probabilities of the models.
func (a *Analysis) Weights() []float64 {
	var weights []float64
	for _, m := range a.Models {
		weights = append(weights, m.Weight)
	}
	return weights
}

// Apportion returns the model whose count is furthest behind its weight. Taking that one each time
// keeps every run of choices in proportion (Webster's method).
func Apportion(counts []int, weights []float64) int {
	next := 0
	for m := range counts {
		if weights[m]*(float64(counts[next])+0.5) > weights[next]*(float64(counts[m])+0.5) {
			next = m
		}
	}
	return next
}
