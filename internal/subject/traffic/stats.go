package traffic

import (
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// Times is an HDR histogram of durations, from a microsecond to an hour.
type Times struct{ h *hdrhistogram.Histogram }

const longest = int64(time.Hour / time.Microsecond)

// spareTimes has released histograms, by their digits. One takes up to 200 KB, and a
// collector that had to clear up after every turn of 10 ms would run beside the server.
var spareTimes [4]sync.Pool

func newTimes(digits int) Times {
	if h, ok := spareTimes[digits].Get().(*hdrhistogram.Histogram); ok {
		return Times{h}
	}
	return Times{hdrhistogram.New(1, longest, digits)}
}

func (t Times) release() {
	t.h.Reset()
	spareTimes[t.h.SignificantFigures()].Put(t.h)
}

func (t Times) add(d time.Duration) { _ = t.h.RecordValue(min(max(d.Microseconds(), 0), longest)) } // it is in range

// Count is how many were timed.
func (t Times) Count() int64 { return t.h.TotalCount() }

// Quantile is zero if nothing was timed.
func (t Times) Quantile(q float64) time.Duration {
	return time.Duration(t.h.ValueAtQuantile(100*q)) * time.Microsecond
}

// A Tally counts requests. Its latencies are those of successes and of requests
// that got no answer in time: a quick refusal would flatter them.
type Tally struct {
	Requests int64 `json:"requests"`
	OK       int64 `json:"ok"`
	Latency  Times `json:"latency_us"`
}

func (t *Tally) add(e *entry) {
	t.Requests++
	if e.Failure == "" {
		t.OK++
	}
	if e.Failure == "" || e.Failure == Timeout || e.Failure == Unsent || e.Failure == Unfinished {
		t.Latency.add(e.latency)
	}
}

func (t *Tally) merge(other Tally) {
	t.Requests, t.OK = t.Requests+other.Requests, t.OK+other.OK
	t.Latency.h.Merge(other.Latency.h)
}

// A Second sums up the requests that ended within it.
type Second struct {
	Requests  int64         `json:"requests"`
	OK        int64         `json:"ok"`
	P50, P99  time.Duration `json:"-"`
	Latencies Buckets       `json:"latency_us"` // kept only by a part of a plan
}

// Stats are the counts and histograms of a run. Their JSON form is part of the run folder's format.
type Stats struct {
	Tally
	Groups   []Tally          `json:"targets,omitempty"`
	Failures map[string]int64 `json:"errors"`
	Statuses map[string]int64 `json:"statuses"`
	Timeline []Second         `json:"timeline"`
	Checks   map[string]int64 `json:"failed_checks,omitempty"`
	// FirstByte is the time to the first byte of each success, where the protocol shows it.
	FirstByte Times `json:"first_byte_us"`

	// Window is the time in which InWindow of the successes came.
	Window   time.Duration `json:"-"`
	InWindow int64         `json:"-"`

	Lateness    Times         `json:"lateness_us"` // of sends, by the generator's own fault
	Queued      int64         `json:"-"`           // requests that found every connection busy
	Started     time.Time     `json:"started"`
	Elapsed     time.Duration `json:"elapsed_ns"`
	CPU         time.Duration `json:"-"` // of this process
	Connections int           `json:"connections"`
}

func newStats(groups int) *Stats {
	s := &Stats{
		Tally: Tally{Latency: newTimes(3)}, Lateness: newTimes(2), Failures: map[string]int64{},
		Statuses: map[string]int64{}, Checks: map[string]int64{}, FirstByte: newTimes(3),
	}
	for i := 0; i < groups && groups > 1; i++ {
		s.Groups = append(s.Groups, Tally{Latency: newTimes(2)})
	}
	return s
}

// Group counts the requests of one of the mix's groups, even if it has only one.
func (s *Stats) Group(i int) Tally {
	if len(s.Groups) == 0 {
		return s.Tally
	}
	return s.Groups[i]
}

// Throughput is in successes a second.
func (s *Stats) Throughput() float64 { return float64(s.InWindow) / max(s.Window.Seconds(), 1e-9) }

// Absorb merges stats that a run has just returned, and takes their memory for later runs. They must not be used again.
func (s *Stats) Absorb(other *Stats) {
	s.Merge(other)
	for _, group := range other.Groups {
		group.Latency.release()
	}
	for _, times := range []Times{other.Latency, other.FirstByte, other.Lateness} {
		times.release()
	}
	*other = Stats{}
}

// Merge adds another run of the same mix, but not its timeline.
func (s *Stats) Merge(other *Stats) {
	s.merge(other.Tally)
	for i := range s.Groups {
		s.Groups[i].merge(other.Groups[i])
	}
	for kind, n := range other.Failures {
		s.Failures[kind] += n
	}
	for status, n := range other.Statuses {
		s.Statuses[status] += n
	}
	for check, n := range other.Checks {
		s.Checks[check] += n
	}
	if other.FirstByte.h != nil { // an earlier version saved none
		s.FirstByte.h.Merge(other.FirstByte.h)
	}
	s.Lateness.h.Merge(other.Lateness.h)
	s.Window, s.InWindow, s.Queued = s.Window+other.Window, s.InWindow+other.InWindow, s.Queued+other.Queued
	s.Elapsed, s.CPU, s.Connections = s.Elapsed+other.Elapsed, s.CPU+other.CPU, max(s.Connections, other.Connections)
}
