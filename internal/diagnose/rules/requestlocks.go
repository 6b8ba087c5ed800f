package rules

import (
	"fmt"
	"time"

	"github.com/contend/contend/internal/diagnose/evidence"
)

const (
	// minRequestLockShare is the part of the latency that locks must take.
	minRequestLockShare = 0.2
	// A lock that is usually held for less than minSlowHold has a queue only when its holder loses the CPU.
	minSlowHold = 50 * time.Microsecond
)

// requestLocks judges a service's locks by how long its requests wait for them.
func (c Case) requestLocks() (found []Finding) {
	waits := filter(c.requests().Costs, in(evidence.InLocks))
	var released []evidence.Sample
	for _, w := range waits {
		released = append(released, evidence.Sample{Stack: w.ReleasedAt, Count: float64(w.Count), Value: float64(w.Time)})
	}
	sites := BySite(released)
	all := c.requestFinding(evidence.Frame{}, time.Duration(sum(sites)))
	for _, site := range leading(sites) {
		held := c.holding(filter(waits, func(w evidence.Cost) bool {
			at, _ := w.ReleasedAt.Site()
			return at.Func == site.Func
		}))
		main := mainOccupation(held.Tally)
		f := c.requestFinding(c.lockLine(site), time.Duration(site.Value))
		f.Figures["waits"], f.Figures["waited_ns"] = site.Count, site.Value
		f.Figures["window_ns"], f.Figures["held_ns"] = float64(c.Trace.Wall), float64(held.Mean())
		f.Evidence = fmt.Sprintf("A request waits %s for this lock%s.", ofLatency(f), site.through())
		if held.Count > 0 {
			f.Evidence += fmt.Sprintf(" While others wait, it is held for %s at a time, %s.", span(held.Mean()), main)
		}
		outside := main.part == evidence.InDownstream || main.part == evidence.InSleep
		preempted := main.part == evidence.InCPUQueue || main.part == evidence.InCollector ||
			c.shortOfCPU() && !outside && held.Lengths.Quantile(0.5) < minSlowHold
		f.weighUp(all.matters(minRequestLockShare), preempted)
		f.behindIO = held.Share(writesFile) > minHeldInIO
		switch {
		case preempted:
		case outside:
			f.Remedy = "Release the lock before the call, and take it again to store the answer. If it is there to " +
				"keep a value from being loaded twice, use " + remedies + "flight or " + remedies + "cache."
		case f.behindIO:
			f.Remedy = "Do the I/O outside the lock, or on a goroutine of its own."
		default:
			f.Remedy = c.lockRemedyAt(site)
		}
		found = append(found, f)
	}
	return found
}
