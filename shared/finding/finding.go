// Package finding holds what a run tells its user beside the estimates. Code that notices something
// gives its kind and the figures; the sentences are here, and scripts and tests look at the code.
package finding

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Kind has a code, which never changes, and two texts in which {name} stands for a field.
type Kind struct{ Code, Message, Remedy string }

// kinds is filled as the package's variables are set.
var kinds []Kind

func define(code, message, remedy string) Kind {
	kinds = append(kinds, Kind{code, message, remedy})
	return kinds[len(kinds)-1]
}

// Kinds returns every kind, in order of code.
func Kinds() []Kind {
	return slices.SortedFunc(slices.Values(kinds), func(a, b Kind) int { return strings.Compare(a.Code, b.Code) })
}

// Fields are a finding's particulars: strings, lists of strings, and finite numbers.
type Fields map[string]any

// A Finding is one case of a kind.
type Finding struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
	Fields  Fields `json:"fields,omitempty"`
}

// With returns the finding that has these fields.
func (k Kind) With(fields Fields) Finding {
	var pairs []string
	for name, value := range fields {
		pairs = append(pairs, "{"+name+"}", words(value))
	}
	// One pass, so that braces in a user's text stay text.
	fill := strings.NewReplacer(pairs...)
	return Finding{Code: k.Code, Message: fill.Replace(k.Message), Remedy: fill.Replace(k.Remedy), Fields: fields}
}

// In reports whether one of the findings is of this kind.
func (k Kind) In(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Code == k.Code })
}

// String returns the message, and then the remedy.
func (f Finding) String() string { return strings.TrimSpace(f.Message + " " + f.Remedy) }

// listed is how many names a sentence gives. The field keeps them all.
const listed = 8

func words(value any) string {
	switch v := value.(type) {
	case float64:
		if v >= 99.5 && v < 1e9 {
			return strconv.FormatFloat(v, 'f', 0, 64)
		}
		return strconv.FormatFloat(v, 'g', 2, 64)
	case []string:
		if len(v) > listed {
			return fmt.Sprintf("%s and %d more", strings.Join(v[:listed], ", "), len(v)-listed)
		}
		return strings.Join(v, ", ")
	}
	return fmt.Sprint(value)
}
