// Package cache is a loading cache that survives stampedes.
//
// Callers who miss the same key share one load, and each can leave on its own
// deadline. Entries expire at slightly different times, can be refreshed before
// they do, and can be served stale while the source fails. The store is otter.
// Package cacheredis merges the loads of several processes.
//
// Do not use it for values that must be current, or that callers change: all get
// the same one. Errors are not cached, so to remember that a key does not exist,
// load a value that says so.
package cache

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/contend/contend/remedy/flight"
)

// ErrGone can be returned, or wrapped, by a load function to say that a key no
// longer exists. Its entry is then dropped, and not served stale.
var ErrGone = errors.New("cache: gone")

// A Cache loads and keeps values. It is made by [New].
type Cache[K comparable, V any] struct {
	opts    Options
	clock   *clock
	entries *otter.Cache[K, *entry[V]]
	load    func(context.Context, K) (V, error)
	flights flight.Group[K, V]

	background context.Context
	stop       context.CancelFunc
	refreshing sync.WaitGroup

	mu      sync.Mutex
	loading map[K]context.Context // the load that may store each key

	_                                             [128]byte
	hits, misses, loads, failed, stale, refreshes atomic.Uint64
}

// An entry's times are on the cache's clock.
type entry[V any] struct {
	value      V
	calmUntil  int64 // it is surely fresh, and not due for a refresh
	lifetime   time.Duration
	quietUntil atomic.Int64 // no Get loads it again before then
}

// New returns an empty Cache that gets its values from load.
//
// load's context has the values of the first caller's. It ends after
// [Options.Timeout], or when every caller has left. A panic in load reaches the
// callers as a [*flight.PanicError].
func New[K comparable, V any](opts Options, load func(context.Context, K) (V, error)) (*Cache[K, V], error) {
	if load == nil {
		return nil, errors.New("cache: the load function is nil")
	}
	if err := opts.complete(); err != nil {
		return nil, err
	}
	clock := &clock{start: time.Now()}
	entries, err := otter.New(&otter.Options[K, *entry[V]]{
		MaximumSize:      opts.MaxSize,
		ExpiryCalculator: otter.ExpiryWritingFunc(func(e otter.Entry[K, *entry[V]]) time.Duration { return e.Value.lifetime }),
		Clock:            clock,
	})
	if err != nil {
		return nil, fmt.Errorf("cache: %w", err)
	}
	c := &Cache[K, V]{opts: opts, clock: clock, entries: entries, load: load, loading: map[K]context.Context{}}
	c.background, c.stop = context.WithCancel(context.Background())
	return c, nil
}

// Get returns key's value, loading it if there is no fresh one.
func (c *Cache[K, V]) Get(ctx context.Context, key K) (V, error) {
	e, found := c.entries.GetIfPresent(key)
	if !found {
		return c.miss(ctx, key)
	}
	if e.calmUntil <= c.clock.horizon.Load() {
		if e = c.review(ctx, key); e == nil {
			return c.miss(ctx, key)
		}
	}
	if c.opts.CountHits {
		c.hits.Add(1)
	}
	return e.value, nil
}

// review returns key's entry if it is fresh, and refreshes it if that is due.
func (c *Cache[K, V]) review(ctx context.Context, key K) *entry[V] {
	e, found := c.entries.GetEntryQuietly(key)
	fresh := c.freshFor(e.ExpiresAtNano, e.SnapshotAtNano)
	if !found || fresh <= 0 {
		return nil
	}
	if fresh <= c.opts.RefreshAhead {
		c.refresh(ctx, key, &e.Value.quietUntil, e.SnapshotAtNano)
	}
	return e.Value
}

func (c *Cache[K, V]) store(key K, v V) {
	ttl := c.opts.ttl(rand.Float64())
	c.entries.Set(key, &entry[V]{value: v, calmUntil: c.clock.NowNano() + int64(ttl-c.opts.RefreshAhead), lifetime: ttl + c.opts.StaleFor})
}

func (c *Cache[K, V]) freshFor(expires, now int64) time.Duration {
	return time.Duration(expires-now) - c.opts.StaleFor
}

func (c *Cache[K, V]) miss(ctx context.Context, key K) (V, error) {
	c.misses.Add(1)
	if e, found := c.entries.GetEntryQuietly(key); found {
		if until := e.Value.quietUntil.Load(); until != refreshRunning && e.SnapshotAtNano < until {
			c.stale.Add(1)
			return e.Value.value, nil
		}
	}
	v, err := c.share(ctx, key, 0)
	if err != nil && !errors.Is(err, ErrGone) {
		if e, found := c.entries.GetEntryQuietly(key); found {
			c.stale.Add(1)
			return e.Value.value, nil
		}
	}
	return v, err
}

const refreshRunning = math.MaxInt64

func (c *Cache[K, V]) refresh(ctx context.Context, key K, quietUntil *atomic.Int64, now int64) {
	if until := quietUntil.Load(); now < until || !quietUntil.CompareAndSwap(until, refreshRunning) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.background.Err() != nil {
		return
	}
	c.refreshes.Add(1)
	c.refreshing.Go(func() {
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(c.background, cancel)()
		_, _ = c.share(ctx, key, c.opts.RefreshAhead) // OnError has been told
		quietUntil.CompareAndSwap(refreshRunning, 0)
	})
}

// share loads key once for all who ask, unless it has meanwhile become fresh for longer than margin.
func (c *Cache[K, V]) share(ctx context.Context, key K, margin time.Duration) (V, error) {
	v, err, _ := c.flights.DoContext(ctx, key, func(ctx context.Context) (V, error) {
		return c.loadAndStore(ctx, key, margin)
	})
	return v, err
}

var errUnfinished = errors.New("cache: the load function panicked or exited")

func (c *Cache[K, V]) loadAndStore(shared context.Context, key K, margin time.Duration) (v V, err error) {
	ctx, cancel := context.WithTimeout(shared, c.opts.Timeout)
	defer cancel()
	c.mu.Lock()
	if e, found := c.entries.GetEntryQuietly(key); found && c.freshFor(e.ExpiresAtNano, e.SnapshotAtNano) > margin {
		c.mu.Unlock()
		return e.Value.value, nil
	}
	if shared.Err() == nil { // an abandoned load must not displace its successor
		c.loading[key] = ctx
	}
	c.mu.Unlock()

	c.loads.Add(1)
	defer func() {
		abandoned := shared.Err() != nil
		c.settle(ctx, key, v, err, abandoned)
		if err != nil && !abandoned {
			c.failed.Add(1)
			if c.opts.OnError != nil {
				c.opts.OnError(err)
			}
		}
	}()
	err = errUnfinished // stands unless load returns
	return c.load(ctx, key)
}

// settle stores the outcome of a load, unless Set, Delete or a later load came between.
func (c *Cache[K, V]) settle(load context.Context, key K, v V, err error, abandoned bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.loading[key] != load {
		return
	}
	delete(c.loading, key)
	switch {
	case err == nil:
		c.store(key, v)
	case errors.Is(err, ErrGone):
		c.entries.Invalidate(key)
	case !abandoned:
		if e, found := c.entries.GetEntryQuietly(key); found {
			e.Value.quietUntil.Store(e.SnapshotAtNano + int64(c.opts.retryPause()))
		}
	}
}

// Set stores a fresh value. A load that is in flight will not overwrite it.
func (c *Cache[K, V]) Set(key K, v V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.disown(key)
	c.store(key, v)
}

// Delete drops key. A load that is in flight still answers its callers, but is
// not stored, and later callers do not join it.
func (c *Cache[K, V]) Delete(key K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Invalidate(key)
	c.disown(key)
}

func (c *Cache[K, V]) disown(key K) {
	delete(c.loading, key)
	c.flights.Forget(key)
}

// Close cancels refreshes, and ends the goroutine that clears expired entries.
// Get still works afterwards, but no longer refreshes ahead.
func (c *Cache[K, V]) Close() {
	c.mu.Lock()
	c.stop()
	c.mu.Unlock()
	c.refreshing.Wait()
	c.entries.StopAllGoroutines()
}

// Stats are a Cache's counts so far.
type Stats struct {
	Size      int    `gauge:"Entries, roughly."`
	Hits      uint64 `counter:"Gets that found a fresh entry, if CountHits is set."`
	Misses    uint64 `counter:"Gets that found no fresh entry."`
	Stale     uint64 `counter:"Misses answered with an expired entry."`
	Loads     uint64 `counter:"Calls of the load function."`
	Failures  uint64 `counter:"Loads that failed."`
	Refreshes uint64 `counter:"Refreshes started in the background."`
}

// Stats returns the counts so far.
func (c *Cache[K, V]) Stats() Stats {
	return Stats{
		Size: c.entries.EstimatedSize(), Hits: c.hits.Load(), Misses: c.misses.Load(), Stale: c.stale.Load(),
		Loads: c.loads.Load(), Failures: c.failed.Load(), Refreshes: c.refreshes.Load(),
	}
}
