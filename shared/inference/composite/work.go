package composite

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// The kinds of work. Each draw's values hold a [task], and the order's payload is the [target].
var (
	Fits        = &study.Work{Name: "fits", Shape: study.Stated, NewHandler: newHandler}
	Draws       = &study.Work{Name: "draws", Shape: study.Stated, NewHandler: newHandler}
	Simulations = &study.Work{Name: "paired-spectra", Shape: simulationShape, NewHandler: newHandler}
)

func simulationShape(st *study.Study, o study.Order) (study.Shape, error) {
	shape, err := study.Stated(st, o)
	shape.Loci = o.Sampled
	return shape, err
}

// A task is a model, and one of four things to do with it.
type task struct {
	Text     string      `msgpack:"text"`
	Index    int         `msgpack:"index"`
	Fit      *Job        `msgpack:"fit"`
	Draw     *drawJob    `msgpack:"draw"`
	SMC      *smcJob     `msgpack:"smc"`
	Simulate *simulation `msgpack:"simulate"`
}

func newTask(m *Model) task { return task{Text: m.Text, Index: m.Index} }

// bytesEach is how many bytes a value holds, as a whole number, which every codec keeps.
const bytesEach = 6

// pack returns each task as values, all of one length.
func pack(tasks []task) ([][]float64, error) {
	texts, longest := make([][]byte, len(tasks)), 0
	for i := range tasks {
		var err error
		if texts[i], err = msgpack.Marshal(&tasks[i]); err != nil {
			return nil, err
		}
		longest = max(longest, len(texts[i]))
	}
	values := make([][]float64, len(tasks))
	for i, text := range texts {
		values[i] = make([]float64, longest/bytesEach+1)
		for at, b := range text {
			values[i][at/bytesEach] += float64(uint64(b) << (8 * (at % bytesEach)))
		}
	}
	return values, nil
}

func unpack(values []float64) (t task, err error) {
	text := make([]byte, bytesEach*len(values))
	for at := range text {
		text[at] = byte(uint64(values[at/bytesEach]) >> (8 * (at % bytesEach)))
	}
	return t, msgpack.Unmarshal(text, &t)
}

// A handler is one goroutine's memory for all three kinds of work.
type handler struct {
	evaluator
	payload []byte
	model   *Model // the last one that was read
	pairer  *study.Pairer
}

func newHandler(st *study.Study) study.Handler {
	return (&handler{evaluator: evaluator{study: st}}).handle
}

var errStrangeTask = errors.New("the order's task does not match its model or its terms")

func (h *handler) handle(ctx context.Context, o study.Order, index int, values []float64, _ int) (sumstat.Sums, error) {
	t, err := unpack(values)
	if err != nil {
		return sumstat.Sums{}, fmt.Errorf("the order's task: %w", err)
	}
	if err := h.load(o.Payload); err != nil {
		return sumstat.Sums{}, err
	}
	m, err := h.read(t)
	if err != nil {
		return sumstat.Sums{}, err
	}
	h.solver.Work = 0 // What earlier tasks left would change its rounding.
	sums, free := sumstat.Sums{Loci: o.Sampled, Terms: make([]float64, o.Terms)}, len(m.Prior().Free)
	switch {
	case t.Fit != nil && len(t.Fit.Starts) > 0 && o.Terms >= fitTerms+free:
		err = h.fit(m, t.Fit, sums.Terms)
	case t.Draw != nil && t.Draw.suits(free) && h.Metric != nil && o.Terms >= drawTerms+DrawsEach*free:
		err = h.draw(m, t.Draw, sums.Terms)
	case t.SMC != nil && free > 0 && h.Metric != nil && o.Terms == smcTermsFor(free):
		err = h.sample(m, t.SMC, sums.Terms)
	case t.Simulate != nil && len(t.Simulate.Values) == free && (o.Terms == flawedTerms(h.grid.Bins) || o.Terms == pairedTerms(h.grid.Bins)):
		err = h.simulate(ctx, o, index, m, t.Simulate, sums.Terms)
	default:
		err = errStrangeTask
	}
	return sums, err
}

func (h *handler) load(payload []byte) error {
	if h.payload != nil && bytes.Equal(h.payload, payload) {
		return nil
	}
	var t target
	if err := msgpack.Unmarshal(payload, &t); err != nil {
		return fmt.Errorf("the order's payload: %w", err)
	}
	h.payload, h.pairer = nil, nil
	if err := h.aim(t); err != nil {
		return err
	}
	h.payload = payload
	return nil
}

func (h *handler) read(t task) (m *Model, err error) {
	m = &Model{Analysis: h.study.Analysis}
	if h.model != nil && t.Text == h.model.Text {
		m = new(*h.model)
	} else if t.Text != "" {
		if m, err = NewModel(h.study.Analysis.File, t.Text); err != nil {
			return nil, err
		}
		h.model = m
	}
	m.Index = t.Index
	if t.Index < 0 || t.Index >= len(m.Analysis.Models) {
		return nil, errStrangeTask
	}
	return m, nil
}
