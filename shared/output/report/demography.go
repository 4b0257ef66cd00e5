package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/output/figure"
)

const (
	longestName = 120
	tubeGap     = 76 // room for an arrow and its rate
	treeTop     = 16
)

// A treeStyle is how a demography is drawn.
type treeStyle struct {
	widestTube  float64
	height      float64  // from the present to the oldest event, before any stretching
	years       float64  // in a generation; 0 leaves the graph's own units
	populations []string // in the order of the palette, so that each has one colour in every figure
}

// A tree draws each deme as a tube as wide as its size, with the past at the top.
type tree struct {
	*figure.Drawing
	treeStyle
	graph    *demography.Graph
	largest  float64
	arrows   []arrow
	times    []float64 // at which something happens, from the present back
	heights  []float64 // of those times
	centres  []float64
	children [][]int   // by each deme's first ancestor, youngest first
	taken    []float64 // heights that hold a line or a label
}

// An arrow is a migration, or two that differ only in direction.
type arrow struct {
	demography.Migration
	both bool
}

func arrowsOf(g *demography.Graph) []arrow {
	var arrows []arrow
	places := map[demography.Migration]int{}
	for _, m := range g.Migrations {
		back := m
		back.Source, back.Dest = m.Dest, m.Source
		if i, ok := places[back]; ok {
			arrows[i].both = true
		} else if m.Rate > 0 {
			places[m], arrows = len(arrows), append(arrows, arrow{Migration: m})
		}
	}
	return arrows
}

// drawDemography returns the drawing, and the sentences that explain its scales.
func drawDemography(g *demography.Graph, sampleTimes map[string]float64, style treeStyle) (*figure.Drawing, string) {
	t := &tree{Drawing: &figure.Drawing{}, treeStyle: style, graph: g, arrows: arrowsOf(g), centres: make([]float64, len(g.Demes)),
		children: make([][]int, len(g.Demes))}
	scale := "Widths are proportional to the sizes, which are given in individuals."
	if len(t.arrows) > 24 {
		scale, t.arrows = scale+" The migrations are too many to draw.", nil
	}
	t.measure(sampleTimes)
	if t.spaceTimes() {
		scale += " Time is not to scale: short spans are stretched."
	}
	const left = 96
	right := float64(left)
	for i, d := range g.Demes {
		if len(d.Ancestors) == 0 {
			right += t.place(i, right)
		}
	}
	t.Width = right + 4
	t.drawTimes(left-6, right)
	for i := range g.Demes {
		t.drawTube(i)
	}
	for i := range g.Demes {
		t.drawAncestry(i)
		t.drawLabels(i, sampleTimes)
	}
	return t.Drawing, scale + t.drawFlows()
}

// measure finds the largest size, the family tree and the times of events.
func (t *tree) measure(sampleTimes map[string]float64) {
	times := []float64{0}
	for i, d := range t.graph.Demes {
		times = append(times, d.StartTime, sampleTimes[d.Name])
		for _, e := range d.Epochs {
			times, t.largest = append(times, e.EndTime), max(t.largest, e.StartSize, e.EndSize)
		}
		if len(d.Ancestors) > 0 {
			parent := slices.Min(d.Ancestors)
			t.children[parent] = append(t.children[parent], i)
		}
	}
	for _, children := range t.children {
		slices.SortStableFunc(children, func(a, b int) int { return cmp.Compare(t.graph.Demes[a].StartTime, t.graph.Demes[b].StartTime) })
	}
	for _, m := range t.arrows {
		times = append(times, m.StartTime, m.EndTime)
	}
	for _, p := range t.graph.Pulses {
		times = append(times, p.Time)
	}
	slices.Sort(times)
	t.times = slices.DeleteFunc(slices.Compact(times), func(x float64) bool { return math.IsInf(x, 1) })
}

// spaceTimes gives each span between events its share of the height, or the room that its labels
// and arrows need if that is more. It reports whether any span was stretched.
func (t *tree) spaceTimes() (stretched bool) {
	t.heights = make([]float64, len(t.times))
	arrows := make([]float64, len(t.times)) // each in the longest span that it lasts through
	for _, a := range t.arrows {
		longest, _ := slices.BinarySearch(t.times, a.EndTime)
		for i := longest; i+1 < len(t.times) && t.times[i] < a.StartTime; i++ {
			if t.times[i+1]-t.times[i] > t.times[longest+1]-t.times[longest] {
				longest = i
			}
		}
		arrows[longest]++
	}
	y := float64(treeTop)
	for i := len(t.times) - 1; i >= 0; i-- {
		room, share := 32+38*(arrows[i]+min(arrows[i], 1)/2), 70.0 // The oldest span has no beginning.
		if i+1 < len(t.times) {
			share = t.height * (t.times[i+1] - t.times[i]) / t.times[len(t.times)-1]
			stretched = stretched || room > share && len(t.times) > 2
		}
		y += max(room, share)
		t.heights[i] = y
	}
	t.Height = y + 30
	return stretched
}

// y gives the height of an event's time.
func (t *tree) y(time float64) float64 {
	if i, ok := slices.BinarySearch(t.times, time); ok {
		return t.heights[i]
	}
	return treeTop
}

// timeAt gives the time at a height.
func (t *tree) timeAt(y float64) float64 {
	for i := 1; i < len(t.times); i++ {
		if y >= t.heights[i] {
			return t.times[i] - (t.times[i]-t.times[i-1])*(y-t.heights[i])/(t.heights[i-1]-t.heights[i])
		}
	}
	return math.Inf(1)
}

func (t *tree) halfWidth(size float64) float64 { return max(t.widestTube*size/t.largest, 1.5) / 2 }

func sizeAt(e demography.Epoch, time float64) float64 {
	return e.SizeAt(min(max(time, e.EndTime), e.StartTime))
}

// edge returns the side of a deme's tube that faces another deme, at a height.
func (t *tree) edge(deme, other int, y float64) float64 {
	time, epochs := t.timeAt(y), t.graph.Demes[deme].Epochs
	for len(epochs) > 1 && epochs[0].EndTime > time {
		epochs = epochs[1:]
	}
	return t.centres[deme] + math.Copysign(t.halfWidth(sizeAt(epochs[0], time)), t.centres[other]-t.centres[deme])
}

// place lays a deme out from left, above the demes that succeed it and beside those that branch
// off it, and returns the width of them all.
func (t *tree) place(deme int, left float64) float64 {
	d := &t.graph.Demes[deme]
	own := min(figure.TextWidth(d.Name), longestName) + tubeGap/2
	for _, e := range d.Epochs {
		own = max(own, 2*t.halfWidth(max(e.StartSize, e.EndSize))+tubeGap, 1.5*figure.TextWidth(sizeLabel(e))+tubeGap)
	}
	var below float64
	var successors []int
	for _, child := range t.children[deme] {
		if t.graph.Demes[child].StartTime == d.EndTime() {
			below, successors = below+t.place(child, left+below), append(successors, child)
		}
	}
	width := max(own, below)
	t.centres[deme] = left + width/2
	if n := len(successors); n > 0 {
		for _, child := range successors {
			t.shift(child, (width-below)/2)
		}
		t.centres[deme] = min(max((t.centres[successors[0]]+t.centres[successors[n-1]])/2, left+own/2), left+width-own/2)
	}
	for _, child := range t.children[deme][len(successors):] {
		width += t.place(child, left+width)
	}
	return width
}

func (t *tree) shift(deme int, by float64) {
	t.centres[deme] += by
	for _, child := range t.children[deme] {
		t.shift(child, by)
	}
}

func (t *tree) drawTimes(left, right float64) {
	t.Line(figure.Style{Stroke: figure.Grey}, figure.Point{X: left, Y: t.y(math.Inf(1))}, figure.Point{X: left, Y: t.y(0)})
	units, factor := t.graph.TimeUnits, 1.0
	if t.years > 0 {
		units, factor = "years", t.years
	}
	t.Text(figure.Font{Anchor: figure.Middle, Upright: true}, figure.Point{X: 14, Y: t.Height / 2},
		"Time before present ("+figure.Fit(units, 150)+")")
	for _, time := range t.times {
		y := t.y(time)
		t.taken = append(t.taken, y)
		t.Line(figure.Style{Stroke: figure.Faint, Width: 0.7}, figure.Point{X: left, Y: y}, figure.Point{X: right, Y: y})
		t.Line(figure.Style{Stroke: figure.Grey}, figure.Point{X: left - 4, Y: y}, figure.Point{X: left, Y: y})
		t.Text(figure.Font{Anchor: figure.End, Small: true}, figure.Point{X: left - 7, Y: y}, figure.Number(factor*time, 3))
	}
}

// colour is grey for an ancestor. The palette goes to the sampled populations, and then to the other demes of the present.
func (t *tree) colour(deme int) string {
	if t.graph.Demes[deme].EndTime() > 0 {
		return figure.Grey
	}
	if i := slices.Index(t.populations, t.graph.Demes[deme].Name); i >= 0 {
		return figure.Palette(i)
	}
	earlier := len(t.populations)
	for _, d := range t.graph.Demes[:deme] {
		if d.EndTime() == 0 && !slices.Contains(t.populations, d.Name) {
			earlier++
		}
	}
	return figure.Palette(earlier)
}

func (t *tree) drawTube(deme int) {
	var left, right []figure.Point
	for _, e := range t.graph.Demes[deme].Epochs {
		steps := 1.0
		if e.StartSize != e.EndSize {
			steps = 48
		}
		for i := 0.0; i <= steps; i++ {
			y := t.y(e.StartTime) + (t.y(e.EndTime)-t.y(e.StartTime))*i/steps
			half := t.halfWidth(sizeAt(e, t.timeAt(y)))
			left, right = append(left, figure.Point{X: t.centres[deme] - half, Y: y}), append(right, figure.Point{X: t.centres[deme] + half, Y: y})
		}
	}
	slices.Reverse(right)
	outline, colour := append(left, right...), t.colour(deme)
	t.Polygon(figure.Style{Fill: "#fff"}, outline...)
	t.Polygon(figure.Style{Fill: colour, Opacity: 0.25}, outline...)
	t.Line(figure.Style{Stroke: colour, Width: 1.4}, outline...)
}

func (t *tree) drawAncestry(deme int) {
	d := &t.graph.Demes[deme]
	y := t.y(d.StartTime)
	for k, ancestor := range d.Ancestors {
		from := t.edge(ancestor, deme, y-0.01)
		far := t.centres[deme] + math.Copysign(t.halfWidth(d.Epochs[0].StartSize), t.centres[deme]-t.centres[ancestor])
		t.Line(figure.Style{Stroke: figure.Grey, Width: 1.4}, figure.Point{X: from, Y: y}, figure.Point{X: far, Y: y})
		if len(d.Ancestors) > 1 {
			t.Text(figure.Font{Anchor: figure.Middle, Small: true}, figure.Point{X: from + math.Copysign(18, far-from), Y: y - 8},
				share(d.Proportions[k]))
		}
	}
}

func share(x float64) string { return figure.Number(100*x, 2) + "%" }

func sizeLabel(e demography.Epoch) string {
	if e.StartSize == e.EndSize {
		return figure.Number(e.StartSize, 3)
	}
	return figure.Number(e.StartSize, 3) + " → " + figure.Number(e.EndSize, 3)
}

func (t *tree) drawLabels(deme int, sampleTimes map[string]float64) {
	d, x := &t.graph.Demes[deme], t.centres[deme]
	name := figure.Fit(d.Name, longestName)
	for i, e := range d.Epochs {
		y, lines := freeHeight(t.y(e.StartTime), t.y(e.EndTime), t.heights), []string{sizeLabel(e)}
		if i == len(d.Epochs)-1 && d.EndTime() > 0 && len(t.children[deme]) > 0 {
			lines = []string{name, lines[0]}
		}
		// A label that is wider than its tube stands beside it.
		font, at := figure.Font{Anchor: figure.Middle}, figure.Point{X: x, Y: y - 7*float64(len(lines)-1)}
		if half := t.halfWidth(sizeAt(e, t.timeAt(y+7))); 2*half < max(figure.TextWidth(lines[0]), figure.TextWidth(lines[len(lines)-1]))+6 {
			font.Anchor, at.X = figure.Start, x+max(half, t.halfWidth(sizeAt(e, t.timeAt(y-7))))+5
		}
		for k, line := range lines {
			font.Bold = k < len(lines)-1
			t.Text(font, at, line)
			t.Width, at.Y = max(t.Width, at.X+1.1*figure.TextWidth(line)), at.Y+14
		}
		t.taken = append(t.taken, y)
	}
	if d.EndTime() == 0 || len(t.children[deme]) == 0 {
		t.Text(figure.Font{Anchor: figure.Middle, Bold: true}, figure.Point{X: x, Y: t.y(d.EndTime()) + 14}, name)
	}
	if time := sampleTimes[d.Name]; time > 0 {
		t.Dot(figure.Style{Fill: figure.Ink}, figure.Point{X: x, Y: t.y(time)}, 3.5, 0)
		t.Text(figure.Font{Small: true}, figure.Point{X: x + 7, Y: t.y(time) - 7}, "sampled")
	}
}

// drawFlows draws migrations and pulses, and returns the sentences that explain them.
func (t *tree) drawFlows() string {
	draw := func(style figure.Style, source, dest int, y float64, label string) {
		from, to := t.edge(source, dest, y), t.edge(dest, source, y)
		t.Arrow(style, from, to, y)
		t.Text(figure.Font{Small: true, Anchor: figure.Middle},
			figure.Point{X: to - math.Copysign(min(math.Abs(to-from)/2, tubeGap/2), to-from), Y: y - 8}, label)
	}
	var words string
	if len(t.arrows) > 0 {
		words = " Solid arrows follow migrants forward in time, and give the share of the receiving deme that they make up in each generation."
	}
	for _, a := range t.arrows {
		y := freeHeight(t.y(a.StartTime), t.y(a.EndTime), t.taken)
		t.taken, y = append(t.taken, y), y+5 // The rate stands above the arrow.
		if draw(figure.Style{Stroke: figure.Ink}, a.Source, a.Dest, y, figure.Number(a.Rate, 2)); a.both {
			draw(figure.Style{Stroke: figure.Ink}, a.Dest, a.Source, y, "")
		}
	}
	for _, p := range t.graph.Pulses {
		for k, source := range p.Sources {
			draw(figure.Style{Stroke: figure.Red, Width: 1.4, Dashed: true}, source, p.Dest, t.y(p.Time), share(p.Proportions[k]))
		}
	}
	if len(t.graph.Pulses) > 0 {
		words += " Dashed arrows are pulses, with the share of the receiving deme that they replace."
	}
	return words
}

// freeHeight returns the height in a span that is farthest from those taken.
func freeHeight(top, bottom float64, taken []float64) float64 {
	best, room := (top+bottom)/2, 0.0
	for y := top + 1; y < bottom; y++ {
		nearest := y - top
		for _, other := range taken {
			nearest = min(nearest, math.Abs(y-other))
		}
		if nearest > room {
			best, room = y, nearest
		}
	}
	return best
}

func drawable(g *demography.Graph) bool {
	parts := len(g.Pulses)
	for _, d := range g.Demes {
		parts += len(d.Epochs)
	}
	return len(g.Demes) <= 40 && parts <= 150
}
