package demography

import (
	"fmt"
	"math"
	"strings"
)

// A Sketch is a graph whose numbers are the texts of expressions, for code that writes models. An empty time has its default.
type Sketch struct {
	TimeUnits, GenerationTime string
	Demes                     []SketchDeme
	Migrations                []SketchMigration
	Pulses                    []SketchPulse
}

// A SketchDeme is a [Deme]. A root has no Start.
type SketchDeme struct {
	Name, Start            string
	Ancestors, Proportions []string
	Epochs                 []SketchEpoch
}

// A SketchEpoch is an [Epoch]. One of constant size has no EndSize.
type SketchEpoch struct {
	End, Size, EndSize string
	Function           SizeFunction
}

// A SketchMigration is a [Migration].
type SketchMigration struct{ Source, Dest, Rate, Start, End string }

// A SketchPulse is a [Pulse].
type SketchPulse struct {
	Sources, Proportions []string
	Dest, Time           string
}

// Sketch returns the template with its defaults written out.
func (t *Template) Sketch() *Sketch {
	text := func(x number) string {
		if x == nil || x.Constant() && (x.Eval(nil) == 0 || math.IsInf(x.Eval(nil), 1)) {
			return ""
		}
		return x.Text
	}
	texts := func(xs []number) (all []string) {
		for _, x := range xs {
			all = append(all, x.Text)
		}
		return all
	}
	names := func(demes []int) (all []string) {
		for _, d := range demes {
			all = append(all, t.demes[d].name)
		}
		return all
	}
	s := &Sketch{TimeUnits: t.timeUnits}
	if t.timeUnits != "generations" {
		s.GenerationTime = text(t.generationTime)
	}
	for _, d := range t.demes {
		deme := SketchDeme{Name: d.name, Start: text(d.startTime), Ancestors: names(d.ancestors)}
		if len(d.ancestors) > 1 {
			deme.Proportions = texts(d.proportions)
		}
		for _, e := range d.epochs {
			epoch := SketchEpoch{End: text(e.endTime), Size: e.startSize.Text}
			if e.endSize.Text != epoch.Size {
				epoch.EndSize, epoch.Function = e.endSize.Text, e.sizeFunction
			}
			deme.Epochs = append(deme.Epochs, epoch)
		}
		s.Demes = append(s.Demes, deme)
	}
	for _, m := range t.migrations {
		s.Migrations = append(s.Migrations,
			SketchMigration{t.demes[m.source].name, t.demes[m.dest].name, m.rate.Text, text(m.startTime), text(m.endTime)})
	}
	for _, p := range t.pulses {
		s.Pulses = append(s.Pulses, SketchPulse{names(p.sources), texts(p.proportions), t.demes[p.dest].name, p.time.Text})
	}
	return s
}

// YAML writes the graph on one line. Go's escapes are also YAML's.
func (s *Sketch) YAML() string {
	var text strings.Builder
	field := func(key, value string) {
		if value != "" {
			fmt.Fprintf(&text, "%s: %q, ", key, value)
		}
	}
	list := func(key string, values []string) {
		if len(values) > 0 {
			text.WriteString(key + ": [")
			for _, value := range values {
				fmt.Fprintf(&text, "%q, ", value)
			}
			text.WriteString("], ")
		}
	}
	maps := func(key string, n int, fields func(i int)) {
		if n > 0 {
			text.WriteString(key + ": [")
			for i := range n {
				text.WriteString("{")
				fields(i)
				text.WriteString("}, ")
			}
			text.WriteString("], ")
		}
	}
	field("time_units", s.TimeUnits)
	field("generation_time", s.GenerationTime)
	maps("demes", len(s.Demes), func(i int) {
		d := &s.Demes[i]
		field("name", d.Name)
		list("ancestors", d.Ancestors)
		list("proportions", d.Proportions)
		field("start_time", d.Start)
		maps("epochs", len(d.Epochs), func(i int) {
			field("start_size", d.Epochs[i].Size)
			field("end_size", d.Epochs[i].EndSize)
			field("size_function", string(d.Epochs[i].Function))
			field("end_time", d.Epochs[i].End)
		})
	})
	maps("migrations", len(s.Migrations), func(i int) {
		m := &s.Migrations[i]
		field("source", m.Source)
		field("dest", m.Dest)
		field("rate", m.Rate)
		field("start_time", m.Start)
		field("end_time", m.End)
	})
	maps("pulses", len(s.Pulses), func(i int) {
		p := &s.Pulses[i]
		list("sources", p.Sources)
		field("dest", p.Dest)
		list("proportions", p.Proportions)
		field("time", p.Time)
	})
	return "{" + text.String() + "}"
}
