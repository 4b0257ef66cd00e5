package sampler

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/testkit"
)

func lot(first, draws, blocks int) contracts.Lot {
	return contracts.Lot{Order: contracts.Order{Count: draws}, Blocks: blocks, Loci: 100 * blocks, Span: contracts.Span{First: first, End: first + draws*blocks}}
}

func TestEveryMissingBlockIsIssuedOnceWithinTheWindow(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		stage := &contracts.Stage{}
		for range rapid.IntRange(1, 3).Draw(t, "lots") {
			stage.Lots = append(stage.Lots, lot(stage.Size(), rapid.IntRange(0, 40).Draw(t, "draws"), rapid.IntRange(1, 7).Draw(t, "blocks")))
		}
		p, window, ledger := newPlan(stage, nil, time.Time{}), rapid.IntRange(1, 9).Draw(t, "window"), &contracts.Ledger{}
		var seen contracts.Spans
		var flying []contracts.Span
		for ledger.Done.Len() < stage.Size() {
			ledger.Costs = []contracts.Cost{{Loci: rapid.Float64Range(0, 1e6).Draw(t, "loci"), Seconds: rapid.Float64Range(0, 9).Draw(t, "seconds")}}
			p.settle(ledger, time.Time{}, nil, time.Time{}, time.Time{})
			spans := p.cut(ledger, window, 2)
			p.issued(spans, time.Now())
			for _, span := range spans {
				if span.Len() < 1 || seen.Gap(span) != span || span.End > stage.Lots[stage.Find(span.First)].End {
					t.Fatalf("%v is empty, repeats %v or crosses a lot", span, seen)
				}
				seen.Add(span)
			}
			if flying = append(flying, spans...); len(flying) == 0 || len(flying) > window {
				t.Fatalf("%d jobs are in flight, with a window of %d", len(flying), window)
			}
			i := rapid.IntRange(0, len(flying)-1).Draw(t, "finished")
			ledger.Done.Add(flying[i])
			flying = slices.Delete(flying, i, i+1)
		}
	})
}

func TestOnlyLostJobsAreIssuedAgain(t *testing.T) {
	job := contracts.Span{First: 0, End: 1}
	queued := map[place]bool{{0, job}: true}
	for name, c := range map[string]struct {
		queued map[place]bool
		ledger contracts.Ledger
		lost   int
	}{
		"slow":                    {queued: queued},
		"done":                    {ledger: contracts.Ledger{Done: contracts.Spans{job}}},
		"the estimator is behind": {ledger: contracts.Ledger{Behind: true}},
		"lost":                    {lost: 1},
	} {
		now, lost := time.Now(), 0
		p := newPlan(&contracts.Stage{Lots: []contracts.Lot{lot(0, 1, 1)}}, queued, now)
		for range 5 {
			now = now.Add(time.Hour)
			lost += p.settle(&c.ledger, now, c.queued, now, now)
		}
		if again := p.cut(&c.ledger, 4, 1); lost != c.lost || len(again) != c.lost {
			t.Errorf("%s: %d lost and %v issued, want %d", name, lost, again, c.lost)
		}
	}
}

func TestJobsAreSizedByCost(t *testing.T) {
	costs := []contracts.Cost{{Loci: 1e6, Seconds: 10}} // a block takes 1 ms
	for _, c := range []struct{ left, threads, want int }{{1e9, 2, 200}, {1e9, 500, 500}, {1e9, 5000, 1000}, {600, 2, 100}, {6, 2, 4}} {
		if got := jobSize(lot(0, 1e9, 1), costs, c.left, c.threads); got != c.want {
			t.Errorf("%d blocks left for %d threads: a job of %d, want %d", c.left, c.threads, got, c.want)
		}
	}
}
