package search

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/model/expression"
)

// An addition is a feature that a user's model lacks. Its priors are relative to the model's own sizes and times,
// and it leaves the model's parameters their meaning: a size stays the mean over its epoch.
type addition struct {
	slot    string // additions of one slot exclude each other
	words   string // those of one slot may share them
	sizes   bool   // it only changes sizes
	chance  float64
	with    costly
	guesses []settings
	write   func(*writer)
}

// A menu lists the additions to one model.
type menu struct {
	sketch    *demography.Sketch
	ploidy    int
	sampled   []string
	additions []addition
}

func newMenu(a *analysis.Analysis, sketch *demography.Sketch, sampled []string) *menu {
	m := &menu{sketch: sketch, ploidy: a.Genome.Ploidy, sampled: sampled}
	for d, deme := range sketch.Demes {
		// Younger epochs come first, so that splitting one leaves the others their places.
		for k, epoch := range slices.Backward(deme.Epochs) {
			if epoch.EndSize == "" {
				m.resize(d, k)
			}
		}
	}
	m.flows()
	m.ghosts()
	for i := range genomeSettings {
		if s := &genomeSettings[i]; s.open(a) && (s.kind != "migration_cv" || len(sketch.Migrations) > 0) {
			with := costly{loci: oneIf(s.kind != "ancestral_error")}
			m.add(addition{s.kind, s.words, false, s.chance, with, s.guesses(), s.write})
		}
	}
	return m
}

func (m *menu) add(a addition) { m.additions = append(m.additions, a) }

// bracketed makes an expression safe inside another.
func bracketed(text string) string {
	if expression.IsName(text) {
		return text
	}
	return "(" + text + ")"
}

// inTime turns a size into a time: as many generations.
func (m *menu) inTime(size string) string {
	if m.sketch.GenerationTime == "" {
		return bracketed(size)
	}
	return bracketed(size) + " * " + bracketed(m.sketch.GenerationTime)
}

// within adds a time between two of the model's, of which the younger may be the present.
func within(w *writer, key, name, young, old string) string {
	s := span{quantity{text: bracketed(young)}, quantity{text: bracketed(old)}, young == ""}
	if s.recent {
		s.young.text = "(" + s.old.text + " / 100)"
	}
	return s.event(w, key, name).text
}

// grid returns a guess for each combination of some keys' values.
func grid(values map[string][]float64) []settings {
	guesses := []settings{{}}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		var longer []settings
		for _, guess := range guesses {
			for _, x := range values[key] {
				longer = append(longer, maps.Clone(guess))
				longer[len(longer)-1][key] = x
			}
		}
		guesses = longer
	}
	return guesses
}

// resize adds the ways in which an epoch of constant size may not be.
func (m *menu) resize(d, k int) {
	deme := &m.sketch.Demes[d]
	epoch, old, where := deme.Epochs[k], deme.Start, deme.Name
	if k > 0 {
		old = deme.Epochs[k-1].End
	}
	if len(deme.Epochs) > 1 {
		where = fmt.Sprintf("epoch %d of %s", k+1, deme.Name)
	}
	slot, size := fmt.Sprint("/epoch ", d, k), bracketed(epoch.Size)
	add := func(s shape, guesses map[string][]float64, epochs func(w *writer) []demography.SketchEpoch) {
		m.add(addition{
			slot: slot, words: "a change of size in " + where, sizes: true, chance: shapes[s].weight,
			with: costly{growth: s == growth}, guesses: grid(guesses),
			write: func(w *writer) {
				w.graph.Demes[d].Epochs = slices.Replace(w.graph.Demes[d].Epochs, k, k+1, epochs(w)...)
			},
		})
	}
	ratio := func(w *writer) string {
		return w.parameter(slot+" ratio", "before_over_after_"+deme.Name, sizeFactors, 1).text
	}
	if old == "" {
		add(oneChange, map[string][]float64{slot + " ratio": changeFactors, slot + " gap": {0.06, 0.3, 1.5}},
			func(w *writer) []demography.SketchEpoch {
				gap := w.parameter(slot+" gap", "change_age_over_N_"+deme.Name, logUniform([]float64{0.003, 0.03}[oneIf(epoch.End != "")], 5), 0.3)
				time := cmp.Or(epoch.End, "0") + " + " + gap.text + " * " + m.inTime(epoch.Size)
				time = w.define("", "T_change_"+deme.Name, strconv.Quote(time))
				if epoch.End == "" { // A size that lasts from for ever to the present is the long one.
					return []demography.SketchEpoch{{Size: epoch.Size, End: time}, {Size: size + " / " + ratio(w)}}
				}
				return []demography.SketchEpoch{{Size: size + " * " + ratio(w), End: time}, epoch}
			})
		return
	}
	length := bracketed(old)
	if epoch.End != "" {
		length = "(" + length + " - " + bracketed(epoch.End) + ")"
	}
	add(oneChange, map[string][]float64{slot + " ratio": changeFactors, slot + " time" + placed: changePlaces},
		func(w *writer) []demography.SketchEpoch {
			time, r := within(w, slot+" time", "T_change_"+deme.Name, epoch.End, old), ratio(w)
			after := fmt.Sprintf("%s * (1 + (1 / %s - 1) * (%s - %s) / %s)", size, r, bracketed(old), time, length)
			after = w.define("", "N_after_"+deme.Name, strconv.Quote(after))
			return []demography.SketchEpoch{{Size: after + " * " + r, End: time}, {Size: after, End: epoch.End}}
		})
	add(growth, map[string][]float64{slot + " ratio": {0.1, 0.5, 2, 10}}, func(w *writer) []demography.SketchEpoch {
		root := "sqrt(" + ratio(w) + ")"
		return []demography.SketchEpoch{{Size: size + " * " + root, EndSize: size + " / " + root, End: epoch.End}}
	})
	if k > 0 {
		return
	}
	add(founder, map[string][]float64{slot + " drift": {0.04, 0.2, 0.8}}, func(w *writer) []demography.SketchEpoch {
		drift := w.parameter(slot+" drift", "drift_founding_"+deme.Name, logUniform(0.02, 2), 0.1)
		founders := fmt.Sprintf("%g * %s / (%s)", founding/float64(m.ploidy), length, m.inTime(drift.text))
		return []demography.SketchEpoch{{Size: founders, End: fmt.Sprintf("%s - %g * %s", old, founding, length)}, epoch}
	})
	m.additions[len(m.additions)-1].words = "a founder event in " + deme.Name
}
