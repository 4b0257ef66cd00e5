package textfile

import (
	"bytes"
	"compress/gzip"
	"path/filepath"
	"testing"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/testkit"
)

func TestReadGivesTheSameText(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	if _, err := w.Write([]byte("aé")); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for _, saved := range []string{"aé", "\ufeffaé", "\xff\xfea\x00\xe9\x00", zipped.String()} {
		if text, err := Read(testkit.Write(t, dir, "f", saved), 3); string(text) != "aé" || err != nil {
			t.Errorf("%q reads as %q, error %v", saved, text, err)
		}
	}
	for _, path := range []string{testkit.Write(t, dir, "long", "four"), testkit.Write(t, dir, "cut", zipped.String()[:14]),
		filepath.Join(dir, "absent"), dir} {
		if _, err := Read(path, 3); !fault.IsInput(err) {
			t.Errorf("%s: error = %v, want one for the user", path, err)
		}
	}
}
