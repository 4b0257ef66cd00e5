package cli

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/inference/catalogue"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/expression"
	"github.com/demeflow/demeflow/shared/output/result"
)

// A step is what to try after a run.
type step struct {
	why    string
	suffix string   // of its folder's name
	args   []string // the command, without --out
}

// nextStep returns the advice that ends a run, with commands that can be pasted.
func nextStep(r *result.Result, a *analysis.Analysis, args []string, dir string) string {
	dir = filepath.Clean(dir)
	// A token, or a server's address with its password, must not reach a log.
	args = withoutFlag(withoutFlag(withoutFlag(args, "--out"), "--token"), "--server")
	s := chooseStep(r, a, args, dir)
	out := dir + "-" + s.suffix
	return fmt.Sprintf("Next, %s:\n  %s\n  %s\n", s.why,
		commandLine(append(s.args, "--out", out)), commandLine([]string{"compare", dir, out, "--out", dir + "-compared"}))
}

func chooseStep(r *result.Result, a *analysis.Analysis, args []string, dir string) step {
	if s := r.Search; s != nil && r.Fit.Poor() && !s.Complete && !slices.ContainsFunc(args, setsEffort) {
		effort := fmt.Sprint("search.effort=", min(4*a.Search.Effort, 1000))
		return step{"give the search four times the work, since it ran out before a history fitted", "longer", append(args, "--set", effort)}
	}
	const mostForABC = 20 // parameters; a lone population's best history can have dozens
	if r.Search != nil && a.Data.Spectrum == "" && len(r.Fitted) <= mostForABC {
		return step{"see whether ABC on the best history agrees", "abc", []string{"run", filepath.Join(dir, result.BestFile)}}
	}
	var wanted []result.Wanted
	if r.Neighbours != nil {
		wanted = r.Neighbours.Features
	}
	// One missing feature is simply added. Several, or a misfit without a name, call for a search.
	if doubt := len(wanted) > 1 || len(wanted) == 0 && r.Fit.Poor() || r.Mimicked(); doubt && searchable(r, a) {
		for _, flag := range []string{"--method", "--simulations", "--tolerance", "--statistics"} {
			args = withoutFlag(args, flag)
		}
		return step{"search for the histories that fit", analysis.SearchKey, append(args, "--method", analysis.SearchKey)}
	}
	if len(wanted) > 0 && wanted[0].File != "" {
		return step{"add " + wanted[0].Feature, "added", []string{"run", filepath.Join(dir, wanted[0].File)}}
	}
	if wider := widerPriors(r, a); len(wider) > 0 {
		return step{"widen the priors that cut an estimate off, if such values are possible", "wider", append(args, wider...)}
	}
	if other := catalogue.SecondOpinion(r.Method, a); other != nil {
		if r.Choice != nil {
			args = append(withoutFlag(args, "--model"), "--model", r.Model)
		}
		return step{"see whether another method agrees", other.Name, append(withoutFlag(args, "--method"), "--method", other.Name)}
	}
	seed := fmt.Sprint(r.Seed + 1)
	return step{"see whether another seed agrees", "seed" + seed, append(withoutFlag(args, "--seed"), "--seed", seed)}
}

// searchable reports whether a search could take the analysis's data, and has not given this model.
func searchable(r *result.Result, a *analysis.Analysis) bool {
	if r.Search != nil || filepath.Base(a.File) == result.BestFile || len(r.Populations) > analysis.MaxSearched {
		return false
	}
	_, err := a.AsSearch()
	return err == nil
}

func setsEffort(arg string) bool { return strings.Contains(arg, "search.effort=") }

// widerPriors returns the flags that move each bound that cuts off a size or a time tenfold.
func widerPriors(r *result.Result, a *analysis.Analysis) (flags []string) {
	for _, entry := range r.Parameters {
		p := entry.Value
		if p.Bounds == nil || !p.Log || p.Unit == "" && !strings.Contains(p.Meaning, "effective size of") || len(a.Models) == 0 {
			continue
		}
		low, high := p.Bounds[0], p.Bounds[1]
		switch {
		case p.Verdict == result.AtLowerBound && low >= 10:
			low /= 10
		case p.Verdict == result.AtUpperBound:
			high *= 10
		default:
			continue
		}
		assignment := fmt.Sprintf("%s={loguniform: [%s, %s]}", entry.Name, expression.Show(low), expression.Show(high))
		if wider, err := a.Set(assignment); err == nil && wider.Check() == nil {
			flags = append(flags, "--set", assignment)
		}
	}
	return flags
}

// withoutFlag returns a command's arguments without a flag and its value.
func withoutFlag(args []string, flag string) []string {
	args = slices.Clone(args)
	for i := slices.Index(args, flag); i >= 0; i = slices.Index(args, flag) {
		args = slices.Delete(args, i, min(i+2, len(args)))
	}
	return slices.DeleteFunc(args, func(arg string) bool { return strings.HasPrefix(arg, flag+"=") })
}

var shellWord = regexp.MustCompile(`^[\w./=:,+@-]+$`)

// commandLine quotes arguments for a shell.
func commandLine(args []string) string {
	text := "demeflow"
	for _, arg := range args {
		if !shellWord.MatchString(arg) {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		text += " " + arg
	}
	return text
}
