package evidence

import "time"

// A Schedule sums up an execution trace: who ran, who waited, and for whom.
// Time in which a benchmark's timer was stopped is left out.
type Schedule struct {
	Window
	Procs   int
	ProcUse []time.Duration // for each P, the time that it ran the program's goroutines

	Latency, Pauses Histogram
	Collector       time.Duration // of workers and assists, but for those on idle Ps

	Groups []Group
	Actors []Actor

	// Requests is nil unless the trace is that of a server, which handled some.
	Requests *Requests `json:",omitempty"`
}

// A Group is the goroutines that run one function, started from one place.
type Group struct {
	Entry   Frame
	Creator Stack // empty for those that are older than the trace

	Created      int
	PeakRunnable int
}

// An Actor is one goroutine, or several that follow one another in one role.
// The stages of a pipeline often share their function, so a group is too coarse.
type Actor struct {
	Group int
	Many  bool // stands for all that its group had no place for

	Running, Runnable time.Duration
	Waits             []Wait
	CPU, Yields       []Sample
}

// NoActor is the waker of a wait that a timer, the network or nothing ended.
const NoActor = -1

// A Wait is the time that an actor spent at one place until one other woke it,
// and for a lock, until it ran again.
type Wait struct {
	State State
	Stack Stack
	Time  time.Duration
	Count int

	Waker   int   // an index of Actors, or NoActor
	WokenAt Stack // where the waker stood
}

// OfHarness reports whether it is the testing package that waits, for the benchmark.
func (w Wait) OfHarness() bool {
	caller := w.Stack.Caller()
	return caller >= 0 && w.Stack[caller].Origin == Harness
}

// Life is the time that the actor existed.
func (a *Actor) Life() time.Duration {
	return a.Running + a.Runnable + a.Waiting(func(Wait) bool { return true })
}

// Waiting adds up the waits that match.
func (a *Actor) Waiting(match func(Wait) bool) (total time.Duration) {
	for _, w := range a.Waits {
		if match(w) {
			total += w.Time
		}
	}
	return total
}

// Busy is the mean number of Ps that ran the program's goroutines.
func (s *Schedule) Busy() float64 {
	var total time.Duration
	for _, use := range s.ProcUse {
		total += use
	}
	return float64(total) / float64(max(s.Wall, 1))
}

// Samples returns the trace's CPU samples as a profile, or nil if it has none.
func (s *Schedule) Samples() *Profile {
	p := &Profile{Window: s.Window}
	for _, a := range s.Actors {
		p.Samples = append(p.Samples, a.CPU...)
	}
	if len(p.Samples) == 0 {
		return nil
	}
	return p
}
