package evidence

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const (
	// The slowest requests are one in slowestOneIn, but minSlowest at least and maxSlowest at most.
	slowestOneIn           = 100
	minSlowest, maxSlowest = 5, 200
)

// A ledger adds up requests as they end. Its size depends on the number of stacks, and not of requests.
type ledger struct {
	finished, unfinished tallyState
	// slowest is sorted, the slowest first.
	slowest    [][]segment
	handlers   map[string]*Handler
	middleware map[string]bool
	holds      map[*place]*holdState
	peak       int
	crowded    time.Duration

	unclosed, abandoned map[*place]float64
}

func newLedger() ledger {
	return ledger{
		handlers: map[string]*Handler{}, middleware: map[string]bool{}, holds: map[*place]*holdState{},
		unclosed: map[*place]float64{}, abandoned: map[*place]float64{},
	}
}

// A tallyState becomes a Tally.
type tallyState struct {
	count int
	costs map[use]*costState
	order []*costState
}

type costState struct {
	Cost
	lastRequest int
}

func (t *tallyState) add(segments []segment) {
	t.count++
	if t.costs == nil {
		t.costs = map[use]*costState{}
	}
	for _, s := range segments {
		c := t.costs[s.use]
		if c == nil {
			c = &costState{Cost: Cost{Part: s.part, Stack: s.at.frames(), ReleasedAt: s.releasedAt.frames()}}
			t.costs[s.use], t.order = c, append(t.order, c)
		}
		c.Time, c.Count, c.Calls = c.Time+s.to-s.from, c.Count+int(s.count), c.Calls+int(s.calls)
		if c.lastRequest != t.count {
			c.lastRequest, c.Requests = t.count, c.Requests+1
		}
	}
}

func (p *place) frames() Stack {
	if p == nil {
		return nil
	}
	return p.stack
}

// export puts the greatest cost first. Those of less than a thousandth keep their time, but lose their stacks.
func (t *tallyState) export() Tally {
	out := Tally{Count: t.count}
	for _, c := range t.order {
		out.Time += c.Time
	}
	var crumbs [PartCount]time.Duration
	for _, c := range t.order {
		if 1000*c.Time < out.Time && c.Calls == 0 {
			crumbs[c.Part] += c.Time
		} else {
			out.Costs = append(out.Costs, c.Cost)
		}
	}
	for part, spent := range crumbs {
		if spent > 0 {
			out.Costs = append(out.Costs, Cost{Part: Part(part), Time: spent})
		}
	}
	slices.SortStableFunc(out.Costs, func(a, b Cost) int { return cmp.Compare(b.Time, a.Time) })
	return out
}

func length(segments []segment) time.Duration {
	return segments[len(segments)-1].to - segments[0].from
}

// book adds a finished request, which went through some handlers.
func (l *ledger) book(segments []segment, handlers []Frame) {
	if len(segments) == 0 {
		return
	}
	l.finished.add(segments)
	rank, _ := slices.BinarySearchFunc(l.slowest, length(segments), func(other []segment, own time.Duration) int {
		return cmp.Compare(own, length(other))
	})
	if rank < maxSlowest {
		l.slowest = slices.Insert(l.slowest[:min(len(l.slowest), maxSlowest-1)], rank, slices.Clone(segments))
	}
	var last Frame
	for _, f := range handlers {
		l.middleware[last.Func], last = true, f
	}
	h := l.handlers[last.Func]
	if h == nil {
		h = &Handler{Frame: last}
		l.handlers[last.Func] = h
	}
	h.Count++
	for _, s := range segments {
		h.Parts[s.part] += s.to - s.from
	}
}

// A holdState becomes a Hold.
type holdState struct {
	Hold
	tally   tallyState
	lengths logHistogram
	// byWorkers counts the turns that seemed to be a worker's.
	byWorkers int
}

// bookHold adds what a holder did since a moment, before it ended another's wait.
func (l *ledger) bookHold(wait use, held []segment, since time.Duration, worker bool) {
	h := l.holds[wait.releasedAt]
	if h == nil {
		h = &holdState{Hold: Hold{Part: wait.part, ReleasedAt: wait.releasedAt.stack}}
		l.holds[wait.releasedAt] = h
	}
	if worker {
		h.byWorkers++
	}
	begun := held[0].from
	held[0].from = max(begun, since)
	var busy time.Duration
	for _, s := range held {
		if s.part != InCPUQueue && s.part != InCollector {
			busy += s.to - s.from
		}
	}
	h.tally.add(held)
	h.lengths.add(busy)
	held[0].from = begun
}

// exportHandlers puts the one with the most time first. A request that was seen only in middleware has no handler.
func (l *ledger) exportHandlers() (all []Handler) {
	var unseen Handler
	for _, name := range slices.Sorted(maps.Keys(l.handlers)) {
		h := l.handlers[name]
		if name != "" && !l.middleware[name] {
			all = append(all, *h)
			continue
		}
		unseen.Count += h.Count
		for part, spent := range h.Parts {
			unseen.Parts[part] += spent
		}
	}
	if unseen.Count > 0 {
		all = append(all, unseen)
	}
	slices.SortStableFunc(all, func(a, b Handler) int { return cmp.Compare(b.Time(), a.Time()) })
	return all
}

// export returns nil if no request was seen.
func (r *requestTracker) export() *Requests {
	if r.finished.count+r.unfinished.count == 0 {
		return nil
	}
	var slowest tallyState
	for _, segments := range r.slowest[:min(max(r.finished.count/slowestOneIn, minSlowest), len(r.slowest))] {
		slowest.add(segments)
	}
	out := &Requests{
		Finished: r.finished.export(), Slowest: slowest.export(), Unfinished: r.unfinished.export(),
		Handlers: r.exportHandlers(), Peak: r.peak, Crowded: r.crowded,
		Unclosed: spread(r.unclosed, 0), Abandoned: spread(r.abandoned, 0),
	}
	for _, c := range r.calls {
		if c.Count+c.Dials > 0 {
			out.Calls = append(out.Calls, c.Call)
		}
	}
	for _, at := range slices.SortedFunc(maps.Keys(r.holds), func(a, b *place) int { return a.id - b.id }) {
		h := r.holds[at]
		h.Tally, h.Lengths, h.Worker = h.tally.export(), h.lengths.buckets(), 2*h.byWorkers > h.tally.count
		out.Holds = append(out.Holds, h.Hold)
	}
	return out
}
