package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/testkit"
)

// page returns a page of the release's manual.
func (r release) page(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(filepath.Dir(string(r)), "docs", name))
	must(t, err)
	return string(text)
}

func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// flags checks that each command of the release has its flags and their variables still.
func (r release) flags(t *testing.T) {
	const flag = `(?m)(^ +(?:-\w, )?--[\w\[\]-]+|\$DEMEFLOW_\w+)`
	commands, count := matches(`(?m)^  ([a-z]+)  `, r.start(t, "--help").succeeds()), 0
	for _, name := range commands {
		now := strings.Fields(strings.Join(matches(flag, demeflow(t, name, "--help")), " "))
		for _, old := range strings.Fields(strings.Join(matches(flag, r.start(t, name, "--help").succeeds()), " ")) {
			count++
			if !slices.Contains(now, old) {
				t.Errorf("%s has lost %s", name, old)
			}
		}
	}
	t.Logf("%d commands, with %d flags and variables", len(commands), count)
	if count == 0 {
		t.Error("the release's help cannot be read")
	}
}

// programs runs one script with the release and with this build. Each file of the first must be there, with all its keys or columns.
func (r release) programs(t *testing.T) {
	const file = "services/e2e/testdata/programs.sh"
	script, text := filepath.Join(testkit.Root(t), file), projectFile(t, file)
	for _, cell := range matches("(?m)^\\| (\\[?`[a-z_]+`[^|]*)\\|", r.page(t, "analysis-file.md")) {
		for _, key := range matches("`([a-z_]+)`", cell) {
			if !regexp.MustCompile(`\b` + key + ":").MatchString(text) {
				t.Errorf("the script does not use the key %s", key)
			}
		}
	}
	before, after := t.TempDir(), t.TempDir()
	must(t, os.Symlink(string(r), filepath.Join(before, "demeflow")))
	cmd := exec.Command(testkit.Program(t, "bash"), script)
	cmd.Dir, cmd.Env = before, append(command(t, "demeflow").Env, "PATH="+before+string(os.PathListSeparator)+os.Getenv("PATH"))
	for _, p := range []*process{launch(t, cmd), shell(t, after, script)} {
		<-p.exited // On a busy machine, sixty commands outlast the deadline of one.
		p.succeeds()
	}

	old, now, count := results(t, filepath.Join(before, "out")), results(t, filepath.Join(after, "out")), 0
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if now[name] == nil {
			if path.Ext(name) != ".svg" { // The manual names no figure.
				t.Errorf("%s is no longer written", name)
			}
			continue
		}
		kept := keysOf(t, name, now[name])
		for _, key := range keysOf(t, name, old[name]) {
			count++
			// The changelog has the step for the rounds that sfs no longer has.
			excused := strings.Contains(key, ".rounds") && !bytes.Contains(now[name], []byte(`"method": "sequential"`))
			onlyIfTrue := strings.HasSuffix(key, ".checks[].misfit (bool)") // in the release too
			if !slices.Contains(kept, key) && !excused && !onlyIfTrue {
				t.Errorf("%s has lost %s", name, key)
			}
		}
	}
	t.Logf("%d files, with %d keys and columns", len(old), count)
	if count == 0 {
		t.Error("the script wrote nothing")
	}
}

// keysOf returns a table's columns, or the paths and types of the values in a JSON file.
func keysOf(t *testing.T, name string, text []byte) []string {
	switch path.Ext(name) {
	case ".gz":
		return keysOf(t, strings.TrimSuffix(name, ".gz"), gunzip(t, text))
	case ".tsv":
		header, _, _ := strings.Cut(string(text), "\n")
		return strings.Split(header, "\t")
	case ".json":
		var value any
		must(t, json.Unmarshal(text, &value))
		return slices.Compact(slices.Sorted(slices.Values(paths("", value))))
	}
	return nil
}

func paths(at string, value any) (found []string) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, item := range value {
			found = append(found, paths(at+"."+key, item)...)
		}
	case []any:
		found = append(found, at+" (list)") // One of sentences may be empty in either build.
		for _, item := range value {
			if _, sentence := item.(string); !sentence {
				found = append(found, paths(at+"[]", item)...)
			}
		}
	default:
		found = append(found, fmt.Sprintf("%s (%T)", at, value))
	}
	return found
}
