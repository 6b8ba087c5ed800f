package evidence

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/exp/trace"
)

// This file passes the tracker's events on to its requestTracker.

// threadOf returns nil for no goroutine, and while requests are not followed.
func (t *tracker) threadOf(g *goroutine) *thread {
	if g == nil || !t.serves || t.benchmark {
		return nil
	}
	if g.thread == nil {
		g.thread = &thread{since: t.now, collectorSince: t.requests.collectorClock, state: g.state}
		if g.state == trace.GoRunnable {
			t.requests.runnable++
		}
	}
	return g.thread
}

func (t *tracker) tellOfTransition(g *goroutine, e *trace.Event, transition *trace.StateTransition, at *place) {
	th := t.threadOf(g)
	if th == nil {
		return
	}
	from, to := transition.Goroutine()
	c := change{to: to, reason: transition.Reason, at: at}
	if from == trace.GoNotExist {
		th.state = from
	}
	if from == trace.GoNotExist || from == trace.GoWaiting {
		if by := t.threadOf(t.goroutines[e.Goroutine()]); by != nil && by != th {
			c.by, c.byAt = by, t.place(e.Stack())
		}
	}
	t.requests.step(th, c)
}

func (t *tracker) tellOfRange(e *trace.Event, begins bool) {
	name := e.Range().Name
	stops := strings.HasPrefix(name, "stop-the-world (GC")
	if stops {
		t.requests.worldStopped = begins
	}
	th := t.threadOf(t.goroutines[e.Goroutine()])
	if th != nil && (stops || name == "GC mark assist" || name == "GC incremental sweep") {
		t.requests.collect(th, t.place(e.Stack()), begins)
	}
}

func (t *tracker) finishRequests() *Requests {
	if t.benchmark {
		return nil
	}
	ids := slices.Sorted(maps.Keys(t.goroutines))
	for _, cutOff := range []func(*thread){t.requests.cutOffHelper, t.requests.cutOff} {
		for _, id := range ids {
			if th := t.goroutines[id].thread; th != nil {
				cutOff(th)
			}
		}
	}
	return t.requests.export()
}
