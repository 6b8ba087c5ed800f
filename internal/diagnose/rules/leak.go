package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/contend/contend/internal/diagnose/evidence"
)

const (
	// minLeak is the growth, in goroutines, that is no longer chance.
	minLeak = 8
	// In one dump, senders that pile up are suspect sooner than receivers, which may be idle workers.
	minStuckSenders = 25
	minStuckOthers  = 200
)

// GoroutineLeak is goroutines that never end, and pile up.
const GoroutineLeak Cause = "goroutine-leak"

var leak = &Rule{
	Cause:       GoroutineLeak,
	Title:       "goroutine leak",
	Find:        findLeaks,
	Needs:       evidence.GoroutineDump,
	Compare:     ifNew,
	Symptoms:    []Cause{HeapGrowth, GoroutineFlood, ConnectionChurn, StackGrowth, GCPressure, ChanContention},
	Mimics:      []Cause{SlowConsumer},
	Unbounded:   true,
	CostsMemory: true,
}

func stackCounts(snapshot evidence.GoroutineSnapshot, in func(evidence.State) bool) (samples []evidence.Sample) {
	for _, group := range snapshot.Groups {
		if in(group.State) {
			samples = append(samples, evidence.Sample{Stack: group.Stack, Value: float64(group.Count)})
		}
	}
	return samples
}

func parked(s evidence.State) bool { return s != evidence.Running && s != evidence.Runnable }

func findLeaks(c Case) []Finding {
	found := c.leaksInDumps()
	for _, body := range c.unclosedBodies() {
		// A dump shows that they stay, unless a time limit ends them.
		at := slices.IndexFunc(found, func(f Finding) bool { return f.At.Func == body.At.Func })
		if at < 0 {
			found = append(found, body)
		} else {
			found[at].Doubt = ""
		}
	}
	return found
}

func (c Case) leaksInDumps() (found []Finding) {
	var series []evidence.GoroutineSnapshot
	for _, snapshot := range c.Snapshots {
		if !snapshot.Leaked {
			series = append(series, snapshot)
			continue
		}
		for _, site := range BySite(stackCounts(snapshot, parked)) {
			found = append(found, leakAt(site, snapshot,
				fmt.Sprintf("The runtime found %s goroutines here that nothing can ever wake.", number(site.Value))))
		}
	}
	if len(found) > 0 || len(series) == 0 {
		return found
	}
	slices.SortStableFunc(series, func(a, b evidence.GoroutineSnapshot) int { return cmp.Compare(a.Ops, b.Ops) })
	last := series[len(series)-1]
	tallies := make([][]Site, len(series))
	for i, snapshot := range series {
		waiting := stackCounts(snapshot, parked)
		if last.Ops == 0 {
			waiting = filter(waiting, mayLeak)
		}
		tallies[i] = BySite(waiting)
	}
	for _, site := range tallies[len(series)-1] {
		counts := make([]float64, len(series))
		for i, sites := range tallies {
			earlier, _ := siteOf(sites, site.Func)
			counts[i] = earlier.Value
		}
		var f Finding
		var ok bool
		switch {
		case last.Ops > 0:
			f, ok = growsWithOps(site, series, counts)
		case last.At == 0 && len(series) == 1:
			f, ok = pilesUp(site, last)
		default:
			f, ok = c.growsWithTime(site, series, counts)
		}
		if ok {
			found = append(found, c.traceToUser(f, groupAt(site, last)))
		}
	}
	return found
}

// growsWithOps tells a leak from a pool that grows to its limit by the slope,
// which must hold up to the longest run.
func growsWithOps(site Site, series []evidence.GoroutineSnapshot, counts []float64) (Finding, bool) {
	last := len(series) - 1
	slope := func(i int) float64 { return (counts[last] - counts[i]) / max(series[last].Ops-series[i].Ops, 1) }
	if series[last].Ops < 2*series[0].Ops || counts[last] < max(counts[0]+minLeak, 1.5*counts[0]) {
		return Finding{}, false
	}
	for i := 1; i < last; i++ {
		if series[i].Ops < 0.6*series[last].Ops && slope(i) < slope(0)/2 {
			return Finding{}, false
		}
	}
	f := leakAt(site, series[last], fmt.Sprintf(
		"Goroutines left here at the end grow with the run: %s after %s operations, and %s after %s.",
		number(counts[0]), number(series[0].Ops), number(counts[last]), number(series[last].Ops)))
	f.Figures["goroutines_first"], f.Figures["ops_first"], f.Figures["ops"] = counts[0], series[0].Ops, series[last].Ops
	return f, true
}

// Grows reports whether counts of goroutines rise steadily, and by more than chance.
func Grows(counts []float64) bool {
	last, rises := len(counts)-1, 0
	for i := range last {
		if counts[i+1] > counts[i] {
			rises++
		}
	}
	return last > 0 && slices.IsSorted(counts) && 4*rises >= 3*last && counts[last] >= counts[0]+2*minLeak
}

func (c Case) growsWithTime(site Site, series []evidence.GoroutineSnapshot, counts []float64) (Finding, bool) {
	last := len(series) - 1
	if !Grows(counts) {
		return Finding{}, false
	}
	text := fmt.Sprintf("Goroutines that wait here went from %s to %s over %d dumps",
		number(counts[0]), number(counts[last]), len(series))
	if series[last].At > 0 {
		text += " in " + span(series[last].At)
	}
	f := leakAt(site, series[last], text+", and never fell.")
	f.Figures["goroutines_first"], f.Figures["dumps"] = counts[0], float64(len(series))
	f.Figures.noteIfKnown("window_ns", float64(series[last].At))
	return c.leakOrQueue(f, site, groupAt(site, series[last]), len(series))
}

func pilesUp(site Site, snapshot evidence.GoroutineSnapshot) (Finding, bool) {
	group := groupAt(site, snapshot)
	// A sender that nobody has heard for minutes is no idle worker.
	abandoned := group.State == evidence.Sending && group.Minutes >= minStuckMinutes
	enough := abandoned || group.State == evidence.Sending && site.Value >= minStuckSenders ||
		group.State.OnPeer() && site.Value >= minStuckOthers
	if !enough || site.Origin > evidence.Dependency {
		return Finding{}, false
	}
	verb := "wait"
	if site.Value == 1 {
		verb = "waits"
	}
	text := fmt.Sprintf("%s %s here (%s)", counted(site.Value, "goroutine"), verb, group.State)
	if group.Minutes > 0 {
		text += fmt.Sprintf(", for up to %s", counted(float64(group.Minutes), "minute"))
	}
	f := leakAt(site, snapshot, text+".")
	f.Figures.noteIfKnown("longest_wait_minutes", float64(group.Minutes))
	if !abandoned || site.Value < minStuckSenders {
		f.Doubt = "one dump cannot show that they grow, and they may be idle workers or a queue; give a later dump too"
	}
	return f, true
}

func groupAt(site Site, snapshot evidence.GoroutineSnapshot) evidence.StackGroup {
	return snapshot.Groups[slices.IndexFunc(snapshot.Groups, func(c evidence.StackGroup) bool {
		return parked(c.State) && slices.Equal(c.Stack, site.Heaviest)
	})]
}

func leakAt(site Site, snapshot evidence.GoroutineSnapshot, text string) Finding {
	group := groupAt(site, snapshot)
	if group.Creator.Func != "" {
		text += " They are started by " + place(group.Creator) + "."
	}
	remedy := "Give the goroutine a way out, such as a context, and use it on every path of the code that starts it."
	switch group.State {
	case evidence.Sending:
		remedy = "Nobody receives any more: " +
			"give the channel room for every sender, or send in a select with ctx.Done()."
	case evidence.Receiving:
		remedy = "Nobody sends any more: close the channel on every path, or receive in a select with ctx.Done()."
	}
	return Finding{At: site.Frame, Evidence: text, Remedy: remedy, Figures: Figures{"goroutines": site.Value}}
}
