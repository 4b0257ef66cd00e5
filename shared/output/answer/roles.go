// Package answer says in plain sentences what a result found. The terminal, the report and a comparison share them.
package answer

import (
	"strings"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/result"
)

// Explain gives each parameter its role. A time in years has that of the time.
func Explain(e *result.Estimate, roles map[string]analysis.Role) {
	for i, entry := range e.Parameters {
		role, ok := roles[entry.Name]
		if !ok && entry.Value.Unit == result.Years {
			role = roles[strings.TrimSuffix(entry.Name, result.YearsSuffix)]
		}
		e.Parameters[i].Value.Role, e.Parameters[i].Value.Meaning = role, role.Words
	}
}

// RolesByName returns the roles of the names that a search gives its parameters.
func RolesByName(populations []string) map[string]analysis.Role {
	roles := map[string]analysis.Role{}
	other := func(name, words string) { roles[name] = analysis.Role{Words: words} }
	for _, a := range populations {
		roles["N_"+a] = analysis.SizeRole(a)
		other("N_mean_"+a, "harmonic mean size of "+a+" since its last split")
		other("T_change_"+a, "time since the largest sudden change of size of "+a)
		other("N_before_"+a, "effective size of "+a+" before that change")
		for _, b := range populations {
			first, second := []string{a}, []string{b}
			roles["T_"+a+"_"+b] = analysis.SplitRole(first, second)
			roles["N_ancestor_"+a+"_"+b] = analysis.AncestorRole(first, second)
			roles["m_"+a+"_to_"+b] = analysis.MigrationRole(a, b)
			other("T_contact_"+a+"_"+b, "time since "+a+" and "+b+" came into contact again")
		}
	}
	return roles
}
