package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/contend/contend/internal/diagnose/evidence"
)

const (
	// minWakeups, each second, are more than housekeeping needs. Of a service
	// that was given load, the question was another, and minLoadedWakeups are worth a word.
	minWakeups, minLoadedWakeups = 75, 400
	// maxIdleWork is what a goroutine may run for each wake-up, and still have found nothing to do.
	maxIdleWork = 200 * time.Microsecond
	// maxDealings is the part of its wake-ups that may involve other goroutines.
	maxDealings = 0.2
)

// IdleWakeups is a service that keeps waking itself while it has nothing to do.
const IdleWakeups Cause = "idle-wakeups"

var idleWakeups = &Rule{
	Cause:   IdleWakeups,
	Title:   "idle wake-ups",
	Find:    findIdleWakeups,
	Needs:   evidence.Trace,
	Compare: ifCostlier,
	Mimics:  []Cause{ChanContention, SlowConsumer},
}

// A restless is the goroutines that run one function, and how they come to wake.
type restless struct {
	byTimer, byOwn []evidence.Sample // the waits that a timer ended, and that another of them did
	dealings       float64           // wake-ups by, and of, goroutines that run other functions
	running        time.Duration
}

// listens reports whether the program is a service.
func listens(t *evidence.Schedule) bool {
	return slices.ContainsFunc(t.Actors, func(a evidence.Actor) bool {
		return slices.ContainsFunc(a.Waits, func(w evidence.Wait) bool { return w.Stack.Has("net.(*netFD).accept") })
	})
}

func findIdleWakeups(c Case) (found []Finding) {
	t, least := c.Trace, float64(minWakeups)
	if c.Drained != nil && !c.Drained.Falling() {
		t, least = c.Drained.Trace, minLoadedWakeups
	}
	if t == nil || c.NsPerOp > 0 || t.Requests != nil && t.Requests.Typical().Count >= minRequests || !listens(t) {
		return nil
	}
	for _, r := range restlessGoroutines(t) {
		timed, passed := valueOf(r.byTimer), valueOf(r.byOwn)
		wakeups, sites := timed+passed, BySite(slices.Concat(r.byTimer, r.byOwn))
		if len(sites) == 0 || sites[0].Origin > evidence.Dependency || r.dealings > maxDealings*wakeups ||
			float64(r.running) > float64(maxIdleWork)*wakeups {
			continue
		}
		rate, cpus := wakeups/t.Wall.Seconds(), float64(r.running)/float64(t.Wall)
		f := Finding{
			At: sites[0].Frame, Figures: Figures{"wakeups_per_second": rate, "cpus": cpus}, slight: rate < least,
		}
		how := "A timer wakes"
		f.Remedy = "Block until there is work, on a channel or a sync.Cond that the producer signals. If it must " +
			"poll, back off while there is nothing to do, or start the timer only when work is pending."
		if passed > timed {
			how = "With no input, one after another wakes"
			f.Remedy = "These goroutines wake each other with nothing to do: signal only when work has been added, " +
				"or when some is left over."
		}
		f.Evidence = fmt.Sprintf("No requests come in. %s the goroutines that wait here %s times a second, "+
			"and each time they run for %s.", how, number(rate), span(float64(r.running)/wakeups))
		if !c.Serves() {
			f.Share = min(cpus, 1)
		}
		found = append(found, f)
	}
	slices.SortStableFunc(found, func(a, b Finding) int {
		return cmp.Compare(b.Figures["wakeups_per_second"], a.Figures["wakeups_per_second"])
	})
	return found
}

func restlessGoroutines(t *evidence.Schedule) (all []*restless) {
	byEntry := map[string]*restless{}
	of := func(actor int) *restless {
		entry := t.Groups[t.Actors[actor].Group].Entry.Func
		if byEntry[entry] == nil {
			byEntry[entry] = &restless{}
			all = append(all, byEntry[entry])
		}
		return byEntry[entry]
	}
	for i, a := range t.Actors {
		r := of(i)
		r.running += a.Running
		for _, w := range a.Waits {
			woken := evidence.Sample{Stack: w.Stack, Value: float64(w.Count)}
			switch {
			case w.State == evidence.Sleeping:
				r.byTimer = append(r.byTimer, woken)
			case !w.State.OnPeer() || w.Waker == evidence.NoActor:
			case of(w.Waker) == r:
				r.byOwn = append(r.byOwn, woken)
			case w.Stack.HasOwn() && w.WokenAt.HasOwn():
				r.dealings += woken.Value
				of(w.Waker).dealings += woken.Value
			}
		}
	}
	return all
}
