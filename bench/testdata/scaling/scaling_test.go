// Package scaling has benchmarks whose curves are known by construction.
package scaling

import (
	"fmt"
	"math/rand"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func BenchmarkIndependent(b *testing.B) {
	var total atomic.Uint64
	b.RunParallel(func(pb *testing.PB) {
		x := uint64(1)
		for pb.Next() {
			for range 100 {
				x = x*6364136223846793005 + 1
			}
		}
		total.Add(x)
	})
}

func BenchmarkSharedCounter(b *testing.B) {
	var hits atomic.Int64
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			hits.Add(1)
		}
	})
}

// BenchmarkPool waits for a backend, and is busy under a lock for a twentieth of that.
func BenchmarkPool(b *testing.B) {
	for _, workers := range []int{1, 2, 4, 8, 16} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			var mu sync.Mutex
			var taken atomic.Int64
			var wg sync.WaitGroup
			for range workers {
				wg.Go(func() {
					for taken.Add(1) <= int64(b.N) {
						time.Sleep(2 * time.Millisecond)
						mu.Lock()
						for start := time.Now(); time.Since(start) < 100*time.Microsecond; {
						}
						mu.Unlock()
					}
				})
			}
			wg.Wait()
		})
	}
}

func BenchmarkChannel(b *testing.B) {
	for _, size := range []int{0, 1, 4, 16, 64, 256, 1024} {
		b.Run(fmt.Sprint("buffer=", size), func(b *testing.B) {
			items := make(chan int, size)
			go func() {
				defer close(items)
				for i := range b.N {
					items <- i
				}
			}()
			for range items {
			}
		})
	}
}

func BenchmarkSort(b *testing.B) {
	for _, size := range []int{1e3, 1e4, 1e5, 1e6} {
		b.Run(fmt.Sprint("size=", size), func(b *testing.B) {
			input, values := rand.Perm(size), make([]int, size)
			for b.Loop() {
				copy(values, input)
				slices.Sort(values)
			}
		})
	}
}
