package analysis

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/testkit"
)

func TestReferenceHasEveryKeyAndAWorkingExample(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testkit.Root(t), "docs", "reference", "analysis-file.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, keys := range sections {
		for _, key := range keys {
			if !strings.Contains(string(page), "`"+key+"`") {
				t.Errorf("%s is not documented", key)
			}
		}
	}
	a, err := Parse("example", []byte(strings.TrimPrefix(strings.Split(string(page), "```")[1], "yaml")))
	if err == nil {
		err = a.Check()
	}
	if err != nil {
		t.Error(err)
	}
}
