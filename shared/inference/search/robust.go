package search

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/inference/composite"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/result"
)

const (
	// mostCompared is how many of a choice's models get neighbours, the most probable first. One below leastProbable
	// gets changes of size alone, which show whether it lost for want of one.
	mostCompared, leastProbable = 4, 0.05
	// asked is the probability from which the data are said to ask for a feature.
	asked = 0.9
	// slowestTangent is about a twentieth of a second. The fewest fits and draws take a thousand tangents.
	slowestTangent = 2e7
	// lost is the probability below which a model has lost a choice.
	lost = 0.1
	// asGood is the log Bayes factor within which a rival explains the data as well as the winner.
	asGood = 3.0
)

// NeighboursWork is the [exact.Solver.Work] that [Neighbours] may do, for so many populations.
func NeighboursWork(populations int) float64 {
	return 1.2e9 * float64(max(1, populations*(populations-1)))
}

// NeighboursSeconds forecasts the CPU time of [Neighbours].
func NeighboursSeconds(st *study.Study, data method.Data) float64 {
	const plain, migrating = 3e8, 1.2e9 // the usual work, without migration in the models and with it
	populations := len(st.Layout.Panel.Populations)
	if populations > MostPopulations {
		return 0
	}
	work := plain
	if composite.FitBudget(st.Analysis).Demes > 1 {
		work = migrating * float64(max(1, populations-2))
	}
	return composite.CheapSeconds(st, data, composite.SearchBudget(populations), work)
}

// Neighbours returns the run that follows a method's, and gives its outcome what the models' neighbours show.
// Where they cannot be fitted the outcome says so.
func Neighbours(t method.Task, data method.Data, out *result.Outcome) method.Run {
	return method.Scripted(func(script *method.Script) (*result.Outcome, error) {
		script.Progress.Stage = "neighbouring models"
		err := neighbours(script, t, data, out)
		if cause, ok := errors.AsType[*fault.Input](err); ok {
			out.Findings = append(out.Findings, finding.NoNeighbours.With(finding.Fields{"cause": cause.Err.Error()}))
			err = nil
		}
		return out, err
	})
}

// surroundings are one model's neighbours, while they are explored.
type surroundings struct {
	*explorer
	model       int
	sizesOnly   bool
	tangentWork float64
	own         *weighed
}

func neighbours(script *method.Script, t method.Task, data method.Data, out *result.Outcome) error {
	st, a := t.Study, t.Study.Analysis
	populations := len(st.Layout.Panel.Populations)
	if populations > MostPopulations {
		return a.Errorf("", "there are more than %d populations", MostPopulations)
	}
	budget := composite.SearchBudget(populations)
	budget.Demes = max(budget.Demes, composite.FitBudget(a).Demes)
	p, err := composite.NewCheapProblem(script, t, data, budget)
	if err != nil {
		return err
	}
	if budget.Demes > mostExchanging && fewestSpectra*composite.Cost(p.Grid.Design, budget.Demes) > NeighboursWork(populations) {
		return a.Errorf("", "with %d demes that exchange migrants, their spectra would take too long", budget.Demes)
	}
	p.DrawWork = NeighboursWork(populations) / 120
	order := make([]int, len(a.Models))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(out.Models[j].Probability, out.Models[i].Probability) })
	var all []*surroundings
	for _, model := range order[:min(len(order), mostCompared)] {
		s, err := surround(p, model, &out.Models[model], len(all) == 0)
		if err != nil {
			return err
		}
		all = append(all, s)
	}
	if err := weighAlike(all); err != nil {
		return err
	}
	for _, s := range all {
		if err := s.test(&out.Models[s.model]); err != nil {
			return err
		}
	}
	if all[0].tangentWork > slowestTangent {
		return a.Errorf("", "the model has so many parameters, and so much migration, that they would take minutes")
	}
	// The winner has as much work as all the others.
	work := NeighboursWork(populations) / float64(oneIf(len(all) > 1)*(len(all)-1)+max(1, len(all)-1))
	shares := make([]float64, len(all))
	for i, s := range all {
		shares[i] = work * float64(1+oneIf(i == 0)*max(0, len(all)-2))
		if _, err := s.explore(8, p.Work+0.3*shares[i]); err != nil {
			return err
		}
	}
	if err := compare(all, out); err != nil {
		return err
	}
	for i, s := range all {
		if posterior := &out.Models[s.model]; i == 0 || posterior.Probability >= leastProbable {
			if err := s.average(posterior, out, shares[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// surround fits a model to the spectrum, from where its method left it.
func surround(p *composite.Problem, model int, posterior *result.Posterior, first bool) (*surroundings, error) {
	a := p.Study.Analysis
	f, known := &frame{Frame: a.Frame(model)}, settings{}
	s := &surroundings{explorer: newExplorer(p, f, NeighboursWork(len(p.Grid.Sizes))), model: model, sizesOnly: true}
	s.visible = func(*weighed) { s.Progress.Stage = fmt.Sprintf("%d neighbouring models fitted", s.fitted) }
	sample := result.NewSample(a.Models[model].Prior, posterior.Draws, posterior.Weights)
	for j, name := range a.Models[model].Free() {
		known[name] = sample.Margin(j).Quantile(0.5)
	}
	// A fit without the correction could be far off, so the correction is first made at the method's own estimate.
	if first && p.Corrected() {
		joint := cmp.Or(posterior.Joint, sample)
		if _, err := p.Settle(composite.Fit{Model: p.Models()[model], Values: joint.Densest(len(known))}, true); err != nil {
			return nil, err
		}
	}
	var err error
	s.own, err = s.begin(&neighbour{newMenu(a, f.Sketch, p.Study.Layout.Panel.Names()), nil, &s.sizesOnly}, known, nil)
	return s, err
}

// weighAlike gives all the models one metric, so that their evidence can be compared.
func weighAlike(all []*surroundings) error {
	p := all[0].Problem
	if err := p.Link(all[0].own.Fit); err != nil {
		return err
	}
	var locals []*composite.Local
	for _, s := range all {
		l, err := p.Near(s.own.Fit, true)
		if err != nil {
			return err
		}
		locals, s.tangentWork = append(locals, l), l.TangentWork
	}
	p.Weigh(locals...)
	for _, s := range all {
		if err := s.refit(1); err != nil {
			return err
		}
		s.own = s.all[0]
	}
	return nil
}

// test adds the spectrum's test of fit to a method's that does not rest on the spectrum.
func (s *surroundings) test(posterior *result.Posterior) error {
	if posterior.Likelihood != nil {
		return nil
	}
	s.Roughen(false) // A million SNPs would show a rough spectrum's error.
	defer s.Roughen(true)
	l, err := s.Near(s.own.Fit, true)
	if err == nil {
		posterior.SpectrumFit = s.Goodness(l)
	}
	return err
}

// compare says so if a model that lost explains the data as well as the winner, once its sizes may change.
func compare(all []*surroundings, out *result.Outcome) error {
	winner := all[0]
	for _, s := range all[1:] {
		best := slices.MaxFunc(s.all, func(a, b *weighed) int { return cmp.Compare(a.Evidence(), b.Evidence()) })
		phrases := best.candidate.(*neighbour).words()
		behind := winner.own.Evidence() - best.Evidence() - math.Log(winner.own.Allowed()/best.Allowed())
		if out.Models[s.model].Probability >= lost || behind > asGood {
			continue
		}
		names := s.Study.Analysis.Names()
		fields := finding.Fields{"winner": names[winner.model], "model": names[s.model]}
		if len(phrases) == 0 {
			out.Findings = append(out.Findings, finding.ChoiceUnsure.With(fields))
			continue
		}
		file, err := s.save(best, "with-other-sizes", out)
		if err != nil {
			return err
		}
		fields["features"], fields["file"] = phrases, file
		out.Findings = append(out.Findings, finding.SizesExplain.With(fields))
	}
	return nil
}

// save writes a neighbour as an analysis among the results, and returns its path.
func (s *surroundings) save(w *weighed, name string, out *result.Outcome) (string, error) {
	path := s.Study.Analysis.Models[s.model].Path("neighbours/" + name + ".yaml")
	text, err := analysis.Tidy(w.Text, "The model, with "+strings.Join(w.candidate.(*neighbour).words(), " and ")+".")
	if out.Files == nil {
		out.Files = map[string][]byte{}
	}
	out.Files[path] = text
	return path, err
}

// average tries every kind of addition, and draws from the neighbours that the data allow.
func (s *surroundings) average(posterior *result.Posterior, out *result.Outcome, work float64) error {
	s.sizesOnly = false
	for _, w := range s.all {
		w.next = nil
	}
	if _, err := s.explore(8, s.Work+0.35*work); err != nil {
		return err
	}
	own := s.own.Fit
	discrepancy, err := s.temper()
	if err != nil {
		return err
	}
	defer s.Widen(1 / discrepancy)
	probabilities := s.weighting().drawn()
	found := &result.Neighbourhood{Neighbours: result.Neighbours{Fitted: s.fitted - 1, Features: []result.Wanted{}}}
	if err := s.wanted(probabilities, &found.Neighbours, out); err != nil {
		return err
	}
	for i, w := range s.all[:len(probabilities)] {
		// The user's model has its method's own draws, unless the misfit has made those too narrow.
		if len(w.candidate.(*neighbour).added) == 0 {
			found.Probability = probabilities[i]
			if discrepancy == 1 {
				probabilities[i] = 0
			}
		}
	}
	draws, err := s.draw(probabilities, 0.25*work)
	if err != nil {
		return err
	}
	free := s.Study.Analysis.Models[s.model].Prior.Free
	for _, d := range draws { // The user's parameters come first.
		found.Draws, found.Weights = append(found.Draws, d.values[:len(free):len(free)]), append(found.Weights, d.weight)
	}
	const enoughForAWidth = 40
	plain, err := s.Draw([]composite.Fit{own}, []int{enoughForAWidth}, false)
	if err != nil {
		return err
	}
	found.Plain, posterior.Neighbourhood = plain[0].Values, found
	return nil
}

// wanted lists the features that the data ask for. Where no single one is sure, but the model alone will not do, it lists the likeliest.
func (s *surroundings) wanted(probabilities []float64, found *result.Neighbours, out *result.Outcome) error {
	var features []result.Wanted
	best, plain := map[string]*weighed{}, 0.0
	for i, w := range s.all[:len(probabilities)] {
		phrases := w.candidate.(*neighbour).words()
		if len(phrases) == 0 {
			plain = probabilities[i]
		}
		for _, phrase := range phrases {
			if best[phrase] == nil {
				best[phrase], features = w, append(features, result.Wanted{Feature: phrase})
			}
			at := slices.IndexFunc(features, func(f result.Wanted) bool { return f.Feature == phrase })
			features[at].Probability = min(1, features[at].Probability+probabilities[i])
		}
	}
	slices.SortStableFunc(features, func(a, b result.Wanted) int { return cmp.Compare(b.Probability, a.Probability) })
	const hopeless = 0.005
	for i, f := range features {
		if f.Probability < asked && (i > 0 || plain > hopeless) {
			break
		}
		var err error
		if f.File, err = s.save(best[f.Feature], fmt.Sprint("feature-", i+1), out); err != nil {
			return err
		}
		found.Features = append(found.Features, f)
	}
	return nil
}
