package evidence

import (
	"time"

	"golang.org/x/exp/trace"
)

// A requestTracker follows requests through a trace's goroutines; see doc.go.
type requestTracker struct {
	ledger
	gates  map[Frame]*gate
	callAt map[string]*callState
	calls  []*callState

	now      time.Duration
	procs    int
	underWay int

	// collectorClock advances by the part of the CPUs that the collector holds.
	collectorClock time.Duration
	markers        int
	worldStopped   bool
	runnable       int
}

// A request is one that is, or was, under way.
type request struct {
	root     *thread
	handlers []Frame // the longest chain that was seen
	// waitedAt is the gate at which it last waited for another request.
	waitedAt *gate
	// helper is one of its goroutines that was still alive when the trace ended.
	helper *thread
	// counts is false if it began before the trace, or is not one of the service's own.
	counts, ended bool
}

// A thread is a goroutine, as far as requests are concerned.
type thread struct {
	timeline
	request *request // that it serves, or was started by
	// aligned says that it serves one request after another, and that its timeline starts where the next one does.
	aligned bool

	state trace.GoState
	since time.Duration
	wait  State
	at    *place // where it last stopped
	// collectorSince is the collector's clock when it became runnable.
	collectorSince   time.Duration
	assists, marking bool

	// origin is the user's call that it works for, if it has no code of theirs.
	origin *place
	call   *callState // that it now waits in

	reads, writes bool // sockets, ever
	sent          bool // and has not read since
	dialling      bool // it has started a goroutine to connect for it

	// turn is when it began to work for the goroutine that it last woke, which it did at woke.
	turn, woke time.Duration
}

func newRequestTracker() *requestTracker {
	return &requestTracker{ledger: newLedger(), gates: map[Frame]*gate{}, callAt: map[string]*callState{}}
}

// serving returns the request that the thread works for, or nil.
func (th *thread) serving() *request {
	if th.request == nil || th.request.ended {
		return nil
	}
	return th.request
}

func (r *requestTracker) tick(now time.Duration, procs int) {
	passed := now - r.now
	r.now, r.procs = now, max(procs, 1)
	if r.worldStopped {
		r.collectorClock += passed
	} else if r.markers > 0 {
		r.collectorClock += passed * time.Duration(min(r.markers, r.procs)) / time.Duration(r.procs)
	}
	// Among many CPUs, some goroutine is always on its way to one.
	if 2*r.runnable >= r.procs {
		r.crowded += passed
	}
}

// A change is a goroutine's step from one state to another. by is the goroutine that woke or started it, if any did.
type change struct {
	to       trace.GoState
	reason   string
	at, byAt *place
	by       *thread
}

func (r *requestTracker) step(th *thread, c change) {
	if c.by != nil {
		r.advance(c.by, nil)
		r.observe(c.by, c.byAt)
	}
	switch {
	case th.state == trace.GoWaiting:
		r.wake(th, c.by, c.byAt)
	case th.state == trace.GoRunning && c.to == trace.GoRunnable:
		r.advance(th, c.at) // a preemption is a sample of what runs
	default:
		r.advance(th, nil)
	}
	r.leave(th)
	if th.state == trace.GoNotExist {
		r.start(th, c)
	} else if c.at != nil {
		th.at = c.at
		r.observe(th, c.at)
	}
	th.state, th.since = c.to, r.now
	r.enter(th, c)
}

// advance brings up to now the timeline of a thread that is not waiting. at is where it runs, if that is known.
func (r *requestTracker) advance(th *thread, at *place) {
	switch {
	case th.state == trace.GoRunning && th.assists:
		r.spend(th, use{part: InCollector, at: th.at}, r.now, 0)
	case th.state == trace.GoRunning:
		r.spend(th, use{part: InRunning, at: at}, r.now, 0)
	case th.state == trace.GoRunnable:
		if lost := r.collectorClock - th.collectorSince; lost > 0 {
			r.spend(th, use{part: InCollector}, min(th.since+lost, r.now), 0)
		}
		r.spend(th, use{part: InCPUQueue, at: th.at}, r.now, 0)
	case th.state == trace.GoSyscall && th.at != nil && r.marksOf(th.at).syscall != InRunning:
		m, calls := r.marksOf(th.at), int32(0)
		if m.reads && th.sent {
			th.sent, calls = false, 1
		}
		r.spend(th, use{part: m.syscall, at: th.at}, r.now, calls)
	case th.state == trace.GoSyscall:
		r.spend(th, use{part: InRunning}, r.now, 0)
	}
}

// spend gives the thread's time until a moment to one use.
func (r *requestTracker) spend(th *thread, u use, until time.Duration, calls int32) {
	if calls > 0 && th.serving() != nil {
		call := r.callOf(u.at)
		call.Count, call.Sleeps = call.Count+1, u.part == InSleep
	}
	if until > th.since {
		th.add(segment{use: u, from: th.since, to: until, count: 1, calls: calls})
		th.since = until
	}
}

func (r *requestTracker) leave(th *thread) {
	if th.state == trace.GoRunnable {
		r.runnable--
	}
	if th.marking {
		th.marking, r.markers = false, r.markers-1
	}
	if th.call != nil {
		th.call.add(r.now, -1)
		th.call = nil
	}
}

func (r *requestTracker) enter(th *thread, c change) {
	switch {
	case c.to == trace.GoRunnable:
		r.runnable++
		th.collectorSince = r.collectorClock
	case c.to == trace.GoNotExist:
		r.end(th)
	case c.to == trace.GoRunning:
	case c.at == nil:
		th.at = nil
	case c.to == trace.GoSyscall:
		m := r.marksOf(c.at)
		th.reads, th.writes, th.sent = th.reads || m.reads, th.writes || m.writes, th.sent || m.writes
		r.countDial(th, c.at)
	case c.to == trace.GoWaiting:
		th.wait = c.at.state(c.reason)
		m := r.marksOf(c.at)
		if th.wait == Sleeping {
			r.countDial(th, c.at)
		}
		if m.own && th.serving() != nil && (th.wait == Sleeping || m.peer == InDownstream && th.wait != Locking) {
			th.call = r.callOf(c.at)
			th.call.add(r.now, 1)
		}
	}
}

func (r *requestTracker) countDial(th *thread, at *place) {
	if origin := r.originOf(th, at); r.marksOf(at).connects && origin != nil {
		r.callOf(origin).Dials++
	}
}

// originOf returns the user's call that a thread at a place works for, or nil.
func (r *requestTracker) originOf(th *thread, at *place) *place {
	if m := r.marksOf(at); m.own && (!m.inDialer || th.origin == nil) {
		return at
	}
	return th.origin
}

// start takes note of a new goroutine, which works for its creator's request unless it is one itself.
func (r *requestTracker) start(th *thread, c change) {
	if c.by != nil {
		th.request, th.origin = c.by.serving(), r.originOf(c.by, c.byAt)
		c.by.dialling = r.marksOf(c.byAt).startsDial
	}
	if c.at == nil {
		return
	}
	if r.marksOf(c.at).phase == wholeRequest && (th.request == nil || !th.request.counts) {
		r.begin(th, true)
	}
}

// observe moves a server's goroutine into or out of a request, going by a stack of its own.
func (r *requestTracker) observe(th *thread, at *place) {
	m := r.marksOf(at)
	switch {
	case m.phase == betweenRequests:
		r.end(th)
		th.aligned = true
	case m.phase != unknownPhase && th.serving() == nil:
		r.begin(th, th.aligned)
	}
	if req := th.serving(); req != nil {
		req.counts = req.counts && !m.side
		if len(m.handlers) > len(req.handlers) {
			req.handlers = m.handlers
		}
	}
}

func (r *requestTracker) begin(th *thread, counts bool) {
	th.request = &request{root: th, counts: counts}
	r.underWay++
	r.peak = max(r.peak, r.underWay)
}

// end books the request that the thread is the root of, if there is one.
func (r *requestTracker) end(th *thread) {
	req := th.serving()
	if req == nil || req.root != th {
		return
	}
	if req.counts {
		r.book(th.segments, req.handlers)
	}
	req.ended, req.root, th.request = true, nil, nil
	r.underWay--
	th.reset()
}

// collect notes that a running thread begins or ends work for the collector.
func (r *requestTracker) collect(th *thread, at *place, begins bool) {
	if th.state == trace.GoRunning {
		r.advance(th, nil)
		if begins {
			th.at = at
		}
	}
	th.assists = begins
}

// mark notes that one of the collector's workers has taken a CPU that others could have used.
func (r *requestTracker) mark(th *thread) {
	if !th.marking {
		th.marking, r.markers = true, r.markers+1
	}
}

// cutOffHelper ends the timeline of a goroutine that a request has started, and may be waiting for.
func (r *requestTracker) cutOffHelper(th *thread) {
	req := th.serving()
	if req == nil || req.root == th || th.state != trace.GoWaiting || th.at == nil {
		return
	}
	if part := r.guess(th); part != InOther {
		r.spend(th, use{part: part, at: th.at}, r.now, 0)
		req.helper = th
	}
}

// cutOff books what a thread was in the middle of when the trace ended. Helpers must have been cut off before.
func (r *requestTracker) cutOff(th *thread) {
	if th.state == trace.GoWaiting && th.at != nil && th.origin != nil && th.at.stack.AwaitsBody() {
		r.unclosed[th.origin]++
	}
	if req := th.serving(); req != nil && req.root == th && req.counts {
		switch {
		case th.state != trace.GoWaiting || th.at == nil:
		case req.helper != nil && r.guess(th) == InOther:
			r.adopt(th, req.helper, true)
		default:
			r.spend(th, use{part: r.guess(th), at: th.at}, r.now, 0)
		}
		r.advance(th, nil)
		r.unfinished.add(th.segments)
	}
	r.leave(th)
}
