package coalescent

import (
	"slices"
	"testing"

	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// The machines of a cluster may differ, and a run's bytes must not.
func TestVectorsGiveTheSameLoci(t *testing.T) {
	if !vectors {
		t.Skip("this processor runs only the Go twin")
	}
	defer func() { vectors = true }()
	lone := graph(root(epoch(forever, 0, 1e4, 1e4)))
	alone := func(name string, haplotypes int, mutation, recombination float64) setting {
		return setting{name, lone, []demography.Sample{at(0, 0, haplotypes)}, uniform(1e5, mutation, recombination)}
	}
	for _, s := range append(workloads()[:4],
		alone("two haplotypes", 2, 1e-8, 2e-8),
		alone("around the most lineages", fewLineages-1, 1e-9, 2.4e-8),
		alone("more mutations than a call takes", 10, 1e-6, 0),
	) {
		var w [2]Workspace
		var l [2]genotype.Locus
		h, rng := s.history(t), [2]random.Stream{random.New(1), random.New(1)}
		for locus := range 500 {
			for i := range w {
				vectors = i == 0
				if err := w[i].Simulate(&l[i], h, s.locus, &rng[i]); err != nil {
					t.Fatal(err)
				}
			}
			if rng[0] != rng[1] || !slices.Equal(w[0].edits, w[1].edits) || !slices.Equal(l[0].Alleles, l[1].Alleles) {
				t.Fatalf("%s: locus %d differs", s.name, locus)
			}
		}
	}
}
