// Package parallel shares out arithmetic in a way that no result can notice.
package parallel

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// InChunks calls work on consecutive ranges of [0, n), of at most size each, from up to threads
// goroutines. The ranges do not depend on threads. A panic is the caller's, so a service can lay it on one run.
func InChunks(n, size, threads int, work func(first, end int)) {
	var next atomic.Int64
	var failure atomic.Pointer[error]
	var group sync.WaitGroup
	take := func() {
		for first := int(next.Add(1)-1) * size; first < n; first = int(next.Add(1)-1) * size {
			work(first, min(first+size, n))
		}
	}
	for range min(threads, (n+size-1)/size) - 1 {
		group.Go(func() {
			defer func() {
				if r := recover(); r != nil {
					failure.CompareAndSwap(nil, new(fmt.Errorf("%v\n%s", r, debug.Stack())))
				}
			}()
			take()
		})
	}
	take()
	group.Wait()
	if err := failure.Load(); err != nil {
		panic(*err)
	}
}

// For calls work for each index in [0, n), giving a goroutine so many at a time.
func For(n, size, threads int, work func(i int)) {
	InChunks(n, size, threads, func(first, end int) {
		for i := first; i < end; i++ {
			work(i)
		}
	})
}
