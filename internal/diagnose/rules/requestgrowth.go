package rules

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/contend/contend/internal/diagnose/evidence"
)

// This file compares two services by what each cause costs a request.

// minCostGrowth is beyond what two traces of the same service differ by.
const minCostGrowth = 1.15

// explainsLatency reports whether a cost to each request grew by enough to account for the growth in latency.
func (r Regression) explainsLatency(was, is float64) bool {
	before, after := float64(r.Old.requests().Mean()), float64(r.New.requests().Mean())
	grown := max(after-before, (minCostGrowth-1)*before)
	return is >= minCostGrowth*was && is-was >= minExplained*grown
}

// ifCostlier keeps the findings in a service that the old side did not have, or that cost a request less there.
func ifCostlier(r Regression, before, after []Finding) (grown []Finding) {
	isSerious := func(f Finding) bool { return !f.slight }
	once := func(Finding) float64 { return 1 }
	perRequest := func(f Finding) float64 { return f.Figures["ns_per_request"] }
	serious := r.pasts(sitesOf(filter(before, isSerious), once), sitesOf(filter(after, isSerious), once))
	costs := r.pasts(sitesOf(before, perRequest), sitesOf(after, perRequest))
	for _, f := range after {
		isNew := !f.slight && serious[f.At.Func].cost() == 0
		is, timed := f.Figures["ns_per_request"]
		if !timed {
			if isNew {
				grown = append(grown, f)
			}
			continue
		}
		earlier := costs[f.At.Func]
		was := earlier.cost()
		explains := r.Old.Serves() && r.explainsLatency(was, is)
		if !explains && (!isNew || is < 2*was) {
			continue
		}
		if f.small && is-was >= float64(minRequestCost) {
			f.slight = false
		}
		f.Figures["ns_per_request_before"] = was
		cost := "nothing"
		if was > 0 {
			cost = span(was)
		}
		f.Evidence += " Before the change, it cost a request " + cost + earlier.where() + "."
		grown = append(grown, f)
	}
	return grown
}

// ifGrownOrCostlier is for a queue that both benchmarks and services have.
func ifGrownOrCostlier(r Regression, before, after []Finding) []Finding {
	if !r.New.Serves() {
		return ifGrown(r, before, after)
	}
	// Blocking I/O is looked for last, and only if no other cause is named.
	return ifCostlier(r, before, filter(after, func(f Finding) bool { return !f.behindIO }))
}

// ifNarrower leaves out a pool whose queue grew because each turn takes longer. What the holders do is then the cause.
func ifNarrower(r Regression, before, after []Finding) []Finding {
	return ifCostlier(r, before, filter(after, func(f Finding) bool {
		return !f.behindIO && !slices.ContainsFunc(before, func(old Finding) bool {
			growthOf := func(figure string) float64 { return f.Figures[figure] / old.Figures[figure] }
			return r.sameFunction(old.At, f.At) && !old.slight && old.Figures["held_ns"] > 0 &&
				growthOf("held_ns") > max(minCostGrowth, math.Sqrt(growthOf("ns_per_request")))
		})
	}))
}

// compareBlocking goes by the requests in a service, and by the benchmark's own goroutines otherwise.
func compareBlocking(r Regression, before, after []Finding) []Finding {
	if !r.New.Serves() {
		return findBlockingCalls(r, before, after)
	}
	if writes := filter(ifCostlier(r, before, after), func(f Finding) bool { return !f.slight }); len(writes) > 0 {
		return writes
	}
	return r.grownCalls()
}

// grownCalls finds the functions in which a request waits longer for other programs, for files or for the clock.
func (r Regression) grownCalls() (found []Finding) {
	if !r.Old.Serves() {
		return nil
	}
	sites := r.New.callCosts()
	pasts := r.pasts(r.Old.callCosts(), sites)
	for _, site := range sites {
		earlier := pasts[site.Func]
		was := earlier.cost()
		f := r.New.requestFinding(site.Frame, time.Duration(site.Value*float64(r.New.requests().Count)))
		// While the CPUs are short, a reply lies unread for a while, and so every call seems to take longer.
		if !r.explainsLatency(was, f.Figures["ns_per_request"]) || was > 0 && r.New.shortOfCPU() {
			continue
		}
		f.Figures["ns_per_request_before"] = was
		f.Evidence = fmt.Sprintf("A request waits %s for this call%s, and in any queue behind it. "+
			"Before the change, it waited %s%s.", ofLatency(f), site.through(), span(was), cmp.Or(earlier.where(), " in this function"))
		f.Remedy = "Take the call off the request's path, make it beside the request's other calls, " +
			"or keep its answer with " + remedies + "cache. If the call is not new, see what it now asks for."
		found = append(found, f)
	}
	return found
}

// callCosts adds up a request's waits for the world by function. A queue is charged to what its holders wait for.
func (c Case) callCosts() []Site {
	outside := in(evidence.InDownstream, evidence.InFiles, evidence.InSleep)
	costs := filter(c.requests().Costs, outside)
	for _, wait := range filter(c.requests().Costs, in(evidence.InPools, evidence.InLocks)) {
		held := c.holding([]evidence.Cost{wait})
		for _, cost := range filter(held.Costs, outside) {
			cost.Time = time.Duration(float64(wait.Time) * float64(cost.Time) / float64(max(held.Time, 1)))
			costs = append(costs, cost)
		}
	}
	sites := callSites(costs)
	for i := range sites {
		sites[i].Value /= float64(c.requests().Count)
	}
	return sites
}
