package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/contend/contend/internal/evidence"
)

const (
	// minLockShare is the part of the time that locks must cost to be worth reporting.
	minLockShare = 0.12
	// minLockDelay and minLockQueue apply where the evidence does not say how long it covers.
	minLockDelay = 100 * time.Millisecond
	minLockQueue = 8
)

var hotLock = &Rule{
	Cause:  LockContention,
	Needs:  evidence.MutexProfile,
	Mimics: []Cause{CacheContention},
	Run:    findHotLocks,
}

const lockRemedy = "Move work out of the critical section, shard the lock by key, or give each goroutine its own copy and merge later."

func findHotLocks(c Case) []Finding {
	waits, window := c.lockWaits()
	sites := BySite(waits)
	if len(sites) == 0 {
		return c.lockQueues()
	}
	share, doubt := c.lockShare(sum(sites), window)
	var found []Finding
	for _, site := range leading(sites) {
		f := Finding{At: c.lockLine(site), Share: share * site.Value / sum(sites), Doubt: doubt, Remedy: lockRemedy}
		f.slight = share < minLockShare && doubt == "" || doubt != "" && site.Value < max(float64(minLockDelay), sum(sites)/3)
		f.Evidence = fmt.Sprintf("Goroutines waited %s for this lock%s", span(site.Value), site.through())
		if window.Wall > 0 {
			f.Evidence += fmt.Sprintf(" in %s, %s of them at a time on average", span(window.Wall), number(site.Value/float64(window.Wall)))
		}
		if f.Evidence += "."; f.Share > 0 {
			f.Evidence += fmt.Sprintf(" That wastes about %s of the CPUs' time.", percent(f.Share))
		}
		if held := c.sleepsUnderLock(site); held != "" {
			f.Evidence += " " + held
		}
		if !site.Heaviest.Has("sync.(*RWMutex)") && site.through() != "" {
			f.Remedy = "The lock is inside the library: give each goroutine its own instance, or make fewer and larger calls."
		}
		// Two collectors seldom see the same accident.
		if c.Mutex != nil && c.Trace != nil && c.NsPerOp > 0 && f.Doubt == "" {
			traced := sum(BySite(c.tracedLockWaits())) / float64(max(c.Trace.Wall, 1))
			f.slight = f.slight || traced < 0.02
		}
		found = append(found, f)
	}
	return found
}

// lockWaits charges waiting to the holder where the evidence allows.
func (c Case) lockWaits() ([]evidence.Sample, evidence.Window) {
	ofUsers := func(s evidence.Sample) bool {
		// The runtime's own locks, as those of channels, are other rules' business.
		return evidence.HasPrefix(s.Stack[0].Func, "sync.", "internal/sync.") && !s.Stack.Has("sync.(*Pool)", "sync.(*Once)")
	}
	switch {
	case c.Mutex != nil:
		return filter(c.Mutex.Samples, ofUsers), c.Mutex.Window
	case c.Trace != nil:
		return filter(c.tracedLockWaits(), ofUsers), c.Trace.Window
	case c.Block != nil:
		return filter(c.Block.Samples, func(s evidence.Sample) bool {
			return ofUsers(s) && evidence.StateOf("", s.Stack) == evidence.Locking
		}), c.Block.Window
	}
	return nil, evidence.Window{}
}

func (c Case) tracedLockWaits() (waits []evidence.Sample) {
	for _, a := range c.Trace.Actors {
		for _, w := range a.Waits {
			if w.State == evidence.Locking && len(w.WokenAt) > 0 {
				waits = append(waits, evidence.Sample{Stack: w.WokenAt, Count: float64(w.Count), Value: float64(w.Time)})
			}
		}
	}
	return waits
}

// lockShare is the part of the time lost to locks. Waiting costs only as much
// as it leaves CPUs without work, or makes them spin.
func (c Case) lockShare(delay float64, w evidence.Window) (share float64, doubt string) {
	shares, _ := c.cpuShares()
	wall, busy := float64(w.Wall), float64(w.CPU)/float64(max(w.Wall, 1))
	if cpu := c.cpu(); w.CPU == 0 && cpu != nil && cpu.Wall > 0 {
		_, total := cpu.Total()
		if busy = total / float64(cpu.Wall); wall == 0 {
			wall = float64(cpu.Wall)
		}
	} else if w.CPU == 0 && c.Trace != nil {
		if busy = c.Trace.Busy(); wall == 0 {
			wall = float64(c.Trace.Wall)
		}
	}
	if wall == 0 {
		return 0, "the profile does not say how long a time it covers; add a CPU profile or a trace of the same run"
	}
	waiting := delay / wall
	if c.Procs == 0 || c.NsPerOp == 0 {
		// A service need not have work for all its CPUs.
		return waiting / (waiting + max(busy, 1)), ""
	}
	procs := float64(c.Procs)
	// When another program takes the holder's CPU, the waiting is its doing.
	denied := float64(w.Denied) / wall
	unused := max(procs-busy-denied, 0) + busy*shares[evidence.Scheduling]
	return (max(min(waiting-denied, unused), 0) + busy*shares[evidence.Contending]) / procs, ""
}

func (c Case) lockLine(site Site) evidence.Frame {
	at := site.Frame
	if spot, ok := c.spot(at); ok && site.through() == "" {
		if line, ok := spot.LockLine(); ok {
			at.Line = line
		}
	}
	return at
}

// sleepsUnderLock says so if the holder spends as long asleep as the trace lasts, or nearly.
func (c Case) sleepsUnderLock(site Site) string {
	if c.Trace == nil {
		return ""
	}
	from := c.lockLine(site).Line
	var asleep time.Duration
	for _, a := range c.Trace.Actors {
		asleep += a.Waiting(func(w evidence.Wait) bool {
			return outside(w) && slices.ContainsFunc(w.Stack, func(f evidence.Frame) bool {
				return f.Func == site.Func && from < f.Line && f.Line < site.Line
			})
		})
	}
	if asleep < c.Trace.Wall/3 {
		return ""
	}
	return fmt.Sprintf("For %s of the time its holder sleeps or does I/O.", percent(float64(asleep)/float64(c.Trace.Wall)))
}

// lockQueues makes do with a dump.
func (c Case) lockQueues() (found []Finding) {
	if c.Mutex != nil || c.Trace != nil || len(c.Censuses) == 0 {
		return nil
	}
	for _, site := range BySite(crowds(c.Censuses[len(c.Censuses)-1], func(s evidence.State) bool { return s == evidence.Locking })) {
		if site.Value >= minLockQueue {
			found = append(found, Finding{
				At: site.Frame, Remedy: lockRemedy,
				Evidence: fmt.Sprintf("%s goroutines wait here for a lock%s.", number(site.Value), site.through()),
				Doubt:    "a dump shows one moment, and not who holds the lock; a mutex profile shows both",
			})
		}
	}
	return found
}
