package rules

import (
	"fmt"
	"slices"

	"github.com/contend/contend/internal/diagnose/evidence"
)

const (
	// minBackPressure is the part of its time that a producer must be held up.
	minBackPressure = 0.4
	// minCallers is the mean queue at a goroutine that answers requests. One caller is just a call.
	minCallers = 1.4
	// minIdleProcs must be free for more of the stage to help.
	minIdleProcs = 0.4
	// maxSleepers in a stage are a bottleneck; more are a limit that somebody chose.
	maxSleepers = 3
)

// SlowConsumer is a stage that holds up what feeds it, while CPUs stand idle.
const SlowConsumer Cause = "slow-consumer"

var slowConsumer = &Rule{
	Cause:   SlowConsumer,
	Title:   "slow consumer",
	Find:    findSlowConsumers,
	Needs:   evidence.Trace,
	Compare: ifGrownOrCostlier,
}

const waitingStageRemedy = "Run this stage on more goroutines, or handle a batch for each call that it waits on. " +
	"A larger buffer only delays the waiting. To gather batches, see " + remedies + "batch."

// A holdup is the chains that end in one stage.
type holdup struct {
	work
	root    int
	chain   []link
	pressed float64 // the largest part of the trace that one sender waits
	callers float64 // the mean number of the benchmark's goroutines that wait for an answer
}

func findSlowConsumers(c Case) (found []Finding) {
	if c.Trace == nil {
		return nil
	}
	if c.Serves() {
		return c.slowStages()
	}
	procs := float64(max(c.Procs, 1))
	idle := procs - c.Trace.Busy()
	for _, h := range c.holdups() {
		members := c.stageSize(h)
		busy, held := c.saturation(h.root), min(max(h.pressed, h.callers), 1)
		text := fmt.Sprintf("This stage (%s) is busy %s of its time, %s",
			counted(float64(members), "goroutine"), percent(busy), h.how)
		if h.inside.Func != h.Func {
			text += " in " + h.inside.Short()
		}
		f := Finding{
			At: h.Frame, Share: idle / procs * held, Chain: c.describe(h.chain, h.root, true),
			Figures: Figures{
				"goroutines": float64(members), "busy_share": busy, "held_up_share": held,
				"idle_procs": max(idle, 0), "procs": float64(c.Procs),
			},
			Evidence: fmt.Sprintf("%s. What feeds it is held up for %s of the time, and %s of %d Ps stand idle.",
				text, percent(held), number(max(idle, 0)), c.Procs),
			Remedy: "Run this stage on more goroutines, or make each item cheaper. " +
				"A larger buffer only delays the waiting.",
			slight: h.pressed < minBackPressure && h.callers < minCallers || idle < minIdleProcs ||
				h.onCPU && members >= c.Procs || !h.onCPU && members > maxSleepers,
		}
		if !h.onCPU {
			f.Remedy = waitingStageRemedy
		}
		found = append(found, f)
	}
	return found
}

func (c Case) holdups() (all []*holdup) {
	wall := float64(max(c.Trace.Wall, 1))
	for actor := range c.Trace.Actors {
		drives := c.drives(actor)
		// A full queue that is built on a condition looks like any other wait on one.
		first, pressed := c.mainWait(actor, func(w evidence.Wait) bool {
			return c.sends(w) || drives && w.State == evidence.Condition
		})
		if !pressed || float64(first.Time) < minBackPressure*wall {
			answer, asks := c.mainWait(actor, func(w evidence.Wait) bool { return drives && w.State.OnChannel() })
			if asks && answer.Time > first.Time {
				first, pressed = answer, false
			}
		}
		if float64(first.Time) < wall/20 {
			continue
		}
		chain, root, reached := c.follow(first)
		if !reached || c.Trace.Actors[root].Life() < c.Trace.Wall/3 ||
			slices.ContainsFunc(chain, func(l link) bool { return l.State == evidence.Locking }) {
			continue
		}
		stage, ok := c.stageWork(root, chain[len(chain)-1].WokenAt)
		if !ok {
			continue
		}
		at := slices.IndexFunc(all, func(h *holdup) bool { return h.Func == stage.Func })
		if at < 0 {
			at, all = len(all), append(all, &holdup{work: stage, root: root})
		}
		h := all[at]
		if len(chain) > len(h.chain) {
			h.chain = chain
		}
		if pressed {
			h.pressed = max(h.pressed, float64(first.Time)/wall)
		} else {
			h.callers += float64(first.Time) / wall
		}
	}
	return all
}

// stageSize counts the goroutines that do the same work as the root, and are as busy.
func (c Case) stageSize(h *holdup) (members int) {
	var life float64
	for i, a := range c.Trace.Actors {
		if a.Group == c.Trace.Actors[h.root].Group && c.saturation(i) >= 0.5 {
			life += float64(a.Life())
		}
	}
	return max(int(life/float64(max(c.Trace.Wall, 1))+0.5), 1)
}
