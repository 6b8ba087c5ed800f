package breaker

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const maxShards = 64

// shards spread the bookkeeping of calls, so that cores do not share a lock.
type shards struct {
	all []shard
	// A sync.Pool gives a core the call that it last used, and with it the same shard.
	calls sync.Pool
}

type shard struct {
	mu       sync.Mutex
	inFlight call // the head of a circular list, oldest first
	lifetime tally
	_        [64]byte
}

// A call is in its shard's list until it ends or is found overdue.
type call struct {
	prev, next *call
	start      time.Duration
	window     *window
	shard      int
	_          [24]byte // fills the cache line
}

type tally struct{ calls, slow, failed uint64 }

func (t *tally) add(u tally) { t.calls += u.calls; t.slow += u.slow; t.failed += u.failed }

func tallyOf(result outcome, slow bool) tally {
	t := tally{calls: 1}
	if slow {
		t.slow = 1
	}
	if result == failed {
		t.failed = 1
	}
	return t
}

func newShards() *shards {
	s := &shards{all: make([]shard, min(4*runtime.GOMAXPROCS(0), maxShards))}
	for i := range s.all {
		head := &s.all[i].inFlight
		head.prev, head.next = head, head
	}
	var made atomic.Uint32
	s.calls.New = func() any { return &call{shard: int(made.Add(1) % uint32(len(s.all)))} }
	return s
}

func (s *shard) link(c *call) {
	c.prev, c.next = s.inFlight.prev, &s.inFlight
	c.prev.next, c.next.prev = c, c
}

func (c *call) unlink() {
	c.prev.next, c.next.prev = c.next, c.prev
	c.next = nil
}

// count adds a call that belongs to no window.
func (s *shards) count(result outcome, slow bool) {
	first := &s.all[0]
	first.mu.Lock()
	defer first.mu.Unlock()
	first.lifetime.add(tallyOf(result, slow))
}

func (s *shards) total() (t tally) {
	for i := range s.all {
		s.all[i].mu.Lock()
		t.add(s.all[i].lifetime)
		s.all[i].mu.Unlock()
	}
	return t
}
