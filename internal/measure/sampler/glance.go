package sampler

import (
	"math"
	"slices"

	"github.com/contend/contend/internal/measure/judge"
)

// glanceNeed replaces what the judge needs for a verdict by what is needed for a rough size.
// A unit is known well enough to within its threshold, or to a third of its change.
func (t *Trial) glanceNeed() judge.Need {
	const budgetShare = 5
	isRough := func(u *Unit) bool {
		return !u.Rounded && !((u.High-u.Low)/2 <= max(u.Rule.Threshold, math.Abs(u.Change)/3)) && !math.IsInf(u.Change, 0)
	}
	switch {
	case t.need == judge.Nothing || t.need == judge.UnroundedCount:
		return t.need
	case len(t.units) == 0 || t.blocks[short] < t.firstLook() && (!t.lead().Blatant || t.need != judge.LongBlock):
		return judge.ShortBlock
	case t.Spent < t.budget/budgetShare && slices.ContainsFunc(t.drivers(), isRough):
		return judge.ShortBlock
	}
	return judge.Nothing
}
