package dataset

import "fmt"

// problem records a mistake at a key, whose text ends with the line to add.
func (l *loader) problem(key string, fix Suggestion, format string, args ...any) {
	l.problemWith(key, []Suggestion{fix}, fmt.Sprintf(format, args...))
}

func (l *loader) problemWith(key string, fixes []Suggestion, text string) {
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
	l.problems = append(l.problems, Problem{l.a.Errorf(key, "%s", text), fixes})
}

func (l *loader) refuse(err error) { l.problems = append(l.problems, Problem{Err: err}) }
