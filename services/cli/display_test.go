package cli

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/demeflow/demeflow/contracts"
)

func halfway() *contracts.Status {
	return &contracts.Status{Draws: 200, DrawsDone: 100, Loci: 10, LociDone: 5, SecondsLeft: 200,
		Stage: "reference table", Estimates: []contracts.Estimate{{Model: "split", Parameter: "T", Median: 4012, Q025: 2500, Q975: 6100}}}
}

func TestATerminalIsRedrawnInPlaceWithinItsWidth(t *testing.T) {
	var out strings.Builder
	d := newDisplay(&out)
	d.size = func() (int, int) { return 50, 24 }
	d.show(halfway(), time.Now())
	const want = "[==========          ] 50%, 3 min left: reference \n\n" +
		"  provisional  median  95% interval\n" +
		"  split.T      4010    2500 to 6100\n"
	if !strings.Contains(out.String(), want) {
		t.Errorf("the terminal got %q, want %q", &out, want)
	}
	out.Reset()
	d.clear()
	if !strings.HasPrefix(out.String(), "\x1b[4A\r\x1b[J") {
		t.Errorf("four lines were erased with %q", &out)
	}
}

func TestALogGetsAPlainLineForEachStage(t *testing.T) {
	var out strings.Builder
	d, status := newDisplay(&out), halfway()
	d.show(status, time.Now())
	d.show(status, time.Now())
	status.Stage = "another user's\n\x1b[2Jtext"
	d.show(status, time.Now())
	const want = " 50%, 3 min left: reference table, 100 of 200; provisional split.T=4010 (2500 to 6100)\n"
	if log := out.String(); strings.Count(log, "\n") != 2 || !strings.Contains(log, want) || strings.Contains(log, "\x1b") {
		t.Errorf("the log is %q", log)
	}
}

func TestALogsLinesFitTheirWidth(t *testing.T) {
	var out strings.Builder
	status := halfway()
	status.Estimates = slices.Repeat(status.Estimates, 200)
	newDisplay(&out).show(status, time.Now())
	if log := out.String(); len(log) > logWidth+1 || !strings.HasSuffix(log, "(2500 to 6100) and 199 more\n") {
		t.Errorf("the log is %q", log)
	}
}
