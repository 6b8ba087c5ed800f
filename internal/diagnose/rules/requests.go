package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/contend/contend/internal/diagnose/evidence"
)

// This file holds what the rules for services share. They judge a cost by what it adds to a request's latency.

const (
	// minRequests make a trace that of a service at work.
	minRequests = 10
	// minRequestCost is what a wait must add to the mean latency to matter to anyone.
	minRequestCost = 100 * time.Microsecond
	// minOnCPU is the part of the latency that a cost in CPU time must come to.
	minOnCPU = 0.1
	// maxCrowded is the part of the time for which goroutines may wait for a CPU before that is the bottleneck.
	maxCrowded = 0.5
	// minStarved is the part of its turn for which the holder of a pool must then need a CPU itself.
	minStarved = 0.1
)

// Serves reports whether the trace shows a service at work.
func (c Case) Serves() bool {
	return c.Trace != nil && c.Trace.Requests != nil && c.Trace.Requests.Typical().Count >= minRequests
}

// requests is empty unless the case Serves.
func (c Case) requests() evidence.Tally {
	if !c.Serves() {
		return evidence.Tally{}
	}
	return c.Trace.Requests.Typical()
}

// shortOfCPU reports whether the CPUs are what holds the service up. Queues then form wherever they
// can, since holders wait for a CPU, and widening one would only move the wait.
func (c Case) shortOfCPU() bool {
	return float64(c.Trace.Requests.Crowded) > maxCrowded*float64(c.Trace.Wall)
}

func in(parts ...evidence.Part) func(evidence.Cost) bool {
	return func(cost evidence.Cost) bool { return slices.Contains(parts, cost.Part) }
}

// below matches the costs that lie within one call of the user's.
func below(call evidence.Stack) func(evidence.Cost) bool {
	return func(cost evidence.Cost) bool { return slices.Equal(cost.Stack.Calling(), call) }
}

// callSites adds up costs by the function of the user's that made the call.
func callSites(costs []evidence.Cost) []Site {
	var samples []evidence.Sample
	for _, cost := range costs {
		samples = append(samples, evidence.Sample{Stack: cost.Stack, Count: float64(cost.Count), Value: float64(cost.Time)})
	}
	return byFrame(samples, func(s evidence.Stack) (evidence.Frame, bool) { return s.Calling().Site() })
}

// requestFinding starts a finding whose cost is some of the requests' time.
func (c Case) requestFinding(at evidence.Frame, cost time.Duration) Finding {
	t := c.requests()
	return Finding{At: at, Share: float64(cost) / float64(max(t.Time, 1)), Figures: Figures{
		"ns_per_request": float64(cost) / float64(t.Count), "latency_ns": float64(t.Mean()),
	}}
}

// ofLatency words the cost of a requestFinding, as in "4.1 ms of its 5 ms (82%)".
func ofLatency(f Finding) string {
	return fmt.Sprintf("%s of its %s (%s)",
		span(f.Figures["ns_per_request"]), span(f.Figures["latency_ns"]), percent(f.Share))
}

// matters reports whether a requestFinding takes a share of the latency, and is long enough to notice.
func (f Finding) matters(share float64) bool {
	return f.Share >= share && f.Figures["ns_per_request"] >= float64(minRequestCost)
}

// weighUp marks a requestFinding as slight if it has an excuse, or is not large.
func (f *Finding) weighUp(large, excused bool) {
	f.slight, f.small = excused || !large, !excused && !large
}

// holding joins what the holders did before they ended some waits.
func (c Case) holding(waits []evidence.Cost) (held evidence.Hold) {
	for _, h := range c.Trace.Requests.Holds {
		if slices.ContainsFunc(waits, func(w evidence.Cost) bool { return slices.Equal(w.ReleasedAt, h.ReleasedAt) }) {
			held.Count, held.Time, held.Costs = held.Count+h.Count, held.Time+h.Time, slices.Concat(held.Costs, h.Costs)
			held.Lengths, held.Worker = slices.Concat(held.Lengths, h.Lengths), held.Worker || h.Worker
		}
	}
	slices.SortFunc(held.Lengths, func(a, b evidence.Bucket) int { return cmp.Compare(a.UpTo, b.UpTo) })
	return held
}

// An occupation is what most of a holder's time goes to.
type occupation struct {
	part  evidence.Part
	share float64
	Site  // zero if the trace does not show it
}

func mainOccupation(t evidence.Tally) (main occupation) {
	for part := range evidence.Part(evidence.PartCount) {
		if share := t.Share(in(part)); share > main.share {
			main.part, main.share = part, share
		}
	}
	if sites := callSites(filter(t.Costs, in(main.part))); len(sites) > 0 && sites[0].Origin <= evidence.Dependency {
		main.Site = sites[0]
	}
	return main
}

var occupationWords = [evidence.PartCount]string{
	evidence.InRunning: "computing", evidence.InCPUQueue: "waiting for a CPU", evidence.InCollector: "on the collector",
	evidence.InLocks: "waiting for a lock", evidence.InPools: "waiting for a pool",
	evidence.InDownstream: "on a downstream call", evidence.InFiles: "on file I/O", evidence.InSleep: "asleep",
	evidence.InClient: "waiting for the client", evidence.InOther: "waiting for other goroutines",
}

// String reads as in "82% of it on file I/O, in save (store.go:9)".
func (o occupation) String() string {
	text := percent(o.share) + " of it " + occupationWords[o.part]
	if o.Func != "" {
		text += ", in " + place(o.Frame)
	}
	return text
}

// weighByLatency turns shares of the CPU time into shares of a request's. A service that mostly waits
// is not slow because of how it spends its little CPU time.
func (c Case) weighByLatency(found []Finding) {
	onCPU := c.requests().Share(in(evidence.InRunning, evidence.InCPUQueue, evidence.InCollector))
	if c.shortOfCPU() {
		onCPU = 1
	}
	for i, f := range found {
		found[i].Share *= onCPU
		found[i].slight = f.slight || found[i].Share < minOnCPU
	}
}
