package rules

import (
	"fmt"
	"slices"

	"github.com/contend/contend/internal/diagnose/evidence"
)

const (
	// minSerialCalls in a row are more than a few retries or pages.
	minSerialCalls = 5
	minSerialShare = 0.25
)

// SerialCalls is a request that makes many like calls, one after another.
const SerialCalls Cause = "serial-calls"

var serialCalls = &Rule{
	Cause:    SerialCalls,
	Title:    "serial calls",
	Find:     findSerialCalls,
	Needs:    evidence.Trace,
	Compare:  ifCostlier,
	Symptoms: []Cause{ConnectionChurn, PoolExhaustion, GCPressure},
}

const sleepDoubt = "these are sleeps, which are taken to stand for calls"

func findSerialCalls(c Case) (found []Finding) {
	requests := c.requests()
	for _, cost := range requests.Costs {
		call := cost.Stack.Calling()
		if cost.Calls < 2*cost.Requests || cost.Requests < 3 || len(call) == 0 {
			continue
		}
		loop, inLoop := c.loopAround(call)
		// A sleep in its own loop paces or retries.
		if cost.Part == evidence.InSleep && (!inLoop || loop == call[0]) ||
			slices.ContainsFunc(found, func(f Finding) bool { return f.At == loop }) {
			continue
		}
		// All that one pass of the loop's line waits for belongs to the call, such as reading its reply.
		outer := call[slices.Index(call, loop):]
		f := c.requestFinding(loop, requests.Sum(func(other evidence.Cost) bool {
			return slices.Equal(other.Stack[max(len(other.Stack)-len(outer), 0):], outer)
		}))
		calls := float64(cost.Calls) / float64(cost.Requests)
		f.Figures["calls_per_request"] = calls
		f.Evidence = fmt.Sprintf("A request that gets here makes %s like calls, one after another", number(calls))
		if loop != call[0] {
			f.Evidence += ", in " + place(call[0])
		}
		f.Evidence += fmt.Sprintf(". The mean request spends %s on them.", ofLatency(f))
		f.Remedy = serialRemedy(cost.Stack)
		if cost.Part == evidence.InSleep {
			f.Doubt = sleepDoubt
		}
		f.weighUp(calls >= minSerialCalls-0.1 && f.matters(minSerialShare), c.overlaps(cost))
		found = append(found, f)
	}
	return found
}

// overlaps reports whether a request makes most of these calls beside the ones that it waits for, as with a few workers.
func (c Case) overlaps(cost evidence.Cost) bool {
	var awaited int
	for _, other := range filter(c.requests().Costs, below(cost.Stack.Calling())) {
		awaited += other.Calls
	}
	return slices.ContainsFunc(c.Trace.Requests.Calls, func(call evidence.Call) bool {
		return slices.Equal(call.Stack, cost.Stack.Calling()) && call.Count > 5*awaited/2
	})
}

// loopAround finds the innermost line of the user's that lies in a loop. Without one, it returns the call itself.
func (c Case) loopAround(call evidence.Stack) (evidence.Frame, bool) {
	for _, f := range call {
		if f.Origin != call[0].Origin {
			continue
		}
		if spot, ok := c.spot(f); ok && len(spot.Loops()) > 0 {
			return f, true
		}
	}
	return call[0], false
}

func serialRemedy(stack evidence.Stack) string {
	how := "with one call that takes a list, or make the calls at once with errgroup"
	switch {
	case stack.Has("database/sql.", "github.com/jackc/pgx"):
		how = "in one statement, with a JOIN, WHERE id IN (…) or an INSERT of many rows"
	case stack.Has("github.com/redis/", "github.com/go-redis/", "github.com/gomodule/redigo"):
		how = "in one round trip, with MGET or a pipeline"
	}
	return "Handle all the items " + how + ". Where the calls come from many places, the Loader of " + remedies +
		"batch gathers them."
}
