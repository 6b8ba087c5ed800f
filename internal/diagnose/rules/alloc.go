package rules

import (
	"fmt"
	"slices"

	"github.com/contend/contend/internal/diagnose/evidence"
)

// minGCShare is the part of the CPU time that allocating and collecting must
// take. Ordinary code that builds its results on the heap stays below it.
const minGCShare = 0.35

// minGCSiteShare, a fifth of that, keeps the lesser sites out of the answer.
const minGCSiteShare = 0.07

// GCPressure is time spent allocating and collecting.
const GCPressure Cause = "gc-pressure"

var gcPressure = &Rule{
	Cause:            GCPressure,
	Title:            "GC pressure",
	Find:             findGCPressure,
	Needs:            evidence.CPUProfile,
	Compare:          grownAllocations,
	ComparesProfiles: true,
	CostsMemory:      true,
	OnCPU:            true,
}

func findGCPressure(c Case) (found []Finding) {
	shares, _ := c.cpuShares()
	total := c.memoryShare()
	if c.forcesGC() {
		total = shares[evidence.Allocating]
	}
	if total < minGCShare {
		return nil
	}
	for _, site := range leading(c.allocationCosts(total)) {
		if site.Value < minGCSiteShare {
			continue
		}
		f := Finding{
			At: site.Frame, Share: site.Value,
			Evidence: fmt.Sprintf("Allocating and collecting take %s of the CPU time, "+
				"and this function causes %s of that.",
				percent(total), percent(site.Value/max(total, 1e-9))),
			Figures: Figures{"memory_share": total},
			Remedy:  allocRemedy,
		}
		if made, ok := siteOf(BySite(c.Allocs.All()), site.Func); ok {
			each := made.Value / max(made.Count, 1)
			f.Figures["object_bytes"] = each
			f.Evidence += fmt.Sprintf(" It allocates %s, in objects of %s on average.",
				f.Figures.byteRate("bytes", made.Value, c.Allocs.Window), size(each))
		}
		if costs := c.costsOf(site.Func, c.charged()); len(costs) > 0 {
			c.advise(&f, costs)
		} else if through := site.through(); through != "" {
			f.Evidence += " Most of it is in a call" + through + "."
		}
		found = append(found, f)
	}
	slices.SortStableFunc(found, byGain)
	return found
}

// allocRemedy is for code that is not the user's, where no mechanism is looked for.
const allocRemedy = "Call it less often, or give it buffers and objects to reuse."

// allocationCosts splits a share of the time among sites: each pays for its own
// calls of the allocator, and for the collector by the bytes that it allocates.
func (c Case) allocationCosts(share float64) []Site {
	calls := doing(c.cpu(), evidence.Allocating)
	_, whole := c.cpuShares()
	callTime, bytes := sum(BySite(calls)), sum(BySite(c.Allocs.All()))
	perCall := share / max(callTime, 1)
	var costs []evidence.Sample
	if bytes > 0 {
		perCall = 1 / whole
		for _, s := range c.Allocs.Samples {
			costs = append(costs, evidence.Sample{
				Stack: s.Stack, Value: max(share-callTime/whole, 0) * s.Value / bytes,
			})
		}
	}
	for _, s := range calls {
		costs = append(costs, evidence.Sample{Stack: s.Stack, Value: s.Value * perCall})
	}
	return BySite(costs)
}
