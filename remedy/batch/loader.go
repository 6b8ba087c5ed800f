package batch

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"
)

// ErrNotFound is returned by Load for a key that the bulk call left out.
var ErrNotFound = errors.New("batch: key not found")

// A Loader merges calls for single keys into bulk calls, which may overlap. It
// is made by [NewLoader], and needs no closing.
type Loader[K comparable, V any] struct {
	opts  Options
	fetch func(context.Context, []K) (map[K]V, error)

	mu    sync.Mutex
	open  *bulk[K, V]
	stats Stats
}

// A bulk is one call of fetch, and those who wait for it.
type bulk[K comparable, V any] struct {
	ctx     context.Context
	cancel  context.CancelFunc
	timer   *time.Timer
	keys    []K
	has     map[K]bool
	callers int

	done   chan struct{}
	values map[K]V
	err    error
}

// NewLoader returns a Loader that calls fetch with distinct keys.
//
// fetch's context has the values of the batch's first caller, and is canceled
// when all its callers have left. If fetch returns values and an error, the
// error goes to the callers whose keys have no value. A panic reaches them as an error.
func NewLoader[K comparable, V any](opts Options, fetch func(context.Context, []K) (map[K]V, error)) (*Loader[K, V], error) {
	if err := opts.check(fetch != nil); err != nil {
		return nil, err
	}
	return &Loader[K, V]{opts: opts, fetch: fetch}, nil
}

// Load returns key's value from the next bulk call, or ctx's error as soon as ctx ends.
func (l *Loader[K, V]) Load(ctx context.Context, key K) (v V, err error) {
	if err := ctx.Err(); err != nil {
		return v, err
	}
	b := l.join(ctx, key)
	select {
	case <-b.done:
	case <-ctx.Done():
		l.leave(b)
		return v, ctx.Err()
	}
	v, found := b.values[key]
	switch {
	case found:
		return v, nil
	case b.err != nil:
		return v, b.err
	}
	return v, ErrNotFound
}

func (l *Loader[K, V]) join(ctx context.Context, key K) *bulk[K, V] {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		l.open = l.begin(ctx)
	}
	b := l.open
	b.callers++
	if !b.has[key] {
		b.has[key] = true
		b.keys = append(b.keys, key)
	}
	if len(b.keys) == l.opts.MaxSize {
		l.seal(b)
		go l.run(b)
	}
	return b
}

func (l *Loader[K, V]) begin(ctx context.Context) *bulk[K, V] {
	b := &bulk[K, V]{has: map[K]bool{}, done: make(chan struct{})}
	b.ctx, b.cancel = context.WithCancel(context.WithoutCancel(ctx))
	b.timer = time.AfterFunc(l.opts.MaxAge, func() {
		l.mu.Lock()
		due := l.seal(b)
		l.mu.Unlock()
		if due {
			l.run(b)
		}
	})
	return b
}

// seal stops b from taking keys, and reports whether it still did.
func (l *Loader[K, V]) seal(b *bulk[K, V]) bool {
	if l.open != b {
		return false
	}
	l.open = nil
	b.timer.Stop()
	return true
}

func (l *Loader[K, V]) leave(b *bulk[K, V]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if b.callers--; b.callers == 0 {
		l.seal(b)
		b.cancel()
	}
}

var errGoexit = errors.New("batch: the bulk call ran runtime.Goexit")

func (l *Loader[K, V]) run(b *bulk[K, V]) {
	defer func() {
		if value := recover(); value != nil {
			b.err = fmt.Errorf("batch: the bulk call panicked: %v\n\n%s", value, debug.Stack())
		}
		l.mu.Lock()
		l.stats.count(len(b.keys), l.opts, b.err)
		l.mu.Unlock()
		b.cancel()
		close(b.done)
	}()
	b.err = errGoexit // stands unless fetch returns
	b.values, b.err = l.fetch(b.ctx, b.keys)
}

// Stats returns the counts so far.
func (l *Loader[K, V]) Stats() Stats {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stats
}
