package cli

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"

	"github.com/demeflow/demeflow/examples"
	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/output/result"
)

type versionCommand struct{}

func (versionCommand) Run(console Console) error {
	_, err := fmt.Fprintf(console.Out, "demeflow %s, built with %s for %s/%s\n", result.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}

type examplesCommand struct {
	Dir string `arg:"" optional:"" default:"examples" help:"A new folder (default: examples)."`
}

func (c *examplesCommand) Run(console Console) error {
	if entries, _ := os.ReadDir(c.Dir); len(entries) > 0 {
		return fault.At(c.Dir, 0, "the folder is in use; name a new one")
	}
	if err := os.CopyFS(c.Dir, examples.Files); err != nil {
		return fault.At(c.Dir, 0, "the folder cannot be written (%w); name another", err)
	}
	_, err := fmt.Fprintf(console.Err, "The examples are in %s. Try: demeflow run %[1]s/split/search.yaml --out results\n", c.Dir)
	return err
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// The shell calls demeflow with the line so far in COMP_LINE, and offers files when it has no answer.
var completions = map[string]string{
	"bash": "complete -o default -C demeflow demeflow",
	"zsh":  "autoload -U +X bashcompinit && bashcompinit && complete -o default -C demeflow demeflow",
	"fish": "complete -c demeflow -a '(env COMP_LINE=(commandline -cp) demeflow)'",
}

func (c *completionCommand) Run(console Console) error {
	_, err := fmt.Fprintln(console.Out, completions[c.Shell])
	return err
}

// buildName tells builds apart, so that no result mixes two. `go run` and builds of edited
// files have no version of their own, and get a digest of the program.
var buildName = sync.OnceValue(func() string {
	version := result.Version()
	if version != "(devel)" && !strings.HasSuffix(version, "+dirty") {
		return version
	}
	path, _ := os.Executable() // Without a path, the file does not open.
	program, err := os.Open(path)
	if err != nil {
		return version
	}
	defer program.Close()
	sum := crc32.NewIEEE()
	_, _ = io.Copy(sum, program)
	return fmt.Sprintf("%s.%08x", version, sum.Sum32())
})
