package e2e

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/output/result"
)

// unpack extracts what the first release of a format wrote. The archives are never made again.
func unpack(t *testing.T, archive string) (path func(name string) string) {
	t.Helper()
	files, err := zip.OpenReader(filepath.Join("testdata", archive))
	must(t, err)
	defer files.Close()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, files))
	return func(name string) string { return filepath.Join(dir, name) }
}

func TestFoldersOfFormat1Open(t *testing.T) {
	t.Parallel()
	path := unpack(t, "format-1.zip")
	for _, name := range []string{"run", "validation"} {
		if text, err := result.Text(results(t, path(name))); err != nil || !strings.Contains(text, "\nT ") {
			t.Errorf("the %s reads as %q (%v)", name, text, err)
		}
		scores := runInto(t, "validate", path("split.yaml"), "--pods", "3", "--reuse", path(name))
		if scores["table.tsv.gz"] != nil {
			t.Errorf("the table of the %s was simulated again", name)
		}
	}
	estimates := runInto(t, "estimate", "--analysis", path("split.yaml"),
		"--table", path("validation/table.tsv.gz"), "--observed", path("validation/test-data.tsv.gz"))
	if lines := bytes.Count(estimates["estimates.tsv"], []byte("\n")); lines != 1+3*2 {
		t.Errorf("%d lines for 3 data sets of 2 parameters", lines)
	}
	demeflow(t, "validate", path("split.yaml"), "--pods", "4", "--out", path("validation"))
	demeflow(t, "run", path("split.yaml"), "--simulations", "150", "--out", path("run"))
	if text := results(t, path("run"))["result.json"]; !bytes.Contains(text, []byte(`"rows_reused": 120`)) {
		t.Errorf("the table was not extended:\n%s", text)
	}
}

// The store holds the finished run of the folder above, and an open one.
func TestAStoreOfFormat1Opens(t *testing.T) {
	t.Parallel()
	path := unpack(t, "format-1.zip")
	_, url := serveAll(t, "--store", path("store"))
	runs := list(t, url)
	for name, run := range runs {
		files := runInto(t, "fetch", name, "--wait", "--server", url)
		if run.Analysis == "split.yaml" {
			same(t, "from the store", files, results(t, path("run")))
		} else if len(files["posterior.tsv"]) == 0 {
			t.Error("the open run gave no posterior")
		}
	}
	if len(runs) != 2 {
		t.Errorf("the runs are %+v", runs)
	}
}
