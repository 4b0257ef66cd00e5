package figure

// The size of a panel. Three fill a journal's page, and one a phone.
const (
	PanelWidth  = 300
	PanelHeight = 210
)

// A Plot is a drawing with two axes. Its own methods take values, and those of Drawing take places.
type Plot struct {
	*Drawing
	X, Y                     Axis
	Left, Right, Top, Bottom float64 // the edges of the area within the axes
	Gap                      float64 // to the next plot in a row of them; 0 for one that stands alone
}

// NewPanel returns a plot of the usual size.
func NewPanel(title string, x, y Axis) *Plot { return NewPlot(title, x, y, PanelWidth, PanelHeight) }

// NewPlot draws a title and axes, with margins that fit their labels.
func NewPlot(title string, x, y Axis, width, height float64) *Plot {
	p := &Plot{Drawing: &Drawing{Width: width, Height: height}, X: x, Y: y, Left: 10, Right: width - 22, Top: 12, Bottom: height - 26}
	if title != "" {
		p.Top += 16
	}
	if x.Label != "" {
		p.Bottom -= 16
	}
	var labels float64
	for _, tick := range y.Ticks(p.Bottom-p.Top, Stacked) {
		labels = max(labels, min(TextWidth(tick.Text), 0.45*width)+4)
	}
	p.Left += labels
	if y.Label != "" {
		p.Left += 16
	}
	if title != "" {
		p.Text(Font{Bold: true}, Point{p.Left, 13}, Fit(title, (width-p.Left)/1.1))
	}
	p.DrawX(true)
	p.DrawY(true)
	return p
}

var axisLine = Style{Stroke: Grey}

// DrawX draws the level axis, with or without its words.
func (p *Plot) DrawX(words bool) {
	p.Line(axisLine, Point{p.Left, p.Bottom}, Point{p.Right, p.Bottom})
	for _, tick := range p.X.Ticks(p.Right-p.Left-p.Gap, Across) {
		x := p.At(tick.Value, p.Y.Low).X
		p.Line(axisLine, Point{x, p.Bottom}, Point{x, p.Bottom + 4})
		if p.X.Categories != nil {
			tick.Text = Fit(tick.Text, 1.1*(p.Right-p.Left)/float64(len(p.X.Categories)))
		}
		if p.Gap > 0 { // A label at an end moves in, to stay clear of the neighbour's.
			spill := 0.45*TextWidth(tick.Text) - p.Gap/2 + 2
			x = min(max(x, p.Left+spill), p.Right-spill)
		}
		if words {
			p.Text(Font{Anchor: Middle, Small: true}, Point{x, p.Bottom + 13}, tick.Text)
		}
	}
	if words && p.X.Label != "" {
		p.Text(Font{Anchor: Middle}, Point{(p.Left + p.Right) / 2, p.Bottom + 30}, Fit(p.X.Label, p.Right-p.Left+12))
	}
}

// DrawY draws the upright axis, with or without its words.
func (p *Plot) DrawY(words bool) {
	p.Line(axisLine, Point{p.Left, p.Top}, Point{p.Left, p.Bottom})
	for _, tick := range p.Y.Ticks(p.Bottom-p.Top, Stacked) {
		y := p.At(p.X.Low, tick.Value).Y
		p.Line(axisLine, Point{p.Left - 4, y}, Point{p.Left, y})
		if words {
			p.Text(Font{Anchor: End, Small: true}, Point{p.Left - 7, y}, Fit(tick.Text, 0.5*p.Width))
		}
	}
	if words && p.Y.Label != "" {
		p.Text(Font{Anchor: Middle, Upright: true}, Point{13, (p.Top + p.Bottom) / 2}, Fit(p.Y.Label, p.Bottom-p.Top+12))
	}
}

// At returns the place of a pair of values, moved to the nearest edge if it lies outside.
func (p *Plot) At(x, y float64) Point {
	within := func(share float64) float64 {
		if !(share > 0) {
			return 0
		}
		return min(share, 1)
	}
	return Point{p.Left + within(p.X.Share(x))*(p.Right-p.Left), p.Bottom - within(p.Y.Share(y))*(p.Bottom-p.Top)}
}

// Places returns the place of each pair of values.
func (p *Plot) Places(values []Point) []Point {
	places := make([]Point, len(values))
	for i, v := range values {
		places[i] = p.At(v.X, v.Y)
	}
	return places
}

// Curve joins values.
func (p *Plot) Curve(s Style, values ...Point) { p.Line(s, p.Places(values)...) }

// Area fills what lies under a curve.
func (p *Plot) Area(s Style, values []Point) {
	if len(values) > 0 {
		p.Polygon(s, append(p.Places(values), p.At(values[len(values)-1].X, p.Y.Low), p.At(values[0].X, p.Y.Low))...)
	}
}

// Bar fills the rectangle between two pairs of values.
func (p *Plot) Bar(s Style, x0, y0, x1, y1 float64) { p.Box(s, p.At(x0, y0), p.At(x1, y1)) }

// Series joins values and marks each, in the colour and shape of the i-th series.
func (p *Plot) Series(i int, values []Point) {
	p.Curve(Style{Stroke: Palette(i), Width: 1.5}, values...)
	for _, at := range p.Places(values) {
		p.Dot(Style{Fill: Palette(i)}, at, 3, i)
	}
}

// A Key is an entry of a legend: a patch of a style, or else the marker of the series at its place.
type Key struct {
	Text  string
	Patch Style
}

// Legend lists keys in rows of at most a width.
func Legend(width float64, keys ...Key) *Drawing {
	d, at := &Drawing{Height: 22}, Point{10, 11}
	for i, key := range keys {
		text := Fit(key.Text, width-44)
		if room := TextWidth(text) + 34; at.X+room > width && at.X > 10 {
			at, d.Height = Point{10, at.Y + 18}, d.Height+18
		}
		if key.Patch == (Style{}) {
			d.Dot(Style{Fill: Palette(i)}, Point{at.X + 7, at.Y}, 4, i)
		} else {
			d.Box(key.Patch, Point{at.X, at.Y - 5}, Point{at.X + 14, at.Y + 5})
		}
		d.Text(Font{}, Point{at.X + 19, at.Y}, text)
		at.X += TextWidth(text) + 34
		d.Width = max(d.Width, at.X)
	}
	return d
}
