package analysis

import (
	"bytes"
	"path/filepath"
	"strings"

	"github.com/demeflow/demeflow/shared/format/document"
)

// Relocate takes an analysis that a run derived from this one, and so names its files without their folders, and points it
// at this one's files from the folder dir. Its opening comments stay. Any other text comes back as it is.
func (a *Analysis) Relocate(text []byte, dir string) []byte {
	root, err := document.Parse("", text)
	if err != nil {
		return text
	}
	own := mapPaths(a.root, func(path string) string {
		relative, err := filepath.Rel(realPath(dir), filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path)))
		if err != nil || path == "-" {
			return path
		}
		if relative = filepath.ToSlash(relative); !strings.HasPrefix(relative, "../") {
			return "./" + relative
		}
		return relative
	})
	moved := root
	for _, key := range pathKeys {
		keys := strings.Split(key, ".")
		if n := own.Get(keys...); holdsPath(key, n) && holdsPath(key, root.Get(keys...)) {
			moved = moved.With(n, keys...)
		}
	}
	if moved == root {
		return text
	}
	var out []byte
	for line := range bytes.Lines(text) {
		if line[0] != '#' {
			break
		}
		out = append(out, line...)
	}
	return append(out, moved.YAML()...)
}

func realPath(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		path = whole
	}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return path
}
