// Package figure draws charts as SVG: plain shapes and real text, which a vector editor can change.
package figure

import (
	"encoding/xml"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// The colours of every figure. Those of Palette are Okabe and Ito's, which colour-blind readers can tell apart.
const (
	Ink   = "#1c2127"
	Grey  = "#687078"
	Faint = "#d5d9dd"

	Blue = "#0072b2"
	Red  = "#d55e00"
)

// Palette returns the colour of the i-th series.
func Palette(i int) string {
	colours := [...]string{Blue, "#e69f00", "#009e73", "#cc79a7", "#56b4e9", Red, "#8c7a00", Ink}
	return colours[i%len(colours)]
}

// FontSize is that of ordinary labels, in the units of a drawing.
const FontSize = 12

// A Point is a place in a drawing, from its top left corner, or a pair of values in a [Plot].
type Point struct{ X, Y float64 }

// A Drawing is a canvas of a fixed size.
type Drawing struct {
	Width, Height float64
	body          strings.Builder
}

// A Style says how a shape is painted. An empty colour paints nothing.
type Style struct {
	Fill, Stroke string
	Width        float64 // of the stroke; 1 by default
	Opacity      float64 // of the fill; 1 by default
	Dashed       bool
}

func (s Style) String() string {
	text := `fill="none"`
	if s.Fill != "" {
		text = fmt.Sprintf(`fill="%s"`, s.Fill)
	}
	if s.Opacity > 0 {
		text += fmt.Sprintf(` fill-opacity="%.2f"`, s.Opacity)
	}
	if s.Stroke != "" {
		text += fmt.Sprintf(` stroke="%s"`, s.Stroke)
	}
	if s.Width > 0 {
		text += fmt.Sprintf(` stroke-width="%g"`, s.Width)
	}
	if s.Dashed {
		text += ` stroke-dasharray="4 3"`
	}
	return text
}

// coordinate keeps a figure well formed whatever the data: a browser reports NaN as an error.
func coordinate(x float64) string {
	if math.IsNaN(x) {
		x = 0
	}
	return strconv.FormatFloat(math.Round(10*min(max(x, -1e5), 1e5))/10, 'f', -1, 64)
}

func (p Point) String() string { return coordinate(p.X) + " " + coordinate(p.Y) }

// Line joins points.
func (d *Drawing) Line(s Style, points ...Point) { d.path(s, points, "") }

// Polygon joins points, and the last to the first.
func (d *Drawing) Polygon(s Style, points ...Point) { d.path(s, points, "z") }

// Box draws the rectangle between two corners.
func (d *Drawing) Box(s Style, a, b Point) { d.Polygon(s, a, Point{b.X, a.Y}, b, Point{a.X, b.Y}) }

func (d *Drawing) path(s Style, points []Point, end string) {
	if len(points) < 2 {
		return
	}
	d.body.WriteString(`<path d="M` + points[0].String())
	for _, p := range points[1:] {
		d.body.WriteString("L" + p.String())
	}
	fmt.Fprintf(&d.body, "%s\" %s/>\n", end, s)
}

// Arrow draws a level arrow.
func (d *Drawing) Arrow(s Style, from, to, y float64) {
	neck := to - math.Copysign(7, to-from)
	d.Line(s, Point{from, y}, Point{neck, y})
	d.Polygon(Style{Fill: s.Stroke}, Point{to, y}, Point{neck, y - 3.2}, Point{neck, y + 3.2})
}

// Dot draws the marker of a series. Shapes change with the series, so that print in grey still reads.
func (d *Drawing) Dot(s Style, at Point, radius float64, series int) {
	corners := [...]int{0, 3, 4}[series%3]
	if corners == 0 {
		fmt.Fprintf(&d.body, "<circle cx=\"%s\" cy=\"%s\" r=\"%g\" %s/>\n", coordinate(at.X), coordinate(at.Y), radius, s)
		return
	}
	points := make([]Point, corners)
	for i := range points {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(corners))
		points[i] = Point{at.X + 1.3*radius*sin, at.Y - 1.3*radius*cos}
	}
	d.Polygon(s, points...)
}

// Scatter draws many faint dots in little space. Dots in one path do not darken each other, so it uses several.
func (d *Drawing) Scatter(colour string, points []Point) {
	const layers = 8
	for layer := range min(layers, len(points)) {
		d.body.WriteString(`<path d="`)
		for i := layer; i < len(points); i += layers {
			d.body.WriteString("M" + points[i].String() + "h.1")
		}
		fmt.Fprintf(&d.body, "\" stroke=\"%s\" stroke-opacity=\".3\" stroke-width=\"2.6\" stroke-linecap=\"round\"/>\n", colour)
	}
}

// An Anchor says which part of a text lies at its point.
type Anchor string

// The anchors of SVG.
const (
	Start  Anchor = "start"
	Middle Anchor = "middle"
	End    Anchor = "end"
)

// A Font says how a text is set. The zero value is an ordinary label.
type Font struct {
	Anchor  Anchor
	Colour  string
	Small   bool
	Bold    bool
	Upright bool // turned to read upwards
	Halo    bool // on a pale background, to stand clear of lines
}

// Text writes a line of text, centred on the point's height.
func (d *Drawing) Text(f Font, at Point, text string) {
	size := float64(FontSize)
	if f.Small {
		size = 10.5
	}
	if f.Halo {
		width := TextWidth(text)*size/FontSize + 2
		left := at.X - width*map[Anchor]float64{Middle: 0.5, End: 1}[f.Anchor]
		d.Box(Style{Fill: "#fff", Opacity: 0.8}, Point{left, at.Y - 0.55*size}, Point{left + width, at.Y + 0.55*size})
	}
	fmt.Fprintf(&d.body, `<text x="%s" y="%s" font-size="%g"`, coordinate(at.X), coordinate(at.Y+0.35*size), size)
	if f.Anchor != "" {
		fmt.Fprintf(&d.body, ` text-anchor="%s"`, f.Anchor)
	}
	if f.Colour != "" {
		fmt.Fprintf(&d.body, ` fill="%s"`, f.Colour)
	}
	if f.Bold {
		d.body.WriteString(` font-weight="bold"`)
	}
	if f.Upright {
		fmt.Fprintf(&d.body, ` transform="rotate(-90 %s)"`, at)
	}
	d.body.WriteString(">" + raise(escape(text), size) + "</text>\n")
}

func escape(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // A Builder never fails.
	return out.String()
}

// TextWidth estimates the width of an ordinary label in Arial.
func TextWidth(text string) float64 {
	var width float64
	for _, c := range text {
		switch {
		case strings.ContainsRune(" .,:;'ijlftr()[]I"+superscripts, c):
			width += 0.33
		case c > 0x2e00 || strings.ContainsRune("mwMW%→…", c):
			width += 0.95
		case c >= 'A' && c <= 'Z':
			width += 0.7
		default:
			width += 0.56
		}
	}
	return width * FontSize
}

// Fit shortens a label to a width.
func Fit(text string, width float64) string {
	if TextWidth(text) <= width {
		return text
	}
	used := TextWidth("…")
	for i, c := range text {
		if used += TextWidth(string(c)); used > width {
			return text[:i] + "…"
		}
	}
	return text
}

// Place copies another drawing in, with its top left corner at a point.
func (d *Drawing) Place(other *Drawing, at Point) {
	fmt.Fprintf(&d.body, "<g transform=\"translate(%s)\">\n%s</g>\n", at, other.body.String())
}

// Grid lays drawings out in rows.
func Grid(columns int, drawings ...*Drawing) *Drawing {
	grid := &Drawing{}
	var at Point
	for i, d := range drawings {
		if i%columns == 0 {
			at = Point{0, grid.Height}
		}
		grid.Place(d, at)
		at.X += d.Width
		grid.Width, grid.Height = max(grid.Width, at.X), max(grid.Height, at.Y+d.Height)
	}
	return grid
}

// Inline returns the drawing as an element for an HTML page. The label is read out in its place.
func (d *Drawing) Inline(label string) string { return d.element("", label) }

// File returns the drawing as an SVG file.
func (d *Drawing) File(label string) []byte {
	return []byte(xml.Header + d.element(` xmlns="http://www.w3.org/2000/svg"`, label))
}

func (d *Drawing) element(namespace, label string) string {
	return fmt.Sprintf(`<svg%s width="%s" height="%s" viewBox="0 0 %[2]s %[3]s" role="img" aria-label="%s" fill="%s" `+
		"font-family=\"Arial, Helvetica, 'Liberation Sans', sans-serif\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s</svg>\n",
		namespace, coordinate(d.Width), coordinate(d.Height), escape(label), Ink, d.body.String())
}
