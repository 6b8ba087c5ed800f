package rules

import (
	"fmt"
	"time"

	"github.com/contend/contend/internal/diagnose/evidence"
)

// BlockingIO is a call that holds an operation up without using a CPU: a system call, the network or a sleep.
const BlockingIO Cause = "blocking-io"

var blockingIO = &Rule{
	Cause:      BlockingIO,
	Title:      "blocking I/O",
	Find:       findFileWrites,
	Needs:      evidence.Trace,
	Compare:    compareBlocking,
	Symptoms:   []Cause{LockContention, PoolExhaustion, SlowConsumer},
	LastResort: true,
}

// minBlockingCall is the mean length from which a system call sleeps. The tracer makes shorter ones look long.
const minBlockingCall = 20 * time.Microsecond

// timeOffCPU returns the waits for the world that an operation has to sit out, in goroutines kept waiting:
// those of the benchmark's own goroutines, and of the ones that these wait for.
func (c Case) timeOffCPU() (samples []evidence.Sample) {
	if c.Trace == nil {
		return nil
	}
	weights := make([]float64, len(c.Trace.Actors))
	for i, a := range c.Trace.Actors {
		if !c.drives(i) {
			continue
		}
		weights[i] = 1
		for _, w := range a.Waits {
			if w.State.OnPeer() && w.Waker != evidence.NoActor && !w.OfHarness() && !c.drives(w.Waker) {
				weights[w.Waker] += float64(w.Time) / float64(max(c.Trace.Actors[w.Waker].Life(), 1))
			}
		}
	}
	busy := map[evidence.Frame]float64{}
	for _, s := range c.timeOnCPU() {
		at, _ := s.Stack.Site()
		busy[at] += s.Value
	}
	for i, a := range c.Trace.Actors {
		for _, w := range filter(a.Waits, outside) {
			value := min(weights[i], 1) * float64(w.Time) / float64(max(c.Trace.Wall, 1))
			if at, _ := w.Stack.Site(); w.State == evidence.Syscall {
				if w.Time < minBlockingCall*time.Duration(w.Count) {
					continue
				}
				// A system call's time on the CPU is in the CPU profile already.
				spent := min(busy[at], value)
				value, busy[at] = value-spent, busy[at]-spent
			}
			if value > 0 {
				samples = append(samples, evidence.Sample{Stack: w.Stack, Count: float64(w.Count), Value: value})
			}
		}
	}
	return samples
}

func findBlockingCalls(r Regression, _, _ []Finding) (found []Finding) {
	t, ok := r.timeGrowth()
	if !ok {
		return nil
	}
	for _, g := range r.timeNetOfMoves(t, t.offCPU, byEditOrFunction) {
		if !t.explains(g, anySigmas) {
			continue
		}
		change := r.blame(g)
		call := change.Stack[max(change.Stack.SiteIndex()-1, 0)]
		f := r.timeFinding(g, change.At())
		f.Evidence = fmt.Sprintf("The time that it waits off the CPU grew from about %s to %s per operation, in %s",
			span(f.Figures["ns_per_op_before"]), span(f.Figures["ns_per_op"]), call.Qualified())
		if site, _ := change.Stack.Site(); site != f.At {
			f.Evidence += ", called by " + place(site)
		}
		f.Evidence += "." + g.joinedText()
		f.Remedy = change.BlockingCall()
		r.blameModule(&f, g)
		found = append(found, f)
	}
	return found
}

// Longest returns the function that most of the time goes to, its share of that time, and whether it waits there.
func (c Case) Longest() (at evidence.Frame, share float64, waits bool) {
	on, off, _ := c.timeShares(1)
	if c.NsPerOp == 0 || c.CPU == nil {
		on, off = nil, nil
		_, total := c.cpu().Shares()
		for _, s := range c.cpu().All() {
			on = append(on, evidence.Sample{Stack: s.Stack, Value: s.Value / total})
		}
	}
	for i, samples := range [][]evidence.Sample{on, off} {
		if sites := BySite(samples); len(sites) > 0 && sites[0].Value > share {
			at, share, waits = sites[0].Frame, sites[0].Value, i == 1
		}
	}
	return at, share, waits
}
