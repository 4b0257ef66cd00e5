package sampler

import (
	"slices"
	"time"

	"github.com/demeflow/demeflow/contracts"
)

const (
	// A job aims at jobSeconds. In a large cluster it grows, up to longestJob, so that the broker
	// sees no more than about a job a millisecond.
	jobSeconds, longestJob = 0.2, 1.0
	// Towards a stage's end jobs shrink to shortestJob, so that all threads finish together.
	shortestJob = 0.004
	// jobValues keeps a job whose draws have thousands of values well within one message.
	jobValues = 32 << 10
	// grace is how long after a job has left the queues its result may take to reach the ledger.
	grace = 500 * time.Millisecond
)

// A plan is what the sampler knows of one stage.
type plan struct {
	stage  *contracts.Stage
	flying map[contracts.Span]flight
}

type flight struct {
	issued time.Time
	missed time.Time // when a survey first found it in no queue
}

// A place names a job in a queue.
type place struct {
	stage int
	span  contracts.Span
}

// newPlan starts from the jobs that an earlier sampler left in the queues.
func newPlan(stage *contracts.Stage, queued map[place]bool, seen time.Time) *plan {
	p := &plan{stage: stage, flying: map[contracts.Span]flight{}}
	for job := range queued {
		if job.stage == stage.Stage && job.span.End <= stage.Size() {
			p.flying[job.span] = flight{issued: seen}
		}
	}
	return p
}

// settle forgets the jobs that a ledger has, and those that are lost, and counts the latter.
// queued is what a survey that took from began to ended found.
//
// No time limit could tell a lost job from a slow one. A job is lost when it is in neither queue,
// and an estimator that has read everything since still lacks it.
func (p *plan) settle(ledger *contracts.Ledger, heard time.Time, queued map[place]bool, began, ended time.Time) (lost int) {
	for span, f := range p.flying {
		switch {
		case ledger.Done.Covers(span):
			delete(p.flying, span)
		case queued[place{p.stage.Stage, span}] || !f.issued.Before(began):
			if !f.missed.IsZero() {
				p.flying[span] = flight{issued: f.issued}
			}
		case f.missed.IsZero():
			p.flying[span] = flight{f.issued, ended}
		case !ledger.Behind && heard.Sub(f.missed) > grace:
			delete(p.flying, span)
			lost++
		}
	}
	return lost
}

// cut returns the next jobs, as many as the window has room for.
func (p *plan) cut(ledger *contracts.Ledger, window, threads int) (spans []contracts.Span) {
	room := window - len(p.flying)
	if room <= 0 {
		return nil
	}
	taken := slices.Clone(ledger.Done)
	for span := range p.flying {
		taken.Add(span)
	}
	rest := contracts.Span{End: p.stage.Size()}
	for left := rest.End - taken.Len(); len(spans) < room; {
		span := taken.Gap(rest)
		if span.Len() == 0 {
			break
		}
		lot := p.stage.Lots[p.stage.Find(span.First)]
		// A job ends with a draw if it can: whole draws are summed before they are sent.
		end := span.First + jobSize(lot, ledger.Costs, left, threads)
		if whole := end - (end-lot.First)%lot.Blocks; whole > span.First {
			end = whole
		}
		span.End = min(span.End, lot.End, end)
		spans, rest.First, left = append(spans, span), span.End, left-span.Len()
	}
	return spans
}

// issued records that jobs are in the queue.
func (p *plan) issued(spans []contracts.Span, when time.Time) {
	for _, span := range spans {
		p.flying[span] = flight{issued: when}
	}
}

// jobSize returns the blocks in a lot's next job, when so many are left in the stage.
func jobSize(lot contracts.Lot, costs []contracts.Cost, left, threads int) int {
	i := slices.IndexFunc(costs, func(c contracts.Cost) bool { return c.Class == lot.Class })
	if i < 0 || !(costs[i].Loci > 0 && costs[i].Seconds > 0) {
		return 1
	}
	measured := costs[i].Loci * float64(lot.Blocks) / float64(lot.Loci) // in blocks
	perSecond := measured / costs[i].Seconds
	size := perSecond * min(max(jobSeconds, float64(threads)/1000), longestJob)
	share := float64(left) / float64(3*max(threads, 1))
	// One fit can take a thousand times as long as the last, so fits are spread however short they seem.
	if lot.Loci > 1 {
		share = max(share, perSecond*shortestJob)
	} else if lot.Order.Values != nil {
		share = min(share, perSecond*2*shortestJob)
	}
	size = min(size, share)
	if lot.Order.Values != nil {
		size = min(size, float64(jobValues/max(len(lot.Order.Values[0]), 1)*lot.Blocks))
	}
	// Costs differ between draws by orders of magnitude, so a few cheap ones are not trusted far.
	size = min(size, 2*measured, float64(contracts.MaxDraws-1)*float64(lot.Blocks))
	if !(size >= 1) {
		return 1
	}
	return int(size)
}
