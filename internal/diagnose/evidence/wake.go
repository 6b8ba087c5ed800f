package evidence

import (
	"time"

	"golang.org/x/exp/trace"
)

// sameTurn is the time within which a goroutine wakes all that one piece of its work was for.
const sameTurn = 20 * time.Microsecond

// wake decides what a wait was for, now that it has ended. by is nil if a timer or the network ended it.
func (r *requestTracker) wake(th, by *thread, byAt *place) {
	if th.at == nil || r.marksOf(th.at).phase == betweenRequests {
		// It began before the trace, or was for the next request, which starts here.
		th.reset()
		th.at = nil
		if th.aligned && by != nil && th.wait == Receiving {
			r.begin(th, true) // a worker of gRPC, which may give no other sign of it
		}
		return
	}
	m := r.marksOf(th.at)
	if by != nil && r.marksOf(byAt).cancels && th.origin != nil && th.at.stack.AwaitsBody() {
		r.abandoned[th.origin]++
	}
	switch {
	case th.wait == Locking && by != nil:
		r.queued(th, by, use{InLocks, th.at, byAt}, max(th.since, m.gate.released), false)
		m.gate.released = r.now
	case th.wait.OnPeer() && by != nil && !r.marksOf(byAt).cancels:
		m.gate.last = r.wakeByPeer(th, by, byAt)
	default:
		part, calls := r.guess(th), int32(0)
		if part == InOther && th.wait.OnChannel() && by == nil {
			part = InSleep // on a timer's channel
		}
		if th.wait == Sleeping || by == nil && th.wait.OnChannel() && (part == InSleep || part == InDownstream) {
			calls = 1
		}
		r.spend(th, use{part: part, at: th.at}, r.now, calls)
	}
	th.dialling = false
}

// guess tells what a wait is for without knowing who ends it.
func (r *requestTracker) guess(th *thread) Part {
	m := r.marksOf(th.at)
	switch {
	case th.wait == Collecting:
		return InCollector
	case th.wait == Locking:
		return InLocks
	case m.pool != "" && !th.dialling:
		return InPools
	case m.peer != InOther:
		return m.peer
	case th.wait == Network:
		return InFiles // a pipe or a terminal
	case th.wait == Sleeping:
		return InSleep
	case m.gate.isQueue() || th.wait == Sending:
		return InPools
	}
	return m.gate.last
}

// wakeByPeer books a wait on a channel, a WaitGroup or a condition. It returns the part
// that all of it went to, or InOther if it was split.
func (r *requestTracker) wakeByPeer(th, by *thread, byAt *place) Part {
	m, mine, theirs := r.marksOf(th.at), th.serving(), by.serving()
	if mine != nil && theirs != nil && mine != theirs && th.wait != Joining {
		m.gate.wakes++
		if theirs.waitedAt == m.gate {
			m.gate.relays++
		}
		mine.waitedAt = m.gate
	}
	// A semaphore that only the request's own goroutines pass is no queue of requests.
	ownWork := mine != nil && mine == theirs && !m.gate.isQueue()
	isReader := by.reads && !by.writes && !by.aligned && by.request.rootIsNot(by)
	switch {
	case m.pool != "" && !th.dialling && (m.pool != Semaphore || !ownWork):
		r.queued(th, by, use{InPools, th.at, byAt}, by.woke, false)
		return InPools
	case m.peer == InClient:
		r.spend(th, use{part: InClient, at: th.at}, r.now, 0)
		return InClient
	case m.peer == InDownstream || isReader && mine != nil && !ownWork:
		r.answered(th, by)
		return InDownstream
	case mine == nil:
		r.spend(th, use{part: InOther, at: th.at}, r.now, 0)
	case ownWork:
		r.adopt(th, by, true)
	case m.gate.isQueue() || th.wait == Sending || r.marksOf(byAt).makesRoom:
		// A goroutine of a request that began before the trace has none either, but it lets only one through.
		r.queued(th, by, use{InPools, th.at, byAt}, by.woke, theirs == nil && by.woke > 0)
		return InPools
	case theirs != nil:
		r.adopt(th, by, false) // it shares the result of another request's call
	default:
		// Until the worker was done with the one before, the request stood in its queue.
		r.hold(by, use{InPools, th.at, byAt}, by.woke, true)
		r.spend(th, use{InPools, th.at, byAt}, by.turn, 0)
		r.adopt(th, by, true)
	}
	return InOther
}

func (req *request) rootIsNot(th *thread) bool { return req == nil || req.root != th }

// answered books a wait for a call whose reply another goroutine reads.
func (r *requestTracker) answered(th, by *thread) {
	m, calls := r.marksOf(th.at), int32(0)
	if by.reads && !m.streams && m.pool == "" {
		by.origin, calls = r.originOf(th, th.at), 1
	}
	// The reply was there when the reader became ready to run.
	arrived := r.now
	for i := len(by.segments) - 1; i >= 0 && by.segments[i].to > th.since; i-- {
		if s := by.segments[i]; s.part == InCPUQueue {
			arrived -= s.to - max(s.from, th.since)
			break
		}
	}
	r.spend(th, use{part: InDownstream, at: th.at}, arrived, calls)
	r.spend(th, use{part: InCPUQueue, at: th.at}, r.now, 0)
}

// adopt fills a wait with what the goroutine that ended it did meanwhile, which puts that one on the
// critical path. ownCalls is false if its calls were made for another request.
func (r *requestTracker) adopt(th, by *thread, ownCalls bool) {
	for _, s := range by.timeline.since(th.since) {
		r.spend(th, use{part: InOther, at: th.at}, s.from, 0) // before it was started
		if s.from < th.since || !ownCalls {
			s.from, s.calls = th.since, 0
		}
		if s.part != InRunning && (s.at == nil || !r.marksOf(s.at).own) {
			s.at = th.at
		}
		th.add(s)
		th.since = s.to
	}
	r.spend(th, use{part: InOther, at: th.at}, r.now, 0)
}

// queued books a wait for a lock or a pool, and what its holder did since a moment.
func (r *requestTracker) queued(th, by *thread, u use, heldSince time.Duration, worker bool) {
	if th.serving() != nil || u.part == InLocks {
		r.hold(by, u, heldSince, worker)
	}
	r.spend(th, u, r.now, 0)
}

// hold books the turn that a thread ends by waking another. It goes back to since, or to the thread's own wait.
func (r *requestTracker) hold(by *thread, u use, since time.Duration, worker bool) {
	previous := by.woke
	if u.part == InPools {
		by.woke = r.now
		if r.now-previous < sameTurn {
			return
		}
		by.turn = previous
	}
	held := by.timeline.since(since)
	for i := len(held) - 1; i >= 0; i-- {
		if held[i].part == u.part {
			held = held[i+1:]
			break
		}
	}
	if len(held) > 0 && by.state == trace.GoRunning {
		r.bookHold(u, held, since, worker)
	}
}
