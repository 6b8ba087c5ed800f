// Package pool is a typed [sync.Pool] that always resets what it takes back.
//
// It also drops objects that have grown too large to be worth keeping, and
// counts misses, so that a pool that does not help can be seen.
//
// Do not use it for small objects, for those that could stay on the stack, or
// for things that must be closed, such as connections: the garbage collector
// empties a pool without notice.
package pool

import (
	"errors"
	"sync"
	"sync/atomic"
)

// Options describe a pool's objects.
type Options[T any] struct {
	// Reset makes a used object ready for its next user, and lets go of what it
	// refers to. It is required.
	Reset func(*T)
	// New makes an object. The default is new(T).
	New func() *T
	// Oversized reports an object that should be dropped. It is asked before Reset.
	Oversized func(*T) bool
	// CountHits counts the Gets that found an object. On several cores, that
	// shared counter costs more than the pool.
	CountHits bool
}

// A Pool holds objects for reuse. It is made by [New].
type Pool[T any] struct {
	free sync.Pool
	opts Options[T]

	_                   [128]byte // keeps the counters off the cache lines that every call reads
	hits, misses, drops atomic.Uint64
}

// New returns an empty pool.
func New[T any](opts Options[T]) (*Pool[T], error) {
	if opts.Reset == nil {
		return nil, errors.New("pool: Options.Reset is required")
	}
	if opts.New == nil {
		opts.New = func() *T { return new(T) }
	}
	return &Pool[T]{opts: opts}, nil
}

// Get returns an object that is new, or has been reset.
func (p *Pool[T]) Get() *T {
	v, ok := p.free.Get().(*T)
	if !ok {
		return p.miss()
	}
	if p.opts.CountHits {
		p.hits.Add(1)
	}
	return v
}

func (p *Pool[T]) miss() *T {
	if p.opts.New == nil {
		panic("pool: a Pool must be made by pool.New")
	}
	p.misses.Add(1)
	return p.opts.New()
}

// Put takes v back. Neither v nor memory that it owns may be used afterwards.
// A nil v is ignored.
func (p *Pool[T]) Put(v *T) {
	switch {
	case v == nil:
	case p.opts.Oversized != nil && p.opts.Oversized(v):
		p.drops.Add(1)
	default:
		p.opts.Reset(v)
		p.free.Put(v)
	}
}

// Stats are a Pool's counts so far.
type Stats struct {
	Hits   uint64 `counter:"Gets that reused an object, if CountHits is set."`
	Misses uint64 `counter:"Gets that made an object."`
	Drops  uint64 `counter:"Puts of an oversized object."`
}

// Stats returns the counts so far.
func (p *Pool[T]) Stats() Stats {
	return Stats{Hits: p.hits.Load(), Misses: p.misses.Load(), Drops: p.drops.Load()}
}
