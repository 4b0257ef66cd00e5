package catalogue

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/testkit"
)

// homes are the packages of the methods, with those below them.
var homes = []string{"shared/inference/search", "shared/inference/sfs", "shared/inference/sequential", "shared/inference/table"}

// others may know a method: the list, the estimators behind the table methods and the command that runs them
// on a bare table, the long studies, and the statistics, of which a class is named sfs too.
var others = []string{
	"shared/inference/catalogue", "shared/inference/abc", "services/cli/estimate.go", "services/verification", "shared/popgen/sumstat",
	"shared/model/analysis", // The file has a section named search.
}

func within(name string, places []string) bool {
	return slices.ContainsFunc(places, func(place string) bool { return strings.HasPrefix(name+"/", place+"/") })
}

func TestNothingElseAsksWhichMethodIsRunning(t *testing.T) {
	names := strings.Join(Names(), "|")
	named := regexp.MustCompile(`^.(` + names + `).$|method[ =:]+(` + names + `)\b`)
	estimators := []string{"Rejection", "LocalLinear", "Ridge", "GLM", "Forest"}
	root, files := testkit.Root(t), 0
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || within(name, homes) || within(name, others) {
			return err
		}
		places := token.NewFileSet()
		file, err := parser.ParseFile(places, filepath.Join(root, name), nil, 0)
		if err != nil {
			return err
		}
		files++
		for node := range ast.Preorder(file) {
			asks := false
			switch n := node.(type) {
			case *ast.BasicLit:
				_, imported, _ := strings.Cut(strings.Trim(n.Value, `"`), "/demeflow/")
				asks = named.MatchString(n.Value) || within(imported, homes)
			case *ast.SelectorExpr:
				from, ok := n.X.(*ast.Ident)
				asks = ok && from.Name == "abc" && slices.Contains(estimators, n.Sel.Name)
			}
			if asks {
				t.Errorf("%s names a method; give method.Method a field for what it needs to know", places.Position(node.Pos()))
			}
		}
		return nil
	})
	if err != nil || files < 100 {
		t.Errorf("%d files were read: %v", files, err)
	}
}

func TestEveryMethodIsComplete(t *testing.T) {
	for i, m := range Methods {
		w := m.Words
		if m.Cost == nil || m.Pilot == nil || m.Start == nil || m.Validate == nil || slices.Index(Names(), m.Name) != i ||
			slices.Contains([]string{m.Name, w.Approach, w.Estimator, w.Simulated, w.Replicates}, "") {
			t.Errorf("%q is listed twice, or lacks a part: %+v", m.Name, m)
		}
		if m.TestWork != nil && Work(m.TestWork.Name) != m.TestWork {
			t.Errorf("the test work of %s is not listed", m.Name)
		}
	}
}
