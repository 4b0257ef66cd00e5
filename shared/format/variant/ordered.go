package variant

import (
	"context"
	"io"
	"sync"
)

// inOrder passes items through three steps. fill, on one goroutine, loads an item or returns
// io.EOF. work runs on up to threads items at once. drain takes them in the order of filling, so
// the error returned is the earliest item's. Items are reused, and keep their memory.
func inOrder[T any](ctx context.Context, threads int, fill, work, drain func(*T) error) error {
	type slot struct {
		item T
		done chan error
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	threads = max(threads, 1)
	free, queue, cores := make(chan *slot, threads+2), make(chan *slot, threads+2), make(chan struct{}, threads)
	for range cap(free) {
		free <- &slot{done: make(chan error, 1)}
	}
	running.Go(func() {
		defer close(queue)
		for ctx.Err() == nil {
			var s *slot
			select {
			case s = <-free:
			case <-ctx.Done():
				return
			}
			queue <- s
			if err := fill(&s.item); err != nil {
				s.done <- err
				return
			}
			running.Go(func() {
				cores <- struct{}{}
				s.done <- work(&s.item)
				<-cores
			})
		}
	})
	for s := range queue {
		err := <-s.done
		if err == io.EOF { //nolint:errorlint // Only fill's own io.EOF is the end.
			return nil
		}
		if err == nil {
			err = drain(&s.item)
		}
		if err != nil {
			return err
		}
		free <- s
	}
	return ctx.Err()
}
