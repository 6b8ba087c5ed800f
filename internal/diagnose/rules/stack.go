package rules

import (
	"fmt"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/diagnose/mechanism"
)

// minStackShare is the part of the CPU time that copying stacks must take. Below it, that is a lead.
const minStackShare = 0.25

// StackGrowth is new goroutines that outgrow their stacks.
const StackGrowth Cause = "stack-growth"

var stackGrowth = &Rule{
	Cause:            StackGrowth,
	Title:            "stack growth",
	Find:             findStackGrowth,
	Needs:            evidence.CPUProfile,
	Compare:          leftToHotspot,
	ComparesProfiles: true,
	OnCPU:            true,
}

// leftToHotspot is for a cause that findHotspot names by its mechanism, at the function that changed.
func leftToHotspot(Regression, []Finding, []Finding) []Finding { return nil }

func findStackGrowth(c Case) (found []Finding) {
	shares, whole := c.cpuShares()
	total := shares[evidence.GrowingStacks]
	if total < minStackShare {
		return nil
	}
	for _, site := range leading(BySite(doing(c.cpu(), evidence.GrowingStacks))) {
		use, ok := c.use(site.Heaviest)
		if !ok {
			continue
		}
		f := Finding{
			Share: site.Value / whole, Figures: Figures{"stack_share": total},
			Evidence: fmt.Sprintf("Growing stacks takes %s of the CPU time.", percent(total)),
		}
		c.advise(&f, functionCosts{{Mechanism: mechanism.StackGrowth, use: use, share: f.Share}})
		found = append(found, f)
	}
	return found
}
