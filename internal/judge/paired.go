package judge

import (
	"math"

	"github.com/contend/contend/internal/result"
	"github.com/contend/contend/internal/stats"
)

// A Need is the measurement that would help a verdict most.
type Need int

// What a verdict can need.
const (
	Nothing Need = iota
	ShortBlock
	LongBlock
	UnroundedCount
)

const (
	// LongChecks is the number of long blocks that back every verdict.
	LongChecks = 2

	// patience is the number of long blocks spent on a small disagreement
	// with the short ones before it is put down to noise.
	patience = 8

	// A gap this wide between long and short slices is never put down to noise.
	wideGap = 0.10
	// A gap this narrow is within what code layout does to two long blocks.
	narrowGap = 0.04
)

// An Assessment is the verdict on one unit, and what to measure next.
type Assessment struct {
	Interval
	Verdict    result.Verdict
	Confidence float64
	Old, New   float64 // centers, consistent with Change
	N          int     // blocks behind the verdict

	OnLong    bool // long slices overruled short ones
	Unchecked bool // the check on long slices never ran
	Rounded   bool // truncation hides whether the step is real

	Need    Need
	Suspect bool // it hints at a change
	Needed  int  // blocks in all at which a verdict is likely
}

// Assess judges evidence that has at least one short block. Pass final once
// time has run out: the last look gets the largest share of the risk.
func Assess(ev Evidence, rule Rule, final bool) Assessment {
	short := take(ev.Short, newScale(ev, rule, ev.Short), rule, final)
	chosen, need := short, Nothing
	if !short.settled(rule, FirstLook) {
		need = ShortBlock
	}
	var onLong bool
	if len(ev.Long) > 0 {
		long := take(ev.Long, newScale(ev, rule, ev.Long), rule, final)
		if disputed(ev, rule, short, long, final) {
			need = Nothing
			if !long.settled(rule, stats.MinForInterval) {
				need = LongBlock
			}
			if onLong = long.verdict != result.Inconclusive || !reinforces(short, long); onLong {
				chosen = long
			}
		}
	}
	if !ev.LongEnough && len(ev.Long) < LongChecks && len(ev.Short) >= FirstLook {
		need = LongBlock
	}

	a := Assessment{
		Interval:   chosen.Interval,
		Verdict:    chosen.verdict,
		Confidence: 1 - chosen.alpha,
		N:          chosen.estimate.N,
		OnLong:     onLong,
		Unchecked:  !ev.LongEnough && len(ev.Long) == 0,
		Need:       need,
		Suspect:    chosen.suspect(rule) || short.suspect(rule) || onLong && math.Abs(chosen.Change) > 3*wideGap,
		Needed:     chosen.estimate.N,
	}
	if a.Verdict == result.Inconclusive {
		a.Needed = chosen.needed(rule)
	}
	a.Old, a.New = centers(ev, chosen, onLong)
	if rule.truncated() {
		a.allowForTruncation(ev, rule, chosen)
	}
	return a
}

// disputed reports whether long slices tell another story than short ones.
func disputed(ev Evidence, rule Rule, short, long look, final bool) bool {
	gap := math.Abs(long.estimate.Value - short.estimate.Value)
	if !short.scale.logarithmic {
		// Counts and custom figures: compare changes, since both sides may
		// shrink together as a fixed cost spreads over more operations.
		if rule.truncated() && gap <= 1 {
			return false
		}
		if short.scale.base > 0 && long.scale.base > 0 {
			return math.Abs(long.Change-short.Change) > max(rule.sameBand(), math.Abs(short.Change)/2)
		}
		return gap > math.Abs(short.estimate.Value)/2
	}
	half := math.Abs(short.estimate.Value) / 2
	if gap > max(half, wideGap) {
		return true
	}
	// On a quiet machine a narrower gap already means something, as does one
	// that takes away most of a change that is about to be claimed.
	scatter := stats.Median(stats.Map(ev.Short, func(b Block) float64 { return b.scatter }))
	tolerance := max(narrowGap, 3*scatter)
	if short.verdict.IsChange() && !reinforces(short, long) {
		tolerance = narrowGap * 2 / 3
	}
	if gap <= max(half, tolerance) {
		return false
	}
	return !final && long.estimate.N < patience || gap > long.estimate.Margin(0.02)
}

// reinforces reports whether long slices show a claimed change, only larger.
func reinforces(short, long look) bool {
	return short.verdict.IsChange() && long.estimate.Value/short.estimate.Value >= 1
}

// centers takes the level from long slices, because short ones read high, and
// the distance between the sides from the series that was judged.
func centers(ev Evidence, chosen look, onLong bool) (before, after float64) {
	level := ev.Long
	if len(level) == 0 {
		level = ev.Short
	}
	if chosen.scale.logarithmic {
		middle := math.Sqrt(oldCenter(level)) * math.Sqrt(newCenter(level))
		step := math.Exp(chosen.estimate.Value / 2)
		return middle / step, middle * step
	}
	if !onLong && chosen.verdict != result.Same {
		level = ev.Short
	}
	return oldCenter(level), newCenter(level)
}
