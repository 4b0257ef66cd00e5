// Package parallel shares out arithmetic in a way that no result can notice.
package parallel

import (
	"sync"
	"sync/atomic"
)

// InChunks calls work on consecutive ranges of [0, n), of at most size each, from up to threads
// goroutines. The ranges do not depend on threads.
func InChunks(n, size, threads int, work func(first, end int)) {
	var next atomic.Int64
	var group sync.WaitGroup
	for range max(1, min(threads, (n+size-1)/size)) {
		group.Go(func() {
			for first := int(next.Add(1)-1) * size; first < n; first = int(next.Add(1)-1) * size {
				work(first, min(first+size, n))
			}
		})
	}
	group.Wait()
}

// For calls work for each index in [0, n), giving a goroutine so many at a time.
func For(n, size, threads int, work func(i int)) {
	InChunks(n, size, threads, func(first, end int) {
		for i := first; i < end; i++ {
			work(i)
		}
	})
}
