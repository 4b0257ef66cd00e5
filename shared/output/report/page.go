package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"regexp"

	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/output/figure"
)

//go:embed page.html
var pageHTML string

// File is the report's name in the output folder.
const File = "report.html"

var description = regexp.MustCompile(`<p id="description">[^<]*</p>`)

// Redescribe returns a report with another description.
func Redescribe(page []byte, text string) []byte {
	return description.ReplaceAllLiteral(page, []byte(`<p id="description">`+template.HTMLEscapeString(text)+"</p>"))
}

// A page is a report under construction. The template escapes all its text.
type page struct {
	Title, Description, Byline string
	Sections                   []*section

	figures int
	files   map[string][]byte
}

type section struct {
	ID, Title string
	Blocks    []block
}

// A block is one of a heading, a paragraph, a notice, a list, a table, a figure or a listing.
type block struct {
	Heading, Text string
	Notice        *notice
	List, Answer  []string
	Table         *table
	Figure        *picture
	Listing       string
	Folded        string // the words on which the reader clicks to see the block
}

// A tone is how a finding is coloured.
type tone string

const (
	good  tone = "good"
	mixed tone = "mixed"
	bad   tone = "bad"
)

type notice struct {
	Tone       tone
	Lead, Text string
}

type table struct {
	Caption string
	Head    []cell
	Rows    [][]cell
}

type cell struct {
	Text, Detail string
	Number       bool // set to the right
	Unbroken     bool
	Tone         tone
}

type picture struct {
	Number        int
	Caption, File string
	Legend        template.HTML
	Panels        []template.HTML
	Square        bool // four small panels, in two rows
	Wide          bool // too wide to shrink to a phone, so it scrolls
}

func newPage(title, description, byline string) *page {
	return &page{Title: title, Description: description, Byline: byline, files: map[string][]byte{}}
}

func (p *page) section(id, title string) {
	p.Sections = append(p.Sections, &section{ID: id, Title: title})
}

func (p *page) add(b block) {
	last := p.Sections[len(p.Sections)-1]
	last.Blocks = append(last.Blocks, b)
}

func (p *page) text(format string, args ...any) { p.add(block{Text: fmt.Sprintf(format, args...)}) }

func (p *page) notice(t tone, lead, text string) { p.add(block{Notice: &notice{t, lead, text}}) }

func (p *page) warnings(found []finding.Finding) {
	for _, f := range found {
		p.notice(mixed, "Warning.", f.String())
	}
}

// newTable starts a table. A column is set to the right when its first cell is a number.
func newTable(caption string, head ...string) *table {
	t := &table{Caption: caption}
	for _, text := range head {
		t.Head = append(t.Head, words(text))
	}
	return t
}

func (t *table) row(cells ...cell) {
	for i := range min(len(cells), len(t.Head)) {
		t.Head[i].Number = t.Head[i].Number || cells[i].Number
	}
	t.Rows = append(t.Rows, cells)
}

func words(text string) cell { return cell{Text: text} }

func figures(text string) cell { return cell{Text: text, Number: true} }

func number(x float64, digits int) cell { return figures(figure.Number(x, digits)) }

func count[T int | int64](n T) cell { return figures(figure.Count(n)) }

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// figure adds panels that flow with the page's width, and saves them together as figures/NAME.svg.
func (p *page) figure(name, caption string, keys []figure.Key, panels ...*figure.Drawing) {
	if len(panels) == 0 {
		return
	}
	p.figures++
	f := &picture{Number: p.figures, Caption: caption, File: "figures/" + name + ".svg", Wide: panels[0].Width > 2.5*figure.PanelWidth}
	f.Square = len(panels) == 4 && panels[0].Width <= figure.PanelWidth
	inline := func(d *figure.Drawing, label string) template.HTML {
		return template.HTML(d.Inline(label)) //nolint:gosec // Package figure escapes every text.
	}
	for _, panel := range panels {
		f.Panels = append(f.Panels, inline(panel, fmt.Sprintf("Figure %d", f.Number)))
	}
	columns := 3
	if len(panels) == 4 || panels[0].Width > 1.4*figure.PanelWidth {
		columns = 2
	}
	whole := figure.Grid(columns, panels...)
	if len(keys) > 0 {
		f.Legend = inline(figure.Legend(1.2*figure.PanelWidth, keys...), "Key")
		whole = figure.Grid(1, whole, figure.Legend(whole.Width, keys...))
	}
	p.files[f.File] = whole.File(caption)
	p.add(block{Figure: f})
}

func (p *page) finish() (map[string][]byte, error) {
	layout, err := template.New("page").Parse(pageHTML)
	if err != nil {
		return nil, fmt.Errorf("report: %w", err)
	}
	var html bytes.Buffer
	if err := layout.Execute(&html, p); err != nil {
		return nil, fmt.Errorf("report: %w", err)
	}
	p.files[File] = html.Bytes()
	return p.files, nil
}
