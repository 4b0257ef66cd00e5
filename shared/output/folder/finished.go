package folder

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// lastRun, in the private folder, holds the [Folder.seal] of the run that wrote the results. Losing it only costs that run's time.
const lastRun = "run"

// Finished returns the folder's results without its tables, if the run of this name wrote them and all are as it left them.
func (f *Folder) Finished(run string) map[string][]byte {
	noted, err := os.ReadFile(filepath.Join(f.dir, private, lastRun))
	if err != nil || f.record == nil || string(noted) != f.seal(run) {
		return nil
	}
	bare := *f.record
	bare.Tables = nil
	files := map[string][]byte{RecordFile: bare.Encode()}
	for _, name := range f.record.Files {
		text, err := os.ReadFile(f.Path(name))
		if err != nil || !isResult(name) {
			return nil
		}
		files[name] = text
	}
	return files
}

// WriteRun is [Folder.Write], and notes the run's name for [Folder.Finished].
func (f *Folder) WriteRun(run string, files map[string][]byte) error {
	if err := f.Write(files); err != nil {
		return err
	}
	return WriteSynced(filepath.Join(f.dir, private, lastRun), []byte(f.seal(run)))
}

// seal joins a run's name to a digest of the results and tables that the folder holds now.
func (f *Folder) seal(run string) string {
	digest := sha256.New()
	for _, name := range slices.Concat(f.record.Files, slices.Sorted(maps.Keys(f.record.Tables))) {
		if !isResult(name) {
			continue
		}
		if file, err := os.Open(f.Path(name)); err == nil {
			size, _ := io.Copy(digest, file) // A file that cannot be read changes the digest.
			fmt.Fprintln(digest, name, size)
			_ = file.Close()
		}
	}
	return fmt.Sprintf("%s %x", run, digest.Sum(nil))
}
