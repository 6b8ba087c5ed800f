package remedies

import (
	"bytes"
	"context"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/maypok86/otter/v2"
	"github.com/sony/gobreaker/v2"
	"golang.org/x/sync/singleflight"
	resenje "resenje.org/singleflight"

	"github.com/contend/contend/remedy/breaker"
	"github.com/contend/contend/remedy/cache"
	"github.com/contend/contend/remedy/flight"
	"github.com/contend/contend/remedy/pool"
)

const keysEach = 1024

// distinct gives each goroutine keys of its own, and a context that can end.
func distinct(b *testing.B, call func(ctx context.Context, key string)) {
	keys := make([]string, keysEach*runtime.GOMAXPROCS(0))
	for i := range keys {
		keys[i] = "user:" + strconv.Itoa(i)
	}
	var taken atomic.Int64
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		ctx, cancel := context.WithCancel(b.Context())
		defer cancel()
		own := keys[taken.Add(keysEach)-keysEach:][:keysEach]
		for i := 0; pb.Next(); i++ {
			call(ctx, own[i%keysEach])
		}
	})
}

// merging sends many goroutines at one key, whose work yields so that they meet.
func merging(b *testing.B, call func()) {
	b.SetParallelism(16)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			call()
		}
	})
}

func BenchmarkFlight(b *testing.B) {
	var g flight.Group[string, int]
	b.Run("distinct", func(b *testing.B) {
		distinct(b, func(_ context.Context, key string) { _, _, _ = g.Do(key, func() (int, error) { return 1, nil }) })
	})
	b.Run("merging", func(b *testing.B) {
		merging(b, func() { _, _, _ = g.Do("key", func() (int, error) { runtime.Gosched(); return 1, nil }) })
	})
}

func BenchmarkSingleflight(b *testing.B) {
	var g singleflight.Group
	b.Run("distinct", func(b *testing.B) {
		distinct(b, func(_ context.Context, key string) { _, _, _ = g.Do(key, func() (any, error) { return 1, nil }) })
	})
	b.Run("merging", func(b *testing.B) {
		merging(b, func() { _, _, _ = g.Do("key", func() (any, error) { runtime.Gosched(); return 1, nil }) })
	})
}

func checkContext(ctx context.Context) (int, error) { return 1, ctx.Err() }

func BenchmarkFlightContext(b *testing.B) {
	var g flight.Group[string, int]
	distinct(b, func(ctx context.Context, key string) { _, _, _ = g.DoContext(ctx, key, checkContext) })
}

func BenchmarkResenje(b *testing.B) {
	var g resenje.Group[string, int]
	distinct(b, func(ctx context.Context, key string) { _, _, _ = g.Do(ctx, key, checkContext) })
}

func BenchmarkBreaker(b *testing.B) {
	guard, err := breaker.New(breaker.Options{})
	if err != nil {
		b.Fatal(err)
	}
	ctx := b.Context()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if err := guard.Do(ctx, func(context.Context) error { return nil }); err != nil {
				b.Error(err)
			}
		}
	})
}

func BenchmarkGobreaker(b *testing.B) {
	guard := gobreaker.NewCircuitBreaker[int](gobreaker.Settings{})
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if _, err := guard.Execute(func() (int, error) { return 1, nil }); err != nil {
				b.Error(err)
			}
		}
	})
}

const maxBuffer = 64 << 10

func BenchmarkPool(b *testing.B) {
	p, err := pool.New(pool.Options[bytes.Buffer]{Reset: (*bytes.Buffer).Reset, Oversized: func(b *bytes.Buffer) bool { return b.Cap() > maxBuffer }})
	if err != nil {
		b.Fatal(err)
	}
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			p.Put(p.Get())
		}
	})
}

func BenchmarkSyncPool(b *testing.B) {
	p := sync.Pool{New: func() any { return new(bytes.Buffer) }}
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if buffer := p.Get().(*bytes.Buffer); buffer.Cap() <= maxBuffer {
				buffer.Reset()
				p.Put(buffer)
			}
		}
	})
}

// hits reads keys that are all present.
func hits(b *testing.B, set func(key, value int), get func(key int) int) {
	for key := range keysEach {
		set(key, key)
	}
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for i := 0; pb.Next(); i++ {
			if key := i % keysEach; get(key) != key {
				b.Error("a miss")
			}
		}
	})
}

func BenchmarkCache(b *testing.B) {
	opts := cache.Options{MaxSize: 4 * keysEach, TTL: time.Hour, RefreshAhead: time.Minute, StaleFor: time.Minute}
	c, err := cache.New(opts, func(context.Context, int) (int, error) { return -1, nil })
	if err != nil {
		b.Fatal(err)
	}
	defer c.Close()
	ctx := b.Context()
	hits(b, c.Set, func(key int) int { v, _ := c.Get(ctx, key); return v })
}

func BenchmarkOtter(b *testing.B) {
	c := otter.Must(&otter.Options[int, int]{MaximumSize: 4 * keysEach, ExpiryCalculator: otter.ExpiryWriting[int, int](time.Hour)})
	defer c.StopAllGoroutines()
	hits(b, func(key, value int) { c.Set(key, value) }, func(key int) int { v, _ := c.GetIfPresent(key); return v })
}
