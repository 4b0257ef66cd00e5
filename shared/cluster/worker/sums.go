package worker

import (
	"context"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// pieceOverhead is more than a piece's keys and counts take in a message.
const pieceOverhead = 80

// PublishSums publishes the task's vectors. It calls sum for each block in turn.
func (t *Task) PublishSums(ctx context.Context, sum func(i int) (sumstat.Sums, error)) error {
	out, bytes := contracts.Vectors{Ticket: t.Ticket}, 0
	out.End = out.First
	send := func() error {
		out.Seconds = t.Lap()
		err := t.Publish(ctx, contracts.Summed, &out)
		out.First, out.Pieces, bytes = out.End, out.Pieces[:0], 0
		return err
	}
	for i := 0; i < t.Len(); {
		piece, err := t.nextPiece(i, sum)
		if err != nil {
			return err
		}
		size := 8*(len(piece.Terms)+len(piece.Products)+len(piece.Values)) + pieceOverhead
		if len(out.Pieces) == contracts.MaxDraws || (bytes > 0 && bytes+size > t.Room()) {
			if err := send(); err != nil {
				return err
			}
		}
		out.Pieces = append(out.Pieces, piece)
		out.End += piece.Blocks
		bytes += size
		i += piece.Blocks
	}
	return send()
}

// nextPiece sums the task's i-th block, and if that starts a draw, as much of the draw as the task has.
func (t *Task) nextPiece(i int, sum func(i int) (sumstat.Sums, error)) (contracts.Piece, error) {
	piece := contracts.Piece{Blocks: 1}
	if draw, place := t.At(i); place == 0 {
		piece.Blocks = min(t.Blocks, t.Len()-i)
		if !t.Given {
			piece.Values = t.Draw(draw)
		}
	}
	var sums sumstat.Sums
	for j := range piece.Blocks {
		block, err := sum(i + j)
		if err != nil {
			return piece, err
		}
		if err := t.Shape.Check(block); err != nil {
			return piece, err
		}
		sums.Add(block)
	}
	piece.Loci, piece.Terms, piece.Products = sums.Loci, sums.Terms, sums.Products
	return piece, nil
}
