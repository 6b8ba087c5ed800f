package rules

import (
	"fmt"
	"go/ast"
	"slices"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/source/syntax"
)

// minLeft is the part of the goroutines that must outlast the load to have leaked.
const minLeft = 0.9

// mayLeak leaves out the goroutines of a live service that are something else when they grow:
// those of open connections, and those in a pool's queue.
func mayLeak(s evidence.Sample) bool { return !s.Stack.KeepsConnection() && !queuesByName(s.Stack) }

// leakOrQueue looks for what tells a leak from a queue, since both grow under load. It reports false for a queue.
func (c Case) leakOrQueue(f Finding, site Site, group evidence.StackGroup, dumps int) (Finding, bool) {
	const doubt = "a queue under rising load looks the same; see whether they go when the load does"
	switch ended := c.waitsEnded(site); {
	case c.Drained != nil:
		var left []float64
		for _, snapshot := range c.Drained.Snapshots {
			after, _ := siteOf(BySite(stackCounts(snapshot, parked)), site.Func)
			left = append(left, after.Value)
		}
		last := len(left) - 1
		if left[last] < minLeft*site.Value || left[last] < left[max(last-2, 0)] {
			return f, false
		}
		f.Figures["goroutines_after"] = left[last]
		f.Evidence += fmt.Sprintf(" %s were still there %s after the load had ended.",
			number(left[last]), span(c.Drained.Snapshots[last].At))
	case ended && group.Stack.InHandler():
		return f, false
	case ended || group.Stack.InHandler() && c.Trace == nil:
		f.Doubt = doubt
	case dumps < 4 || !group.State.OnPeer() || site.Origin != evidence.Own:
		f.Doubt = doubt
	}
	if f.Doubt == "" && c.waitsOutTimer(site.Frame, group.State) {
		f.Doubt = "they wait for a timer, and end once it fires; until then each holds its memory"
	}
	return f, true
}

// waitsEnded reports whether the trace shows goroutines being let through at a site.
func (c Case) waitsEnded(site Site) bool {
	return c.Trace != nil && slices.ContainsFunc(c.Trace.Actors, func(a evidence.Actor) bool {
		return slices.ContainsFunc(a.Waits, func(w evidence.Wait) bool {
			at, _ := w.Stack.Site()
			return at == site.Frame && w.Waker != evidence.NoActor
		})
	})
}

// waitsOutTimer reports whether a wait is for a timer, and is not repeated.
func (c Case) waitsOutTimer(at evidence.Frame, state evidence.State) bool {
	spot, ok := c.spot(at)
	if ok && len(spot.Loops()) > 0 {
		return false
	}
	return state == evidence.Sleeping ||
		slices.ContainsFunc(syntax.OnLine[*ast.SelectStmt](spot), func(choice *ast.SelectStmt) bool {
			return slices.ContainsFunc(syntax.Within[*ast.CallExpr](choice), func(call *ast.CallExpr) bool {
				return syntax.CalleeName(call) == "After"
			})
		})
}

const closeRemedy = "Close the body on every path, those for a bad status too: " +
	"defer resp.Body.Close() as soon as the error has been checked."

// byCall turns counts at stacks into values at the user's calls.
func byCall(counts []evidence.Sample) (samples []evidence.Sample) {
	for _, s := range counts {
		samples = append(samples, evidence.Sample{Stack: s.Stack.Calling(), Value: s.Count})
	}
	return samples
}

// unclosedBodies reads from a trace the HTTP responses that nobody closes. It sees
// those too that a context or the client's Timeout ends, and so never pile up for good.
func (c Case) unclosedBodies() (found []Finding) {
	if !c.Serves() {
		return nil
	}
	const minBodies = 20
	r := c.Trace.Requests
	for _, site := range BySite(byCall(slices.Concat(r.Unclosed, r.Abandoned))) {
		// Each request under way may be reading one.
		if site.Value < max(minBodies, 2*float64(r.Peak)) {
			continue
		}
		open, _ := siteOf(BySite(byCall(r.Unclosed)), site.Func)
		f := Finding{
			At: site.Frame, Remedy: closeRemedy, Figures: Figures{"bodies": site.Value, "goroutines": 2 * open.Value},
			Evidence: fmt.Sprintf("In %s, the bodies of %s responses to this call were neither closed nor read to "+
				"their end. Each keeps a connection and two goroutines until its context ends or its time runs out; "+
				"%s still did at the end.", span(c.Trace.Wall), number(site.Value), number(open.Value)),
		}
		found = append(found, f)
	}
	return found
}

// traceToUser moves a leak in a library's goroutine to the user's line that brought it about, if the trace shows that.
func (c Case) traceToUser(f Finding, group evidence.StackGroup) Finding {
	var origins []evidence.Sample
	if group.Stack.AwaitsBody() {
		f.Evidence += " Each keeps a connection for an HTTP response whose body was neither closed nor read to its end."
		f.Remedy = closeRemedy
		if c.Serves() {
			origins = byCall(c.Trace.Requests.Unclosed)
		}
	} else if c.Trace != nil && !group.Stack.HasOwn() {
		for _, g := range c.Trace.Groups {
			if g.Entry.Func == group.Stack.Entry().Func && g.Creator.HasOwn() {
				origins = append(origins, evidence.Sample{Stack: g.Creator.Calling(), Value: float64(g.Created)})
			}
		}
		f.Remedy = "A library starts them for something that is never closed or cancelled: do that on every path."
	}
	if sites := BySite(origins); len(sites) > 0 {
		f.Evidence = fmt.Sprintf("This call leaves goroutines behind in %s. %s", f.At.Qualified(), f.Evidence)
		f.At = sites[0].Frame
	}
	return f
}
