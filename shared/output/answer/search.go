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
)

// search tells what holds across the histories that a search weighed.
func (t *telling) search() {
	t.searchFit()
	t.searchSplits()
	t.weighedFlow()
	t.searchSizes()
	if t.Fit.Poor() {
		t.searchLeanings()
		return
	}
	t.searchChanges()
	t.searchOthers()
}

// searchLeanings lists the features of histories that do not fit, which may only stand in for what they lack.
func (t *telling) searchLeanings() {
	var features []string
	for _, f := range t.Search.Features {
		kind, where := parseFeature(f.Name, t.Populations)
		if f.Value >= Decisive && !slices.Contains(detailKinds, kind) && !strings.HasPrefix(where, " from") {
			features = append(features, Feature(f.Name, t.Populations))
		}
	}
	if len(features) > 0 {
		t.say("The nearest histories have %s.%s", analysis.List(features), t.extremes())
		t.say("A history that does not fit can take on a feature in place of what it lacks, so do not report these as findings.")
	}
}

// detailKinds are the kinds of gene flow, and of change of size.
var detailKinds = []string{"migration", "pulse", "secondary_contact", "growth", "founder"}

func (t *telling) searchFit() {
	if !t.Fit.Poor() {
		return
	}
	text := "Even the best of the " + figure.Count(t.Search.Fitted) + " histories tried does not fit the data (p = " +
		figure.Number(t.Fit.PValue, 2) + ")"
	text += t.misses() + ". What follows is only their nearest approach"
	if widened := math.Sqrt(t.Search.Discrepancy); widened >= 1.05 {
		text += ", with intervals widened " + figure.Number(widened, 2) + " times"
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
	case t.Fit.Poor() && best.Probability >= Decisive:
		t.say("The nearest histories have the tree %s.", Newick(best.Newick))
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

// has reports whether a search is sure of a feature of a pair.
func (t *telling) has(kind, a, b string) bool {
	_, probability, _ := ofPair(t.Search.Features, kind+"_", a, b)
	return probability >= Decisive
}

// howGenesFlowed ends the sentence on a pair's gene flow with what a search is sure of.
func (t *telling) howGenesFlowed(a, b string) (text string) {
	if t.Search == nil {
		return ""
	}
	forth, _ := t.Search.Features.Get("gene_flow_" + a + "_to_" + b)
	back, _ := t.Search.Features.Get("gene_flow_" + b + "_to_" + a)
	switch {
	case min(forth, back) >= Decisive:
		text = ", in both directions"
	case forth >= Decisive:
		text = ", at least from " + a + " to " + b
	case back >= Decisive:
		text = ", at least from " + b + " to " + a
	}
	rates, stopped := "", true
	for _, way := range [][2]string{{a, b}, {b, a}} {
		p, _ := t.Parameters.Get("m_" + way[0] + "_to_" + way[1])
		stopped = stopped && p.Q975 == 0
		if p.Q025 > 0 {
			rates += ". Today a share of " + about(p) + " of " + way[1] + " comes from " + way[0] + " in each generation"
		}
	}
	switch name, _, timed := ofPair(t.Parameters, "T_contact_", a, b); {
	case t.has("pulse", a, b):
		text += ", in a pulse"
	case timed && t.has("secondary_contact", a, b):
		text += ", after they came into contact again " + ago(&t.Estimate, name)
	case stopped && t.has("migration", a, b):
		text += ", by migration that has since stopped"
	case rates == "" && t.has("migration", a, b):
		text += ", by migration that may or may not go on today"
	}
	return text + rates
}

// searchSizes adds the long-term sizes, which the data often tell better than today's.
func (t *telling) searchSizes() {
	t.today()
	var means []string
	for _, a := range t.Populations {
		now, _ := t.Parameters.Get("N_" + a)
		mean, ok := t.Parameters.Get("N_mean_" + a)
		const notable = 1.5
		apart := max(mean.Median/now.Median, now.Median/mean.Median) > notable || now.Narrowing > notable*mean.Narrowing
		if ok && apart && mean.Verdict != result.HardlyInformed {
			means = append(means, about(mean)+" in "+a)
		}
	}
	if len(means) > 0 {
		t.say("Since the last split, its harmonic mean is %s.", analysis.List(means))
	}
	if len(t.Populations) == 2 {
		t.ancestors()
	}
}

func (t *telling) searchChanges() {
	if !slices.ContainsFunc(t.Search.Kinds, func(kind string) bool { return kind == "size_change" || kind == "growth" || kind == "founder" }) {
		t.say("The search assumes that each population kept one size.")
		return
	}
	var steady []string
	for _, a := range t.Populations {
		probability, ok := t.Search.Features.Get("size_change_" + a)
		if ok && probability <= 1-Decisive {
			steady = append(steady, a)
		}
		if probability < Decisive {
			continue
		}
		lead := a + " " + t.direction(a) + " (probability of a change " + Probability(probability) + ")"
		before, sudden := t.Parameters.Get("N_before_" + a)
		founder, _ := t.Search.Features.Get("founder_" + a)
		gradual, _ := t.Search.Features.Get("growth_" + a)
		switch share, some := t.Search.Share.Get("N_before_" + a); {
		case sudden && (!some || share >= 0.5):
			t.say("%s. Its largest change was %s, from a size of %s.", lead, ago(&t.Estimate, "T_change_"+a), about(before))
		case founder >= 0.5:
			t.say("%s, probably after a founder event (%s).", lead, figure.Number(founder, 2))
		case gradual >= 0.5:
			t.say("%s, probably gradually (%s).%s", lead, figure.Number(gradual, 2), t.extremes())
		default:
			t.say("%s.%s", lead, t.extremes())
		}
	}
	if len(steady) > 0 {
		t.say("There is no sign of a change of size in %s.", strings.Replace(analysis.List(steady), " and ", " or ", 1))
	}
}

// direction says whether a population is surely larger or smaller today than it was, in the draws where it changed.
func (t *telling) direction(population string) string {
	s := t.Posterior
	if s == nil {
		return "changed in size"
	}
	now, then := slices.Index(s.Names, "N_"+population), slices.Index(s.Names, "N_before_"+population)
	if share, some := t.Search.Share.Get("N_before_" + population); then < 0 || some && share < 0.5 {
		then = slices.Index(s.Names, "N_mean_"+population)
	}
	var grew, shrank float64
	for i := 0; i < len(s.Draws) && min(now, then) >= 0; i++ {
		const rounding = 1e-6
		if ratio := s.Draws[i][now] / s.Draws[i][then]; ratio > 1+rounding {
			grew += s.Weights[i]
		} else if ratio < 1-rounding {
			shrank += s.Weights[i]
		}
	}
	switch {
	case grew > Decisive*(grew+shrank):
		return "grew"
	case shrank > Decisive*(grew+shrank):
		return "shrank"
	}
	return "changed in size"
}

// extremes tells when a lone population was surely smallest and largest: where its band's top is lowest, and its bottom highest.
func (t *telling) extremes() string {
	if len(t.Search.Sizes) != 1 {
		return ""
	}
	band, low, high := t.Search.Sizes[0], 0, 0
	for i, size := range band.Sizes {
		if size.Q975 < band.Sizes[low].Q975 {
			low = i
		}
		if size.Q025 > band.Sizes[high].Q025 {
			high = i
		}
	}
	if band.Sizes[low].Q975 >= band.Sizes[high].Q025 {
		return ""
	}
	at := func(i int) string {
		size := result.Parameter{Median: band.Sizes[i].Median, Q025: band.Sizes[i].Q025, Q975: band.Sizes[i].Q975}
		time, unit := band.Generations[i], result.Generations
		if t.GenerationTime > 0 {
			time, unit = time*t.GenerationTime, result.Years
		}
		return about(size) + " around " + round(time, result.Parameter{}) + " " + unit + " ago"
	}
	return " The size was " + at(max(low, high)) + ", and " + at(min(low, high)) + "."
}

// searchOthers tells of the features that have had no sentence. The kinds of gene flow and of change count only when they are sure.
func (t *telling) searchOthers() {
	const most = 5
	var shown, open []string
	features := slices.Clone(t.Search.Features)
	slices.SortStableFunc(features, func(a, b result.Entry[float64]) int { return cmp.Compare(b.Value, a.Value) })
	for _, f := range features {
		kind, where := parseFeature(f.Name, t.Populations)
		detail := slices.Contains(detailKinds, kind)
		switch words := Feature(f.Name, t.Populations); {
		case f.Value <= 1-Decisive:
		case kind == "gene_flow":
			if f.Value < Decisive && len(t.Populations) > 2 && strings.HasPrefix(where, " between") {
				open = slices.Insert(open, 0, words+" ("+figure.Number(f.Value, 2)+")") // It is what most readers ask about.
			}
		case f.Value < Decisive && !detail:
			open = append(open, words+" ("+figure.Number(f.Value, 2)+")")
		case f.Value >= Decisive && kind != "size_change" && (!detail || kind == "founder"):
			shown = append(shown, words+" (probability "+Probability(f.Value)+")")
		}
	}
	if len(shown) > 0 {
		t.say("The data also show %s.", analysis.List(shown))
	}
	if len(open) > most+1 {
		open = append(open[:most], figure.Count(len(open)-most)+" more features")
	}
	if len(open) > 0 {
		t.say("The data cannot decide on these, given with their probabilities: %s.", analysis.List(open))
	}
}
