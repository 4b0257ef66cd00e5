package search

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/demeflow/demeflow/shared/inference/composite"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/testkit"
)

// Some of these names collide with those that the search makes up.
var awkward = []string{"ancestor", "B", "before_B", "null", "unsampled", "ancestor_B", "é", "y"}

func testFamily(t testing.TB, populations int) (*family, *frame) {
	a, err := analysis.Parse("a.yaml", []byte("{search: {}, parameters: {N_B: 3}, genome: {mutation_rate: 1e-8, recombination_rate: 0}}"))
	if err != nil {
		t.Fatal(err)
	}
	f := &family{
		names: awkward[:populations], kinds: analysis.FeatureKinds, size: 1e4, ploidy: 2,
		sizes: logUniform(100, 1e5), times: logUniform(30, 1e5), migration: logUniform(1e-6, 1e-3),
		settings: []*setting{&genomeSettings[0], &genomeSettings[1]},
	}
	return f, &frame{Frame: a.Frame(0), derived: f.derive}
}

// valid writes a candidate, and requires that its start and a draw from its prior are valid graphs.
func valid(t *rapid.T, f *frame, c candidate, known, guess settings, rng *random.Stream) settings {
	w := f.newWriter(known, guess)
	c.write(w)
	m, err := composite.NewModel("a.yaml", w.text())
	if err != nil {
		t.Fatalf("%v in\n%s", err, w.text())
	}
	drawn, _ := m.Prior().Sample(rng)
	for _, values := range [][]float64{w.start(m), drawn} {
		if _, err := m.Scenario(values); err != nil || !m.Prior().Allows(values) {
			t.Fatalf("%v at %v in\n%s", err, values, w.text())
		}
	}
	if prior := c.logPrior(); math.IsNaN(prior) || math.IsInf(prior, 0) {
		t.Fatalf("the log prior of %s is %g", c.key(), prior)
	}
	return f.read(composite.Fit{Model: m, Values: w.start(m)}, w.keys)
}

func walk(t *rapid.T, f *frame, c candidate, rng *random.Stream) {
	known := valid(t, f, c, nil, nil, rng)
	for range 4 {
		m := rapid.SampledFrom(c.moves(known)).Draw(t, "move")
		c, known = m.to, valid(t, f, m.to, known, rapid.SampledFrom(append(m.guesses(), nil)).Draw(t, "guess"), rng)
	}
}

func TestEveryHistoryAndMoveIsAValidModel(t *testing.T) {
	testkit.Property(t, func(r *rapid.T) {
		family, frame := testFamily(t, rapid.IntRange(1, MostPopulations).Draw(r, "populations"))
		rng := random.New(rapid.Uint64().Draw(r, "seed"))
		walk(r, frame, family.random(nil, &rng), &rng)
	})
}

func TestEveryNeighbourIsAValidModel(t *testing.T) {
	a, err := analysis.Parse("a.yaml", []byte(`
parameters: {N: {loguniform: [100, 1e4]}, T: {uniform: [500, 900]}, U: {uniform: [100, 600]}, T_change_A: 5}
constraints: [U < T - 1]
demography:
  time_units: years
  generation_time: 2 + 1
  defaults: {epoch: {start_size: N}}
  demes:
    - {name: A, epochs: [{end_time: T + 50}, {start_size: N / 2 + 1}]}
    - {name: X, ancestors: [A], start_time: T, epochs: [{end_time: U}]}
    - {name: B, ancestors: [X], epochs: [{end_size: 2 * N}]}
    - {name: unsampled, ancestors: [X, A], proportions: [0.5, 0.5], start_time: U}
  migrations: [{source: A, dest: B, rate: 1e-4}]
genome: {mutation_rate: 1e-8, recombination_rate: 0}`))
	if err != nil {
		t.Fatal(err)
	}
	f := &frame{Frame: a.Frame(0)}
	menu := newMenu(a, f.Sketch, []string{"A", "B", "unsampled"})
	testkit.Property(t, func(r *rapid.T) {
		rng := random.New(rapid.Uint64().Draw(r, "seed"))
		walk(r, f, &neighbour{menu, nil, new(false)}, &rng)
	})
}

// Every history of two populations can be reached by moves, and their prior chances add up to 1.
func TestThePriorOverHistoriesAddsUp(t *testing.T) {
	f, _ := testFamily(t, 2)
	f.kinds = []string{"size_change", "migration", "pulse", "unsampled_source"}
	all := []candidate{f.plain(tree{1, 2, 3})}
	seen, total := map[string]bool{all[0].key(): true}, 0.0
	for i := 0; i < len(all); i++ {
		total += math.Exp(all[i].logPrior())
		for _, m := range all[i].moves(settings{}) {
			if !seen[m.to.key()] {
				seen[m.to.key()], all = true, append(all, m.to)
			}
		}
	}
	if math.Abs(total-1) > 1e-9 {
		t.Errorf("%d histories have a prior chance of %g", len(all), total)
	}
}

func TestSistersMayInsteadBeAdmixed(t *testing.T) {
	f, _ := testFamily(t, 3)
	const a, b, c = 1, 2, 4
	reaches := slices.ContainsFunc(f.plain(tree{a, b, a | b, c, a | b | c}).moves(settings{}), func(m move) bool {
		h := m.to.(*history)
		return slices.Contains(h.tree, b|c) && h.flows[pair{a, b}] == flow{pulse, toSecond}
	})
	if !reaches {
		t.Error("no move makes b the sister of c, with a pulse from a")
	}
}

func TestQuantitiesOfAGraph(t *testing.T) {
	g, err := demography.Read("g.yaml", []byte(`time_units: years
generation_time: 2
demes:
- {name: A, epochs: [{start_size: 900, end_time: 3000}, {start_size: 100, end_time: 400}, {start_size: 400}]}
- {name: B, ancestors: [A], start_time: 2000, epochs: [{start_size: 50, end_size: 500}]}
- {name: C, ancestors: [A, B], proportions: [0.3, 0.7], start_time: 800, epochs: [{start_size: 70}]}
migrations: [{source: A, dest: B, rate: 0.001, start_time: 100}]`))
	if err != nil {
		t.Fatal(err)
	}
	s := newSummary([]string{"A", "B", "C"})
	values := s.of(g, func(int) bool { return true })
	for name, want := range map[string]float64{
		"T_A_B": 1000, "T_A_C": 1000, "T_B_C": 400, "N_B": 500, "N_mean_A": 2000.0 / (1 + 16), "T_change_A": 200, "N_before_A": 100,
		"N_ancestor_A_B": 100, "N_ancestor_B_C": 500 * math.Pow(0.1, 0.4), "m_A_to_B": 0.001, "m_B_to_A": 0, "T_contact_A_B": 50,
		"T_change_B": math.NaN(), "T_contact_A_C": math.NaN(),
	} {
		if got := values[slices.Index(s.names, name)]; math.Abs(got-want) > 1e-9*want || math.IsNaN(got) != math.IsNaN(want) {
			t.Errorf("%s = %g, want %g", name, got, want)
		}
	}
}

func TestNewick(t *testing.T) {
	names := []string{"A", "B", "C"}
	for text, want := range map[string]string{
		"(C,(B,A));": "((A,B),C);", " ( ('A':1.5, C:2e-3)95:1 ,\nB )root": "((A,C),B);",
		"(A,B,C);": "two sides", "((A,B),A);": "twice", "(A,B);": "each of A, B, C", "((A,B),C); D": "nothing after", "": "not a tree",
		strings.Repeat("(", 100): "not a tree",
	} {
		var got string
		if tree, err := parseNewick(text, names); err != nil {
			got = err.Error()
		} else {
			got = tree.newick(names)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func FuzzNewick(f *testing.F) {
	f.Add("((A:1,B)x,'C');")
	f.Fuzz(func(t *testing.T, text string) {
		names := []string{"A", "B", "C"}
		if tree, err := parseNewick(text, names); err == nil {
			if again, err := parseNewick(tree.newick(names), names); err != nil || !slices.Equal(tree, again) {
				t.Errorf("%q gives %v, and then %v, %v", text, tree, again, err)
			}
		}
	})
}
