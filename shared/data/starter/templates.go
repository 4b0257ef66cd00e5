package starter

import (
	"fmt"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/format/document"
)

// A Template is a kind of history.
type Template struct {
	Name        string
	Populations int
	Summary     string // with the populations as A, B and C
	ordered     bool   // it matters which population comes last
	build       func(m *model, demes []string)
}

// Templates lists the histories that [Write] knows.
var Templates = []Template{
	{"size-change", 1, "A changes size once", false, sizeChange},
	{"split", 2, "A and B split, and stay isolated", false, split},
	{"migration", 2, "A and B split, and go on exchanging migrants", false, splitWithMigration},
	{"secondary-contact", 2, "A and B split, stay isolated, then exchange migrants", false, secondaryContact},
	{"founder", 2, "a few founders from A start B, which grows", true, founder},
	{"tree", 3, "A and B are sisters, and C split off first", true, tree},
	{"tree-migration", 3, "that tree, with migration between the sisters", true, treeWithMigration},
	{"admixture", 3, "A and B split, then mix to form C", true, admixture},
}

// MostPopulations is the most that any template takes.
const MostPopulations = 3

// Find returns the templates of these names, which must all take one number of populations.
func Find(names []string) ([]*Template, error) {
	known := make([]string, len(Templates))
	for i, t := range Templates {
		known[i] = t.Name
	}
	if slices.Contains(names, Search.Name) {
		if len(names) > 1 {
			return nil, fmt.Errorf("%s covers the other templates; name it alone", Search.Name)
		}
		return []*Template{&Search}, nil
	}
	var found []*Template
	for _, name := range names {
		i := slices.Index(known, name)
		switch {
		case i < 0:
			return nil, fmt.Errorf("there is no template %q; choose %s", name, document.Alternatives(append([]string{Search.Name}, known...)))
		case len(found) > 0 && found[0].Populations != Templates[i].Populations:
			return nil, fmt.Errorf("%s and %s take different numbers of populations; compare templates for the same number",
				found[0].Name, name)
		case !slices.Contains(found, &Templates[i]):
			found = append(found, &Templates[i])
		}
	}
	return found, nil
}

// A model is a template filled in with the names of demes.
type model struct {
	name, group string
	Scales
	parameters        []line
	constraints       []string
	demes, migrations []string
	taken             []string // the names of the sampled demes
	rootChanges       bool     // the oldest deme changes size
}

func (m *model) parameter(name, value, comment string) string {
	m.parameters = append(m.parameters, line{key: name, value: value, comment: comment})
	return name
}

func (m *model) size(deme string) string {
	return m.parameter("N_"+deme, m.Sizes().String(), "effective size of "+deme)
}

func (m *model) time(name, what string) string {
	return m.parameter(name, m.Times().String(), "generations since "+what)
}

// unsampled returns a name for an ancestor that no population has.
func (m *model) unsampled(name string) string {
	for slices.Contains(m.taken, name) {
		name += "_"
	}
	return name
}

func (m *model) deme(name string, fields ...string) {
	m.demes = append(m.demes, "- name: "+scalar(name))
	for _, field := range fields {
		m.demes = append(m.demes, "  "+field)
	}
}

// steady adds a deme of one size. It descends from ancestor and ends at end, if they are given.
func (m *model) steady(name, ancestor, end string) {
	epoch := "start_size: " + m.size(name)
	if end != "" {
		epoch += ", end_time: " + end
	}
	fields := []string{"epochs: [{" + epoch + "}]"}
	if ancestor != "" {
		fields = slices.Insert(fields, 0, "ancestors: ["+scalar(ancestor)+"]")
	}
	m.deme(name, fields...)
}

// root adds the oldest deme, which no one sampled and which ends at end.
func (m *model) root(name, end string) {
	if !m.rootChanges {
		m.steady(name, "", end)
		return
	}
	size := m.size(name)
	earlier := m.parameter("N_"+m.unsampled("earlier"), m.Sizes().String(), "its size before a change, which would otherwise be taken for gene flow")
	change := m.parameter("T_earlier", m.Times().String(), "generations from that change to "+end)
	m.deme(name, "epochs:", fmt.Sprintf("  - {start_size: %s, end_time: %s + %s}", earlier, end, change),
		fmt.Sprintf("  - {start_size: %s, end_time: %s}", size, end))
}

// exchange adds migration in both directions, since start if that is given.
func (m *model) exchange(a, b, start string) {
	m.group = "gene flow"
	if start != "" {
		start = ", start_time: " + start
	}
	for _, pair := range [][2]string{{a, b}, {b, a}} {
		source, dest := pair[0], pair[1]
		rate := m.parameter("m_"+source+"_to_"+dest, m.Migration().String(),
			fmt.Sprintf("share of %s with parents in %s, each generation", dest, source))
		m.parameter("Nm_"+source+"_to_"+dest, "N_"+dest+" * "+rate, "migrants a generation")
		m.migrations = append(m.migrations, fmt.Sprintf("- {source: %s, dest: %s, rate: %s%s}", scalar(source), scalar(dest), rate, start))
	}
}

func sizeChange(m *model, demes []string) {
	past := m.parameter("N_"+m.unsampled("past"), m.Sizes().String(), "effective size before the change")
	now, time := m.size(demes[0]), m.time("T", "the change")
	m.deme(demes[0], "epochs:", fmt.Sprintf("  - {start_size: %s, end_time: %s}", past, time), "  - {start_size: "+now+"}")
}

func split(m *model, demes []string) {
	ancestor := m.unsampled("ancestor")
	m.root(ancestor, m.time("T", "the split"))
	m.steady(demes[0], ancestor, "")
	m.steady(demes[1], ancestor, "")
}

func splitWithMigration(m *model, demes []string) {
	split(m, demes)
	m.exchange(demes[0], demes[1], "")
}

func secondaryContact(m *model, demes []string) {
	split(m, demes)
	// A share, where a constraint would do, leaves T with the same prior as in the other templates.
	m.parameter("contact_share", "{uniform: [0.001, 0.5]}", "share of the time since the split that was spent in contact")
	m.exchange(demes[0], demes[1], m.parameter("T_contact", "contact_share * T", "generations since contact began"))
}

func founder(m *model, demes []string) {
	m.steady(demes[0], "", "")
	founders := m.parameter("N_"+m.unsampled("founders"), m.founders().String(), "effective number of founders")
	now, time := m.size(demes[1]), m.parameter("T_founding", m.foundingTimes().String(), "generations since the founding")
	m.deme(demes[1], "ancestors: ["+scalar(demes[0])+"]", "start_time: "+time,
		fmt.Sprintf("epochs: [{start_size: %s, end_size: %s}]", founders, now))
	m.constraints = append(m.constraints, founders+" < "+now)
}

func tree(m *model, demes []string) {
	ancestor, sisters := m.unsampled("ancestor"), m.unsampled("sisters")
	first, second := m.time("T", "the first split"), m.time("T_sisters", "the sisters split")
	m.root(ancestor, first)
	m.steady(sisters, ancestor, second)
	m.steady(demes[0], sisters, "")
	m.steady(demes[1], sisters, "")
	m.steady(demes[2], ancestor, "")
	m.constraints = append(m.constraints, second+" < "+first)
}

func treeWithMigration(m *model, demes []string) {
	tree(m, demes)
	m.exchange(demes[0], demes[1], "")
}

func admixture(m *model, demes []string) {
	ancestor := m.unsampled("ancestor")
	first, mixing := m.time("T", "the first split"), m.time("T_admixture", "the admixture")
	m.root(ancestor, first)
	m.steady(demes[0], ancestor, "")
	m.steady(demes[1], ancestor, "")
	share := m.parameter("f_"+demes[0], "{uniform: [0.05, 0.95]}", fmt.Sprintf("share of %s that came from %s", demes[2], demes[0]))
	m.deme(demes[2], fmt.Sprintf("ancestors: [%s, %s]", scalar(demes[0]), scalar(demes[1])),
		fmt.Sprintf("proportions: [%s, 1 - %[1]s]", share),
		"start_time: "+mixing, "epochs: [{start_size: "+m.size(demes[2])+"}]")
	m.group, m.constraints = "gene flow", append(m.constraints, mixing+" < "+first)
}

// models fills a template in. Unless the user has put the demes in order, it gives a model for
// each that could come last, so that the data choose and we do not.
func (t *Template) models(demes []string, inOrder, rootChanges bool, s Scales) []*model {
	if t == &Search {
		return nil
	}
	orders := [][]string{demes}
	for i := len(demes) - 2; i >= 0 && t.ordered && !inOrder; i-- {
		orders = append(orders, append(slices.Delete(slices.Clone(demes), i, i+1), demes[i]))
	}
	var models []*model
	for i, order := range orders {
		m := &model{name: strings.ReplaceAll(t.Name, "-", "_"), group: "isolation", Scales: s, taken: demes, rootChanges: rootChanges}
		if len(orders) > 1 {
			which := order[len(order)-1]
			if strings.HasPrefix(t.Name, "tree") {
				which = order[0] + "_" + order[1]
			}
			if len(which) > 40 {
				which = fmt.Sprint(i + 1)
			}
			m.name += "_" + which
		}
		t.build(m, order)
		models = append(models, m)
	}
	return models
}
