package contracts

import (
	"errors"
	"fmt"
	"sort"
)

// A Step is one stage of one run.
type Step struct {
	Run string `msgpack:"Run"`
	// Stamp is when the broker stored the submission, in nanoseconds. It keeps late work of a
	// deleted run out of a new run of the same name.
	Stamp int64 `msgpack:"Stamp"`
	// Version is the estimator's build. Two builds need not simulate alike, so services of another
	// refuse the work, and an estimator of another starts the simulations afresh.
	Version string `msgpack:"Version"`
	Stage   int    `msgpack:"Stage"`
}

// A Stage is what the estimator wants simulated next. Its unit of work is a block of loci. The
// blocks are numbered from 0, by order, then by draw, then by place in the draw.
type Stage struct {
	Head
	Step
	Lots []Lot `msgpack:"Lots"`
}

// An Order asks for one kind of work on the draws [First, First+Count). See the Order of shared/engine/study.
type Order struct {
	Work    string   `msgpack:"Work"`
	Purpose uint8    `msgpack:"Purpose"`
	Round   int      `msgpack:"Round"`
	Study   int      `msgpack:"Study"`
	Model   int      `msgpack:"Model"`
	First   int      `msgpack:"First"`
	Count   int      `msgpack:"Count"`
	Values  []Floats `msgpack:"Values"`
	Sampled int      `msgpack:"Sampled"`
	Terms   int      `msgpack:"Terms"`
	// A payload of more than [MaxInlinePayload] bytes is in an object, and not in the order.
	Payload       Bytes  `msgpack:"Payload"`
	PayloadObject string `msgpack:"PayloadObject"`
}

// A Lot is an order and its place among a stage's blocks.
type Lot struct {
	Order  Order  `msgpack:"Order"`
	Blocks int    `msgpack:"Blocks"` // in a draw
	Loci   int    `msgpack:"Loci"`   // in a draw; 1 for work that simulates none
	Class  string `msgpack:"Class"`  // the same for lots whose loci take about as long
	Span
}

func (*Stage) large() {}

// Size returns the number of blocks in the stage.
func (s *Stage) Size() int {
	if len(s.Lots) == 0 {
		return 0
	}
	return s.Lots[len(s.Lots)-1].End
}

// Find returns the index of the lot that holds a block.
func (s *Stage) Find(block int) int {
	return sort.Search(len(s.Lots), func(i int) bool { return s.Lots[i].End > block })
}

func (s *Stage) check() error {
	end := 0
	for _, lot := range s.Lots {
		o := lot.Order
		if lot.First != end || lot.Blocks < 1 || lot.Loci < 1 || lot.Len() < 0 || lot.End > maxBlocks ||
			lot.Len()%lot.Blocks != 0 || lot.Len()/lot.Blocks != o.Count || (o.Values != nil && len(o.Values) != o.Count) {
			return errors.New("the lots do not tile the stage")
		}
		end = lot.End
	}
	return nil
}

// A Ledger tells the sampler which blocks of the current stage the estimator has. It is the whole
// truth, so a lost one does no harm, and blocks that it stops listing are simulated again.
type Ledger struct {
	Head
	Step
	Done   Spans  `msgpack:"Done"`
	Behind bool   `msgpack:"Behind"` // more vectors are waiting to be read
	Costs  []Cost `msgpack:"Costs"`
}

func (l *Ledger) check() error {
	if !l.Done.valid() {
		return errors.New("the spans are out of order")
	}
	return nil
}

// A Cost is the time that recent loci of one class of lots took, from which the sampler sizes jobs.
type Cost struct {
	Class   string  `msgpack:"Class"`
	Loci    float64 `msgpack:"Loci"`
	Seconds float64 `msgpack:"Seconds"`
}

// An Ask is a sampler's request for a ledger now, and perhaps for a stage that the broker lost.
type Ask struct {
	Head
	Stage bool `msgpack:"Stage"`
}

// A Ticket names consecutive blocks of one lot.
type Ticket struct {
	Step
	Span
}

func (t *Ticket) check() error {
	if !ValidRun(t.Run) || t.Stage < 0 || !t.valid() {
		return errors.New("the ticket names no blocks of a run")
	}
	return nil
}

// A Batch is a ticket with all that it takes to simulate and summarise its blocks.
type Batch struct {
	Ticket
	// Order is the lot's, cut down to the draws that the blocks belong to, and without Values.
	Order  Order  `msgpack:"Order"`
	Skip   int    `msgpack:"Skip"`   // blocks of the first draw that come before the batch
	Blocks int    `msgpack:"Blocks"` // in a draw
	Values Floats `msgpack:"Values"` // the parameters of each draw in turn
	// Given says that the values are the order's own, so the estimator needs no copy of them.
	Given bool `msgpack:"Given,omitempty"`
}

// At returns the draw, counted from the batch's first, and the place in it of the batch's i-th block.
func (b *Batch) At(i int) (draw, block int) { return (b.Skip + i) / b.Blocks, (b.Skip + i) % b.Blocks }

// Draw returns the parameters of a draw, counted from the batch's first.
func (b *Batch) Draw(draw int) []float64 {
	width := len(b.Values) / b.Order.Count
	return b.Values[draw*width:][:width:width]
}

// Cut returns the batch's blocks [from, to), counted from its first.
func (b *Batch) Cut(from, to int) Batch {
	first, skip := b.At(from)
	last, _ := b.At(to - 1)
	width := len(b.Values) / b.Order.Count
	cut := *b
	cut.Span = Span{b.First + from, b.First + to}
	cut.Order.First, cut.Order.Count = b.Order.First+first, last-first+1
	cut.Skip, cut.Values = skip, b.Values[first*width:(last+1)*width]
	return cut
}

func (b *Batch) check() error {
	if err := b.Ticket.check(); err != nil {
		return err
	}
	o := b.Order
	if b.Skip < 0 || b.Skip >= b.Blocks || b.Blocks > maxBlocks || o.First < 0 || o.Sampled < 0 || o.Count < 1 || o.Count > MaxDraws {
		return errors.New("the batch's numbers are out of range")
	}
	if last, _ := b.At(b.Len() - 1); last+1 != o.Count || len(b.Values)%o.Count != 0 {
		return errors.New("the batch's blocks, draws and values disagree")
	}
	return nil
}

// A Job goes from the sampler to a simulator.
type Job struct {
	Head
	Batch
}

// Work returns the job's batch, on which no time has been spent.
func (j *Job) Work() (batch Batch, seconds float64) { return j.Batch, 0 }

// Genotypes go from a simulator to the statistics service. A job gives as many as keep each one small.
type Genotypes struct {
	Head
	Batch
	Seconds float64 `msgpack:"Seconds"` // spent simulating
	Sizes   []int   `msgpack:"Sizes"`   // bytes in each block
	Data    Bytes   `msgpack:"Data"`    // each block's binary form in turn
}

// Work returns the batch and the time spent on it so far.
func (g *Genotypes) Work() (batch Batch, seconds float64) { return g.Batch, g.Seconds }

func (g *Genotypes) check() error {
	if err := g.Batch.check(); err != nil {
		return err
	}
	left := len(g.Data)
	for _, size := range g.Sizes {
		if size < 0 || size > left {
			return errors.New("a block runs past the data")
		}
		left -= size
	}
	if left != 0 || len(g.Sizes) != g.Len() {
		return fmt.Errorf("%d sizes do not describe %d blocks in %d bytes", len(g.Sizes), g.Len(), len(g.Data))
	}
	return nil
}

// Vectors go from the statistics service to the estimator, and stay in the broker until the run ends.
type Vectors struct {
	Head
	Ticket
	Seconds float64 `msgpack:"Seconds"` // spent simulating and summarising
	Pieces  []Piece `msgpack:"Pieces"`
}

// A Piece holds the sums of one block, or of a draw's first blocks added in order. No other
// grouping is allowed: with it, the size of a job would decide how floating-point sums round.
type Piece struct {
	Blocks   int    `msgpack:"Blocks"`
	Loci     int    `msgpack:"Loci"`
	Terms    Floats `msgpack:"Terms"`
	Products Floats `msgpack:"Products"`
	Values   Floats `msgpack:"Values"` // the draw's parameters, when the piece starts it and they were not given
}

func (v *Vectors) check() error {
	if err := v.Ticket.check(); err != nil {
		return err
	}
	left := v.Len()
	for _, piece := range v.Pieces {
		if piece.Blocks < 1 || piece.Blocks > left || piece.Loci < 0 {
			return errors.New("a piece runs past the ticket")
		}
		left -= piece.Blocks
	}
	if left != 0 || !(v.Seconds >= 0 && v.Seconds < 1e9) {
		return errors.New("the pieces do not fill the ticket, or took no possible time")
	}
	return nil
}
