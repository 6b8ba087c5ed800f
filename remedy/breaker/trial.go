package breaker

import (
	"slices"
	"sync"
	"time"
)

// A trial keeps the probes of a half-open breaker.
type trial struct {
	opts *Options

	mu       sync.Mutex
	inFlight []time.Duration // their starts
	good     int
}

func (t *trial) admit(now time.Duration) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.good+len(t.inFlight) >= t.opts.Probes {
		return false
	}
	t.inFlight = append(t.inFlight, now)
	return true
}

func (t *trial) overdue(now time.Duration) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.inFlight) > 0 && now-slices.Min(t.inFlight) > t.opts.Latency
}

// end returns the state that the breaker should now be in.
func (t *trial) end(start, now time.Duration, result outcome) State {
	if result == failed || now-start > t.opts.Latency {
		return Open // and its place stays taken, so that the trial cannot pass
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.Index(t.inFlight, start)
	t.inFlight = slices.Delete(t.inFlight, i, i+1)
	if result == succeeded {
		t.good++
	}
	if t.good == t.opts.Probes {
		return Closed
	}
	return HalfOpen
}
