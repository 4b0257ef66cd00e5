package analysis

import (
	"regexp"
	"slices"

	"github.com/demeflow/demeflow/shared/format/document"
)

var identifier = regexp.MustCompile(`[\pL_][\pL\pN_]*`)

// AsSearch returns the analysis with a search in place of its models. Of the parameters, it keeps those that genome and data use.
func (a *Analysis) AsSearch() (*Analysis, error) {
	var used []string
	for _, s := range a.Models[0].settings {
		used = append(used, identifier.FindAllString(s.Text, -1)...)
	}
	root := a.root
	if n := root.Get("parameters"); n != nil {
		// An expression names only earlier parameters.
		for _, p := range slices.Backward(n.Items) {
			if slices.Contains(used, p.Name) {
				used = append(used, identifier.FindAllString(p.Text, -1)...)
			} else {
				root = root.With(nil, "parameters", p.Name)
			}
		}
	}
	for _, key := range []string{"constraints", "demography", "models", "statistics", "inference"} {
		root = root.With(nil, key)
	}
	return build(a.File, root.With(&document.Node{Kind: document.Map}, SearchKey), a.bare)
}
