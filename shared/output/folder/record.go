package folder

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/document"
)

// RecordFile is where a folder, or a set of result files, says whose it is.
const RecordFile = "identity.json"

// TableFile is the name of a reference table, in the folder itself or under models/NAME.
const TableFile = "table.tsv.gz"

const format = 1

// A Record is a folder's identity and the list of its results.
type Record struct {
	Format  int    `json:"format"`
	Command string `json:"command"` // "run", "validate", "estimate" or "compare"
	// Identity has each thing that the simulations depend on.
	Identity []Part `json:"identity"`
	// Models holds the content of every model that has been run here, by name. A run may have any of them, and others.
	Models     map[string]Settings `json:"models,omitempty"`
	Statistics Statistics          `json:"statistics,omitzero"`

	Tables map[string]int `json:"tables,omitempty"` // rows, by path
	Files  []string       `json:"files,omitempty"`  // the other results
}

// A Part of an identity is named in words that can follow "another", such as "seed". Two parts are the same if
// their digests are, or else their settings, which a record of the first release lacks.
type Part struct {
	Name     string   `json:"name"`
	Digest   string   `json:"digest"`
	Settings Settings `json:"settings,omitzero"`
}

// Settings are values by their keys. One that starts with [Hashed] is too long to keep or to show.
type Settings = map[string]string

// Hashed starts a value that stands for a longer one.
const Hashed = "sha256:"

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

// learn fills in the settings that the record lacks, from the parts of another that have the same digest.
func (r *Record) learn(other *Record) {
	same := 0
	for i, part := range r.Identity {
		if i < len(other.Identity) && other.Identity[i].Digest == part.Digest {
			same++
			if part.Settings == nil {
				r.Identity[i].Settings = other.Identity[i].Settings
			}
		}
	}
	if r.Models == nil && same == len(r.Identity) {
		r.Models = other.Models
	}
}

// mismatch says whose folder r is, unless the results of other may take the place of its own.
func (r *Record) mismatch(other *Record) string {
	if r.Command != other.Command || len(r.Identity) != len(other.Identity) {
		return "`demeflow " + r.Command + "`"
	}
	for i, part := range r.Identity {
		switch theirs := other.Identity[i]; {
		case part.Digest == theirs.Digest:
		case part.Settings == nil || theirs.Settings == nil || r.Models == nil:
			return "an analysis with another " + part.Name
		case !maps.Equal(part.Settings, theirs.Settings):
			return "an analysis with another " + part.Name + ": " + Differences(part.Settings, theirs.Settings)
		}
	}
	if mismatch := r.otherModels(other); mismatch != "" {
		return mismatch
	}
	for _, name := range other.Statistics.Columns {
		if !slices.Contains(r.Statistics.Columns, name) {
			return "an analysis without the statistic " + name
		}
	}
	return ""
}

// otherModels lets models come and go, as long as a name keeps its meaning and some model stays.
func (r *Record) otherModels(other *Record) string {
	related := len(r.Models) == 0 || len(other.Models) == 0
	for _, name := range slices.Sorted(maps.Keys(other.Models)) {
		content := other.Models[name]
		if held, ok := r.Models[name]; ok && !maps.Equal(held, content) {
			return strings.TrimSpace("an analysis with another model "+name) + ": " + Differences(held, content)
		}
		for _, held := range r.Models {
			related = related || maps.Equal(held, content)
		}
	}
	if !related {
		return "an analysis that has none of these models"
	}
	return ""
}

// Differences words the first few keys in which a folder's settings differ from those of now.
func Differences(held, now Settings) string {
	const most = 3
	show := func(s Settings, key string) string {
		if value, ok := s[key]; ok {
			return document.Shorten(value)
		}
		return "unset"
	}
	var found []string
	keys := slices.AppendSeq(slices.Collect(maps.Keys(held)), maps.Keys(now))
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		switch {
		case held[key] == now[key]:
		case strings.HasPrefix(key, "the order of") && found != nil: // It follows from the others.
		case strings.HasPrefix(held[key], Hashed) || strings.HasPrefix(now[key], Hashed):
			found = append(found, key+" differs")
		default:
			found = append(found, fmt.Sprintf("%s was %s, and is now %s", key, show(held, key), show(now, key)))
		}
	}
	if len(found) > most {
		found = append(found[:most], fmt.Sprintf("and %d more", len(found)-most))
	}
	return strings.Join(found, "; ")
}
