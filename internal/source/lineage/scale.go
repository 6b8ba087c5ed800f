package lineage

import (
	"math"

	"github.com/contend/contend/internal/measure/search"
	"github.com/contend/contend/internal/measure/stats"
	"github.com/contend/contend/internal/run/result"
)

// z99 is the reach of a 99% interval, in standard errors.
const z99 = 2.576

// A scale turns comparisons into the changes of package search, which add up and are positive for the worse.
type scale struct {
	// sign is -1 if a fall is what is looked for.
	sign float64
	// offset is added to the readings of a unit that may be zero, such as allocs/op.
	offset float64
}

func isCount(unit string) bool { return unit == result.UnitBytes || unit == result.UnitAllocs }

// read has an infinite error if the comparison has no interval.
func (s scale) read(c result.Comparison) search.Estimate {
	old := c.Old.Center
	logOf := func(change float64) float64 { return math.Log1p(change * old / (old + s.offset)) }
	var e search.Estimate
	switch {
	case s.offset > 0 && c.Difference != nil:
		e.Change = math.Log1p(c.Difference.Value / (old + s.offset))
		e.Error = (c.Difference.High - c.Difference.Low) / (c.New.Center + s.offset) / (2 * z99)
	case c.Change != nil && c.Low != nil && c.High != nil:
		e.Change = logOf(*c.Change)
		// Only the upper half of the interval is used, since that of a count may reach below zero.
		e.Error = (logOf(*c.High) - e.Change) * to99(c) / z99
	case s.offset > 0:
		// It rose from zero, or a step of one may be rounding.
		e.Change = math.Log((c.New.Center + s.offset) / (old + s.offset))
		if e.Error = math.Abs(e.Change); c.Verdict.IsChange() {
			e.Error /= 100
		}
	default:
		e.Error = math.NaN()
	}
	if sum := e.Change + e.Error; math.IsNaN(sum) || math.IsInf(sum, 0) {
		return search.Estimate{Error: math.Inf(1)}
	}
	return search.Estimate{Change: s.sign * e.Change, Error: e.Error}
}

// to99 narrows an interval that was taken at a stricter level. It rests on few layouts, and so on Student's t.
func to99(c result.Comparison) float64 {
	const usual = 0.01
	alpha := 1 - c.Confidence
	if alpha <= 0 || alpha >= usual {
		return 1
	}
	n := max(c.New.N, 5)
	unit := stats.Estimate{StdErr: 1, N: n, DF: n*3/5 + 1}
	return unit.Margin(usual) / unit.Margin(alpha)
}

// verdict is as the search sees it: worse is whatever is looked for.
func (s scale) verdict(c result.Comparison, change float64) result.Verdict {
	switch {
	case !c.Verdict.IsChange():
		return c.Verdict
	case change > 0:
		return result.Worse
	}
	return result.Better
}

// value is a reading after a change.
func (s scale) value(before, change float64) float64 {
	after := (before+s.offset)*math.Exp(s.sign*change) - s.offset
	if s.offset > 0 {
		const digits = 1e3 // a count that stayed at zero must not read as nearly zero
		return max(math.Round(after*digits)/digits, 0)
	}
	return after
}

// ratios are those of a reading after a change to the one before, with a 99% interval. They are not finite from zero.
func (s scale) ratios(before float64, e search.Estimate) (ratio, low, high float64) {
	at := func(change float64) float64 {
		if after := s.value(before, change); after != before {
			return after / before
		}
		return 1
	}
	a, b := at(e.Change-z99*e.Error), at(e.Change+z99*e.Error)
	return at(e.Change), min(a, b), max(a, b)
}
