// Package folder keeps an output folder. A folder belongs to one analysis from the moment that it
// is claimed, its files appear whole or not at all, and its reference tables only ever grow.
package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/demeflow/demeflow/shared/fault"
)

// private holds the lock, files on their way in, and the broker's store.
const private = ".demeflow"

// headline files stand for a whole set of results: they go first and arrive last.
var headlines = []string{"result.json", "validation.json"}

// A Folder is an output folder, locked against other processes.
type Folder struct {
	dir    string
	lock   *flock.Flock
	record *Record // nil until the folder is claimed
}

// Open creates and locks a folder. It refuses one that holds files that are not demeflow's results.
func Open(dir string) (*Folder, error) {
	if dir == "" {
		return nil, fault.Usage("--out is empty; name a folder")
	}
	// A stranger's folder is refused before anything is put in it.
	if _, err := inspect(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(dir, private), 0o777); err != nil {
		return nil, fault.At(dir, 0, "the folder cannot be written (%w); choose another --out", err)
	}
	f := &Folder{dir: dir, lock: flock.New(filepath.Join(dir, private, "lock"))}
	locked, err := f.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", dir, err)
	}
	if !locked {
		return nil, fault.At(dir, 0, "another demeflow is using the folder; wait for it, or choose another --out")
	}
	if f.record, err = inspect(dir); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// inspect returns a folder's record, or nil when the folder is absent or has only hidden files.
func inspect(dir string) (*Record, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fault.At(dir, 0, "this is not a folder that can be read (%w); choose another --out", err)
	}
	file := filepath.Join(dir, RecordFile)
	text, err := os.ReadFile(file)
	if err == nil {
		return decode(file, text)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			return nil, fault.At(dir, 0, "the folder is in use: it holds %s, and no %s; choose a new or empty folder for --out",
				entry.Name(), RecordFile)
		}
	}
	return nil, nil
}

// Holds checks, without changing it, that a folder's tables have the identity of r, and returns its record.
func Holds(dir string, r Record) (Record, error) {
	file := filepath.Join(dir, RecordFile)
	text, err := os.ReadFile(file)
	if err != nil {
		return Record{}, fault.At(dir, 0, "this is not a folder that `run` or `validate` wrote (%w); name one", err)
	}
	record, err := decode(file, text)
	if err != nil {
		return Record{}, err
	}
	// A validation's identity ends with its test data, on which the tables do not depend.
	record.Command, record.Identity = r.Command, record.Identity[:min(len(record.Identity), len(r.Identity))]
	if mismatch := record.mismatch(&r); mismatch != "" {
		return Record{}, fault.At(dir, 0, "the folder belongs to %s. Its table cannot be reused; simulate a new one", mismatch)
	}
	return *record, nil
}

// Close unlocks the folder.
func (f *Folder) Close() error { return f.lock.Close() }

// Path returns where a file of the results is, given its slash-separated name.
func (f *Folder) Path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

// Store returns a directory for the embedded broker, which the caller creates and removes.
func (f *Folder) Store() string { return filepath.Join(f.dir, private, "store") }

// Claim gives an unused folder to an analysis, or checks that a used one is that analysis's.
// It returns the folder's record, whose statistics and models may be more than those asked for.
func (f *Folder) Claim(r Record) (Record, error) {
	if f.record == nil {
		r.Tables, r.Files = nil, nil
		if err := f.save(&r); err != nil {
			return Record{}, err
		}
	}
	f.Learn(r)
	if mismatch := f.record.mismatch(&r); mismatch != "" {
		return Record{}, fault.At(f.dir, 0, "the folder belongs to %s. Choose another --out, or remove the folder", mismatch)
	}
	return *f.record, nil
}

// Learn fills in what the folder's record lacks from another, where their digests agree.
func (f *Folder) Learn(r Record) {
	if f.record != nil {
		f.record.learn(&r)
	}
}

// Write replaces the folder's results with files, which must include their [RecordFile]. Earlier
// results go, apart from any table that the new files do not match or better. The user's own files stay.
func (f *Folder) Write(files map[string][]byte) error {
	incoming, err := decode(RecordFile, files[RecordFile])
	if err != nil {
		return err
	}
	if _, err := f.Claim(*incoming); err != nil {
		return err
	}
	next := *f.record
	next.Files, next.Tables = nil, map[string]int{}
	maps.Copy(next.Tables, f.record.Tables)
	next.Models = map[string]Settings{}
	maps.Copy(next.Models, f.record.Models)
	maps.Copy(next.Models, incoming.Models)
	var names []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		rows, isTable := incoming.Tables[name]
		switch {
		case !isResult(name):
			return fmt.Errorf("a result is named %q, which is not a place for results in %s", name, f.dir)
		case name == RecordFile, isTable && f.hasBetter(name, incoming):
			continue
		case isTable:
			next.Tables[name] = rows
		default:
			next.Files = append(next.Files, name)
		}
		names = append(names, name)
	}
	if err := f.replace(files, names, &next); err != nil {
		return fmt.Errorf("write the results to %s: %w", f.dir, err)
	}
	return nil
}

func isResult(name string) bool {
	return filepath.IsLocal(name) && fs.ValidPath(name) && !strings.HasPrefix(name, ".")
}

// hasBetter reports whether the folder's table has rows or columns that the incoming one lacks.
func (f *Folder) hasBetter(name string, incoming *Record) bool {
	if _, err := os.Stat(f.Path(name)); err != nil {
		return false
	}
	return f.record.Tables[name] > incoming.Tables[name] || len(f.record.Statistics.Columns) > len(incoming.Statistics.Columns)
}

// replace stages every file before it touches an old one, so that a full disk loses nothing.
func (f *Folder) replace(files map[string][]byte, names []string, next *Record) error {
	stage := filepath.Join(f.dir, private, "incoming")
	defer os.RemoveAll(stage)
	for _, name := range names {
		if err := WriteSynced(filepath.Join(stage, name), files[name]); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(filepath.Join(f.dir, private, lastRun)); err != nil {
		return err
	}
	// Until the last rename the record lists both sets, so that a later run can clear up after a crash.
	old, both := f.record.Files, *f.record
	both.Files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(old, next.Files))))
	if err := f.save(&both); err != nil {
		return err
	}
	for _, name := range slices.Concat(headlines, old) {
		if !isResult(name) || !slices.Contains(both.Files, name) {
			continue
		}
		if err := os.Remove(f.Path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, last := range []bool{false, true} {
		for _, name := range names {
			if slices.Contains(headlines, name) != last {
				continue
			}
			if err := move(filepath.Join(stage, name), f.Path(name)); err != nil {
				return err
			}
		}
	}
	return f.save(next)
}

func (f *Folder) save(r *Record) error {
	staged := filepath.Join(f.dir, private, RecordFile)
	if err := WriteSynced(staged, r.Encode()); err != nil {
		return err
	}
	if err := move(staged, f.Path(RecordFile)); err != nil {
		return err
	}
	f.record = r
	return nil
}

// WriteSynced writes a file, and its folders, so that it outlasts a power cut.
func WriteSynced(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Sync(), file.Close())
}

func move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return os.Rename(from, to)
}
