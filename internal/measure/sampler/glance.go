package sampler

import (
	"math"
	"slices"

	"github.com/contend/contend/internal/measure/judge"
	"github.com/contend/contend/internal/run/result"
)

// glanceNeed replaces what the judge needs for a verdict by what is needed for a rough size.
// A unit is known well enough to within its threshold, or to a third of its change.
// One that is known twice as well need not wait for the judge's first look.
func (t *Trial) glanceNeed() judge.Need {
	const budgetShare, fewestBlocks = 5, 5
	isKnown := func(times float64) bool {
		return !slices.ContainsFunc(t.drivers(), func(u *Unit) bool {
			return !u.Rounded && !(times*u.roughness() <= max(u.Rule.Threshold, math.Abs(u.Change)/3)) && !math.IsInf(u.Change, 0)
		})
	}
	switch {
	case t.need == judge.Nothing || t.need == judge.UnroundedCount:
		return t.need
	case len(t.units) > 0 && t.blocks[short] >= fewestBlocks && isKnown(2):
		return judge.Nothing
	case len(t.units) == 0 || t.blocks[short] < t.firstLook() && (!t.lead().Blatant || t.need != judge.LongBlock):
		return judge.ShortBlock
	case t.Spent < t.budget/budgetShare && !isKnown(1):
		return judge.ShortBlock
	}
	return judge.Nothing
}

// roughness is the margin at 99%. The interval of a change is wider, for the sake of a claim that a glance does not make.
func (u *Unit) roughness() float64 {
	harm := u.Change
	if u.Rule.Better == result.Higher {
		harm = -harm
	}
	return min(u.Worst-harm, (u.High-u.Low)/2)
}
