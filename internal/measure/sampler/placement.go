package sampler

import (
	"context"
	"math"
	"slices"

	"github.com/contend/contend/internal/measure/judge"
	"github.com/contend/contend/internal/run/result"
)

// A ShiftingStage can start the functions that differ between the sides anywhere in a cache line.
type ShiftingStage interface {
	// ShiftEdits does so in all later layouts, and reports whether there are such functions.
	ShiftEdits() bool
}

// mayBePlacement reports whether the trial has found a change that is small enough to be a loop's
// alignment, and nothing else that shows other work.
func (t *Trial) mayBePlacement() bool {
	if t.Err != nil || t.Glance || t.residence == nil || len(t.units) == 0 {
		return false
	}
	units := t.Results()
	allocatesOtherwise := slices.ContainsFunc(units, func(u Unit) bool {
		return u.Verdict.IsChange() && (u.Rule.Unit == result.UnitBytes || u.Rule.Unit == result.UnitAllocs)
	})
	lead := units[0]
	return !allocatesOtherwise && lead.Verdict.IsChange() && !lead.OnLong && math.Abs(lead.Change) < judge.PlacementReach
}

// checkPlacement tries each small change again with the edited functions shifted. Those
// layouts are not what a build gives, so they leave the verdict and the budget as they are.
func (r *runner) checkPlacement(ctx context.Context) {
	stages, byStage := groupByStage(slices.DeleteFunc(slices.Clone(r.trials), func(t *Trial) bool { return !t.mayBePlacement() }))
	for _, stage := range stages {
		if shifting, ok := stage.(ShiftingStage); ok && shifting.ShiftEdits() {
			r.shiftStage(ctx, stage, byStage[stage])
		}
	}
}

func (r *runner) shiftStage(ctx context.Context, stage Stage, open []*Trial) {
	defer stage.Clear()
	blocks := map[*Trial][]judge.Block{}
	for len(open) > 0 && r.left() > 2*r.arrangeCost[stage] && stage.Arrange(ctx, r.nextLayout(stage)) == nil {
		open = slices.DeleteFunc(open, func(t *Trial) bool {
			if t.briefCost() > min(r.left(), t.budget/judge.FirstLook) {
				return true
			}
			if r.Progress != nil {
				r.Progress(t, 0)
			}
			spent := t.Spent
			s, err := r.live(ctx, t, t.sessionLength(), 0)
			t.Spent = spent
			if err != nil {
				return true
			}
			blocks[t] = append(blocks[t], judge.NewTurnBlock(costsOf([]*session{s})))
			placement := judge.AssessPlacement(t.lead().Change, blocks[t])
			if placement.Settled {
				t.Placement = &placement
			}
			return placement.Settled
		})
	}
}
