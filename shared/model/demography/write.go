package demography

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// YAML returns the graph as a plain Demes file, from which [Read] gets the same numbers.
func (g *Graph) YAML() []byte {
	var out bytes.Buffer
	if g.Description != "" {
		fmt.Fprintf(&out, "description: %q\n", g.Description)
	}
	// The reference library refuses empty text here.
	if doi := slices.DeleteFunc(slices.Clone(g.DOI), func(text string) bool { return text == "" }); len(doi) > 0 {
		fmt.Fprintf(&out, "doi: %s\n", list(doi, strconv.Quote))
	}
	fmt.Fprintf(&out, "time_units: %s\n", word(cmp.Or(g.TimeUnits, "unnamed")))
	if g.TimeUnits != "generations" {
		fmt.Fprintf(&out, "generation_time: %s\n", decimal(g.GenerationTime))
	}
	name := func(i int) string { return word(g.Demes[i].Name) }
	out.WriteString("demes:\n")
	for i, d := range g.Demes {
		fmt.Fprintf(&out, "  - name: %s\n", name(i))
		if d.Description != "" {
			fmt.Fprintf(&out, "    description: %q\n", d.Description)
		}
		if len(d.Ancestors) > 0 {
			fmt.Fprintf(&out, "    ancestors: %s\n    start_time: %s\n", list(d.Ancestors, name), decimal(d.StartTime))
		}
		if len(d.Ancestors) > 1 {
			fmt.Fprintf(&out, "    proportions: %s\n", list(d.Proportions, decimal))
		}
		out.WriteString("    epochs:\n")
		for _, e := range d.Epochs {
			fmt.Fprintf(&out, "      - {%s}\n", e.fields())
		}
	}
	if len(g.Migrations) > 0 {
		out.WriteString("migrations:\n")
	}
	for _, m := range g.Migrations {
		fmt.Fprintf(&out, "  - {source: %s, dest: %s, rate: %s, start_time: %s, end_time: %s}\n",
			name(m.Source), name(m.Dest), decimal(m.Rate), decimal(m.StartTime), decimal(m.EndTime))
	}
	if len(g.Pulses) > 0 {
		out.WriteString("pulses:\n")
	}
	for _, p := range g.Pulses {
		fmt.Fprintf(&out, "  - {sources: %s, dest: %s, proportions: %s, time: %s}\n",
			list(p.Sources, name), name(p.Dest), list(atMostOne(p.Proportions), decimal), decimal(p.Time))
	}
	return out.Bytes()
}

// atMostOne takes off the rounding by which proportions may add up to over 1, which other readers refuse.
func atMostOne(shares []float64) []float64 {
	excess := -1.0
	for _, x := range shares {
		excess += x
	}
	shares = slices.Clone(shares)
	if excess > 0 {
		shares[slices.Index(shares, slices.Max(shares))] -= excess + 1e-15
	}
	return shares
}

func (e Epoch) fields() string {
	text := "start_size: " + decimal(e.StartSize)
	if e.SizeFunction != Constant {
		text += ", end_size: " + decimal(e.EndSize) + ", size_function: " + string(e.SizeFunction)
	}
	text += ", end_time: " + decimal(e.EndTime)
	if e.SelfingRate != 0 {
		text += ", selfing_rate: " + decimal(e.SelfingRate)
	}
	if e.CloningRate != 0 {
		text += ", cloning_rate: " + decimal(e.CloningRate)
	}
	return text
}

func list[T any](items []T, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

// word quotes what a YAML reader could take for anything but text. Go's escapes are also YAML's.
func word(text string) string {
	special := []string{"null", "true", "false", "yes", "no", "on", "off", "y", "n"}
	if IsName(text) && text[0] != '_' && !slices.Contains(special, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}

// decimal writes the shortest exact form. It keeps a point before any exponent, without which
// readers of YAML 1.1 see text.
func decimal(x float64) string {
	if math.IsInf(x, 1) {
		return ".inf"
	}
	if x == 0 || x >= 1e-4 && x < 1e15 {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	text := strconv.FormatFloat(x, 'e', -1, 64)
	if !strings.Contains(text, ".") {
		text = strings.Replace(text, "e", ".0e", 1)
	}
	return text
}
