package sampler

import (
	"context"
	"slices"
	"time"

	"github.com/contend/contend/internal/measure/judge"
	"github.com/contend/contend/internal/run/result"
)

// A Rig is a subject that interleaves its two sides by itself.
type Rig interface {
	// Block measures both sides in the present layout for about a length of time, or for as long as
	// one pair takes. Its readings are whole: they hold whatever costs fell in that time.
	Block(ctx context.Context, length time.Duration, first Side) ([][2]Sample, error)
}

// leastRigBlock holds some ten turns of each side.
const leastRigBlock = 300 * time.Millisecond

// onRig is the procedure of a trial that has a Rig. All its blocks count as short, and need no long ones.
type onRig struct {
	trial *Trial
	least time.Duration // that the user wants each side to run in a block
	cost  time.Duration // of the last block
	first Side
}

// fewestRigLayouts use up the budget of a program that takes seconds to link or to start. With fewer, the interval widens fast.
const fewestRigLayouts = 14

// length makes a block last as long as its layout took to arrange, and
// longer as blocks add up, so that a hard case does not spend its time linking.
func (p *onRig) length(slot slot) time.Duration {
	t := p.trial
	length := max(leastRigBlock, slot.arranging) * time.Duration(1+t.blocks[short]/(2*judge.FirstLook))
	longest := t.budget / (3 * judge.FirstLook)
	if slot.arranging > 2*longest && !t.isGross() {
		longest = t.budget / fewestRigLayouts
	}
	return max(min(length, longest), 2*p.least)
}

func (p *onRig) step(ctx context.Context, r *runner, slot slot) error {
	t := p.trial
	// Each two blocks have both orders.
	if p.first = p.first.Other(); t.blocks[short]%2 == 0 {
		p.first = Side(r.rng.IntN(2))
	}
	start := r.Now()
	pairs, err := t.Rig.Block(ctx, p.length(slot), p.first)
	p.cost = r.Now().Sub(start)
	t.Spent += p.cost
	if err != nil {
		return err
	}
	t.blocks[short]++
	t.spentOn[short] += p.cost
	r.file(t, Batch{Layout: slot.layout, Pairs: pairs})
	return nil
}

func (p *onRig) blockCost(int) time.Duration { return p.cost }
func (p *onRig) nextCost() time.Duration     { return p.cost }
func (p *onRig) briefCost() time.Duration    { return p.cost }
func (p *onRig) screenCost() time.Duration   { return max(p.cost, leastRigBlock) }

func (*onRig) firstLook() int           { return judge.FirstLook }
func (*onRig) longChecks() int          { return 0 }
func (*onRig) longEnough() bool         { return true }
func (*onRig) putsOffLong() bool        { return false }
func (*onRig) largeRegression() float64 { return 0.10 }

// rigDrivers are the units that keep a rig's trial going. Its units are views of one thing,
// so once one of them fails the gate, the others are judged on what they have. Memory is
// the exception: it is settled at once, and leaves open what it costs in time.
func (t *Trial) rigDrivers() []*Unit {
	ends := func(u *Unit) bool { return u.failsGate() && !result.IsMemoryUnit(u.Rule.Unit) }
	if !t.Thorough && slices.ContainsFunc(t.units, ends) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.units), func(u *Unit) bool {
		minor := t.Minor != nil && t.Minor(u.Rule.Unit) && !u.Suspect
		return minor || !u.Rule.Gates && u != t.lead()
	})
}
