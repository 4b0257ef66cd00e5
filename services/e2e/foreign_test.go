package e2e

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/vmihailenco/msgpack/v5"
)

// This follows docs/cluster/contract.md with plain maps and strings, as a program in another language would.
func TestAnotherProgramCanStartARunAndReadItsResults(t *testing.T) {
	t.Parallel()
	type fields = map[string]any
	analysis, err := os.ReadFile(tiny.write(t))
	must(t, err)
	const loci = 60
	observed := slices.Concat([]byte{1, loci, loci, 0}, slices.Repeat([]byte{1, 17}, loci),
		[]byte{2}, slices.Repeat([]byte{0x07, 0x10}, loci))
	populations := []fields{{"Name": "north", "Individuals": 4}, {"Name": "south", "Individuals": 4}}
	body, err := msgpack.Marshal(fields{"Schema": 1, "Input": fields{
		"Setups": []fields{{"File": "split.yaml", "Analysis": analysis}},
		"Layouts": []fields{{"Loci": loci, "Length": 300,
			"Panel": fields{"Ploidy": 2, "Populations": populations}}},
		"Observed": observed,
	}})
	must(t, err)

	_, url := serveAll(t)
	js := connect(t, url)
	objects, err := js.ObjectStore(t.Context(), "demeflow-objects")
	must(t, err)
	_, err = objects.PutBytes(t.Context(), "mine/submission", body)
	must(t, err)
	_, err = js.PublishMsg(t.Context(), &nats.Msg{Subject: "demeflow.run.mine.submission",
		Header: nats.Header{"Demeflow-Object": {"mine/submission"}}})
	must(t, err)
	demeflow(t, "watch", "mine", "--server", url)

	runs, err := js.Stream(t.Context(), "DEMEFLOW_RUNS")
	must(t, err)
	raw, err := runs.GetLastMsgForSubject(t.Context(), "demeflow.run.mine.outcome")
	must(t, err)
	var outcome struct {
		State string
		Files []struct{ Path, Object string }
	}
	must(t, msgpack.Unmarshal(raw.Data, &outcome))
	var result struct {
		Parameters map[string]struct{ Median float64 }
	}
	for _, file := range outcome.Files {
		if file.Path == "result.json" {
			text, err := objects.GetBytes(t.Context(), file.Object)
			must(t, err)
			must(t, json.Unmarshal(text, &result))
		}
	}
	if median := result.Parameters["T"].Median; outcome.State != "done" || median < 500 || median > 20000 {
		t.Errorf("the run is %s, with T = %v", outcome.State, median)
	}
}
