package answer

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/output/figure"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// search tells what holds across the histories that a search weighed.
func (t *telling) search() {
	t.searchFit()
	t.searchSplits()
	t.weighedFlow()
	t.today()
	t.searchChanges()
	t.searchUndecided()
}

func (t *telling) searchFit() {
	if !t.Fit.Poor() {
		return
	}
	text := "Even the best of the " + figure.Count(t.Search.Fitted) + " histories tried does not fit the data (p = " +
		figure.Number(t.Fit.PValue, 2) + ")"
	if len(t.Fit.Misfits) > 0 {
		if n, ok := sumstat.ParseName(t.Fit.Misfits[0], t.Populations); ok {
			text += ": it misses the " + n.String()
		}
	}
	if widened := math.Sqrt(t.Search.Discrepancy); widened >= 1.05 {
		text += ". The intervals below were widened " + figure.Number(widened, 2) + " times for that"
	}
	t.say("%s.", text)
}

// Splits returns the splits among a graph's sampled populations, oldest first.
func Splits(g *demography.Graph, populations []string) []demography.Split {
	var sampled []int
	for _, name := range populations {
		if i := slices.IndexFunc(g.Demes, func(d demography.Deme) bool { return d.Name == name }); i >= 0 {
			sampled = append(sampled, i)
		}
	}
	return g.Splits(sampled)
}

// SplitName returns the parameter of a search that is the time of a split.
func SplitName(e *result.Estimate, split demography.Split) (name string, ok bool) {
	name, _, ok = ofPair(e.Parameters, "T_", split.First[0], split.Second[0])
	return name, ok
}

// ofPair returns the name that a result has for a pair, in whichever order.
func ofPair[T any](all result.Named[T], prefix, a, b string) (name string, value T, ok bool) {
	for _, name := range []string{prefix + a + "_" + b, prefix + b + "_" + a} {
		if value, ok = all.Get(name); ok {
			return name, value, true
		}
	}
	return "", value, false
}

func (t *telling) searchSplits() {
	s := t.Search
	if len(s.Trees) == 0 || len(s.Histories) == 0 {
		return
	}
	best := s.Trees[0]
	switch {
	case len(t.Populations) < 3:
	case best.Probability >= Decisive || len(s.Trees) == 1:
		t.say("The populations' tree is %s (probability %s).", Newick(best.Newick), Probability(best.Probability))
	default:
		t.say("The data do not settle the tree: %s has a probability of %s, and %s of %s.",
			Newick(best.Newick), Probability(best.Probability), Newick(s.Trees[1].Newick), Probability(s.Trees[1].Probability))
	}
	history := s.Histories[max(0, slices.IndexFunc(s.Histories, func(h result.History) bool { return h.Newick == best.Newick }))]
	if history.Graph == nil {
		return
	}
	for _, split := range Splits(history.Graph, t.Populations) {
		name, p, ok := ofPair(t.Parameters, "T_", split.First[0], split.Second[0])
		switch parting := analysis.Parting(split.First, split.Second); {
		case !ok:
		case p.Verdict == result.HardlyInformed:
			t.say("The data do not say when %s.", parting)
		default:
			t.say("%s %s.", capital(parting), ago(&t.Estimate, name))
		}
	}
}

// Newick writes a tree for a sentence.
func Newick(tree string) string { return strings.ReplaceAll(strings.TrimSuffix(tree, ";"), ",", ", ") }

func (t *telling) howGenesFlowed(a, b string) (text string) {
	if t.Search == nil {
		return ""
	}
	if name, _, ok := ofPair(t.Parameters, "T_contact_", a, b); ok {
		if share, _ := t.Search.Share.Get(name); share >= Decisive {
			text = ", after they came into contact again " + ago(&t.Estimate, name)
		}
	}
	for _, way := range [][2]string{{a, b}, {b, a}} {
		if p, ok := t.Parameters.Get("m_" + way[0] + "_to_" + way[1]); ok && p.Q025 > 0 {
			text += ". Today a share of " + about(p) + " of " + way[1] + " comes from " + way[0] + " in each generation"
		}
	}
	return text
}

func (t *telling) searchChanges() {
	var steady []string
	for _, a := range t.Populations {
		probability, ok := t.Search.Features.Get("size_change_" + a)
		if ok && probability <= 1-Decisive {
			steady = append(steady, a)
		}
		if probability < Decisive {
			continue
		}
		now, _ := t.Parameters.Get("N_" + a)
		before, sudden := t.Parameters.Get("N_before_" + a)
		if share, given := t.Search.Share.Get("N_before_" + a); !sudden || given && share < 0.5 {
			t.say("%s changed in size (probability %s), probably not at one time.", a, Probability(probability))
			continue
		}
		verb := "changed in size"
		if before.Q975 < now.Q025 {
			verb = "grew"
		} else if before.Q025 > now.Q975 {
			verb = "shrank"
		}
		t.say("%s %s (probability of a change %s). Its largest change was %s, from a size of %s.",
			a, verb, Probability(probability), ago(&t.Estimate, "T_change_"+a), about(before))
	}
	if len(steady) > 0 {
		t.say("There is no sign of a change of size in %s.", strings.Replace(analysis.List(steady), " and ", " or ", 1))
	}
	var others []string
	for _, f := range t.Search.Features {
		own := slices.ContainsFunc(t.Populations, func(a string) bool { return f.Name == "size_change_"+a })
		if f.Value >= Decisive && !own && !strings.HasPrefix(f.Name, "gene_flow_") {
			others = append(others, Feature(f.Name, t.Populations)+" ("+Probability(f.Value)+")")
		}
	}
	if len(others) > 0 {
		t.say("The data also show %s.", analysis.List(others))
	}
}

func (t *telling) searchUndecided() {
	const most = 5
	open := slices.DeleteFunc(slices.Clone(t.Search.Features), func(f result.Entry[float64]) bool {
		return f.Value >= Decisive || f.Value <= 1-Decisive
	})
	// Gene flow is what most readers ask about.
	rank := func(f result.Entry[float64]) float64 {
		if strings.HasPrefix(f.Name, "gene_flow_") {
			return f.Value + 1
		}
		return f.Value
	}
	slices.SortStableFunc(open, func(a, b result.Entry[float64]) int { return cmp.Compare(rank(b), rank(a)) })
	var items []string
	for _, f := range open[:min(len(open), most)] {
		items = append(items, Feature(f.Name, t.Populations)+" ("+figure.Number(f.Value, 2)+")")
	}
	if len(open) > most {
		items = append(items, figure.Count(len(open)-most)+" more features")
	}
	if len(items) > 0 {
		t.say("The data cannot decide on these, given with their probabilities: %s.", analysis.List(items))
	}
}

// featureWords are the phrases for the kinds of feature, to be followed by their populations.
var featureWords = map[string]string{
	"gene_flow": "gene flow", "size_change": "a change of size", "size_change_ancestor": "a change of size in the common ancestor",
}

// Feature words the name of a search's feature, such as gene_flow_A_B.
func Feature(name string, populations []string) string {
	kind := func(text string) string { return cmp.Or(featureWords[text], strings.ReplaceAll(text, "_", " ")) }
	for _, a := range populations {
		for _, b := range populations {
			if text, ok := strings.CutSuffix(name, "_"+a+"_to_"+b); ok {
				return kind(text) + " from " + a + " to " + b
			}
			if text, ok := strings.CutSuffix(name, "_"+a+"_"+b); ok {
				return kind(text) + " between " + a + " and " + b
			}
		}
	}
	for _, a := range populations {
		if text, ok := strings.CutSuffix(name, "_"+a); ok {
			return kind(text) + " in " + a
		}
	}
	return kind(name)
}
