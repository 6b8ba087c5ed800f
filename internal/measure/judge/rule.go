package judge

import (
	"math"
	"strings"

	"github.com/contend/contend/internal/run/result"
)

const (
	// DefaultThreshold is the smallest change that is called one.
	DefaultThreshold = 0.01

	// minSameBand keeps "same" within reach of a real machine.
	minSameBand = 0.02
)

// A Rule says how one unit is judged.
type Rule struct {
	Unit      string
	Better    result.Direction
	Threshold float64
	Gates     bool
	// Band, if set, widens the band of "same" for a unit that is noisy by nature.
	Band float64

	// Family is the number of benchmarks judged together.
	Family int
}

// DefaultRule judges a unit by what its name says.
func DefaultRule(unit string) Rule {
	rule := Rule{Unit: unit, Better: result.Lower, Threshold: DefaultThreshold, Family: 1}
	rule.Gates = unit == result.UnitTime || rule.truncated()
	if isRate(unit) {
		rule.Better = result.Higher
	}
	return rule
}

func isRate(unit string) bool {
	unit = strings.ToLower(unit)
	if slash := strings.LastIndexByte(unit, '/'); slash >= 0 {
		per := unit[slash+1:]
		return per == "s" || per == "sec" || per == "second" || per == "ms" || per == "min"
	}
	return unit == "qps" || unit == "rps" || unit == "tps" || unit == "iops"
}

// truncated reports whether go test prints the unit rounded down to a whole number.
func (r Rule) truncated() bool {
	return r.Unit == result.UnitBytes || r.Unit == result.UnitAllocs
}

// worseSign is the sign of a change for the worse.
func (r Rule) worseSign() float64 {
	if r.Better == result.Higher {
		return -1
	}
	return 1
}

// SameBand is how far an interval may reach either way for "same".
func (r Rule) SameBand() float64 { return max(r.Threshold, r.Band, minSameBand) }

// An Interval is a relative change with its bounds: 0.05 is +5%. A change
// from zero is infinite, and a bound that is unknown is NaN.
type Interval struct {
	Change, Low, High float64
}

func (iv Interval) excludesZero() bool { return iv.Low > 0 || iv.High < 0 }

// Verdict reads an interval.
func (r Rule) Verdict(iv Interval) result.Verdict {
	// Without the allowance, 100 → 101 would pass a threshold of 1% by rounding.
	const allowance = 1e-12
	switch band := r.SameBand() + allowance; {
	case iv.excludesZero() && math.Abs(iv.Change) > r.Threshold+allowance:
		if (iv.Change > 0) == (r.Better == result.Higher) {
			return result.Better
		}
		return result.Worse
	case iv.Low >= -band && iv.High <= band:
		return result.Same
	}
	return result.Inconclusive
}
