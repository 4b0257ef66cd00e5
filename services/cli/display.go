package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"
	"unicode"

	"golang.org/x/term"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/output/result"
)

const (
	// A log gets a line for each stage, and otherwise one in lineEvery.
	lineEvery = 10 * time.Second
	logWidth  = 120
	// quietFor is how long a status may stand before the user is told that nothing is moving.
	quietFor = 15 * time.Second
)

// leadingCount starts a stage that counts its work, as a search does its histories. A higher count is no new stage.
var leadingCount = regexp.MustCompile(`^\d+`)

// A display shows a run's progress: redrawn in place on a terminal, and as plain lines elsewhere.
type display struct {
	out io.Writer
	// size returns the terminal's columns and rows. It is nil for a log.
	size func() (int, int)

	mu        sync.Mutex
	drawn     int // lines on the terminal
	stage     string
	printed   time.Time
	updated   time.Time // by the broker's clock, which is only compared with itself
	changed   time.Time
	advanced  time.Time
	simulated time.Time // or had nothing to simulate
	loci      int64
	done      float64 // the largest share shown, since a method that finds more work would move the bar back
	lacking   string  // why the run waits, when the cluster can say
}

func newDisplay(out io.Writer) *display {
	d := &display{out: out, changed: time.Now(), advanced: time.Now(), simulated: time.Now(), printed: time.Now()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		d.size = func() (int, int) {
			columns, rows, _ := term.GetSize(int(file.Fd()))
			return cmp.Or(columns, 80), cmp.Or(rows, 24)
		}
	}
	return d
}

// Write puts a log's line above the progress.
func (d *display) Write(line []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.draw(nil)
	return d.out.Write(line)
}

func (d *display) clear() { _, _ = d.Write(nil) }

// stale reports whether no estimator has been heard from for a while.
func (d *display) stale() bool { return time.Since(d.changed) > quietFor }

// still reports whether the run has stood for long enough to ask the cluster why.
func (d *display) still() bool { return time.Since(d.advanced) > time.Second }

func (d *display) lack(lacking []string) { d.lacking = shortage(lacking) }

func (d *display) show(s *contracts.Status, updated time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !updated.Equal(d.updated) {
		d.updated, d.changed = updated, time.Now()
	}
	if s.LociDone != d.loci || s.DrawsDone == s.Draws {
		d.simulated = time.Now()
	}
	if s.LociDone != d.loci {
		d.loci, d.advanced, d.lacking = s.LociDone, time.Now(), ""
	}
	d.done = max(d.done, s.Fraction())
	headline := headline(s, d.done)
	var why []string
	switch {
	case d.lacking != "":
		why = []string{"waiting: " + d.lacking}
	case d.stale():
		headline += "; waiting for an estimator"
	case time.Since(d.simulated) > quietFor:
		headline += "; waiting for simulations"
	}
	if d.size != nil {
		const width = 20
		filled := min(max(int(width*d.done), 0), width)
		bar := "[" + strings.Repeat("=", filled) + strings.Repeat(" ", width-filled) + "] "
		d.draw(slices.Concat([]string{bar + headline}, why, estimateTable(s)))
	} else if stage := leadingCount.ReplaceAllString(s.Stage, "") + d.lacking; stage != d.stage || time.Since(d.printed) >= lineEvery {
		d.stage, d.printed = stage, time.Now()
		fmt.Fprintln(d.out, logLine(time.Now().Format(time.TimeOnly)+" "+headline, s))
		for _, line := range why {
			fmt.Fprintln(d.out, line)
		}
	}
}

// logLine adds as many provisional estimates as fit.
func logLine(line string, s *contracts.Status) string {
	lead := "; provisional"
	for i, e := range s.Estimates {
		longer := line + lead + estimateText(e, " %s=%s (%s to %s)")
		room := logWidth
		if i < len(s.Estimates)-1 {
			room -= len(" and 999 more")
		}
		if len(longer) > room {
			if i > 0 {
				line += fmt.Sprintf(" and %d more", len(s.Estimates)-i)
			}
			break
		}
		line, lead = longer, ""
	}
	return fmt.Sprintf("%.*s", logWidth, line)
}

// draw replaces the lines on the terminal. They are cut to fit, since a wrapped line could not be erased.
func (d *display) draw(lines []string) {
	if d.size == nil || d.drawn+len(lines) == 0 {
		return
	}
	columns, rows := d.size()
	var text strings.Builder
	if d.drawn > 0 {
		fmt.Fprintf(&text, "\x1b[%dA", d.drawn)
	}
	text.WriteString("\r\x1b[J\x1b[?7l") // Erase to the end, and do not wrap wide characters.
	lines = lines[:min(len(lines), max(rows-1, 1))]
	for _, line := range lines {
		fmt.Fprintf(&text, "%.*s\n", columns, line)
	}
	d.drawn = len(lines)
	_, _ = io.WriteString(d.out, text.String()+"\x1b[?7h")
}

func headline(s *contracts.Status, done float64) string {
	if s.Stage == "" {
		return "starting"
	}
	text := fmt.Sprintf("%d%%", int(100*done))
	if s.SecondsLeft > 0 {
		text += ", " + roughly(s.SecondsLeft) + " left"
	}
	text += ": " + oneLine(s.Stage)
	if s.Draws > 0 {
		text += fmt.Sprintf(", %d of %d", s.DrawsDone, s.Draws)
	}
	return text
}

func estimateTable(s *contracts.Status) []string {
	if len(s.Estimates) == 0 {
		return nil
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\n  provisional\tmedian\t95% interval")
	for _, e := range s.Estimates {
		fmt.Fprint(table, estimateText(e, "\n  %s\t%s\t%s to %s"))
	}
	_ = table.Flush() // A strings.Builder does not fail.
	return strings.Split(text.String(), "\n")
}

// estimateText writes an estimate's name, median and interval in a format.
func estimateText(e contracts.Estimate, format string) string {
	name := e.Parameter
	if e.Model != "" {
		name = e.Model + "." + name
	}
	return fmt.Sprintf(format, oneLine(name), result.Number(e.Median, 3), result.Number(e.Q025, 3), result.Number(e.Q975, 3))
}

// roughly writes a forecast no more exactly than it deserves.
func roughly(seconds float64) string {
	switch {
	case seconds < 90:
		return fmt.Sprintf("%.0f s", max(seconds, 1))
	case seconds < 90*60:
		return fmt.Sprintf("%.0f min", seconds/60)
	case seconds < 48*3600:
		return fmt.Sprintf("%.1f h", seconds/3600)
	}
	return fmt.Sprintf("%.0f days", seconds/86400)
}

// printable keeps text that another user of a cluster wrote from steering this user's terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func oneLine(text string) string { return strings.Join(strings.Fields(printable(text)), " ") }
