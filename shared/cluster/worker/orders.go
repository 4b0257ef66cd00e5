package worker

import (
	"context"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/bus"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/catalogue"
)

// Pack returns an order as it travels, with its payload inline.
func Pack(o study.Order) contracts.Order {
	packed := contracts.Order{
		Work: o.Kind().Name, Purpose: uint8(o.Purpose), Round: o.Round, Study: o.Study, Model: o.Model,
		First: o.First, Count: o.Count, Sampled: o.Sampled, Terms: o.Terms, Payload: o.Payload,
	}
	for _, values := range o.Values {
		packed.Values = append(packed.Values, values)
	}
	return packed
}

// Unpack is the inverse of [Pack], but for the values. Its Work is nil for an unknown kind.
func Unpack(o contracts.Order) study.Order {
	return study.Order{
		Work: catalogue.Work(o.Work), Purpose: study.Purpose(o.Purpose), Round: o.Round, Study: o.Study, Model: o.Model,
		First: o.First, Count: o.Count, Sampled: o.Sampled, Terms: o.Terms, Payload: o.Payload,
	}
}

// mostPayloadBytes bounds a process's payloads. It is room for tens of the largest that a method makes.
const mostPayloadBytes = 128 << 20

// payloads holds the objects that orders named lately. An object never changes.
type payloads struct {
	fetching singleflight.Group
	mu       sync.Mutex
	kept     map[string][]byte
	bytes    int
}

func (p *payloads) get(ctx context.Context, b *bus.Bus, object string) ([]byte, error) {
	p.mu.Lock()
	data, ok := p.kept[object]
	p.mu.Unlock()
	if ok {
		return data, nil
	}
	fetched, err, _ := p.fetching.Do(object, func() (any, error) {
		data, err := b.Get(ctx, object, contracts.MaxBody)
		if err != nil {
			return nil, err
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.kept == nil || p.bytes+len(data) > mostPayloadBytes {
			p.kept, p.bytes = map[string][]byte{}, 0
		}
		p.kept[object] = data
		p.bytes += len(data)
		return data, nil
	})
	data, _ = fetched.([]byte)
	return data, err
}

// resolve finds the task's study, order and shape, and rejects a batch that does not fit them.
func (t *Task) resolve(ctx context.Context) (err error) {
	packed := t.Batch.Order
	if t.Study, err = t.env.Study(ctx, t.Step, packed.Study); err != nil {
		return err
	}
	t.Order = Unpack(packed)
	if t.Order.Work == nil {
		return contracts.Reject(contracts.Malformed, "no kind of work is named %.80q", packed.Work)
	}
	if packed.PayloadObject != "" {
		if t.Order.Payload, err = t.env.Studies.payloads.get(ctx, t.env.Bus, packed.PayloadObject); err != nil {
			return err
		}
	}
	t.Order.Values = make([][]float64, packed.Count)
	for draw := range t.Order.Values {
		t.Order.Values[draw] = t.Draw(draw)
	}
	if t.Shape, err = t.Study.Shape(t.Order); err != nil {
		return contracts.Reject(contracts.Malformed, "%w", err)
	}
	if t.Blocks != t.Shape.Blocks {
		return contracts.Reject(contracts.Malformed, "the batch's blocks do not fit the run")
	}
	return nil
}
