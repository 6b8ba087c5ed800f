package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/contend/contend/internal/diagnose/evidence"
)

// outside reports whether a wait is for the world, not for another goroutine.
func outside(w evidence.Wait) bool {
	return w.State == evidence.Sleeping || w.State == evidence.Network || w.State == evidence.Syscall
}

// A link is the main thing that an actor waits for.
type link struct {
	actor int
	evidence.Wait
	share float64 // of the actor's life
}

// mainWait adds up an actor's matching waits by place, and returns the longest,
// with the waker that ends most of it.
func (c Case) mainWait(actor int, match func(evidence.Wait) bool) (link, bool) {
	a := &c.Trace.Actors[actor]
	best := link{actor: actor}
	// Waits come longest first.
	for _, w := range a.Waits {
		if !match(w) || w.Waker == evidence.NoActor || w.Waker == actor || w.OfHarness() {
			continue
		}
		total := a.Waiting(func(other evidence.Wait) bool {
			return other.State == w.State && slices.Equal(other.Stack, w.Stack)
		})
		if total > best.Time {
			best.Wait, best.Time = w, total
		}
	}
	best.share = float64(best.Time) / float64(max(a.Life(), 1))
	return best, best.Time > 0
}

// saturation is the part of its life in which an actor waits for no other goroutine.
func (c Case) saturation(actor int) float64 {
	a := &c.Trace.Actors[actor]
	waiting := a.Waiting(func(w evidence.Wait) bool { return !outside(w) && w.State != evidence.Collecting })
	return 1 - float64(waiting)/float64(max(a.Life(), 1))
}

// minSaturation is where an actor counts as never waiting.
const minSaturation = 0.8

// follow goes from a wait to its waker, and on, until it meets an actor that
// does not wait. It reports false if the chain turns on itself or gives out.
func (c Case) follow(first link) (chain []link, root int, ok bool) {
	for chain = []link{first}; ; {
		root = chain[len(chain)-1].Waker
		if c.saturation(root) >= minSaturation {
			return chain, root, true
		}
		next, waits := c.mainWait(root, func(w evidence.Wait) bool { return !outside(w) })
		if !waits || slices.ContainsFunc(chain, func(l link) bool { return l.actor == next.Waker }) {
			if waits {
				chain = append(chain, next)
			}
			return chain, root, false
		}
		chain = append(chain, next)
	}
}

var waitWords = map[evidence.State]string{
	evidence.Sending: "to send", evidence.Receiving: "to receive", evidence.Selecting: "in a select",
	evidence.Locking: "for a lock", evidence.Joining: "on a WaitGroup", evidence.Condition: "on a condition",
}

func (c Case) describe(chain []link, root int, reached bool) (lines []string) {
	told := map[evidence.Frame]bool{}
	for _, l := range chain {
		// Goroutines that queue at one line wake one another, and that is one link.
		at, ok := l.Stack.Site()
		if !ok || told[at] {
			continue
		}
		told[at] = true
		line := fmt.Sprintf("%s waits %s, %s of its time", place(at), waitWords[l.State], percent(l.share))
		waker, named := l.WokenAt.Site()
		if waker.Func == at.Func && l.State == evidence.Locking {
			return append(lines, line+", for another goroutine in the same function")
		} else if named {
			line += ", for " + waker.Short()
		}
		lines = append(lines, line)
	}
	if work, ok := c.stageWork(root, chain[len(chain)-1].WokenAt); ok && reached {
		lines = append(lines, fmt.Sprintf("%s is busy %s of its time, %s",
			place(work.Frame), percent(c.saturation(root)), work.how))
	}
	return lines
}

// Chain says who waits for whom, starting from the benchmark's own goroutines,
// or else from the longest wait that holds work up.
func (c Case) Chain() []string {
	if c.Trace == nil || c.Serves() {
		return nil // for a service, the account of a request's time says it better
	}
	var first link
	for i, a := range c.Trace.Actors {
		drives := c.drives(i)
		l, ok := c.mainWait(i, func(w evidence.Wait) bool {
			_, named := w.Stack.Site()
			return named && (drives && w.State.OnPeer() || w.State == evidence.Locking || c.sends(w))
		})
		if ok && !a.Many && l.Time > max(first.Time, c.Trace.Wall/10) {
			first = l
		}
	}
	if first.Time == 0 {
		return nil
	}
	return c.describe(c.follow(first))
}

// drives reports whether an actor is a benchmark's own goroutine, whose waiting is always on the clock.
func (c Case) drives(actor int) bool {
	return c.Trace.Groups[c.Trace.Actors[actor].Group].Entry.Origin == evidence.Harness
}

// sends reports whether a wait is to hand something on.
func (c Case) sends(w evidence.Wait) bool {
	if w.State != evidence.Selecting {
		return w.State == evidence.Sending
	}
	if w.Stack.Has("io.(*pipe).write") {
		return true
	}
	if w.WokenAt.Has("runtime.chanrecv", "runtime.chansend", "runtime.closechan") {
		return w.WokenAt.Has("runtime.chanrecv")
	}
	if at := w.Stack.Caller(); at >= 0 {
		spot, ok := c.spot(w.Stack[at])
		return ok && spot.SelectSends()
	}
	return false
}

// A stage's work is where a saturated actor spends its time.
type work struct {
	evidence.Frame
	how    string
	onCPU  bool
	inside evidence.Frame // the innermost function of the user's
}

// stageWork blames the function that takes items from the channel, at the line
// that is slow. If that function also runs other stages, it only calls this one.
func (c Case) stageWork(actor int, takesAt evidence.Stack) (work, bool) {
	a := &c.Trace.Actors[actor]
	samples, asleep := slices.Clone(a.CPU), time.Duration(0)
	for _, w := range filter(a.Waits, outside) {
		samples, asleep = append(samples, evidence.Sample{Stack: w.Stack, Value: float64(w.Time)}), asleep+w.Time
	}
	w := work{onCPU: a.Running > asleep, how: "computing"}
	if !w.onCPU {
		w.how = "sleeping or in I/O"
	}
	sites := BySite(samples)
	if len(sites) == 0 {
		var ok bool
		w.Frame, ok = takesAt.Site()
		w.inside = w.Frame
		return w, ok
	}
	w.Frame, w.inside = sites[0].Frame, sites[0].Frame
	own := filter(sites[0].Heaviest, func(f evidence.Frame) bool { return f.Origin == w.Origin })
	at := slices.IndexFunc(own, func(f evidence.Frame) bool {
		return slices.ContainsFunc(takesAt, func(t evidence.Frame) bool { return t.Func == f.Func })
	})
	if at > 0 && c.runsOtherStages(own[at].Func) {
		at--
	}
	if at >= 0 {
		w.Frame = own[at]
	}
	return w, true
}

func (c Case) runsOtherStages(function string) bool {
	for i, a := range c.Trace.Actors {
		if c.saturation(i) < 0.5 && a.Life() > c.Trace.Wall/4 &&
			slices.ContainsFunc(a.Waits, func(w evidence.Wait) bool {
				return slices.ContainsFunc(w.Stack, func(f evidence.Frame) bool { return f.Func == function })
			}) {
			return true
		}
	}
	return false
}
