package abc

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

// Spread returns up to count rows at even steps through a table.
func Spread(rows, count int) []int {
	picks := make([]int, min(rows, count))
	for i := range picks {
		picks[i] = (2*i + 1) * rows / (2 * len(picks))
	}
	return picks
}
