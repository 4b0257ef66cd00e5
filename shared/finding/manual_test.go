package finding

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/testkit"
)

var update = flag.Bool("update", false, "rewrite the manual's table of findings")

func TestTheManualListsEveryCode(t *testing.T) {
	const rule = "|---|---|---|\n"
	file := filepath.Join(testkit.Root(t), "docs", "reference", "findings.md")
	page, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	head, listed, _ := strings.Cut(string(page), rule)
	var table strings.Builder
	cell := strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`).Replace
	for _, kind := range Kinds() {
		fmt.Fprintf(&table, "| `%s` | %s | %s |\n", kind.Code, cell(kind.Message), cell(kind.Remedy))
	}
	if *update {
		if err := os.WriteFile(file, []byte(head+rule+table.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if listed != table.String() {
		t.Errorf("%s does not list the kinds as they are; run go test ./shared/finding -update", file)
	}
}
