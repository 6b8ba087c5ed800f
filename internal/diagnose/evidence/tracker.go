package evidence

import (
	"math/bits"
	"strings"
	"time"

	"golang.org/x/exp/trace"
)

// TimerCategory marks the log events by which a benchmark's trace says that
// its timer starts, with the message TimerOn, or stops.
const (
	TimerCategory = "contend.timer"
	TimerOn       = "on"
)

// maxProcs keeps a damaged trace from asking for a huge table.
const maxProcs = 1 << 12

// A tracker follows a trace's events, and keeps state only for the goroutines
// that are alive.
type tracker struct {
	goroutineIndex
	goroutines map[trace.GoID]*goroutine
	// requests is told of events only once a server has been seen, and never in a benchmark.
	requests  *requestTracker
	benchmark bool

	// now stands still while a benchmark's timer does.
	now    time.Duration
	last   trace.Time
	paused bool
	begun  bool

	procs           int
	procUse         []time.Duration
	latency, pauses logHistogram
	collector       time.Duration
	cycles          float64
	stopped         time.Duration // when the world was
}

type goroutine struct {
	role     *role // nil until a stack shows what it runs
	state    trace.GoState
	since    time.Duration
	proc     trace.ProcID
	wait     State
	at       *place
	lock     *Wait         // that it was woken from, until it runs
	assist   time.Duration // when it began
	idleMark bool
	thread   *thread

	// Time that passed before its role was known.
	running, runnable time.Duration
}

func newTracker(sc Scope) *tracker {
	return &tracker{
		goroutineIndex: newGoroutineIndex(sc), goroutines: map[trace.GoID]*goroutine{}, requests: newRequestTracker(),
	}
}

func (t *tracker) note(e *trace.Event) {
	kind := e.Kind()
	if kind == trace.EventSync {
		clear(t.placeOf)
		return
	}
	if t.begun && !t.paused {
		t.now += e.Time().Sub(t.last)
	}
	t.last, t.begun = e.Time(), true
	t.requests.tick(t.now, t.procs)
	switch kind {
	case trace.EventStateTransition:
		if change := e.StateTransition(); change.Resource.Kind == trace.ResourceGoroutine {
			t.transition(e, &change)
		}
	case trace.EventStackSample:
		if g := t.goroutines[e.Goroutine()]; g != nil && !t.paused {
			if at := t.place(e.Stack()); g.role != nil && !at.instrument {
				g.role.cpu[at]++
			}
		}
	case trace.EventRangeBegin, trace.EventRangeEnd:
		t.noteRange(e, kind == trace.EventRangeBegin)
		t.tellOfRange(e, kind == trace.EventRangeBegin)
	case trace.EventLabel:
		if g := t.goroutines[e.Goroutine()]; g != nil {
			g.idleMark = e.Label().Label == "GC (idle)"
			if g.thread != nil && !g.idleMark {
				t.requests.mark(g.thread)
			}
		}
	case trace.EventMetric:
		if m := e.Metric(); m.Name == "/sched/gomaxprocs:threads" {
			t.procs = int(min(m.Value.Uint64(), maxProcs))
		}
	case trace.EventLog:
		if log := e.Log(); log.Category == TimerCategory {
			t.paused, t.benchmark = log.Message != TimerOn, true
		}
	}
}

func (t *tracker) noteRange(e *trace.Event, begins bool) {
	switch name := e.Range().Name; {
	case strings.HasPrefix(name, "stop-the-world (GC"):
		if begins {
			t.stopped = t.now
		} else if !t.paused {
			t.pauses.add(t.now - t.stopped)
		}
	case name == "GC concurrent mark phase" && begins && !t.paused:
		t.cycles++
	case name == "GC mark assist":
		if g := t.goroutines[e.Goroutine()]; g != nil && begins {
			g.assist = t.now
		} else if g != nil {
			t.collector += t.now - max(g.assist, g.since)
		}
	}
}

func (t *tracker) transition(e *trace.Event, change *trace.StateTransition) {
	id := change.Resource.Goroutine()
	from, to := change.Goroutine()
	g := t.goroutines[id]
	if g == nil {
		g = &goroutine{}
		t.goroutines[id] = g
	}
	var at *place
	if change.Stack != trace.NoStack {
		at = t.place(change.Stack)
	}
	switch {
	case from == trace.GoNotExist && at != nil:
		g.role = t.join(at, t.place(e.Stack()), !t.paused)
	case g.role == nil && at != nil && len(at.stack) > 0:
		t.identify(g, at)
	}
	if from == to && g.state == to {
		return // each generation repeats the states
	}
	t.tellOfTransition(g, e, change, at)
	t.leave(g, e)
	g.state = to
	// A goroutine is first mentioned when something happens to it, but it has
	// been in that state since the trace began.
	if from != trace.GoUndetermined || to == trace.GoRunning {
		g.since = t.now
	}
	t.enter(g, e, change.Reason, at)
	if to == trace.GoNotExist {
		g.role.vacate()
		delete(t.goroutines, id)
	}
}

func (t *tracker) identify(g *goroutine, at *place) {
	g.role = t.join(at, nil, false)
	g.role.running += g.running
	g.role.runnable += g.runnable
	if g.state == trace.GoRunnable {
		g.role.group.runnable++
	}
}

// leave books the state that a goroutine has been in. e ends it, and is nil at
// the end of the trace.
func (t *tracker) leave(g *goroutine, e *trace.Event) {
	spent, r := t.now-g.since, g.role
	switch {
	case g.state == trace.GoRunning:
		t.ran(g, spent)
	case g.state == trace.GoRunnable && r == nil:
		g.runnable += spent
	case g.state == trace.GoRunnable:
		// A lock that is released at once shows in no profile, though its waiter
		// then needs a thread woken. That delay is the lock's.
		if g.lock != nil {
			g.lock.Time += spent
		} else {
			r.runnable += spent
		}
		g.lock = nil
		r.group.runnable--
		if e != nil && !t.paused && !r.group.system {
			t.latency.add(spent)
		}
	case r != nil && g.at != nil && spent > 0 && !r.group.system:
		key := waitKey{state: g.wait, at: g.at}
		if e != nil && g.state == trace.GoWaiting {
			t.nameWaker(&key, e)
		}
		if w := r.waited(key, spent); key.state == Locking {
			g.lock = w
		}
	}
}

func (t *tracker) nameWaker(key *waitKey, e *trace.Event) {
	waker := t.goroutines[e.Goroutine()]
	if waker == nil {
		// Timers fire in the scheduler, on no goroutine.
		if key.state.OnChannel() {
			key.state = Sleeping
		}
		return
	}
	key.wokenAt = t.place(e.Stack())
	if waker.role == nil && len(key.wokenAt.stack) > 0 {
		t.identify(waker, key.wokenAt)
	}
	key.waker = waker.role
}

func (t *tracker) ran(g *goroutine, spent time.Duration) {
	switch {
	case g.role == nil:
		g.running += spent
	case g.role.group.collects && !g.idleMark:
		t.collector += spent
		return
	case g.role.group.system:
		return
	default:
		g.role.running += spent
	}
	if g.proc >= 0 && g.proc < maxProcs {
		for int(g.proc) >= len(t.procUse) {
			t.procUse = append(t.procUse, 0)
		}
		t.procUse[g.proc] += spent
	}
}

func (t *tracker) enter(g *goroutine, e *trace.Event, reason string, at *place) {
	g.at = nil
	switch g.state {
	case trace.GoRunning:
		g.proc = e.Proc()
	case trace.GoRunnable:
		if g.role == nil {
			return
		}
		group := g.role.group
		group.runnable++
		if !t.paused {
			group.PeakRunnable = max(group.PeakRunnable, group.runnable)
			if reason == "runtime.Gosched" && at != nil {
				g.role.yields[at]++
			}
		}
	case trace.GoSyscall:
		g.wait, g.at = Syscall, at
	case trace.GoWaiting:
		if at != nil {
			g.wait, g.at = at.state(reason), at
		}
	}
}

func (t *tracker) finish() *Schedule {
	for _, g := range t.goroutines {
		t.leave(g, nil)
	}
	for len(t.procUse) < t.procs {
		t.procUse = append(t.procUse, 0)
	}
	s := &Schedule{
		Window: Window{Wall: t.now, Cycles: t.cycles}, Procs: t.procs, ProcUse: t.procUse,
		Latency: t.latency.buckets(), Pauses: t.pauses.buckets(), Collector: t.collector,
	}
	s.Groups, s.Actors = t.export()
	s.Requests = t.finishRequests()
	return s
}

// A logHistogram has eight buckets for each doubling.
type logHistogram [64 * 8]float64

func (h *logHistogram) add(d time.Duration) {
	n := uint64(max(d, 8))
	shift := bits.Len64(n) - 4
	h[shift*8+int(n>>shift&7)]++
}

func (h *logHistogram) buckets() (out Histogram) {
	for i, count := range h {
		if count > 0 {
			out = append(out, Bucket{UpTo: time.Duration(9+i%8) << (i / 8), Count: count})
		}
	}
	return out
}
