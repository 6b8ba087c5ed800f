// want cache-contention (*Lanes).Count

package lanes

import (
	"math/rand"
	"runtime"
	"slices"
	"sync"
	"testing"
)

func BenchmarkCount(b *testing.B) {
	values := rand.Perm(100_000)
	slices.Sort(values)
	l := new(Lanes)
	for b.Loop() {
		var wg sync.WaitGroup
		for worker := range min(runtime.GOMAXPROCS(0), 64) {
			wg.Go(func() { l.Count(worker, values) })
		}
		wg.Wait()
	}
}
