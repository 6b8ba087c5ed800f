package traffic

import (
	"runtime"
	"sync"
	"time"
)

// An entry is one request that has ended.
type entry struct {
	Outcome
	group             int
	at, latency, late time.Duration
	firstByte         time.Duration // zero if unknown
	paced, queued     bool
}

// A recorder counts requests. It is split into stripes, so that workers seldom meet at a lock.
type recorder struct {
	stripes   []*stripe
	timeline  []Second
	mergeable bool
}

type stripe struct {
	mu     sync.Mutex
	stats  *Stats
	second Tally
	end    time.Duration // of the window; zero if it has none
}

func newRecorder(groups int, end time.Duration) *recorder {
	const maxStripes = 8
	r := &recorder{}
	for range min(runtime.GOMAXPROCS(0), maxStripes) {
		r.stripes = append(r.stripes, &stripe{stats: newStats(groups), second: Tally{Latency: newTimes(2)}, end: end})
	}
	return r
}

func (r *recorder) stripeFor(worker int) *stripe { return r.stripes[worker%len(r.stripes)] }

func (p *stripe) record(e *entry) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.stats
	s.add(e)
	p.second.add(e)
	if len(s.Groups) > 0 {
		s.Groups[e.group].add(e)
	}
	if e.Status != "" {
		s.Statuses[e.Status]++
	}
	if e.Failure != "" {
		s.Failures[e.Failure]++
	} else if p.end == 0 || e.at <= p.end {
		s.InWindow++
	}
	if e.Check != "" {
		s.Checks[e.Check]++
	}
	if e.Failure == "" && e.firstByte > 0 {
		s.FirstByte.add(e.firstByte)
	}
	if e.paced {
		s.Lateness.add(e.late)
		if e.queued {
			s.Queued++
		}
	}
}

// tick closes a second of the timeline each second, until it is stopped.
func (r *recorder) tick(start time.Time, see func(Second)) (stop func()) {
	done := make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(time.Until(start.Add(time.Duration(len(r.timeline)+1) * time.Second))):
			}
			r.endSecond()
			if see != nil {
				see(r.timeline[len(r.timeline)-1])
			}
		}
	})
	return func() { close(done); ticking.Wait() }
}

func (r *recorder) endSecond() {
	sum := Tally{Latency: newTimes(2)}
	defer sum.Latency.release()
	for _, p := range r.stripes {
		p.mu.Lock()
		sum.merge(p.second)
		p.second.Requests, p.second.OK = 0, 0
		p.second.Latency.h.Reset()
		p.mu.Unlock()
	}
	second := Second{
		Requests: sum.Requests, OK: sum.OK, P50: sum.Latency.Quantile(0.5), P99: sum.Latency.Quantile(0.99),
	}
	if r.mergeable {
		second.Latencies = sum.Latency.Buckets()
	}
	r.timeline = append(r.timeline, second)
}

func (r *recorder) close(elapsed time.Duration, paced bool) *Stats {
	r.endSecond()
	// The last few answers belong to the second that sent them.
	if last := len(r.timeline) - 1; last > 0 && elapsed-time.Duration(last)*time.Second < time.Second/10 {
		r.timeline[last-1].Requests += r.timeline[last].Requests
		r.timeline[last-1].OK += r.timeline[last].OK
		r.timeline[last-1].Latencies = append(r.timeline[last-1].Latencies, r.timeline[last].Latencies...)
		r.timeline = r.timeline[:last]
	}
	s := r.stripes[0].stats
	for _, p := range r.stripes[1:] {
		s.Absorb(p.stats)
	}
	for _, p := range r.stripes {
		p.second.Latency.release()
	}
	s.Timeline, s.Elapsed, s.Window = r.timeline, elapsed, elapsed
	quickest, end := time.Duration(s.Latency.h.Min())*time.Microsecond, r.stripes[0].end
	switch {
	case end == 0 || elapsed <= end || quickest >= end/2:
		s.InWindow = s.OK
	case paced:
		s.Window = end - quickest // no answer can come sooner
	case float64(s.InWindow)/end.Seconds() > float64(s.OK)/elapsed.Seconds():
		s.Window = end // a straggler held up the end of a closed loop
	default:
		s.InWindow = s.OK
	}
	return s
}
