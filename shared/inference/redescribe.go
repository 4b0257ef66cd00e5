package inference

import (
	"maps"
	"path"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/report"
	"github.com/demeflow/demeflow/shared/output/result"
)

// Redescribe gives result files the input's description, and reports whether they had another. A run's name leaves
// the description out, so the files may come from a run that began under an earlier one.
func (in *Input) Redescribe(files map[string][]byte) (changed bool, err error) {
	a, err := analysis.Parse(in.Setups[0].File, in.Setups[0].Analysis)
	if err != nil {
		return false, err
	}
	for name, text := range maps.All(files) {
		if base := path.Base(name); base != result.ResultFile && base != result.ValidationFile {
			continue
		}
		edited, err := result.Redescribe(text, a.Description, string(in.Setups[0].Analysis))
		if err != nil {
			return false, err
		}
		if edited != nil {
			files[name], changed = edited, true
		}
	}
	if changed {
		files[report.File] = report.Redescribe(files[report.File], a.Description)
	}
	return changed, nil
}
