package folder

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/testkit"
)

func record(seed string, rows int, columns ...string) Record {
	r := Record{Command: "run", Identity: []Part{{Name: "seed", Digest: seed}}, Statistics: Statistics{Columns: columns}}
	if rows > 0 {
		r.Tables = map[string]int{TableFile: rows}
	}
	return r
}

// write opens the folder afresh, as a new command would. The pairs are names and contents.
func write(t *testing.T, dir string, r Record, pairs ...string) error {
	t.Helper()
	f, err := Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	files := map[string][]byte{RecordFile: r.Encode()}
	for i := 0; i < len(pairs); i += 2 {
		files[pairs[i]] = []byte(pairs[i+1])
	}
	return f.Write(files)
}

// holds checks files' contents; an empty one stands for no file.
func holds(t *testing.T, dir string, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got, _ := os.ReadFile(filepath.Join(dir, pairs[i])); string(got) != pairs[i+1] {
			t.Errorf("%s holds %q, want %q", pairs[i], got, pairs[i+1])
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, cause string) {
	t.Helper()
	if !fault.IsInput(err) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want the user's mistake %q", err, cause)
	}
}

func TestResultsAreReplacedAndTablesOnlyGrow(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a", "b")
	must(t, write(t, dir, record("1", 100, "pi", "fst"), TableFile, "100 rows", "result.json", "first", "figures/pairs.svg", "svg"))
	testkit.Write(t, dir, "notes.txt", "mine")

	must(t, write(t, dir, record("1", 0, "pi"), "result.json", "no table"))
	holds(t, dir, TableFile, "100 rows", "result.json", "no table", "figures/pairs.svg", "", "notes.txt", "mine")
	must(t, write(t, dir, record("1", 50, "pi", "fst"), TableFile, "50 rows"))
	must(t, write(t, dir, record("1", 500, "pi"), TableFile, "fewer columns"))
	holds(t, dir, TableFile, "100 rows", "result.json", "")
	must(t, write(t, dir, record("1", 200, "pi", "fst"), TableFile, "200 rows"))
	holds(t, dir, TableFile, "200 rows")
}

func TestAnotherAnalysisIsRefusedFromTheClaimOn(t *testing.T) {
	dir := t.TempDir()
	f, err := Open(dir)
	must(t, err)
	_, err = f.Claim(record("1", 0, "pi"))
	must(t, err)
	_, err = Open(dir)
	refused(t, err, "another demeflow is using the folder")
	must(t, f.Close())

	refused(t, write(t, dir, record("2", 0, "pi"), "result.json", "x"), "another seed")
	refused(t, write(t, dir, record("1", 0, "pi", "fst"), "result.json", "x"), "without the statistic fst")
	refused(t, write(t, dir, Record{Command: "validate"}, "result.json", "x"), "belongs to `demeflow run`")
	_, err = Holds(dir, record("2", 0))
	refused(t, err, "cannot be reused")
	holds(t, dir, "result.json", "")
}

func TestAStrangersFolderIsLeftUntouched(t *testing.T) {
	dir := t.TempDir()
	file := testkit.Write(t, dir, "result.json", "thesis")
	refused(t, write(t, dir, record("1", 0), "result.json", "x"), "the folder is in use")
	refused(t, write(t, file, record("1", 0)), "not a folder")
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder now holds %v", entries)
	}
	testkit.Write(t, dir, RecordFile, `{"name": "mine"}`)
	refused(t, write(t, dir, record("1", 0)), "not the record")
	testkit.Write(t, dir, RecordFile, `{"format": 2, "identity": 7}`)
	refused(t, write(t, dir, record("1", 0)), "format 2")
	holds(t, dir, "result.json", "thesis")
}

func TestAFailedWriteKeepsTheEarlierResults(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	must(t, write(t, dir, record("1", 0), "result.json", "first", "posterior.tsv", "draws"))
	// No file can also be a folder, so staging the second set fails halfway.
	for _, bad := range []string{"posterior.tsv/x", "../beside", ".demeflow/lock"} {
		if write(t, dir, record("1", 0), "posterior.tsv", "new", bad, "x", "result.json", "second") == nil {
			t.Errorf("%s was written", bad)
		}
	}
	holds(t, dir, "result.json", "first", "posterior.tsv", "draws", "../beside", "")
}
