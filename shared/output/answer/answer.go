package answer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/output/figure"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// A telling gathers the sentences about a result.
type telling struct {
	*result.Result
	sentences []string
}

func (t *telling) say(format string, args ...any) {
	t.sentences = append(t.sentences, fmt.Sprintf(format, args...))
}

// Sentences returns the answer: whether to believe it, when populations split, whether genes flowed, how large they
// were, and what the data cannot decide. The parameters must have been explained.
func Sentences(r *result.Result) []string {
	t := &telling{Result: r}
	if r.Search != nil {
		t.search()
		return t.sentences
	}
	t.fit()
	t.wanted()
	t.splits()
	t.weighedFlow()
	t.flow()
	t.sizes()
	t.undecided()
	t.moved()
	return t.sentences
}

// informed returns the parameters of a kind that the data say something of, without their twins in years.
func (t *telling) informed(kind analysis.RoleKind) result.Named[result.Parameter] {
	return slices.DeleteFunc(slices.Clone(t.Parameters), func(entry result.Entry[result.Parameter]) bool {
		p := entry.Value
		return p.Role.Kind != kind || p.Meaning == "" || result.IsTwin(entry) || p.Verdict == result.HardlyInformed
	})
}

// Decisive is the probability from which the data are said to favour a model or a feature.
const Decisive = 0.9

func (t *telling) fit() {
	if t.Choice == nil {
		if t.Fit.Poor() {
			t.say("The model does not fit the data (p = %s)%s. What follows is only its nearest approach to them.",
				figure.Number(t.Fit.PValue, 2), t.misses())
		}
		return
	}
	best, _ := t.Models.Get(t.Model)
	switch {
	case t.AllRejected():
		t.say("None of the %d models fits the data, so there is no winner. What follows is the nearest approach of %s.", len(t.Models), t.Model)
	case best.Fit.Poor():
		t.say("%s is the most probable of the %d models, but does not fit the data (p = %s). What follows is its nearest approach to them.",
			t.Model, len(t.Models), figure.Number(best.Fit.PValue, 2))
	case t.Mimicked():
		t.say("%s is the most probable of the %d models (%s), but another explains the data as well once its sizes may change. "+
			"What follows assumes %[1]s.", t.Model, len(t.Models), Probability(best.Probability))
	case best.Probability >= Decisive:
		t.say("Of the %d models, the data favour %s (probability %s).", len(t.Models), t.Model, Probability(best.Probability))
	default:
		t.say("The data do not settle the choice among the %d models. What follows is under the most probable, %s (%s).",
			len(t.Models), t.Model, Probability(best.Probability))
	}
}

// misses names, as a clause, the statistic that the fit is furthest from.
func (t *telling) misses() string {
	if len(t.Fit.Misfits) > 0 {
		if n, ok := sumstat.ParseName(t.Fit.Misfits[0], t.Populations); ok {
			return ": it misses the " + n.String()
		}
	}
	return ""
}

func (t *telling) splits() {
	for _, entry := range t.informed(analysis.SplitTime) {
		role := entry.Value.Role
		t.say("%s %s%s.", capital(analysis.Parting(role.First, role.Second)), ago(&t.Estimate, entry.Name),
			robust(InYears(&t.Estimate, entry.Name)))
	}
}

// capital starts a sentence, unless its first word is a population's name.
func capital(text string) string {
	if rest, ok := strings.CutPrefix(text, "the "); ok {
		return "The " + rest
	}
	return text
}

// weighedFlow tells whether genes flowed, for each pair whose histories were weighed with and without it.
func (t *telling) weighedFlow() {
	var absent []string
	pairs, likeliest := 0, 0.0
	for i, a := range t.Populations {
		for _, b := range t.Populations[i+1:] {
			s, weighed := t.GeneFlow(a, b)
			if !weighed {
				continue
			}
			pairs++
			switch p := s.Probability; {
			case p >= Decisive:
				t.say("Genes flowed between %s and %s (probability %s)%s.", a, b, Probability(p), t.howGenesFlowed(a, b))
			case p <= 1-Decisive:
				absent, likeliest = append(absent, a+" and "+b), max(likeliest, p)
			case t.Search == nil || len(t.Populations) == 2: // A larger search lists all that it leaves open together.
				t.say("The data cannot decide whether genes flowed between %s and %s: its probability went from %s to %s.",
					a, b, figure.Number(s.PriorProbability, 2), figure.Number(p, 2))
			}
		}
	}
	switch {
	case len(absent) == 0:
	case len(absent) == 1:
		t.say("There is no sign of gene flow between %s (probability %s).", absent[0], Probability(likeliest))
	case len(absent) == pairs:
		t.say("There is no sign of gene flow between any of them (probability at most %s).", figure.Number(max(likeliest, 0.001), 2))
	default:
		t.say("There is no sign of gene flow in %d of the %d pairs of populations.", len(absent), pairs)
	}
}

func (t *telling) flow() {
	for _, entry := range t.informed(analysis.Admixture) {
		p := entry.Value
		t.say("About %s%% of %s came from %s (%s to %s%%).", figure.Number(100*p.Median, 2), p.Role.Second[0], p.Role.First[0],
			figure.Number(100*p.Q025, 2), figure.Number(100*p.Q975, 2))
	}
	rates := t.informed(analysis.Migration)
	each := " a generation"
	if len(rates) == 0 { // The model may count migrants, and derive its rates.
		rates, each = t.informed(analysis.Migrants), ""
	}
	for _, entry := range rates {
		const vague = 30 // An interval that spans this factor has the prior's lower end, not the data's.
		if p := entry.Value; p.Verdict == result.AtLowerBound || p.Q975 > vague*p.Q025 {
			t.say("The %s is at most %s%s, and may be negligible.", p.Meaning, round(max(p.Q975, p.Reach()[1]), p), each)
		} else {
			t.say("The %s is %s%s.", p.Meaning, about(p), each)
		}
	}
	if t.Scenario == nil || len(t.Populations) < 2 || t.Choice != nil {
		return
	}
	g := t.Scenario.Graph
	if len(g.Migrations)+len(g.Pulses) == 0 && !slices.ContainsFunc(g.Demes, func(d demography.Deme) bool { return len(d.Ancestors) > 1 }) {
		t.say("The model assumes that no genes flowed between them.")
	} else if len(rates)+len(t.informed(analysis.Admixture)) == 0 {
		t.say("The model assumes that genes flowed between them.")
	}
}

func (t *telling) today() {
	var today []string
	for _, entry := range t.informed(analysis.PresentSize) {
		today = append(today, about(entry.Value)+" in "+analysis.List(entry.Value.Role.First))
	}
	if len(today) > 0 {
		t.say("The effective size today is %s.", analysis.List(today))
	}
}

func (t *telling) ancestors() {
	for _, entry := range t.informed(analysis.AncestorSize) {
		t.say("The %s was %s.", entry.Value.Meaning, about(entry.Value))
	}
}

func (t *telling) sizes() {
	t.today()
	t.ancestors()
	if len(t.Populations) > 1 {
		return
	}
	// One population has no splits to tell of, so its other sizes and times are the answer.
	for _, entry := range t.informed(analysis.Other) {
		p := InYears(&t.Estimate, entry.Name)
		if p.Unit == "" {
			t.say("The %s was %s.", p.Meaning, about(p))
		} else {
			t.say("The %s is about %s %s (%s).", p.Meaning, round(p.Median, p), p.Unit, span(p))
		}
	}
}

func (t *telling) undecided() {
	const most = 4
	var unknown []string
	for _, entry := range t.Parameters {
		p := entry.Value
		if p.Verdict == result.HardlyInformed && p.Meaning != "" && p.Role.Kind != analysis.Nuisance && !p.Derived {
			unknown = append(unknown, "the "+p.Meaning)
		}
	}
	if len(unknown) > most {
		unknown = append(unknown[:most-1], fmt.Sprintf("%d more parameters", len(unknown)-most+1))
	}
	if len(unknown) > 0 {
		t.say("The data say little of %s.", analysis.List(unknown))
	}
}

// wanted tells what the data ask for beyond the user's model.
func (t *telling) wanted() {
	if t.Neighbours != nil && len(t.Neighbours.Features) > 0 {
		var features []string
		for _, f := range t.Neighbours.Features {
			features = append(features, f.Feature+" (probability "+Probability(f.Probability)+")")
		}
		t.say("The data ask for what the model lacks: %s.", analysis.List(features))
	}
}

func (t *telling) moved() {
	var moved []string
	for _, entry := range t.Parameters {
		if entry.Value.Verdict == result.DependsOnModel && !result.IsTwin(entry) {
			moved = append(moved, entry.Name)
		}
	}
	if len(moved) > 0 {
		t.say("Other histories that the data allow would move %s; quote the robust intervals.", analysis.List(moved))
	}
}
