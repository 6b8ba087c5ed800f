package rules

import (
	"fmt"
	"go/ast"
	"regexp"
	"slices"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/source/syntax"
)

const (
	// minHeapGrowth is five of a heap profile's samples.
	minHeapGrowth = 5 << 19
	// minLateGrowth is the part of its earlier pace at which the heap must go on growing. A cache that has filled stops.
	minLateGrowth = 0.25
	// minKept is the part of the growth that must outlast the load.
	minKept = 0.8
)

// HeapGrowth is memory that stays live, and grows as long as the service runs.
const HeapGrowth Cause = "heap-growth"

var heapGrowth = &Rule{
	Cause:       HeapGrowth,
	Title:       "heap growth",
	Find:        findHeapGrowth,
	Needs:       evidence.HeapProfiles,
	Compare:     ifCostlier,
	Symptoms:    []Cause{GCPressure},
	Unbounded:   true,
	CostsMemory: true,
}

// liveSites leaves out what a sync.Pool holds, and what libraries keep for each connection.
// Of the standard library's own allocations, only a request is one that a handler can keep.
func liveSites(heap evidence.Heap) []Site {
	return BySite(filter(heap.Samples, func(s evidence.Sample) bool {
		at, _ := s.Stack.Site()
		if s.Stack.Has("sync.(*Pool).") {
			return false
		}
		return at.Origin == evidence.Own || s.Stack.ReadsRequest() ||
			at.Origin == evidence.Dependency && !s.Stack.KeepsConnection()
	}))
}

func findHeapGrowth(c Case) (found []Finding) {
	if len(c.Heaps) < 2 {
		return nil
	}
	heaps := slices.SortedStableFunc(slices.Values(c.Heaps), func(a, b evidence.Heap) int { return a.At.Compare(b.At) })
	last := len(heaps) - 1
	window := heaps[last].At.Sub(heaps[0].At)
	tallies := make([][]Site, len(heaps))
	for i, heap := range heaps {
		tallies[i] = liveSites(heap)
	}
	for _, site := range tallies[last] {
		live := func(i int) float64 {
			earlier, _ := siteOf(tallies[i], site.Func)
			return earlier.Value
		}
		pace := func(from, to int) float64 {
			return (live(to) - live(from)) / heaps[to].At.Sub(heaps[from].At).Seconds()
		}
		grown := live(last) - live(0)
		if grown < minHeapGrowth || window <= 0 ||
			last > 1 && (live(last-1) <= live(0) || pace(last-1, last) < minLateGrowth*pace(0, last-1)) {
			continue
		}
		f := Finding{At: site.Frame, Figures: Figures{
			"live_bytes": live(last), "live_bytes_first": live(0), "window_ns": float64(window),
		}}
		f.Evidence = fmt.Sprintf("Live memory that was allocated here%s grew from %s to %s in %s",
			site.through(), size(live(0)), size(live(last)), span(window))
		if c.Serves() {
			served := float64(c.requests().Count) * float64(window) / float64(c.Trace.Wall)
			f.Figures["bytes_per_request"] = grown / served
			f.Evidence += ", about " + size(grown/served) + " for each request"
		}
		f.Evidence += "."
		switch {
		case c.Drained != nil && c.Drained.Heap != nil && !c.Drained.Falling():
			if after, _ := siteOf(liveSites(*c.Drained.Heap), site.Func); after.Value < live(0)+minKept*grown {
				continue
			}
			f.Evidence += " It stayed after the load had ended."
		case c.goroutinesGrow():
			f.Doubt = "goroutines grew too, and a queue of requests holds memory until it drains"
		case last == 1:
			f.Doubt = "two profiles cannot show that it goes on; give a third"
		}
		if f.Doubt == "" && c.evicts(site.Heaviest) {
			f.Doubt = "this code also removes entries, so it may be a cache that has not filled yet; try a longer run"
		}
		f.Remedy = "Find what keeps it, such as a map or a slice that only grows, and remove entries or bound it. " +
			remedies + "cache holds a fixed number, for a set time."
		if site.Heaviest.ReadsRequest() {
			f.Remedy = "A handler keeps the request, or its header or a string cut from that. " + f.Remedy
		}
		found = append(found, f)
	}
	return found
}

func (c Case) goroutinesGrow() bool {
	var counts []float64
	for _, snapshot := range c.Snapshots {
		counts = append(counts, float64(snapshot.Count()))
	}
	return Grows(counts)
}

var removal = regexp.MustCompile(`(?i)^(delete|remove|evict)|lru|otter|ristretto|bigcache`)

// evicts reports whether an allocation is made in a cache library, or by a function that also removes things.
func (c Case) evicts(stack evidence.Stack) bool {
	site := stack.SiteIndex()
	spot, _ := c.spot(stack[site])
	return slices.ContainsFunc(stack[:site], func(f evidence.Frame) bool { return removal.MatchString(f.Package()) }) ||
		slices.ContainsFunc(syntax.InFunction[*ast.CallExpr](spot), func(call *ast.CallExpr) bool {
			return removal.MatchString(syntax.CalleeName(call))
		})
}
