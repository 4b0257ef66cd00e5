package comparison

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/answer"
	"github.com/demeflow/demeflow/shared/output/result"
)

// MaxRuns is the most results that one comparison takes.
const MaxRuns = 50

// A Run is one result of a comparison.
type Run struct {
	Label string
	*result.Result
	analysis *analysis.Analysis // nil for an estimate from a bare table
}

// Load reads the results in some folders, of this release or an earlier one.
func Load(dirs []string) ([]*Run, error) {
	if len(dirs) < 2 || len(dirs) > MaxRuns {
		return nil, fault.Usage("give from 2 to %d folders of results to compare", MaxRuns)
	}
	names, err := labels(dirs)
	if err != nil {
		return nil, err
	}
	var runs []*Run
	for i, dir := range dirs {
		file := filepath.Join(dir, result.ResultFile)
		text, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fault.At(dir, 0, "has no %s; name a folder that `demeflow run` or `estimate` has finished", result.ResultFile)
		} else if err != nil {
			return nil, fault.At(dir, 0, "is not a folder of results that can be read (%w); name one", errors.Unwrap(err))
		}
		r := &result.Result{}
		if err := result.Decode(file, text, r); err != nil {
			return nil, err
		}
		if r.Method == "" {
			return nil, fault.At(file, 0, "is not a result of demeflow's; name a folder that `demeflow run` wrote")
		}
		// Without its draws, a run is judged by its intervals alone.
		if text, err := os.ReadFile(filepath.Join(dir, result.PosteriorFile)); err == nil {
			r.Posterior = result.ReadPosterior(text)
		}
		runs = append(runs, NewRun(names[i], r))
	}
	return runs, nil
}

// labels names each folder by as few of the last parts of its path as tell it from the others.
func labels(dirs []string) ([]string, error) {
	var paths [][]string
	for _, dir := range dirs {
		whole, err := filepath.Abs(dir)
		if err != nil {
			return nil, err
		}
		parts := strings.Split(filepath.ToSlash(whole), "/")
		if slices.ContainsFunc(paths, func(other []string) bool { return slices.Equal(other, parts) }) {
			return nil, fault.Usage("%s is named twice; name each folder once", dir)
		}
		paths = append(paths, parts)
	}
	tail := func(parts []string, n int) string { return strings.Join(parts[max(0, len(parts)-n):], "/") }
	var names []string
	for i, parts := range paths {
		n := 1
		for j, other := range paths {
			for j != i && tail(parts, n) == tail(other, n) {
				n++
			}
		}
		names = append(names, tail(parts, n))
	}
	return names, nil
}

// NewRun works out what result.json does not keep: the parameters' roles, and the fitted graphs.
func NewRun(label string, r *result.Result) *Run {
	run := &Run{Label: label, Result: r}
	var read audit.Audit
	if r.Populations == nil && json.Unmarshal(r.Audit, &read) == nil {
		for _, p := range read.Populations {
			r.Populations = append(r.Populations, p.Name)
		}
	}
	if a, err := analysis.Parse(result.ResultFile, []byte(r.Analysis)); err == nil {
		run.analysis = a
	}
	if r.Search != nil {
		roles := answer.RolesByName(r.Populations)
		if run.analysis != nil {
			maps.Copy(roles, run.analysis.Models[0].Roles(r.Populations))
		}
		answer.Explain(&r.Estimate, roles)
		return run
	}
	for i := 0; run.analysis != nil && i < len(run.analysis.Models); i++ {
		m := &run.analysis.Models[i]
		own, _ := r.Models.Get(m.Name)
		if m.Name == r.Model {
			own.Estimate = r.Estimate
			run.explain(m)
		}
		var values []float64
		for _, entry := range own.Fitted {
			values = append(values, entry.Value)
		}
		if len(values) != len(m.Prior.Free) {
			continue
		}
		s, err := run.analysis.Scenario(i, values)
		if err != nil {
			continue
		}
		if m.Name == r.Model {
			r.Scenario = &s
		}
		if k := slices.IndexFunc(r.Models, func(e result.Entry[result.Model]) bool { return e.Name == m.Name }); k >= 0 {
			r.Models[k].Value.Scenario = &s
		}
	}
	return run
}

// explain also knows a time in years that the user derived, as the first release's templates did.
func (r *Run) explain(m *analysis.Model) {
	times := m.Times()
	for i, entry := range r.Parameters {
		if time, _ := strings.CutSuffix(entry.Name, result.YearsSuffix); slices.Contains(times, entry.Name) {
			r.Parameters[i].Value.Unit = m.TimeUnits()
		} else if slices.Contains(times, time) {
			r.Parameters[i].Value.Unit = result.Years
		}
	}
	answer.Explain(&r.Estimate, m.Roles(r.Populations))
}

// settings returns what might make one run differ from another.
func (r *Run) settings() map[string]string {
	s := map[string]string{"method": r.Method, "seed": fmt.Sprint(r.Seed), "version": r.Version}
	for key, sum := range r.Checksums {
		s[key] = "checksum " + fmt.Sprintf("%.8s", strings.TrimPrefix(sum, "sha256:"))
	}
	a := r.analysis
	if a == nil {
		return s
	}
	for key, value := range a.Shared() {
		s[key] = cmp.Or(s[key], value)
	}
	maps.Copy(s, a.Inferring())
	if r.Search != nil || len(a.Models) == 0 {
		return s
	}
	s["models"] = strings.Join(a.Names(), ", ")
	if i := slices.Index(a.Names(), r.Model); i >= 0 {
		for key, value := range a.Content(a.Models[i]) {
			if strings.HasPrefix(key, "parameters.") || key == "constraints" {
				s[key] = value
			}
		}
	}
	return s
}

// exceeds reports whether one of the run's parameters is above another in 97.5% of the posterior.
func (r *Run) exceeds(x, y Estimate) bool {
	s := r.Posterior
	if s == nil || r.MarginsOnly || !slices.Contains(s.Names, x.Name) || !slices.Contains(s.Names, y.Name) {
		return x.Q025 > y.Q975
	}
	above, first, second := 0.0, slices.Index(s.Names, x.Name), slices.Index(s.Names, y.Name)
	for i, draw := range s.Draws {
		if draw[first] > draw[second] {
			above += s.Weights[i]
		}
	}
	return above >= 0.975
}

// tree returns the run's best tree as its clades, or nothing.
func (r *Run) tree() string {
	if r.Search != nil && len(r.Search.Trees) > 0 {
		return sortedNewick(r.Search.Trees[0].Newick)
	}
	if r.Scenario == nil || r.AllRejected() {
		return ""
	}
	clades := map[string]string{} // by first member
	whole := ""
	for _, split := range slices.Backward(answer.Splits(r.Scenario.Graph, r.Populations)) {
		whole = "(" + cmp.Or(clades[split.First[0]], split.First[0]) + "," + cmp.Or(clades[split.Second[0]], split.Second[0]) + ")"
		clades[split.First[0]] = whole
	}
	return sortedNewick(whole)
}

// sortedNewick writes a topology in one way, whatever the order of its branches.
func sortedNewick(tree string) string {
	stack := [][]string{nil}
	for token := range strings.FieldsSeq(strings.NewReplacer("(", " ( ", ")", " ) ", ",", " ", ";", "").Replace(tree)) {
		top := len(stack) - 1
		switch {
		case token == "(":
			stack = append(stack, nil)
		case token == ")" && top > 0:
			slices.Sort(stack[top])
			stack[top-1] = append(stack[top-1], "("+strings.Join(stack[top], ", ")+")")
			stack = stack[:top]
		default:
			stack[top] = append(stack[top], token)
		}
	}
	return strings.Join(stack[0], ", ")
}
