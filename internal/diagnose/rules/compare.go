package rules

import (
	"fmt"
	"maps"
	"slices"

	"github.com/contend/contend/internal/source/syntax"
)

// A Regression is a benchmark that was measured to be worse.
type Regression struct {
	Old, New Case
	Changes  *syntax.Changes
	// Ratio is the new time per operation over the old, as measured; 1 if time is not what grew.
	Ratio float64
	// OnWallClock says that the ratio is of elapsed time, which also grows when less runs in parallel.
	OnWallClock bool
	// Memory says that it allocates more.
	Memory bool

	reversed *syntax.Changes
}

const (
	// minExplained is the part of a regression that a cause must account for.
	minExplained = 0.3
	// minShareGrowth is beyond what two profiles of the same code differ by.
	minShareGrowth = 0.1
)

// Explain returns the causes that grew per operation. What both sides suffer
// from alike did not make the change slower.
func (r Regression) Explain() []Finding {
	r.reversed = r.Changes.Reversed()
	found := rank(r.compare(false))
	if slices.ContainsFunc(found, func(f Finding) bool { return f.fromCallers }) {
		found = filter(found, func(f Finding) bool { return !f.memoryOnly })
	}
	if slices.ContainsFunc(found, func(f Finding) bool { return !f.memoryOnly }) {
		return found
	}
	slower := r.compare(true)
	slices.SortStableFunc(slower, byGain)
	if slices.ContainsFunc(slower, func(f Finding) bool { return f.Doubt == "" }) {
		slower = filter(slower, func(f Finding) bool { return f.Doubt == "" })
	}
	slower = slower[:min(len(slower), maxPerCause)]
	// One cause is one finding: an allocation is not also more time.
	for i, f := range slower {
		at := slices.IndexFunc(found, func(a Finding) bool {
			return f.Cause == CPUHotspot && (a.At == f.At || a.function == f.function && a.Mechanism == f.Mechanism)
		})
		if at >= 0 {
			slower[i], found = withTime(found[at], f), slices.Delete(found, at, at+1)
		}
	}
	return append(slower, found...)
}

// withTime adds to a growth in allocations the growth in time that comes with it.
func withTime(allocation, time Finding) Finding {
	allocation.memoryOnly = false
	if time.Doubt == "" {
		allocation.Share, allocation.Gain = max(allocation.Share, time.Share), max(allocation.Gain, time.Gain)
		allocation.Evidence += " " + grewText("Its time", time) + "."
		maps.Copy(allocation.Figures, time.Figures)
	}
	return allocation
}

// Settled reports whether findings name a cause of the time without doubt, so that more samples would add nothing.
func Settled(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return !f.memoryOnly && f.Doubt == "" })
}

func (r Regression) compare(lastResort bool) (found []Finding) {
	for _, rule := range All {
		if rule.LastResort == lastResort {
			found = append(found, rule.label(rule.Compare(r, rule.baseline(r.Old), rule.baseline(r.New)))...)
		}
	}
	for i := range found {
		found[i].measured = true
		// Undoing a change wins back no more than it cost.
		found[i].Gain = min(found[i].Gain, r.gainOf(r.Ratio-1))
	}
	return found
}

// baseline is what Find sees on one side, for the rules whose Compare reads that.
func (r *Rule) baseline(c Case) []Finding {
	if r.ComparesProfiles {
		return nil
	}
	return r.find(c)
}

// ifGrown keeps the findings of a cause whose growth accounts for the regression.
func ifGrown(r Regression, before, after []Finding) []Finding {
	was, is := totalShare(before), totalShare(after)
	if r.Ratio > 1 && is >= was+minShareGrowth && is*r.Ratio-was >= minExplained*(r.Ratio-1) {
		return r.withCostBefore(before, after)
	}
	return nil
}

// ifNew keeps the findings of a cause that the old side did not have.
func ifNew(_ Regression, before, after []Finding) []Finding {
	if slices.ContainsFunc(before, func(f Finding) bool { return !f.slight }) {
		return nil
	}
	return after
}

// withCostBefore sets each finding beside that of the same function before the change, and drops those that
// did not grow. Shares of two different times cannot be compared, so both are given per operation.
func (r Regression) withCostBefore(before, after []Finding) (grown []Finding) {
	shares := r.pasts(
		sitesOf(before, func(f Finding) float64 { return f.Share }),
		sitesOf(after, func(f Finding) float64 { return f.Share * r.Ratio }))
	for _, f := range after {
		share := shares[f.At.Func]
		was, is := share.cost()*r.Old.NsPerOp, f.Share*r.Ratio*r.Old.NsPerOp
		switch {
		case f.Share == 0:
		case is <= was:
			continue
		default:
			f.Evidence += fmt.Sprintf(" That costs about %s per operation; before the change, %s%s.", span(is), span(was), share.where())
			if f.Gain > 0 {
				f.Gain = r.gainOf((is - was) / r.Old.NsPerOp)
			}
			f.Figures["share_before"], f.Figures["ns_per_op"], f.Figures["ns_per_op_before"] = share.cost(), is, was
		}
		grown = append(grown, f)
	}
	return grown
}

func totalShare(findings []Finding) (share float64) {
	for _, f := range findings {
		share += f.Share
	}
	return share
}
