package search

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/demography"
)

// at returns the key of a branch's or a pair's parameter.
func at(what string, clades ...clade) string { return fmt.Sprint("/", what, clades) }

const (
	// founding is the share of a branch that its founders' bottleneck lasts. A spectrum sees only its length over its size.
	founding = 0.02
	// The root can change size up to so many times the oldest split's bound.
	beyondSplits = 3
	walkEpochs   = 36
	// smoothestWalk is the standard deviation of log size over a unit of log time.
	smoothestWalk = 0.25
	// Swings have this standard deviation of log size, and their correlation falls by e over this span of log time.
	swingSD, swingMemory = 1, 0.7
)

// pulseShares go up to a half, so that a population's line follows its larger source.
var pulseShares = uniform(0.02, 0.5)

// A span is the times between which a branch's events lie.
type span struct {
	young, old quantity
	recent     bool // young only stands in for the present, and old is a split
}

// event adds a time within the span.
func (s span) event(w *writer, key, name string) quantity {
	if s.recent {
		return w.after(key, name, s.young, s.old)
	}
	return w.between(key, name, s.young, s.old)
}

func (h *history) write(w *writer) {
	w.graph.TimeUnits = "generations"
	demes, taken := map[clade]string{}, slices.Clone(h.names)
	spans := map[clade]span{}
	earliest, latest := number(beyondSplits*h.times.High), number(h.times.Low/2)
	for _, branch := range slices.Backward(h.tree) {
		parent := h.tree.parent(branch)
		s, deme := span{latest, earliest, branch.leaf() && parent != 0}, demography.SketchDeme{Name: h.label(branch)}
		if parent != 0 {
			s.old, deme.Ancestors = spans[parent].young, []string{demes[parent]}
		}
		end := ""
		if !branch.leaf() {
			deme.Name = unique(&taken, deme.Name)
			if name := "T_" + h.sides(branch); parent == 0 {
				s.young = w.parameter(at("T", branch), name, h.times, h.size)
			} else {
				s.young = w.after(at("T", branch), name, latest, s.old)
			}
			end = s.young.text
		}
		deme.Epochs = h.epochs(w, branch, s, end)
		demes[branch], spans[branch] = deme.Name, s
		w.graph.Demes = append(w.graph.Demes, deme)
	}
	// The populations come last, in their own order.
	slices.SortStableFunc(w.graph.Demes, func(a, b demography.SketchDeme) int {
		return slices.Index(h.names, a.Name) - slices.Index(h.names, b.Name)
	})
	for _, p := range h.orderedFlows() {
		h.writeFlow(w, p, demes, spans)
	}
	if h.ghost != 0 {
		root, name := w.graph.Demes[0], unique(&taken, "unsampled")
		time := w.after("/ghost time", "T_from_unsampled", latest, spans[h.ghost].old)
		start := w.between("/ghost start", "T_unsampled", spans[h.tree.root()].young, earliest)
		share := w.parameter("/ghost share", "f_from_unsampled", pulseShares, 0.1)
		w.graph.Demes = append(w.graph.Demes, demography.SketchDeme{
			Name: name, Start: start.text, Ancestors: []string{root.Name}, Epochs: []demography.SketchEpoch{{Size: root.Epochs[0].Size}},
		})
		w.graph.Pulses = append(w.graph.Pulses,
			demography.SketchPulse{Sources: []string{name}, Proportions: []string{share.text}, Dest: demes[h.ghost], Time: time.text})
	}
	for i, s := range h.family.settings {
		if h.settings[i] {
			s.write(w)
		}
	}
}

// epochs returns a branch's, oldest first.
func (h *history) epochs(w *writer, branch clade, s span, end string) []demography.SketchEpoch {
	label := h.label(branch)
	if h.shapes[branch] >= smoothWalk {
		return h.walk(w, branch)
	}
	now := w.parameter(at("N", branch), "N_"+label, h.sizes, h.size)
	last := demography.SketchEpoch{Size: now.text, End: end}
	if h.shapes[branch] == steady {
		return []demography.SketchEpoch{last}
	}
	if h.shapes[branch] == founder {
		drift := w.parameter(at("F", branch), "drift_founding_"+label, logUniform(0.02, 2), 0.1)
		length := s.old.text
		if end != "" {
			length = "(" + s.old.text + " - " + end + ")"
		}
		size := w.define("", "N_founders_"+label, fmt.Sprintf("%g * %s / %s", founding/float64(h.ploidy), length, drift.text))
		return []demography.SketchEpoch{{Size: size, End: fmt.Sprintf("%s - %g * %s", s.old.text, founding, length)}, last}
	}
	before := h.earlierSize(w, at("N before", branch), "N_before_"+label, now)
	if h.shapes[branch] == growth || h.shapes[branch] == lateGrowth {
		last.Size, last.EndSize = before.text, now.text
	}
	if h.shapes[branch] == growth {
		return []demography.SketchEpoch{last}
	}
	event := s.event
	if branch == h.tree.root() && !branch.leaf() {
		event = func(w *writer, key, name string) quantity { return w.before(key, name, s.young, s.old) }
	}
	change := event(w, at("T change", branch), "T_change_"+label)
	epochs := []demography.SketchEpoch{{Size: before.text, End: change.text}, last}
	if h.shapes[branch] == twoChanges {
		size := h.earlierSize(w, at("N earlier", branch), "N_earlier_"+label, before)
		time := w.between(at("T earlier", branch), "T_earlier_"+label, change, s.old)
		epochs = slices.Insert(epochs, 0, demography.SketchEpoch{Size: size.text, End: time.text})
	}
	return epochs
}

// sizeFactors is the prior of a size over the next one on its branch. Were it as wide as that of a size, the
// evidence would all but rule out the moderate changes that data cannot see, and that move a split the most.
var sizeFactors = analysis.Range{Text: "{lognormal: {median: 1, sdlog: 1.4, min: 0.002, max: 500}}", Low: 0.002, High: 500}

// earlierSize adds the size before a later one.
func (h *history) earlierSize(w *writer, key, name string, later quantity) quantity {
	if h.ownSizes {
		return w.parameter(key, name, h.sizes, later.value)
	}
	factor := w.parameter("", "factor_"+name, sizeFactors, w.value(key, later.value)/later.value)
	return quantity{w.define(key, name, later.text+" * "+factor.text), later.value * factor.value}
}

// walkTime returns when the k-th epoch back from the present begins.
func (f *family) walkTime(k int) float64 {
	return f.times.Low * math.Pow(f.times.High/f.times.Low, float64(k)/(walkEpochs-2))
}

// walk anchors the sizes in the middle, where the data say most, and steps outwards.
func (h *history) walk(w *writer, branch clade) []demography.SketchEpoch {
	const anchor = walkEpochs * 2 / 3
	epochs, sizes := make([]demography.SketchEpoch, walkEpochs), make([]quantity, walkEpochs)
	name := func(k int) string { return fmt.Sprintf("N_%d_%s", k+1, h.label(branch)) }
	key := func(k int) string { return "/walk " + strconv.Itoa(k) }
	step := func(k int, from quantity, sd float64) quantity {
		normal := analysis.Range{Text: fmt.Sprintf("{normal: {mean: 0, sd: %.3g, min: -%.3g, max: %.3[2]g}}", sd, 6*sd), Low: -3 * sd, High: 3 * sd}
		change := w.parameter("", "step_"+name(k), normal, math.Log(w.value(key(k), from.value)/from.value))
		return quantity{w.define(key(k), name(k), from.text+" * exp("+change.text+")"), from.value * math.Exp(change.value)}
	}
	stride := math.Log(h.walkTime(1) / h.walkTime(0))
	var next func(k int, last quantity) quantity
	if h.shapes[branch] == swings {
		level, kept := w.parameter("/level", "N_level_"+h.label(branch), h.sizes, h.size), math.Exp(-stride/swingMemory)
		sizes[anchor] = step(anchor, level, swingSD)
		next = func(k int, last quantity) quantity {
			drawnBack := fmt.Sprintf("%s * (%s / %[1]s) ^ %.3[3]g", level.text, last.text, kept)
			return step(k, quantity{drawnBack, level.value * math.Pow(last.value/level.value, kept)}, swingSD*math.Sqrt(1-kept*kept))
		}
	} else {
		sizes[anchor] = w.parameter(key(anchor), name(anchor), h.sizes, h.size)
		sd := smoothestWalk * math.Exp2(float64(h.shapes[branch]-smoothWalk)) * math.Sqrt(stride)
		next = func(k int, last quantity) quantity { return step(k, last, sd) }
	}
	for _, way := range []int{1, -1} {
		for k := anchor + way; k >= 0 && k < walkEpochs; k += way {
			sizes[k] = next(k, sizes[k-way])
		}
	}
	for k, size := range sizes {
		epochs[k].Size = size.text
		if k > 0 {
			epochs[k].End = fmt.Sprintf("%.4g", h.walkTime(k-1))
		}
	}
	slices.Reverse(epochs)
	return epochs
}

func (h *history) writeFlow(w *writer, p pair, demes map[clade]string, spans map[clade]span) {
	f, a, b := h.flows[p], spans[p[0]], spans[p[1]]
	both := span{extreme("max", a.young, b.young), extreme("min", a.old, b.old), a.recent && b.recent}
	if p[0].leaf() != p[1].leaf() { // The population's bound only stands in for the present.
		both.young = spans[p[oneIf(p[0].leaf())]].young
	}
	labels := h.label(p[0]) + "_" + h.label(p[1])
	var m demography.SketchMigration
	switch f.timing {
	case recent:
		m.Start = both.event(w, at("T flow", p[0], p[1]), "T_contact_"+labels).text
	case early:
		m.End = both.event(w, at("T flow", p[0], p[1]), "T_isolation_"+labels).text
	}
	for _, route := range f.routes(p) {
		way := h.label(route[0]) + "_to_" + h.label(route[1])
		m.Source, m.Dest = demes[route[0]], demes[route[1]]
		switch {
		case f.timing == pulse:
			share := w.parameter(at("f", p[0], p[1]), "f_"+way, pulseShares, 0.1)
			time := both.event(w, at("T flow", p[0], p[1]), "T_pulse_"+way)
			w.graph.Pulses = append(w.graph.Pulses,
				demography.SketchPulse{Sources: []string{m.Source}, Proportions: []string{share.text}, Dest: m.Dest, Time: time.text})
			continue
		case f.direction != even:
			m.Rate = w.parameter(at("m", route[0], route[1]), "m_"+way, h.migration, 0.1/h.size).text
		case m.Rate == "":
			m.Rate = w.parameter(at("m", p[0], p[1]), "m_"+labels, h.migration, 0.1/h.size).text
		}
		w.graph.Migrations = append(w.graph.Migrations, m)
	}
}

// extreme returns the "min" or the "max" of two quantities.
func extreme(which string, a, b quantity) quantity {
	if a.text == b.text {
		return a
	}
	value := max(a.value, b.value)
	if which == "min" {
		value = min(a.value, b.value)
	}
	return quantity{which + "(" + a.text + ", " + b.text + ")", value}
}

func oneIf(is bool) int {
	if is {
		return 1
	}
	return 0
}
