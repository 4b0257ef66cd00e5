package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/bus"
	"github.com/demeflow/demeflow/shared/cluster/telemetry"
)

// maxAttempts is how many workers a message may outlive. Without a limit, one that exhausts a
// worker's memory would kill every replica in turn for ever.
const maxAttempts = 12

// Work is a message of a work queue.
type Work[M any] interface {
	*M
	contracts.Message
	Work() (batch contracts.Batch, seconds float64)
}

// A Handler does one message's work, on one goroutine. It depends only on its input, so an error
// would recur: the run fails with it. A [contracts.Rejection] sets only the message aside.
type Handler[M any] func(ctx context.Context, t *Task, message *M) error

// Consume serves a work queue on env.Threads goroutines until ctx ends, and then lets the jobs in
// hand finish for env.Drain. It acknowledges a message only after the results are stored.
func Consume[M any, P Work[M]](ctx context.Context, env Env, s contracts.Stream, newHandler func() Handler[M]) error {
	group, ctx := errgroup.WithContext(ctx)
	working, abandon := outlast(ctx, env.Drain)
	defer abandon()
	// A message that is on its way when its request is dropped would wait out the broker's patience.
	asking, stopAsking := outlast(ctx, min(env.Drain, 250*time.Millisecond))
	defer stopAsking()

	env.expectRejections(s.Consumer)
	env.Metrics.Workers.WithLabelValues(s.Consumer).Add(float64(env.Threads))
	defer env.Metrics.Workers.WithLabelValues(s.Consumer).Sub(float64(env.Threads))
	busy := env.Metrics.Busy.WithLabelValues(s.Consumer)
	for range env.Threads {
		group.Go(func() error {
			queue, c := env.Bus.Queue(s), consumer[M, P]{env: env, stream: s, newHandler: newHandler, handle: newHandler()}
			defer c.answering.Wait()
			for ctx.Err() == nil {
				delivery, err := queue.Next(asking)
				if err != nil {
					return unlessDone(ctx, err)
				}
				busy.Inc()
				pause := c.serve(working, delivery)
				busy.Dec()
				if pause {
					_ = bus.Sleep(ctx, time.Second)
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// outlast returns a context that ends some time after ctx.
func outlast(ctx context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(by, cancel) })
	return later, cancel
}

type consumer[M any, P Work[M]] struct {
	env        Env
	stream     contracts.Stream
	newHandler func() Handler[M]
	handle     Handler[M]
	outbox     outbox
	answering  sync.WaitGroup
}

// serve does a delivery's work. It reports whether the message was for another build's workers, which
// should get the next ones: a worker that refuses at once would otherwise empty the queue.
func (c *consumer[M, P]) serve(ctx context.Context, d *bus.Delivery) (foreign bool) {
	release := d.Hold()
	if d.Attempt > 1 {
		c.env.Metrics.Retries.WithLabelValues(telemetry.Redelivered).Inc()
	}
	task := &Task{env: c.env, outbox: &c.outbox}
	err := Guard(func() error { return c.work(ctx, d, task) })
	if err == nil {
		// The thread goes on to its next job while the broker copies this one's result.
		c.answering.Go(func() {
			defer release()
			c.answer(ctx, d, task, task.flush())
		})
		return false
	}
	defer release()
	c.handle = c.newHandler() // A panic may have left its memory in any state.
	_ = task.flush()
	c.answer(ctx, d, task, err)
	return contracts.IsRejection(err) && task.Run != "" && task.Version != c.env.Version
}

// answer tells the broker how a delivery's work ended.
func (c *consumer[M, P]) answer(ctx context.Context, d *bus.Delivery, task *Task, err error) {
	switch {
	case err == nil, errors.Is(err, bus.ErrAbsent): // Its run is gone, or another worker has done it.
	case ctx.Err() != nil:
		d.Return()
		return
	case contracts.IsRejection(err) || task.Run == "":
		c.env.Bus.SetAside(ctx, c.stream.Consumer, d.Envelope, err)
	case c.env.Fail(ctx, task.Run, task.Stamp, err) != nil:
		d.Return()
		return
	}
	d.Done(ctx)
}

func (c *consumer[M, P]) work(ctx context.Context, d *bus.Delivery, t *Task) (err error) {
	if d.Attempt > maxAttempts+2 {
		return contracts.Reject(contracts.Malformed, "%d workers died while they read the message", d.Attempt-1)
	}
	message := P(new(M))
	err = c.env.Bus.Open(ctx, d.Envelope, message)
	t.Batch, t.earlier = message.Work()
	if contracts.IsRejection(err) && t.Version != "" {
		return cmp.Or(c.env.Accepts(t.Step), err) // Another build may have other keys.
	} else if err != nil {
		return err
	}
	_, t.token = c.stream.Split(d.Subject)
	if err := t.resolve(ctx); err != nil {
		return err
	}
	if d.Attempt > maxAttempts {
		return fmt.Errorf("%d workers died or stalled on the %d draws from number %d, the first at %.6g; they may need more memory",
			maxAttempts, t.Order.Count, t.Order.First, t.Draw(0))
	}
	began := time.Now()
	t.lap = began
	if err := c.handle(ctx, t, message); err != nil {
		return err
	}
	c.env.Metrics.Seconds.WithLabelValues(c.stream.Consumer).Observe((time.Since(began) - t.waited).Seconds())
	return nil
}

// expectRejections starts a role's counters at 0, so that the first rejection shows as a rise.
func (env Env) expectRejections(role string) {
	for _, reason := range []contracts.Reason{contracts.Malformed, contracts.Oversized, contracts.TooDeep, contracts.WrongVersion} {
		env.Metrics.Rejected.WithLabelValues(role, string(reason))
	}
}

// unlessDone drops the error of a service that was told to stop.
func unlessDone(ctx context.Context, err error) error {
	select {
	case <-ctx.Done():
		return nil
	default:
		return err
	}
}
