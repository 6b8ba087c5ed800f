package rules

import (
	"fmt"
	"math"
	"time"

	"github.com/contend/contend/internal/diagnose/evidence"
)

const (
	// minDuplicates is the mean number of calls under way during a burst.
	minDuplicates = 3
	// minBunching is how many times that must exceed what calls at random moments would give.
	minBunching = 1.6
	minSlowCall = 3 * time.Millisecond
	// maxCallers is the part of all requests that may make the call. The rest find its answer somewhere.
	maxCallers = 0.5
	// The calls must take minDuplicateShare of the latency, or minDuplicateTail of the slowest requests'.
	minDuplicateShare, minDuplicateTail = 0.15, 0.5
)

// DuplicateCalls is many requests that make the same slow call at once, as when a cached value expires.
const DuplicateCalls Cause = "duplicate-calls"

var duplicateCalls = &Rule{
	Cause:    DuplicateCalls,
	Title:    "duplicate calls",
	Find:     findDuplicateCalls,
	Needs:    evidence.Trace,
	Compare:  ifCostlier,
	Symptoms: []Cause{ConnectionChurn, PoolExhaustion},
}

func findDuplicateCalls(c Case) (found []Finding) {
	if !c.Serves() {
		return nil
	}
	requests := c.requests()
	for _, call := range c.Trace.Requests.Calls {
		if call.Count == 0 || call.Busy == 0 || call.Time < minSlowCall*time.Duration(call.Count) ||
			float64(call.Count) > maxCallers*float64(requests.Count) {
			continue
		}
		together := float64(call.Time) / float64(call.Busy)
		// Calls at random moments overlap too: while any is under way, their mean number is load/(1 - e^-load).
		load := float64(call.Time) / float64(c.Trace.Wall)
		if together < minDuplicates || together < minBunching*load/-math.Expm1(-load) {
			continue
		}
		f := c.requestFinding(call.Stack[0], requests.Sum(below(call.Stack)))
		each, tail := call.Time/time.Duration(call.Count), c.Trace.Requests.Slowest.Share(below(call.Stack))
		f.Figures["calls"], f.Figures["bursts"] = float64(call.Count), float64(call.Bursts)
		f.Figures["peak_calls"], f.Figures["call_ns"], f.Figures["tail_share"] = float64(call.Peak), float64(each), tail
		f.Evidence = fmt.Sprintf("Most requests do without this call, but in %s, %s were made, up to %d at once and "+
			"%s each. That is %s of the slowest requests' time; the mean request spends %s. "+
			"A trace does not show whether their arguments are the same.",
			counted(float64(call.Bursts), "burst"), number(float64(call.Count)), call.Peak, span(each), percent(tail),
			ofLatency(f))
		f.At = c.cacheReader(call.Stack)
		if f.At != call.Stack[0] {
			f.Evidence += " The call is made in " + place(call.Stack[0]) + "."
		}
		f.Remedy = "Let one request make the call while the others wait for its answer, with " + remedies +
			"flight; or use " + remedies + "cache, which also serves the old value while it loads the new."
		switch {
		case call.Sleeps:
			f.Doubt = sleepDoubt
		case call.Bursts < 2:
			f.Doubt = "the trace holds one burst, which a cold start or a stall would give too; try a longer run"
		}
		f.weighUp(f.Share >= minDuplicateShare || tail >= minDuplicateTail, false)
		found = append(found, f)
	}
	return found
}

// cacheReader finds the function that decides to make a call: the innermost of the
// user's that can return before it without an error, or makes it only under a condition.
func (c Case) cacheReader(call evidence.Stack) evidence.Frame {
	const maxDepth = 4
	for _, f := range call[:min(len(call), maxDepth)] {
		if spot, ok := c.spot(f); ok && f.Origin == evidence.Own && spot.MaySkip() {
			return f
		}
	}
	return call[0]
}
