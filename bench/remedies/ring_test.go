package remedies

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/puzpuzpuz/xsync/v4"

	"github.com/contend/contend/remedy/ring"
)

const (
	capacity  = 1024
	batchSize = 64
)

// A queue moves runs of items, so that no indirect call is timed for each. pop returns their sum.
type queue struct {
	push func(n int)
	pop  func(n int) int
}

// Every queue but the bare channel and xsync's gets a context that can end, as in a server.
func newRing(ctx context.Context) queue {
	r := ring.New[int](capacity)
	return queue{func(n int) {
		for range n {
			_ = r.Push(ctx, 1)
		}
	}, func(n int) (sum int) {
		for range n {
			v, _ := r.Pop(ctx)
			sum += v
		}
		return sum
	}}
}

func newBatchedRing(ctx context.Context) queue {
	r := ring.New[int](capacity)
	return queue{func(n int) {
		var items [batchSize]int
		for ; n > 0; n -= batchSize {
			for i := range items {
				items[i] = 1
			}
			_, _ = r.PushBatch(ctx, items[:min(n, batchSize)])
		}
	}, func(n int) (sum int) {
		var items [batchSize]int
		for n > 0 {
			got, _ := r.PopBatch(ctx, items[:min(n, batchSize)])
			for _, v := range items[:got] {
				sum += v
			}
			n -= got
		}
		return sum
	}}
}

func newChannel(context.Context) queue {
	ch := make(chan int, capacity)
	return queue{func(n int) {
		for range n {
			ch <- 1
		}
	}, func(n int) (sum int) {
		for range n {
			sum += <-ch
		}
		return sum
	}}
}

func newSelect(ctx context.Context) queue {
	ch := make(chan int, capacity)
	return queue{func(n int) {
		for range n {
			select {
			case ch <- 1:
			case <-ctx.Done():
			}
		}
	}, func(n int) (sum int) {
		for range n {
			select {
			case v := <-ch:
				sum += v
			case <-ctx.Done():
			}
		}
		return sum
	}}
}

func newSpinning(context.Context) queue {
	q := xsync.NewMPMCQueue[int](capacity)
	return queue{func(n int) {
		for range n {
			for !q.TryEnqueue(1) {
				runtime.Gosched()
			}
		}
	}, func(n int) (sum int) {
		for range n {
			v, ok := q.TryDequeue()
			for ; !ok; v, ok = q.TryDequeue() {
				runtime.Gosched()
			}
			sum += v
		}
		return sum
	}}
}

// share is the part of total that falls to one of several.
func share(total, several, i int) int { return (total + i) / several }

func transfer(b *testing.B, newQueue func(context.Context) queue) {
	for _, shape := range [][2]int{{1, 1}, {4, 4}, {1000, 2}} {
		producers, consumers := shape[0], shape[1]
		b.Run(fmt.Sprintf("%dto%d", producers, consumers), func(b *testing.B) {
			q := newQueue(b.Context())
			var wg sync.WaitGroup
			for i := range producers {
				wg.Go(func() { q.push(share(b.N, producers, i)) })
			}
			for i := range consumers {
				wg.Go(func() {
					if want := share(b.N, consumers, i); q.pop(want) != want {
						b.Error("items were lost")
					}
				})
			}
			wg.Wait()
		})
	}
}

func BenchmarkRing(b *testing.B)        { transfer(b, newRing) }
func BenchmarkRingBatches(b *testing.B) { transfer(b, newBatchedRing) }
func BenchmarkChannel(b *testing.B)     { transfer(b, newChannel) }
func BenchmarkSelect(b *testing.B)      { transfer(b, newSelect) }
func BenchmarkXsync(b *testing.B)       { transfer(b, newSpinning) }
