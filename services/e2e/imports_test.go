package e2e

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/testkit"
)

const module = "github.com/demeflow/demeflow/"

// importers lists, for what only some packages may import, the folders that hold those packages.
// The science is everything else under shared, so it can import none of these.
var importers = map[string][]string{
	"github.com/nats-io":                  {"shared/cluster/bus"},
	"github.com/vmihailenco/msgpack":      {"contracts", "shared/inference/composite"}, // which packs its own payloads
	"github.com/prometheus/client_golang": {"shared/cluster/telemetry"},
	module + "contracts":                  {"shared/cluster/bus", "shared/cluster/worker", "services", "deploy"},
	module + "shared/cluster/bus":         {"shared/cluster/worker", "services"},
	module + "shared/cluster/worker":      {"services"},
	module + "shared/cluster/telemetry":   {"shared/cluster/bus", "shared/cluster/worker", "services", "deploy"},
	module + "services":                   {"services/cli", "services/cmd", "services/e2e"},
	module + "shared/testkit":             {"shared/inference/abc/internal", "services/e2e"},
}

// floors lists the folders of shared. Each imports only those before it.
var floors = []string{
	"fault", "finding", "testkit", "numeric", "popgen", "format", "model", "data", "output", "engine", "inference", "cluster",
}

// floor returns the place of a package's folder among the floors: -1 for one outside shared, and len(floors) for a new one.
func floor(name string) int {
	rest, shared := strings.CutPrefix(name, "shared/")
	if !shared {
		return -1
	}
	folder, _, _ := strings.Cut(rest, "/")
	return slices.Index(append(floors, folder), folder)
}

func under(name, folder string) bool { return name == folder || strings.HasPrefix(name, folder+"/") }

func TestImportsPointOneWay(t *testing.T) {
	root, used := testkit.Root(t), map[string]bool{}
	must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && (name == "out" || name == ".git") && entry.IsDir() {
			return fs.SkipDir
		} else if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		own := floor(name)
		if own == len(floors) {
			t.Errorf("%s is on none of the floors %v", name, floors)
		}
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			other := floor(strings.TrimPrefix(imported, module))
			if other > own && (own >= 0 || under(name, "contracts")) {
				t.Errorf("%s imports %s, against the order %v; contracts imports none of those", name, imported, floors)
			}
			for guarded, allowed := range importers {
				if !under(imported, guarded) {
					continue
				}
				used[guarded] = true
				if !slices.ContainsFunc(allowed, func(folder string) bool { return under(path.Dir(name), folder) }) {
					t.Errorf("%s imports %s, which is only for %v", name, imported, allowed)
				}
			}
		}
		return nil
	}))
	for guarded := range importers {
		if !used[guarded] && guarded != module+"shared/testkit" {
			t.Errorf("nothing imports %s, so its rule guards nothing", guarded)
		}
	}
}
