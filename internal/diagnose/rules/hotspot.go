package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/diagnose/mechanism"
)

// CPUHotspot is a function whose time per operation grew. As a lead, it is CPU time with a known cheaper way.
const CPUHotspot Cause = "cpu-hotspot"

var hotspot = &Rule{
	Cause: CPUHotspot, Title: "more time", Compare: findHotspots, Leads: mechanismLeads, LastResort: true,
}

// The standard errors by which a function must have grown. The edited functions are few, and are the
// likely causes, so they need less than the rest. Below that, one is named only with a doubt.
const (
	anySigmas      = 3
	editedSigmas   = 2.5
	possibleSigmas = 1.5
)

// findHotspots finds the functions whose time per operation grew. Those that were edited come first:
// a function that is merely called more often has not changed.
func findHotspots(r Regression, _, _ []Finding) (found []Finding) {
	t, ok := r.timeGrowth()
	if !ok {
		return nil
	}
	if f, ok := r.lostParallelism(t); ok {
		return []Finding{f}
	}
	edited := r.timeNetOfMoves(t, t.onCPU, byEdit)
	for _, g := range edited {
		if f, ok := r.editedHotspot(t, g, edited); ok && !r.mayHaveMoved(t, g) {
			found = append(found, f)
		}
	}
	if len(found) > 0 {
		return found
	}
	all := r.timeNetOfMoves(t, t.onCPU, byModuleOrFunction)
	if len(all) > 0 && t.explains(all[0], t.among(all, anySigmas)) && !r.mayHaveMoved(t, all[0]) {
		return []Finding{r.hotspot(all[0], "Its time")}
	}
	// What is left is a function that could hold the whole regression, where no other edited one could.
	possible := filter(edited, func(g growth) bool {
		return g.amount() > 0 && g.amount()+2*t.standardError(g) >= t.ratio-1 && g.is() >= (t.ratio-1)/2 &&
			!r.isOffset(g, t.onCPU)
	})
	if len(possible) == 1 || len(possible) > 1 && t.sigmas(possible[0]) >= t.among(possible, possibleSigmas) {
		f := r.hotspot(possible[0], "Its time")
		f.Doubt, f.Gain = "this growth is within the profiles' sampling error, but no edited function fits better", 0
		if r.mayHaveMoved(t, possible[0]) {
			f.Doubt = "the work may only have moved here, since its caller as a whole grew within the profiles' sampling error"
		}
		return []Finding{f}
	}
	return nil
}

// editedHotspot tests a function whole, and then in ways that sampling error hides less.
func (r Regression) editedHotspot(t timeGrowth, g growth, edited []growth) (Finding, bool) {
	if t.explains(g, t.among(edited, editedSigmas)) {
		return r.hotspot(g, "Its time"), true
	}
	if lines := r.split(g, byTouch); len(lines) > 0 && t.explains(lines[0], t.among(edited, anySigmas)) {
		lines[0].key, lines[0].joined = g.key, g.joined
		return r.hotspot(lines[0], "The time of its changed lines"), true
	}
	// The cost of a call that is no longer inlined falls on both of its ends.
	change := r.blame(g)
	advice, lost := change.LostInlining()
	if !lost || change.Site+1 == len(change.Stack) {
		return Finding{}, false
	}
	ends := []string{g.key, r.fresh().name(change.Stack[change.Site+1])}
	both := r.split(t.onCPU, func(v revision, stack evidence.Stack) string {
		if slices.Contains(ends, byFunction(v, stack)) {
			return g.key
		}
		return ""
	})
	if len(both) == 0 || !t.explains(both[0], editedSigmas) {
		return Finding{}, false
	}
	f := r.timeFinding(both[0], change.At())
	f.Mechanism, f.Remedy = mechanism.LostInlining, advice.Remedy
	f.Evidence = grewText("With its caller's, its time", f) + "." + here(advice.What)
	return f, true
}

func (r Regression) hotspot(g growth, subject string) Finding {
	a, known := r.grownMechanism(g)
	if !known {
		a = r.grownComputation(g)
	}
	f := r.timeFinding(g, a.At())
	if r.fresh().name(a.At()) != g.key {
		// The line is in a new function, or calls one that is newly run; the figures are of the other.
		subject = strings.Replace(subject, "Its time", "The time of "+g.function(), 1)
	}
	f.Mechanism, f.Remedy, f.Evidence = a.name, a.Remedy, grewText(subject, f)
	if a.cause == StackGrowth || a.cause == BlockingIO {
		f.Cause = a.cause
	}
	if !known && a.Site > 0 && a.Stack[a.Site-1].Origin != evidence.Machinery {
		f.Evidence += ", above all on this line in " + a.Stack[a.Site-1].Qualified()
	}
	f.Evidence += "." + here(a.What) + g.joinedText()
	r.blameModule(&f, g)
	return f
}

// grownComputation asks the compiler and the diff about a growth in plain computation.
func (r Regression) grownComputation(g growth) attribution {
	change := r.blame(g)
	if caller, ok := r.newCaller(g, change); ok {
		return attribution{Change: caller, Advice: mechanism.Advice{Remedy: caller.AddedWork()}}
	}
	var newWork float64
	if lines := r.split(g, byTouch); len(lines) > 0 {
		newWork = lines[0].amount()
	}
	if advice, ok := change.RepeatedCall(); ok {
		return attribution{Change: change, Advice: advice, name: mechanism.RepeatedCall}
	}
	if advice, ok := change.LostShortcut(); ok {
		return attribution{Change: change, Advice: advice, name: mechanism.LostShortcut}
	}
	// If the new lines take the time themselves, it does not matter that they also cost the inlining.
	if advice, ok := change.LostInlining(); ok && newWork < g.amount()/2 {
		return attribution{Change: change, Advice: advice, name: mechanism.LostInlining}
	}
	if advice, ok := change.NewBoundsCheck(); ok && change.Site == 0 {
		return attribution{Change: change, Advice: advice, name: mechanism.BoundsCheck}
	}
	return attribution{Change: change, Advice: mechanism.Advice{Remedy: change.AddedWork()}}
}

// newCaller finds the changed line that calls a function which exists on both sides, but took no time before.
func (r Regression) newCaller(g growth, change mechanism.Change) (mechanism.Change, bool) {
	if _, existed := r.fresh().edit(change.At()); !existed || len(g.old) > 0 {
		return change, false
	}
	outer := r.fresh().editedIndex(change.Stack[change.Site+1:])
	if outer < 0 {
		return change, false
	}
	change.Site += outer + 1
	return change, r.Changes.Touched(change.At().File, change.At().Line)
}

// timeFinding has the figures of a growth in time, but no words yet.
func (r Regression) timeFinding(g growth, at evidence.Frame) Finding {
	return Finding{
		At: at, Share: min(g.amount(), r.Ratio-1) / r.Ratio, Gain: r.gainOf(g.amount()), function: g.key,
		Figures: Figures{"ns_per_op": g.is() * r.Old.NsPerOp, "ns_per_op_before": g.was() * r.Old.NsPerOp},
	}
}

func grewText(subject string, f Finding) string {
	return fmt.Sprintf("%s per operation grew from about %s to %s",
		subject, span(f.Figures["ns_per_op_before"]), span(f.Figures["ns_per_op"]))
}
