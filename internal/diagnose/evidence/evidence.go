package evidence

import (
	"slices"
	"time"
)

// Evidence is what is known of one benchmark, or of one process.
type Evidence struct {
	Procs   int     // GOMAXPROCS; zero if unknown
	NsPerOp float64 // zero unless it is a benchmark

	CPU    *Profile // values are nanoseconds
	Allocs *Profile // values are bytes, and counts are objects
	Mutex  *Profile // nanoseconds of others' waiting, at the stack that unlocked
	Block  *Profile // nanoseconds of waiting, at the stack that waited

	Control   *Control
	Trace     *Schedule
	Snapshots []GoroutineSnapshot // in the order taken
	Runtime   *Runtime
	Heaps     []Heap `json:",omitempty"` // in the order taken

	// Drained is nil unless the service was given load, and looked at again after it.
	Drained *Drained `json:",omitempty"`
}

// Drained is a service after its load has ended.
type Drained struct {
	// Snapshots were taken until the goroutines stopped getting fewer, or time ran out.
	Snapshots []GoroutineSnapshot
	Heap      *Heap
	Trace     *Schedule
}

// Falling reports whether the service was still working off a backlog when time ran out.
func (d *Drained) Falling() bool {
	const chance = 2 // the goroutines that serve the profiles come and go
	last := len(d.Snapshots) - 1
	return last > 0 && d.Snapshots[last].Count() < d.Snapshots[last-1].Count()-chance
}

// A Heap is the memory that was live at one moment. Values are bytes, and counts are objects.
type Heap struct {
	At      time.Time
	Samples []Sample
}

// A Window is the stretch of a run that something was collected over. Fields
// that are not known are zero.
type Window struct {
	Wall time.Duration
	CPU  time.Duration
	// Denied is the time that threads were ready while other programs had the CPUs.
	Denied time.Duration
	Ops    float64
	Cycles float64 // of the collector
	// Calls are the read and write system calls, which together Moved so many bytes.
	Calls, Moved float64 `json:",omitempty"`
}

// A Profile is a cost, split by stack.
type Profile struct {
	Window
	Samples []Sample
	// Rate is the mean number of bytes between two samples of an allocation profile. At 1 or less, it has every object.
	Rate float64 `json:",omitempty"`
}

// A Sample is the cost at one stack.
type Sample struct {
	Stack        Stack
	Count, Value float64
	// Before is the stack one instruction earlier, where it was looked up. A
	// stalled write is charged to the instruction after it.
	Before Stack `json:",omitempty"`

	// Size is that of each allocated object, rounded up to its size class.
	Size float64 `json:",omitempty"`
	// Allocator is the runtime's frames below an allocation's stack, where they were recorded.
	Allocator Stack `json:",omitempty"`
}

// Total adds up the samples. A missing profile has none.
func (p *Profile) Total() (count, value float64) {
	for _, s := range p.All() {
		count, value = count+s.Count, value+s.Value
	}
	return count, value
}

// All returns the samples. A missing profile has none.
func (p *Profile) All() []Sample {
	if p == nil {
		return nil
	}
	return p.Samples
}

// Add takes in the profile of another run of the same benchmark.
func (p *Profile) Add(other *Profile) {
	p.Samples = append(p.Samples, other.Samples...)
	p.Wall, p.CPU, p.Denied = p.Wall+other.Wall, p.CPU+other.CPU, p.Denied+other.Denied
	p.Ops, p.Cycles = p.Ops+other.Ops, p.Cycles+other.Cycles
	p.Calls, p.Moved = p.Calls+other.Calls, p.Moved+other.Moved
}

// A Control is the benchmark run again with its goroutines taking turns on one
// CPU, where no cache line can travel between cores.
type Control struct {
	CPU *Profile
	// Ratios has, for each round, CPU time per operation in parallel over that on one CPU.
	Ratios []float64
}

// A GoroutineSnapshot counts the goroutines that were alive at one moment.
type GoroutineSnapshot struct {
	Ops    float64       // done before it, in a benchmark
	At     time.Duration // since the first snapshot, in a live service
	Leaked bool          // the runtime proved that none of them can wake
	// Deadlocked says that the runtime ended the program, since all its goroutines were asleep.
	Deadlocked bool `json:",omitempty"`
	Groups     []StackGroup
}

// Count is that of all its goroutines.
func (s GoroutineSnapshot) Count() (total int) {
	for _, group := range s.Groups {
		total += group.Count
	}
	return total
}

// A StackGroup is the goroutines that stand at one stack.
type StackGroup struct {
	Stack   Stack
	State   State
	Count   int
	Creator Frame `json:",omitzero"`
	Minutes int   `json:",omitempty"` // the longest wait, where a dump tells it
}

// Runtime holds the runtime's own metrics over a window.
type Runtime struct {
	Wall           time.Duration
	Cycles, Forced float64   // of the collector
	Latency        Histogram // from runnable to running
	Pauses         Histogram // of the collector
	Goroutines     []float64 // a series, in a live service
	// Pools are a service's pools of database connections, with what they counted over the window.
	Pools []PoolMetrics `json:",omitempty"`
}

// A Histogram counts durations. Its buckets are in ascending order.
type Histogram []Bucket

// A Bucket counts the durations above the previous bucket's bound, up to its own.
type Bucket struct {
	UpTo  time.Duration
	Count float64
}

// Count adds up the buckets.
func (h Histogram) Count() (total float64) {
	for _, b := range h {
		total += b.Count
	}
	return total
}

// Quantile returns the upper bound of the bucket that holds quantile q.
func (h Histogram) Quantile(q float64) time.Duration {
	if at := h.bucketOf(q); at >= 0 {
		return h[at].UpTo
	}
	return 0
}

// AtLeast returns the lower bound of that bucket. One of a /metrics page may span a factor of ten.
func (h Histogram) AtLeast(q float64) time.Duration {
	if at := h.bucketOf(q); at > 0 {
		return h[at-1].UpTo
	}
	return 0
}

func (h Histogram) bucketOf(q float64) int {
	left := q * h.Count()
	return slices.IndexFunc(h, func(b Bucket) bool {
		left -= b.Count
		return b.Count > 0 && left <= 0
	})
}
