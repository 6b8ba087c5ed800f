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
			couldHold := g.amount() > 0 && -lost.amount() >= least*g.amount() && r.couldMove(lost, g)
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
func (r Regression) couldMove(from, to growth) bool {
	replaced := len(from.fresh) == 0 && len(to.old) == 0
	return replaced || r.fresh().isCalledIn(to.fresh, to.key, from.key) || r.old().isCalledIn(from.old, from.key, to.key)
}

func (v revision) isCalledIn(samples []evidence.Sample, callee, caller string) bool {
	return slices.ContainsFunc(samples, func(s evidence.Sample) bool { return v.editedCaller(s.Stack, callee) == caller })
}

// editedCaller names the innermost function other than the callee that is edited, and exists on both sides.
func (v revision) editedCaller(stack evidence.Stack, callee string) string {
	for _, f := range stack {
		if edited, onBothSides := v.edit(f); edited && onBothSides && v.name(f) != callee {
			return v.name(f)
		}
	}
	return ""
}

// widened returns what must have grown, for a function's growth to be more than moved work. That is its edited
// caller with all that this calls, if enough of that ran on lines which the change took away. Otherwise it is
// the growth itself. This finds work that came from several functions, none of which lost enough to be joined.
func (r Regression) widened(g, all growth) growth {
	callers := r.split(g, func(v revision, stack evidence.Stack) string { return v.editedCaller(stack, g.key) })
	if len(callers) == 0 || callers[0].amount() < g.amount()/2 {
		return g
	}
	caller := callers[0].key
	whole := r.split(all, func(v revision, stack evidence.Stack) string {
		if slices.Contains(v.names(stack), caller) {
			return caller
		}
		return ""
	})[0]
	movable := filter(whole.old, func(s evidence.Sample) bool {
		return !slices.Contains(r.old().names(s.Stack), g.key) && slices.ContainsFunc(s.Stack, r.old().isTouched)
	})
	if valueOf(movable) < g.amount()/2 {
		return g
	}
	return whole
}

// isOffset reports that a growth hardly shows once it is widened.
func (r Regression) isOffset(g, all growth) bool {
	return r.widened(g, all).amount() < minExplained*g.amount()
}

// mayHaveMoved reports that a growth in time, once it is widened, is within sampling error.
func (r Regression) mayHaveMoved(t timeGrowth, g growth) bool {
	wide := r.widened(g, t.onCPU)
	return wide.key != g.key && !t.explains(wide, editedSigmas)
}

func (v revision) isTouched(f evidence.Frame) bool {
	return f.Origin == evidence.Own && v.changes.Touched(f.File, f.Line)
}
