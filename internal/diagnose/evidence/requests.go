package evidence

import (
	"slices"
	"time"
)

// A Part is one of the things that a request's time goes to.
type Part uint8

// The parts.
const (
	InRunning    Part = iota
	InCPUQueue        // ready to run
	InCollector       // assisting it, stopped by it, or kept off a CPU by its workers
	InLocks           // mutexes
	InPools           // queues for something bounded: connections, semaphores, workers
	InDownstream      // calls to other programs
	InFiles
	InSleep
	InClient // receiving the request's body, or held up sending the reply
	InOther  // waits that the trace does not explain

	PartCount = iota
)

var partNames = [PartCount]string{
	"running", "cpu-wait", "collector", "locks", "pools", "downstream", "files", "sleep", "client", "other",
}

// String is the part's name in JSON results.
func (p Part) String() string { return partNames[p] }

// Requests is what a trace shows of the requests that a service handled. See doc.go for how it is read.
type Requests struct {
	// Finished began and ended within the trace, and Slowest are among them. Unfinished only began in it.
	Finished, Slowest, Unfinished Tally

	Handlers []Handler
	Peak     int // of requests under way at once
	// Crowded is the time during which goroutines waited for a CPU, at least one for every two CPUs.
	Crowded time.Duration

	Calls []Call
	Holds []Hold
	// Unclosed counts the HTTP responses whose bodies were still open at the end, at the calls that asked for them.
	// Abandoned counts those that stayed open until their context ended.
	Unclosed, Abandoned []Sample
}

// A Tally is the time of some requests. Its costs add up to it.
type Tally struct {
	Count int
	Time  time.Duration
	Costs []Cost
}

// A Cost is the time that went to one part at one stack, on the critical path of requests.
type Cost struct {
	Part Part
	// Stack is empty for running that no event caught in the act.
	Stack Stack `json:",omitempty"`
	// ReleasedAt is where the goroutine stood that ended a wait for a lock or a pool.
	ReleasedAt Stack `json:",omitempty"`
	Time       time.Duration
	// Count is that of the waits, and Requests of the requests that had any.
	Count, Requests int
	// Calls are the round trips and sleeps that ended here, each begun after the one before.
	Calls int `json:",omitempty"`
}

// A Handler is the finished requests that one function served. It has no frame if the trace does not show which.
type Handler struct {
	Frame
	Count int
	Parts [PartCount]time.Duration
}

// A Call is all the waiting for other programs, or for the clock, below one stack of the user's code.
// It includes the calls that are off the critical path.
type Call struct {
	Stack        Stack // as Stack.Calling cuts it
	Count, Dials int
	// Sleeps says that these are sleeps, which may stand in for calls.
	Sleeps bool `json:",omitempty"`
	// Time adds up the waits, and Busy is how long any was under way.
	Time, Busy time.Duration
	// Bursts are the stretches of Busy that pauses set apart, and Peak the most waits at once.
	Bursts, Peak int
}

// A Hold is what the holders of a lock, or of a place in a pool, did before they passed it to a waiter.
type Hold struct {
	Part       Part // InLocks or InPools
	ReleasedAt Stack
	// Worker says that it is not passed on: the holder is a goroutine that serves requests in turn.
	Worker bool `json:",omitempty"`
	// Lengths leave out the time that the holder waited for a CPU.
	Lengths Histogram
	Tally
}

// Sum adds up the costs that match.
func (t Tally) Sum(match func(Cost) bool) (total time.Duration) {
	for _, c := range t.Costs {
		if match(c) {
			total += c.Time
		}
	}
	return total
}

// Share is the part of the time that the matching costs take.
func (t Tally) Share(match func(Cost) bool) float64 {
	return float64(t.Sum(match)) / float64(max(t.Time, 1))
}

// Mean is the time of one request.
func (t Tally) Mean() time.Duration { return t.Time / time.Duration(max(t.Count, 1)) }

// Cut reports whether so many requests outlasted the trace that those which finished would mislead.
func (r *Requests) Cut() bool {
	const fewest = 8 // a few streams or long polls are not what the service is about
	return r.Unfinished.Count >= fewest && 2*r.Unfinished.Count > r.Finished.Count
}

// Typical returns the requests that stand for all: those that finished, and if the trace cut many, those too.
func (r *Requests) Typical() Tally {
	if !r.Cut() {
		return r.Finished
	}
	done, open := r.Finished, r.Unfinished
	costs := slices.Concat(done.Costs, open.Costs)
	return Tally{Count: done.Count + open.Count, Time: done.Time + open.Time, Costs: costs}
}

// Time is that of all the handler's requests.
func (h Handler) Time() (total time.Duration) {
	for _, spent := range h.Parts {
		total += spent
	}
	return total
}
