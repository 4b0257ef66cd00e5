package starter

import "github.com/demeflow/demeflow/shared/model/analysis"

// Search is what init writes unless it is given a template. It takes any number of populations up to its own.
var Search = Template{Name: analysis.SearchKey, Populations: analysis.MaxSearched, Summary: "let the data choose, among hundreds of histories"}

// Searches reports whether the plan is for a search.
func (p *Plan) Searches() bool { return p.Templates[0] == &Search }

func (w *writer) search() {
	w.text("", "", "# The search tries trees, changes of size and gene flow, and reports what holds across the histories that fit.",
		"# Its keys sizes, times, migration, tree and features narrow it; `demeflow init --template` writes a single model.",
		analysis.SearchKey+": {}")
}
