package estimator

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/bus"
)

// pulse is the longest time between ledgers, and so the time that a lost one can cost.
const pulse = 250 * time.Millisecond

// costMemory is the work, in seconds, over which a cost is averaged.
const costMemory = 20.0

// A ledger must fit in one message. It lists the costs of the classes served last, and the first
// spans: the sampler fills gaps in order, so it does not miss the others.
const (
	maxCosts              = 64
	costsBytes, spanBytes = 16 << 10, 32 // at most, with the ledger's other fields
)

// A collector gathers one stage.
type collector struct {
	*run
	rows      *assembler
	announced time.Time // when the stage was last published
	told      time.Time // when the last ledger was sent
}

// collect feeds a stage's rows to the procedure. It reads what is stored before it asks for any
// work, so the stages that an earlier estimator completed pass without the sampler's noticing.
func (r *run) collect(ctx context.Context, rows *assembler) error {
	if rows.complete() {
		return nil
	}
	r.follow(ctx)
	c, entries := collector{run: r, rows: rows}, r.feed.entries
	r.reporter.begin(rows, r.procedure)
	due := time.NewTimer(0) // The first turn announces the stage, unless there is something to read first.
	defer due.Stop()
	for !rows.complete() {
		askedForStage := false
		select {
		case entry := <-entries:
			r.feed.behind = entry.Behind
			if entry.Subject != "" {
				c.read(ctx, entry.Envelope)
			}
			// A ledger costs in proportion to its spans, so with many in flight they are sent less often.
			if wait := min(time.Duration(len(rows.done))*20*time.Microsecond, pulse) - time.Since(c.told); wait > 0 {
				due.Reset(wait)
				continue
			}
		case envelope := <-r.asks:
			var ask contracts.Ask
			askedForStage = r.env.Bus.Open(ctx, envelope, &ask) == nil && ask.Stage
		case <-due.C:
		case err := <-r.feed.failed:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if err := c.tell(ctx, askedForStage, r.feed.behind || len(entries) > 0); err != nil {
			return err
		}
		r.reporter.advance(rows, r.procedure, !c.announced.IsZero())
		due.Reset(pulse)
	}
	r.reporter.end(rows)
	return nil
}

// tell sends the sampler a ledger, after the stage itself if that is new or lost.
func (c *collector) tell(ctx context.Context, askedForStage, behind bool) error {
	if c.rows.complete() || (c.announced.IsZero() && behind) {
		return nil
	}
	if c.announced.IsZero() || (askedForStage && time.Since(c.announced) > pulse) {
		if err := c.announce(ctx); err != nil {
			return err
		}
		c.announced = time.Now()
	} else if askedForStage {
		return nil // An answer now would only bring the same question.
	}
	done := c.rows.done[:min(len(c.rows.done), (c.env.Bus.Inline()-costsBytes)/spanBytes)]
	c.env.Bus.Notify(contracts.LedgerSubject(c.step.Run), &contracts.Ledger{Step: c.step, Done: done, Behind: behind, Costs: c.costs})
	c.told = time.Now()
	return nil
}

// announce publishes the stage. Its large payloads go first, each in an object that later stages share.
func (c *collector) announce(ctx context.Context) (err error) {
	for i := range c.rows.stage.Lots {
		o := &c.rows.stage.Lots[i].Order
		if len(o.Payload) <= contracts.MaxInlinePayload {
			continue
		}
		digest := c.rows.digest(o.Payload)
		if c.objects[digest] == "" {
			if c.objects[digest], err = c.env.Bus.Put(ctx, c.step.Run, "payload", o.Payload); err != nil {
				return err
			}
		}
		o.Payload, o.PayloadObject = nil, c.objects[digest]
	}
	body := contracts.Append(nil, &c.rows.stage)
	c.stageObject, err = c.env.Bus.Replace(ctx, contracts.States, c.step.Run, contracts.StageToken, body, c.stageObject)
	return err
}

// read takes one message of vectors. The sampler issues again the blocks of one that is unusable.
func (c *collector) read(ctx context.Context, envelope bus.Envelope) {
	if passed(envelope.Subject, c.step.Stage) {
		return
	}
	began := time.Now()
	var vectors contracts.Vectors
	err := c.env.Bus.Open(ctx, envelope, &vectors)
	if err == nil && vectors.Stamp == c.step.Stamp && vectors.Version == c.step.Version {
		c.feed.ahead = c.feed.ahead || vectors.Stage > c.step.Stage || (!c.feed.whole && c.announced.IsZero())
	}
	if errors.Is(err, bus.ErrAbsent) || ctx.Err() != nil || (err == nil && vectors.Step != c.step) {
		return // A run of the same name that was deleted, or another build, left it.
	}
	repeated := err == nil && c.rows.done.Covers(vectors.Span)
	if err == nil {
		err = c.rows.add(&vectors, c.procedure.Add)
	}
	switch {
	case err != nil:
		c.env.Bus.SetAside(ctx, role, envelope, err)
	case repeated:
		c.env.Metrics.Duplicates.Inc()
	default:
		lot := c.rows.stage.Find(vectors.First)
		c.charge(c.rows.stage.Lots[lot], &vectors)
		c.reporter.charge(c.rows.shapes[lot], &vectors)
		c.env.Metrics.Seconds.WithLabelValues(role).Observe(time.Since(began).Seconds())
	}
}

// charge adds the time that some vectors took to their class's cost.
func (r *run) charge(lot contracts.Lot, vectors *contracts.Vectors) {
	i := slices.IndexFunc(r.costs, func(c contracts.Cost) bool { return c.Class == lot.Class })
	cost := contracts.Cost{Class: lot.Class}
	if i >= 0 {
		cost = r.costs[i]
		r.costs = slices.Delete(r.costs, i, i+1)
	}
	keep := costMemory / (costMemory + vectors.Seconds)
	cost.Loci = keep*cost.Loci + float64(vectors.Len())*float64(lot.Loci)/float64(lot.Blocks)
	cost.Seconds = keep*cost.Seconds + vectors.Seconds
	r.costs = append(r.costs[max(0, len(r.costs)+1-maxCosts):], cost)
}
