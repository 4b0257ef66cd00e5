package folder

import (
	"encoding/json"
	"slices"

	"github.com/demeflow/demeflow/shared/fault"
)

// RecordFile is where a folder, or a set of result files, says whose it is.
const RecordFile = "identity.json"

// TableFile is the name of a reference table, in the folder itself or under models/NAME.
const TableFile = "table.tsv.gz"

const format = 1

// A Record is a folder's identity and the list of its results.
type Record struct {
	Format  int    `json:"format"`
	Command string `json:"command"` // "run", "validate" or "estimate"
	// Identity has a digest of each thing that the simulations depend on.
	Identity   []Part     `json:"identity"`
	Statistics Statistics `json:"statistics,omitzero"`

	Tables map[string]int `json:"tables,omitempty"` // rows, by path
	Files  []string       `json:"files,omitempty"`  // the other results
}

// A Part of an identity is named in words that can follow "another", such as "seed".
type Part struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
}

// Statistics are those of the folder's tables: the settings that ask for them, and their names.
type Statistics struct {
	Sets    []string `json:"sets,omitempty"`
	Moments []string `json:"moments,omitempty"`
	Columns []string `json:"columns,omitempty"`
}

// Encode returns the text of RecordFile.
func (r Record) Encode() []byte {
	r.Format = format
	text, _ := json.MarshalIndent(r, "", "  ") // Strings and integers always encode.
	return append(text, '\n')
}

func decode(file string, text []byte) (*Record, error) {
	var r Record
	err := json.Unmarshal(text, &r)
	switch {
	case r.Format > format:
		return nil, fault.At(file, 0, "the folder has format %d, and this demeflow reads format %d; use a newer demeflow, or another --out",
			r.Format, format)
	case err != nil || r.Format < 1:
		return nil, fault.At(file, 0, "this is not the record that demeflow keeps of a folder; choose another --out")
	}
	return &r, nil
}

// mismatch says whose folder r is, unless the results of other may take the place of its own.
func (r *Record) mismatch(other *Record) string {
	if r.Command != other.Command {
		return "`demeflow " + r.Command + "`"
	}
	for _, part := range slices.Concat(other.Identity, r.Identity) {
		if !slices.Contains(r.Identity, part) || !slices.Contains(other.Identity, part) {
			return "an analysis with another " + part.Name
		}
	}
	for _, name := range other.Statistics.Columns {
		if !slices.Contains(r.Statistics.Columns, name) {
			return "an analysis without the statistic " + name
		}
	}
	return ""
}
