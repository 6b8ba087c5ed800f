package judge

import (
	"math"

	"github.com/contend/contend/internal/result"
	"github.com/contend/contend/internal/stats"
)

// Confidence is that of an interval that is looked at only once.
const Confidence = 1 - finalAlpha

// LogRatio judges the logarithm of new over old, at one look.
func (r Rule) LogRatio(est stats.Estimate) (Interval, result.Verdict) {
	iv := scale{logarithmic: true}.interval(est, finalAlpha)
	return iv, r.Verdict(iv)
}

// Difference judges new minus old at one look, for a rate that may be zero.
// Percentages of next to nothing say little, so it is the same if it lies within margin.
func (r Rule) Difference(est stats.Estimate, old, margin float64) (relative, absolute Interval, verdict result.Verdict) {
	absolute, relative = scale{base: 1}.interval(est, finalAlpha), scale{base: old}.interval(est, finalAlpha)
	if verdict = r.Verdict(relative); verdict == result.Inconclusive && math.Max(-absolute.Low, absolute.High) <= margin {
		verdict = result.Same
	}
	return relative, absolute, verdict
}
