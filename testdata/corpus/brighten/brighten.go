package brighten

import (
	"runtime"
	"slices"
	"sync"
)

// Brighten splits a large image among the CPUs, which then share the memory bus.
func Brighten(image []uint64) {
	var wg sync.WaitGroup
	for part := range slices.Chunk(image, len(image)/runtime.GOMAXPROCS(0)+1) {
		wg.Go(func() {
			for i := range part {
				part[i] += 3
			}
		})
	}
	wg.Wait()
}
