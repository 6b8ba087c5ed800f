package rules

import (
	"math"
	"slices"

	"github.com/contend/contend/internal/diagnose/evidence"
)

// A change that only moves work, by renaming, extracting or inlining, makes one function grow and
// another shrink. This file keeps that from reading as a cause in a profile, and past.go among findings.

// minUnsureLoss is the part of a growth that a loss within sampling error must match. A growth from
// nothing shows in fewer samples than the same loss from a large cost, so the doubt must count against it.
const minUnsureLoss = 2.0 / 3

// netOfMoves is like [Regression.split] by function. It joins a part that grew with
// one that shrank, and could have handed it work.
func (r Regression) netOfMoves(all growth, key keyFunc, isSure func(loss growth) bool) []growth {
	parts := r.split(all, key)
	for _, lost := range r.losses(all, key) {
		least := minUnsureLoss
		if isSure(lost) {
			least = minExplained
		}
		misfit := func(g growth) float64 { return math.Abs(g.amount() + lost.amount()) }
		best := -1
		for i, g := range parts {
			couldHold := g.amount() > 0 && -lost.amount() >= least*g.amount() && r.couldMove(lost, g, key)
			if couldHold && (best < 0 || misfit(g) < misfit(parts[best])) {
				best = i
			}
		}
		if best >= 0 {
			g := &parts[best]
			g.old, g.fresh = slices.Concat(g.old, lost.old), slices.Concat(g.fresh, lost.fresh)
			g.joined = append(g.joined, lost.function())
		}
	}
	slices.SortStableFunc(parts, byAmount)
	return parts
}

// timeNetOfMoves splits the time on or off the CPU.
func (r Regression) timeNetOfMoves(t timeGrowth, all growth, key keyFunc) []growth {
	return r.netOfMoves(all, key, func(loss growth) bool { return -t.sigmas(loss) >= editedSigmas })
}

// losses are the parts that shrank, the largest fall first. Some cost nothing on the new side.
func (r Regression) losses(all growth, key keyFunc) (fallen []growth) {
	undone := Regression{Old: r.New, New: r.Old, Changes: r.reversed, reversed: r.Changes}
	for _, g := range undone.split(growth{old: all.fresh, fresh: all.old}, key) {
		if g.amount() > 0 {
			fallen = append(fallen, growth{key: g.key, old: g.fresh, fresh: g.old})
		}
	}
	return fallen
}

// couldMove reports whether one function runs in place of the other, or calls it with no edited function in between.
func (r Regression) couldMove(from, to growth, key keyFunc) bool {
	replaced := len(from.fresh) == 0 && len(to.old) == 0
	return replaced || r.fresh().isCalledBy(to.fresh, from.key, key) || r.old().isCalledBy(from.old, to.key, key)
}

// isCalledBy looks for a sample whose innermost edited function, but for the one that it is charged to, has the name.
func (v revision) isCalledBy(samples []evidence.Sample, name string, key keyFunc) bool {
	return slices.ContainsFunc(samples, func(s evidence.Sample) bool {
		inner := key(v, s.Stack)
		for _, f := range s.Stack {
			if edited, onBothSides := v.edit(f); edited && onBothSides && v.name(f) != inner {
				return v.name(f) == name
			}
		}
		return false
	})
}
