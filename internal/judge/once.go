package judge

import (
	"github.com/contend/contend/internal/result"
	"github.com/contend/contend/internal/stats"
)

// A Reading is the verdict of a single look at an estimate.
type Reading struct {
	Interval
	Absolute   Interval // of a difference, in its own unit
	Verdict    result.Verdict
	Confidence float64
}

// once gives a 99% interval, unless that would claim a change: the rule's family shares the risk of a false one.
func (r Rule) once(est stats.Estimate, sc scale) Reading {
	l := look{scale: sc, estimate: est}
	if l.read(r, finalAlpha); l.verdict.IsChange() {
		l.read(r, finalAlpha/float64(max(r.Family, 1)))
	}
	return Reading{Interval: l.Interval, Absolute: scale{base: 1}.interval(est, l.alpha), Verdict: l.verdict, Confidence: 1 - l.alpha}
}

// LogRatio judges the logarithm of new over old.
func (r Rule) LogRatio(est stats.Estimate) Reading { return r.once(est, scale{logarithmic: true}) }

// Difference judges new minus old, for a rate that may be zero. Percentages of
// next to nothing say little, so it is the same if it lies within margin.
func (r Rule) Difference(est stats.Estimate, old, margin float64) Reading {
	reading := r.once(est, scale{base: old})
	if reading.Verdict == result.Inconclusive && max(-reading.Absolute.Low, reading.Absolute.High) <= margin {
		reading.Verdict = result.Same
	}
	return reading
}
