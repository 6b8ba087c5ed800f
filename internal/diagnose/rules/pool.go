package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/contend/contend/internal/diagnose/evidence"
)

const (
	// minMissBytes is the part of all allocated bytes that a pool's misses must make up.
	minMissBytes = 0.3
	// minMissShare is the part of the CPU time that they must cost.
	minMissShare = 0.05
	// minMisses is more than filling a pool takes.
	minMisses = 200
)

// PoolMiss is a sync.Pool that is often empty.
const PoolMiss Cause = "pool-miss"

var poolMiss = &Rule{
	Cause: PoolMiss,
	Title: "pool miss",
	Find:  findPoolMisses,
	Needs: evidence.AllocProfile,
	Compare: func(r Regression, before, after []Finding) []Finding {
		return r.withCostBefore(before, ifNew(r, before, after))
	},
	Saves:       1,
	Symptoms:    []Cause{GCPressure},
	CostsMemory: true,
	OnCPU:       true,
}

func findPoolMisses(c Case) (found []Finding) {
	_, all := c.Allocs.Total()
	cost := c.memoryShare()
	for _, site := range byFrame(c.Allocs.All(), c.missedGet) {
		regrown := c.regrowth(site)
		part := (site.Value + regrown) / all
		figures := Figures{"allocated_share": min(part, 1)}
		f := Finding{
			At: site.Frame, Share: cost * part, Figures: figures,
			slight: part < minMissBytes || site.Count < minMisses || c.cpu() != nil && cost*part < minMissShare,
			Evidence: "Get finds the pool empty, and making new objects takes " +
				figures.byteRate("bytes", site.Value, c.Allocs.Window),
			Remedy: "Put each object back on every path, early returns too, " +
				"and check that no size limit drops the usual ones. Share one pool; do not make one for each call. " +
				"To count misses and drops, see " + remedies + "pool.",
		}
		if regrown > site.Value/10 {
			f.Evidence += ", and growing them again " + figures.byteRate("regrown_bytes", regrown, c.Allocs.Window)
		}
		f.Evidence += fmt.Sprintf(": %s of all that is allocated.", percent(part))
		if caller, ok := callerOf(site); ok && caller.Origin == site.Origin &&
			!inBenchmark(Site{Frame: caller, Heaviest: site.Heaviest}) {
			f.Evidence += " It is called from " + place(caller) + "."
		}
		if c.cpu() == nil {
			f.Doubt = "without a CPU profile, what the misses cost is not known"
		}
		found = append(found, f)
	}
	return found
}

// missedGet returns the caller of Get, if an allocation makes up for an empty pool.
func (c Case) missedGet(stack evidence.Stack) (evidence.Frame, bool) {
	if at := stack.Index("sync.(*Pool).Get"); at >= 0 {
		// After each collection, a pool allocates its own table anew.
		if stack.Has("sync.(*Pool).pinSlow") {
			return evidence.Frame{}, false
		}
		return c.beyondWrappers(stack[at:])
	}
	// A pool without New leaves it to its caller, or to a constructor that it calls.
	own := filter(stack, func(f evidence.Frame) bool { return f.Origin <= evidence.Dependency })
	for _, frame := range own[:min(len(own), 2)] {
		if spot, ok := c.spot(frame); ok {
			frame.Line, ok = spot.PoolFallback()
			if ok {
				return frame, true
			}
		}
	}
	return evidence.Frame{}, false
}

// beyondWrappers passes over the typed Get methods that people put around a pool.
func (c Case) beyondWrappers(stack evidence.Stack) (evidence.Frame, bool) {
	const wrapperLines = 8
	for {
		at := stack.SiteIndex()
		if at < 0 {
			return evidence.Frame{}, false
		}
		site := stack[at]
		spot, ok := c.spot(site)
		if !ok || !strings.HasSuffix(site.Func, ".Get") || at+1 == len(stack) || stack[at+1].Origin > site.Origin ||
			stack[at+1].InTest() {
			return site, true
		}
		if first, last := spot.Extent(); last-first > wrapperLines {
			return site, true
		}
		stack = stack[at+1:]
	}
}

func callerOf(site Site) (evidence.Frame, bool) {
	at := slices.IndexFunc(site.Heaviest, func(f evidence.Frame) bool { return f.Func == site.Func })
	if at < 0 || at+1 == len(site.Heaviest) {
		return evidence.Frame{}, false
	}
	return site.Heaviest[at+1], true
}

// regrowth is what a pool's users allocate to fill buffers that came out empty.
func (c Case) regrowth(site Site) (bytes float64) {
	// Collections empty every pool now and then, and a library's pool is not the user's to fill.
	if site.Count < 2*c.Allocs.Cycles || c.Allocs.Ops > 0 && site.Count < c.Allocs.Ops/20 || site.through() != "" {
		return 0
	}
	caller, _ := callerOf(site)
	usesPool := func(f evidence.Frame) bool { return f.Func == site.Func || f.Func == caller.Func }
	for _, s := range c.Allocs.Samples {
		if _, missed := c.missedGet(s.Stack); missed || !slices.ContainsFunc(s.Stack, usesPool) {
			continue
		}
		grower, _ := s.Stack.Site()
		if spot, ok := c.spot(grower); s.Stack.Has("bytes.growSlice", "bytes.(*Buffer).grow", "strings.(*Builder)") ||
			ok && spot.Grows() {
			bytes += s.Value
		}
	}
	return bytes
}
