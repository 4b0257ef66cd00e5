package estimator

import (
	"crypto/sha256"
	"fmt"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/worker"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// An assembler turns pieces, which come in any sequence and any number of times, into rows that
// come once. A row's sums are its blocks' added in order, however the jobs were cut.
type assembler struct {
	stage  contracts.Stage
	shapes []study.Shape // by lot
	done   contracts.Spans
	open   map[int]*draw // the draws that have some of their blocks, by their first block

	draws, drawsDone int
	loci, lociDone   float64 // a draw that simulates none counts as one
	fitsLeft         float64 // of those draws

	digests map[memory][sha256.Size]byte // of the payloads, which many orders may share
}

type draw struct {
	row   study.Row
	added int                  // blocks in row.Sums
	ahead map[int]sumstat.Sums // later blocks, by place
}

// order appends a lot.
func (a *assembler) order(o study.Order, s study.Shape) {
	first := a.stage.Size()
	lot := contracts.Lot{Order: worker.Pack(o), Blocks: s.Blocks, Loci: max(s.Loci, 1)}
	lot.Span = contracts.Span{First: first, End: first + o.Count*s.Blocks}
	lot.Class = fmt.Sprintf("%s %d %d %.4x", lot.Order.Work, o.Study, o.Model, a.digest(o.Payload))
	a.stage.Lots = append(a.stage.Lots, lot)
	a.shapes = append(a.shapes, s)
	a.draws += o.Count
	a.loci += float64(o.Count) * float64(lot.Loci)
	if s.Loci == 0 {
		a.fitsLeft += float64(o.Count)
	}
}

func (a *assembler) digest(payload []byte) [sha256.Size]byte {
	if len(payload) == 0 {
		return [sha256.Size]byte{}
	}
	key := memory{&payload[0], len(payload)}
	if _, known := a.digests[key]; !known {
		if a.digests == nil {
			a.digests = map[memory][sha256.Size]byte{}
		}
		a.digests[key] = sha256.Sum256(payload)
	}
	return a.digests[key]
}

type memory struct {
	start  *byte
	length int
}

func (a *assembler) complete() bool { return a.drawsDone == a.draws }

// add takes vectors, and passes on each row that they complete. Vectors that do not fit the stage
// are rejected whole.
func (a *assembler) add(v *contracts.Vectors, emit func(order int, row study.Row)) error {
	index := a.stage.Find(v.First)
	if index == len(a.stage.Lots) || !a.fits(v, index) {
		return contracts.Reject(contracts.Malformed, "the vectors do not fit the stage")
	}
	lot, at, before := &a.stage.Lots[index], v.First, a.done.Len()
	for _, piece := range v.Pieces {
		span := contracts.Span{First: at, End: at + piece.Blocks}
		at = span.End
		if a.done.Covers(span) {
			continue
		}
		place := (span.First - lot.First) % lot.Blocks
		d := a.open[span.First-place]
		if d == nil {
			d = &draw{row: study.Row{Index: lot.Order.First + (span.First-lot.First)/lot.Blocks}}
		}
		d.take(place, piece)
		if d.added < lot.Blocks {
			a.open[span.First-place] = d
			continue
		}
		delete(a.open, span.First-place)
		a.drawsDone++
		if lot.Order.Values != nil {
			d.row.Values = lot.Order.Values[d.row.Index-lot.Order.First]
		}
		emit(index, d.row)
	}
	a.done.Add(v.Span)
	draws := float64(a.done.Len()-before) / float64(lot.Blocks)
	a.lociDone += draws * float64(lot.Loci)
	if a.shapes[index].Loci == 0 {
		a.fitsLeft -= draws
	}
	return nil
}

func (a *assembler) fits(v *contracts.Vectors, index int) bool {
	lot, want, at := &a.stage.Lots[index], a.shapes[index], v.First
	if lot.Order.Values != nil {
		want.Values = 0
	}
	for _, piece := range v.Pieces {
		most, values := 1, 0
		if (at-lot.First)%lot.Blocks == 0 {
			most, values = lot.Blocks, want.Values
		}
		if piece.Blocks > most || len(piece.Terms) != want.Terms || len(piece.Products) != want.Products || len(piece.Values) != values {
			return false
		}
		at += piece.Blocks
	}
	return at <= lot.End
}

// take adds a piece that starts at a place in the draw, and has a block that the draw lacks.
func (d *draw) take(place int, piece contracts.Piece) {
	sums := sumstat.Sums{Loci: piece.Loci, Terms: piece.Terms, Products: piece.Products}
	if place == 0 {
		d.row.Values, d.row.Sums, d.added = piece.Values, sums, piece.Blocks
	} else {
		if d.ahead == nil {
			d.ahead = map[int]sumstat.Sums{}
		}
		d.ahead[place] = sums
	}
	for next, ok := d.ahead[d.added]; ok; next, ok = d.ahead[d.added] {
		delete(d.ahead, d.added)
		d.row.Sums.Add(next)
		d.added++
	}
}
