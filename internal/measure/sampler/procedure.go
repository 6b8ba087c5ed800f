package sampler

import (
	"context"
	"time"

	"github.com/contend/contend/internal/measure/judge"
)

// A procedure is how a trial is measured: in turns, in slices, or on a rig. Its costs are predictions of wall time.
type procedure interface {
	// step takes the measurement that the trial needs next.
	step(ctx context.Context, r *runner, slot slot) error

	// blockCost is that of one block of a kind.
	blockCost(kind int) time.Duration
	// nextCost is the least that the next step takes.
	nextCost() time.Duration
	// briefCost is that of a short block when time is scarce, and screenCost the least that one can take.
	briefCost() time.Duration
	screenCost() time.Duration

	// firstLook is the number of short blocks before any verdict, and longChecks that of the long ones behind it.
	firstLook() int
	longChecks() int
	// longEnough reports that short blocks need no such check.
	longEnough() bool
	// putsOffLong reports whether a first long block should wait until the short ones are settled.
	putsOffLong() bool
	// largeRegression is what screening must rule out before time goes to finer points.
	largeRegression() float64
}

// A slot is a trial's part in one round.
type slot struct {
	layout    int64
	pairLimit int
	// arranging is the trial's share of what the layout cost.
	arranging time.Duration
}

// room is the time that the trial may still use.
func (r *runner) room(t *Trial) time.Duration { return min(t.budget-t.Spent, r.left()) }

func (t *Trial) wantsLong() bool {
	return t.need == judge.LongBlock && !t.putsOffLong() || t.lastChanceForLong()
}

func (t *Trial) putsOffLong() bool {
	return t.blocks[long] == 0 && t.procedure.putsOffLong() && !t.lead().Settled
}

// lastChanceForLong keeps a small budget from skipping the long check.
func (t *Trial) lastChanceForLong() bool {
	spare := t.budget - t.Spent - t.blockCost(long)
	return !t.Glance && t.blocks[long] == 0 && t.blocks[short] >= judge.FirstLook/2 && !t.longEnough() &&
		spare >= 0 && spare < 2*t.blockCost(short)
}
