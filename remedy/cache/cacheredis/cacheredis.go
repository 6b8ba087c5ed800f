// Package cacheredis shares loaded values between processes through Redis, and
// lets only one of them load a missing key.
//
// Give [Layer.Load] to cache.New as its load function. A value can then be as
// old as the two TTLs together. When Redis is down, each process loads for itself.
//
// Do not use it where a second load would do harm: the lock is lost if Redis
// fails over, or if its holder stalls for longer than LockTTL. Delete does not
// reach the local caches of other processes.
package cacheredis

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/contend/contend/remedy/flight"
)

// A Layer stands between a local cache and its source. It is made by [New].
type Layer[V any] struct {
	opts    Options[V]
	store   store
	load    func(context.Context, string) (V, error)
	flights flight.Group[string, V]

	hits, loads, waits, fallbacks, errors atomic.Uint64
}

// New returns a Layer that gets what Redis lacks from load. The client stays the caller's to close.
func New[V any](client redis.Cmdable, opts Options[V], load func(context.Context, string) (V, error)) (*Layer[V], error) {
	if client == nil || load == nil {
		return nil, errors.New("cacheredis: the client and the load function are required")
	}
	if err := opts.complete(); err != nil {
		return nil, err
	}
	l := &Layer[V]{opts: opts, load: load}
	l.store.client, l.store.timeout, l.store.report = client, opts.Timeout, l.report
	return l, nil
}

func (l *Layer[V]) report(err error) {
	l.errors.Add(1)
	if l.opts.OnError != nil {
		l.opts.OnError(fmt.Errorf("cacheredis: %w", err))
	}
}

// Load returns key's value from Redis. If it is missing, one caller among all
// processes loads it and the rest wait. If that load fails, the next process tries.
func (l *Layer[V]) Load(ctx context.Context, key string) (V, error) {
	v, err, _ := l.flights.DoContext(ctx, key, func(ctx context.Context) (V, error) { return l.fetch(ctx, key) })
	return v, err
}

const (
	firstPoll = 2 * time.Millisecond
	lastPoll  = 50 * time.Millisecond
)

func (l *Layer[V]) fetch(ctx context.Context, key string) (v V, err error) {
	own := newLock(l.opts.Prefix+key, l.opts.LockTTL)
	for poll := firstPoll; ctx.Err() == nil; poll = min(2*poll, lastPoll) {
		content, err := l.store.getOrLock(ctx, own)
		switch {
		case err != nil:
			return l.fallBack(ctx, key)
		case content == own.token:
			return l.loadAndPublish(ctx, key, own)
		case !strings.HasPrefix(content, lockMark):
			return l.decode(ctx, key, content)
		case poll == firstPoll:
			l.waits.Add(1)
		}
		select {
		case <-time.After(poll/2 + rand.N(poll/2)):
		case <-ctx.Done():
		}
	}
	return v, ctx.Err()
}

// decode leaves in place what it cannot read, which may be another version's.
func (l *Layer[V]) decode(ctx context.Context, key, content string) (v V, err error) {
	err = errors.New("it is not this layer's")
	if data, ours := strings.CutPrefix(content, valueMark); ours {
		v, err = l.opts.Decode([]byte(data))
	}
	if err != nil {
		l.report(fmt.Errorf("decoding %q: %w", l.opts.Prefix+key, err))
		return l.fallBack(ctx, key)
	}
	l.hits.Add(1)
	return v, nil
}

func (l *Layer[V]) fallBack(ctx context.Context, key string) (V, error) {
	l.fallbacks.Add(1)
	l.loads.Add(1)
	return l.load(ctx, key)
}

func (l *Layer[V]) loadAndPublish(ctx context.Context, key string, own lock) (v V, err error) {
	content := "" // releases the lock
	stopRenewing := l.store.keep(ctx, own)
	defer func() {
		stopRenewing()
		l.store.replace(ctx, own, content, l.opts.TTL-rand.N(l.opts.TTL/10))
	}()
	if err := ctx.Err(); err != nil {
		return v, err
	}
	l.loads.Add(1)
	if v, err = l.load(ctx, key); err != nil {
		return v, err
	}
	if data, err := l.opts.Encode(v); err != nil {
		l.report(fmt.Errorf("encoding %q: %w", own.key, err))
	} else {
		content = valueMark + string(data)
	}
	return v, nil
}

// Delete drops key from Redis. A load that is in flight, in any process, is then not stored there.
func (l *Layer[V]) Delete(ctx context.Context, key string) error {
	defer l.flights.Forget(key)
	if err := l.store.client.Del(ctx, l.opts.Prefix+key).Err(); err != nil {
		return fmt.Errorf("cacheredis: %w", err)
	}
	return nil
}

// Stats are a Layer's counts so far, in this process.
type Stats struct {
	Hits      uint64 `counter:"Values read from Redis."`
	Waits     uint64 `counter:"Times that another process held the lock."`
	Loads     uint64 `counter:"Calls of the load function."`
	Fallbacks uint64 `counter:"Loads without the lock, because Redis or its value was unusable."`
	Errors    uint64 `counter:"Errors from Redis, Encode and Decode."`
}

// Stats returns the counts so far.
func (l *Layer[V]) Stats() Stats {
	return Stats{Hits: l.hits.Load(), Waits: l.waits.Load(), Loads: l.loads.Load(), Fallbacks: l.fallbacks.Load(), Errors: l.errors.Load()}
}
