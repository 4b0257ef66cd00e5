package search

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/demeflow/demeflow/shared/model/demography"
)

func last(d *demography.SketchDeme) demography.SketchEpoch { return d.Epochs[len(d.Epochs)-1] }

// flows adds gene flow between the demes that are sure to live at one time: those that begin together, or end together.
func (m *menu) flows() {
	var pairs [][2]*demography.SketchDeme
	for j := range m.sketch.Demes {
		for i := range j {
			if a, b := &m.sketch.Demes[i], &m.sketch.Demes[j]; b.Start != "" && (a.Start == b.Start || last(a).End == last(b).End) {
				pairs = append(pairs, [2]*demography.SketchDeme{a, b})
			}
		}
	}
	for _, p := range pairs {
		m.flow(p[0], p[1], 1/float64(1+len(pairs)))
	}
}

func (m *menu) flow(a, b *demography.SketchDeme, chance float64) {
	join := func(which, x, y string) string {
		if x == "" || y == "" {
			return x + y
		}
		return extreme(which, quantity{text: x}, quantity{text: y}).text
	}
	young, old := join("max", last(a).End, last(b).End), join("min", a.Start, b.Start)
	slot, names := "/flow "+a.Name+" "+b.Name, a.Name+"_"+b.Name
	words := "gene flow between " + a.Name + " and " + b.Name
	var open [][2]*demography.SketchDeme
	for _, route := range [][2]*demography.SketchDeme{{a, b}, {b, a}} {
		if !slices.ContainsFunc(m.sketch.Migrations, func(x demography.SketchMigration) bool {
			return x.Source == route[0].Name && x.Dest == route[1].Name
		}) {
			open = append(open, route)
		}
	}
	if len(open) < 2 {
		words = "more " + words
	}
	for t := range pulse {
		if len(open) == 0 {
			break
		}
		guesses := grid(map[string][]float64{slot + " time" + placed: flowPlaces[t], slot + "0": {0.03, 0.15, 0.8}})
		for _, guess := range guesses {
			guess[slot+"1"] = guess[slot+"0"]
		}
		m.add(addition{slot, words, false, chance * timings[t].weight, costly{migration: true}, guesses, func(w *writer) {
			var migration demography.SketchMigration
			switch t {
			case recent:
				migration.Start = within(w, slot+" time", "T_contact_"+names, young, old)
			case early:
				migration.End = within(w, slot+" time", "T_isolation_"+names, young, old)
			}
			for i, route := range open {
				migration.Source, migration.Dest = route[0].Name, route[1].Name
				migrants := w.parameter(slot+strconv.Itoa(i), "Nm_"+migration.Source+"_to_"+migration.Dest, logUniform(fewestMigrants, 10), 0.1)
				size := last(route[1])
				migration.Rate = fmt.Sprintf("min(%s / %s, 0.05)", migrants.text, bracketed(cmp.Or(size.EndSize, size.Size)))
				w.graph.Migrations = append(w.graph.Migrations, migration)
			}
		}})
	}
	for _, route := range [][2]string{{a.Name, b.Name}, {b.Name, a.Name}} {
		guesses := grid(map[string][]float64{slot + " time" + placed: flowPlaces[pulse], slot + " share": {0.02, 0.08, 0.3}})
		m.add(addition{slot, words, false, chance * timings[pulse].weight / 2, costly{}, guesses, func(w *writer) {
			way := route[0] + "_to_" + route[1]
			share := w.parameter(slot+" share", "f_"+way, pulseShares, 0.1)
			w.graph.Pulses = append(w.graph.Pulses, demography.SketchPulse{
				Sources: route[:1], Proportions: []string{share.text}, Dest: route[1], Time: within(w, slot+" time", "T_pulse_"+way, young, old),
			})
		}})
	}
}

// ghosts adds a pulse into a sampled deme from one that left the root before any other did.
func (m *menu) ghosts() {
	root, taken := &m.sketch.Demes[0], []string{}
	var starts []string
	for _, d := range m.sketch.Demes {
		taken = append(taken, d.Name)
		if d.Start != "" && !slices.Contains(starts, d.Start) {
			starts = append(starts, d.Start)
		}
	}
	if len(starts) == 0 || len(m.sampled) < 2 {
		return
	}
	name, oldest := unique(&taken, "unsampled"), bracketed(starts[0])
	if len(starts) > 1 {
		oldest = "max(" + strings.Join(starts, ", ") + ")"
	}
	for _, d := range m.sketch.Demes {
		if !slices.Contains(m.sampled, d.Name) {
			continue
		}
		guesses := grid(map[string][]float64{"/ghost time" + placed: {0.5, 0.85}, "/ghost gap": {0.5, 3}, "/ghost share": {0.03, 0.2}})
		words := "gene flow into " + d.Name + " from an unsampled source"
		m.add(addition{"/ghost", words, false, 0.1 / float64(len(m.sampled)), costly{ghost: true}, guesses, func(w *writer) {
			gap := w.parameter("/ghost gap", "unsampled_age_over_N", logUniform(0.1, 10), 1)
			share := w.parameter("/ghost share", "f_from_unsampled", pulseShares, 0.1)
			time := within(w, "/ghost time", "T_from_unsampled", last(&d).End, cmp.Or(d.Start, oldest))
			w.graph.Demes = append(w.graph.Demes, demography.SketchDeme{
				Name: name, Start: oldest + " + " + gap.text + " * " + m.inTime(root.Epochs[0].Size), Ancestors: []string{root.Name},
				Epochs: []demography.SketchEpoch{{Size: root.Epochs[0].Size}},
			})
			w.graph.Pulses = append(w.graph.Pulses,
				demography.SketchPulse{Sources: []string{name}, Proportions: []string{share.text}, Dest: d.Name, Time: time})
		}})
	}
}
