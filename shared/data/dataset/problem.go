package dataset

import (
	"fmt"
	"slices"

	"github.com/demeflow/demeflow/shared/finding"
)

func (dr *draft) accepts(kind finding.Kind) bool { return slices.Contains(dr.a.Data.Accept, kind.Code) }

// doubt refuses data for a finding, or warns of it if the analysis accepts it.
func (dr *draft) doubt(key string, kind finding.Kind, fields finding.Fields) {
	if dr.accepts(kind) {
		dr.Audit.Warn(kind, fields)
		return
	}
	dr.refuse(dr.a.Errorf(key, "%s If you know better, `accept: [%s]` under data goes on.", kind.With(fields), kind.Code))
}

// problem records a mistake at a key, whose text ends with the line to add.
func (dr *draft) problem(key string, fix Suggestion, format string, args ...any) {
	dr.problemWith(key, []Suggestion{fix}, fmt.Sprintf(format, args...))
}

func (dr *draft) problemWith(key string, fixes []Suggestion, text string) {
	if len(fixes) > 0 {
		text += " add under data:"
	}
	for _, fix := range fixes {
		if fix.Value == "" {
			text += fmt.Sprintf("\n    %s: real      # or errors", fix.Key)
		} else {
			text += fmt.Sprintf("\n    %s: %s", fix.Key, fix.Value)
		}
	}
	dr.problems = append(dr.problems, Problem{dr.a.Errorf(key, "%s", text), fixes})
}

func (dr *draft) refuse(err error) { dr.problems = append(dr.problems, Problem{Err: err}) }
