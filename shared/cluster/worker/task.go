package worker

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// A Task is the work of one message: a batch of blocks, which a source makes and a sink takes.
// The simulator's source simulates and its sink publishes; the statistics service's source decodes
// and its sink summarises. `--with-statistics` joins the first source to the second sink.
type Task struct {
	contracts.Batch
	Study *study.Study
	Order study.Order // the batch's, with its values and its payload
	Shape study.Shape

	env     Env
	token   string // the job's
	outbox  *outbox
	earlier float64       // seconds that the last role spent, until they are passed on
	lap     time.Time     // when the work that no message has accounted for began
	waited  time.Duration // for the broker
	sent    chan struct{} // closed when the last message is stored, or has failed
	unsent  error         // why it failed
}

// A Source returns a task's i-th block. It is called for each in turn, and a block is valid until the next call.
type Source func(i int) (*genotype.Block, error)

// A Sink takes all of a task's blocks and publishes what comes of them.
type Sink func(ctx context.Context, t *Task, source Source) error

// Lap returns the seconds of work since the last call, or since the job began.
func (t *Task) Lap() float64 {
	seconds := t.earlier + time.Since(t.lap).Seconds()
	t.earlier, t.lap = 0, time.Now()
	return seconds
}

// Room returns the bytes of data that fit in a message, beside its keys and its ticket.
func (t *Task) Room() int { return t.env.Bus.Inline() - 4096 }

// Publish sends genotypes or vectors on. It waits only for the thread's last message, and its own failure shows at the next call
// or at the job's end.
func (t *Task) Publish(ctx context.Context, s contracts.Stream, m contracts.Message) error {
	rest := t.token
	if s == contracts.Summed {
		rest = strconv.Itoa(t.Stage)
	}
	began := time.Now()
	t.outbox.sending.Wait()
	t.lap = time.Now()
	t.waited += t.lap.Sub(began)
	if t.unsent != nil {
		return t.unsent
	}
	t.outbox.body = contracts.Append(t.outbox.body[:0], m)
	sent := make(chan struct{})
	t.sent = sent
	t.outbox.sending.Go(func() {
		defer close(sent)
		t.unsent = t.env.Bus.Publish(ctx, s, t.Run, rest, t.outbox.body)
	})
	return nil
}

// An outbox holds the one message that a thread has on its way to the broker.
type outbox struct {
	body    []byte
	sending sync.WaitGroup
}

// flush waits until the broker has all that the task published.
func (t *Task) flush() error {
	if t.sent != nil {
		<-t.sent
	}
	return t.unsent
}
