package judge

import (
	"github.com/contend/contend/internal/measure/stats"
	"github.com/contend/contend/internal/run/result"
)

// A Decision is the verdict of a single look at the data.
type Decision struct {
	Interval
	Absolute   Interval // of a difference, in its own unit
	Verdict    result.Verdict
	Confidence float64
	Doubt      Doubt
	Needed     int // samples on each side that are likely to settle it; zero if none would
}

// A Doubt is why a verdict cannot be given, or not taken at its word.
type Doubt int

// The reasons for doubt.
const (
	NoDoubt Doubt = iota
	TooFew        // no outcome could be significant
	TooNoisy
	CouldBeRounding
	Understated   // a change is real, but one side lies above a histogram's last bound
	BeyondBuckets // nothing can be said above that bound
	CoarseBuckets // a change is real, but its size is a guess
)

// Decide judges an interval that misses the truth with probability alpha.
func (r Rule) Decide(iv Interval, alpha float64) Decision {
	return Decision{Interval: iv, Verdict: r.Verdict(iv), Confidence: 1 - alpha}
}

func (r Rule) decideAt(alpha float64, est stats.Estimate, change func(float64) float64) Decision {
	margin := est.Margin(alpha)
	return r.Decide(Interval{change(est.Value), change(est.Value - margin), change(est.Value + margin)}, alpha)
}

// Mapped judges an estimate that a rising function turns into a change. The interval
// is at 99%, unless that would claim a change: the rule's family shares the risk of a false one.
func (r Rule) Mapped(est stats.Estimate, change func(float64) float64) Decision {
	if d := r.decideAt(finalAlpha, est, change); !d.Verdict.IsChange() {
		return d
	}
	return r.Simultaneous(est, change)
}

// Simultaneous is like Mapped, but the intervals of the whole family hold together at 99%.
func (r Rule) Simultaneous(est stats.Estimate, change func(float64) float64) Decision {
	return r.decideAt(levelAmong(r.Family, finalAlpha), est, change)
}

// Difference judges new minus old, for a rate that may be zero. Percentages of
// next to nothing say little, so it is the same if it lies within margin.
func (r Rule) Difference(est stats.Estimate, old, margin float64) Decision {
	d := r.Mapped(est, scale{base: old}.change)
	if old > 0 {
		d.Low = max(d.Low, -1) // a rate can fall no further than to zero
	}
	d.Absolute = scale{base: 1}.interval(est, 1-d.Confidence)
	if d.Verdict == result.Inconclusive && max(-d.Absolute.Low, d.Absolute.High) <= margin {
		d.Verdict = result.Same
	}
	return d
}
