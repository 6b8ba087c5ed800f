package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/contend/contend/internal/diagnose/evidence"
)

const (
	// minLockShare is the part of the time that locks must cost to be worth reporting.
	minLockShare = 0.12
	// minLockDelay and minLockQueue apply where the evidence does not say how long it covers.
	minLockDelay = 50 * time.Millisecond
	minLockQueue = 8
	// wakeUp is the least that a waiter takes to run again, which no profile counts.
	wakeUp = 20 * time.Microsecond
	// maxPreemptions is how often, each second, a kernel may take a CPU away.
	maxPreemptions = 300
)

// LockContention is a critical section that keeps workers waiting.
const LockContention Cause = "lock-contention"

var hotLock = &Rule{
	Cause:   LockContention,
	Title:   "lock contention",
	Find:    findHotLocks,
	Needs:   evidence.MutexProfile,
	Compare: ifGrownOrCostlier,
	Saves:   1,
	Mimics:  []Cause{CacheContention},
}

const lockRemedy = "Move work out of the critical section, shard the lock by key, " +
	"or give each goroutine its own copy and merge later."

// lockRemedy does not advise sharding a lock that is sharded already.
func (c Case) lockRemedy(at evidence.Frame) string {
	spot, ok := c.spot(at)
	if !ok || at.Origin != evidence.Own {
		return lockRemedy
	}
	shards, sharded := spot.LockShards()
	switch {
	case !sharded:
		return lockRemedy
	case shards.Count > 0:
		return fmt.Sprintf("`%s` has %s, so goroutines still meet at one lock: give it more, "+
			"check that the keys spread over them, or move work out of the critical section.",
			shards.Name, counted(float64(shards.Count), "shard"))
	}
	return fmt.Sprintf("This lock is one of several in `%s`, yet goroutines meet at it: check that there are enough "+
		"and that the keys spread over them, or move work out of the critical section.", shards.Name)
}

// lockRemedyAt also knows the locks that lie within libraries.
func (c Case) lockRemedyAt(site Site) string {
	switch {
	case site.Heaviest.Has("golang.org/x/sync/singleflight."):
		return "A singleflight.Group has one lock for all keys: use several groups, or " + remedies + "flight."
	case site.Heaviest.Has("github.com/sony/gobreaker"):
		return "This breaker takes one lock twice for each call: use one for each backend, or " + remedies + "breaker."
	case site.Heaviest.Has("sync.(*RWMutex)") || site.through() == "":
		return c.lockRemedy(site.Frame)
	case site.Heaviest[:site.Heaviest.SiteIndex()].Has("net/http.", "database/sql."):
		return "The lock guards a pool of connections, which is meant to be shared: make fewer and larger calls."
	}
	return "The lock is inside the library: give each goroutine its own instance, or make fewer and larger calls."
}

// A lockView is what one collector saw of the waiting for locks.
type lockView struct {
	sites []Site
	evidence.Window
}

func (v lockView) waiting() float64 { return sum(v.sites) / float64(max(v.Wall, 1)) }

func findHotLocks(c Case) []Finding {
	if c.Serves() {
		return c.requestLocks()
	}
	view := c.lockView()
	if len(view.sites) == 0 {
		return c.lockQueues()
	}
	share, doubt := c.lockShare(view)
	var found []Finding
	for _, site := range leading(view.sites) {
		f := Finding{
			At: c.lockLine(site), Share: share * site.Value / sum(view.sites), Doubt: doubt,
			Remedy: lockRemedy,
		}
		f.slight = share < minLockShare
		if doubt != "" {
			f.slight = site.Value+site.Count*float64(wakeUp) < float64(minLockDelay) || site.Value < sum(view.sites)/3
		}
		if !f.slight {
			f.Remedy = c.lockRemedyAt(site)
		}
		f.Evidence = fmt.Sprintf("Goroutines had to wait for this lock%s %s times, for %s in all",
			site.through(), number(site.Count), span(site.Value))
		f.Figures = Figures{"waits": site.Count, "waited_ns": site.Value}
		if view.Wall > 0 {
			f.Figures["window_ns"] = float64(view.Wall)
			f.Evidence += ", within " + span(view.Wall)
		}
		f.Evidence += "."
		if f.Share > 0 {
			f.Evidence += fmt.Sprintf(" With the spinning before each wait, that wastes about %s of the time.",
				percent(f.Share))
		}
		if asleep := c.sleepsUnderLock(site); asleep > 0 {
			f.Figures["holder_asleep_share"] = min(asleep, 1)
			f.Evidence += fmt.Sprintf(" For %s of the time its holder sleeps or does I/O.", percent(asleep))
			if site.through() == "" {
				f.Remedy += " If the lock only keeps a value from being loaded twice, use sync.OnceValues, or by key, " +
					remedies + "cache."
			}
		}
		found = append(found, f)
	}
	return found
}

// lockView charges waiting to the holder where the evidence allows. The mutex
// profile stops counting when a waiter is woken, and the trace when it runs.
func (c Case) lockView() lockView {
	ofUsers := func(samples []evidence.Sample) []Site {
		return BySite(filter(samples, func(s evidence.Sample) bool {
			// The runtime's own locks, as those of channels, are other rules' business.
			return evidence.HasPrefix(s.Stack[0].Func, "sync.", "internal/sync.") &&
				!s.Stack.Has("sync.(*Pool)", "sync.(*Once)")
		}))
	}
	var traced lockView
	if c.Trace != nil {
		traced = lockView{ofUsers(c.tracedLockWaits()), c.Trace.Window}
	}
	switch {
	case c.Mutex != nil:
		profiled := lockView{ofUsers(c.Mutex.Samples), c.Mutex.Window}
		// Each must have seen it: two collectors seldom meet the same accident.
		if profiled.Wall > 0 && len(profiled.sites) > 0 && traced.waiting() > profiled.waiting() &&
			10*profiled.rate() > traced.rate() {
			return traced
		}
		return profiled
	case c.Trace == nil && c.Block != nil:
		onLock := func(s evidence.Sample) bool { return evidence.StateOf("", s.Stack) == evidence.Locking }
		return lockView{ofUsers(filter(c.Block.Samples, onLock)), c.Block.Window}
	}
	return traced
}

// rate is the number of waits each second.
func (v lockView) rate() (count float64) {
	for _, site := range v.sites {
		count += site.Count
	}
	return count / max(v.Wall.Seconds(), 1e-9)
}

func (c Case) tracedLockWaits() (waits []evidence.Sample) {
	for _, a := range c.Trace.Actors {
		for _, w := range a.Waits {
			if w.State == evidence.Locking && len(w.WokenAt) > 0 {
				waits = append(waits, evidence.Sample{
					Stack: w.WokenAt, Count: float64(w.Count), Value: float64(w.Time),
				})
			}
		}
	}
	return waits
}

// lockedOut is the part of their lives that the goroutines which take locks wait for them.
func (c Case) lockedOut() float64 {
	var waited, life time.Duration
	for _, a := range c.Trace.Actors {
		if own := a.Waiting(func(w evidence.Wait) bool { return w.State == evidence.Locking }); own > 0 {
			waited, life = waited+own, life+a.Life()-a.Waiting(func(w evidence.Wait) bool { return w.State.OnPeer() })
		}
	}
	return float64(waited) / float64(max(life, 1))
}

// lockShare is the part of the time lost to locks. Waiting costs only as much
// as it leaves CPUs without work, or makes them spin.
func (c Case) lockShare(v lockView) (share float64, doubt string) {
	shares, _ := c.cpuShares()
	busy := float64(v.CPU) / float64(max(v.Wall, 1))
	if cpu := c.cpu(); v.CPU == 0 && cpu != nil && cpu.Wall > 0 {
		_, total := cpu.Total()
		busy, v.Wall = total/float64(cpu.Wall), cmp.Or(v.Wall, cpu.Wall)
	} else if v.CPU == 0 && c.Trace != nil {
		busy, v.Wall = c.Trace.Busy(), cmp.Or(v.Wall, c.Trace.Wall)
	}
	if v.Wall == 0 {
		return 0, "the profile does not say how long a time it covers; add a CPU profile or a trace of the same run"
	}
	waiting, procs := v.waiting(), float64(c.Procs)
	if c.NsPerOp == 0 {
		if c.Trace == nil {
			waiting += v.rate() * wakeUp.Seconds()
		} else if c.Trace.Busy() > 0.9*procs {
			waiting = 0 // there was other work to do
		}
		// A service need not have work for all its CPUs.
		return waiting/(waiting+max(busy, 1)) + shares[evidence.Contending], ""
	}
	denied := float64(v.Denied) / float64(v.Wall)
	unused := max(procs-busy-denied, 0) + busy*shares[evidence.Scheduling]
	// When another program takes the holder's CPU, the waiting is its doing.
	if v.rate() < maxPreemptions*procs {
		waiting -= denied
	} else {
		unused += denied
	}
	share = max(min(waiting, unused), 0) / procs
	if c.Trace != nil {
		share = min(share, 2*c.lockedOut())
	}
	return share + busy*shares[evidence.Contending]/procs, ""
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

// sleepsUnderLock is the part of the trace for which the holder is asleep, or zero if that is under a third.
func (c Case) sleepsUnderLock(site Site) float64 {
	if c.Trace == nil {
		return 0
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
		return 0
	}
	return float64(asleep) / float64(c.Trace.Wall)
}

// lockQueues makes do with a dump.
func (c Case) lockQueues() (found []Finding) {
	if c.Mutex != nil || c.Trace != nil || len(c.Snapshots) == 0 {
		return nil
	}
	onLock := func(s evidence.State) bool { return s == evidence.Locking }
	for _, site := range BySite(stackCounts(c.Snapshots[len(c.Snapshots)-1], onLock)) {
		if site.Value >= minLockQueue {
			found = append(found, Finding{
				At: site.Frame, Remedy: c.lockRemedy(site.Frame), Figures: Figures{"goroutines": site.Value},
				Evidence: fmt.Sprintf("%s goroutines wait here for a lock%s.", number(site.Value), site.through()),
				Doubt:    "a dump shows one moment, and not who holds the lock; a mutex profile shows both",
			})
		}
	}
	return found
}
