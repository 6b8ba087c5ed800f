package pairing

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/subject/gobench"
)

// Live keeps both sides alive while play runs. It makes a Pair a sampler.Host.
//
// A failure may be the benchmark's, or come of the two sides getting in each
// other's way. So it is never a breakage: after a second one the benchmark is
// unfit for turns, and fresh processes will show whether it works.
func (p *Pair) Live(ctx context.Context, play func([2]sampler.Resident) error) error {
	for _, target := range p.Targets {
		if unfit := target.CannotReside(p.Traits); unfit != "" {
			return unfit
		}
	}
	first := p.liveOnce(ctx, play)
	if first.failure == nil || ctx.Err() != nil {
		return first.err
	}
	if !p.inTurn {
		p.inTurn = true
		second := p.liveOnce(ctx, play)
		// It may have failed to start only because the other side was starting too, which must not count against NEW.
		if second.err == nil && (first.parked || first.side == sampler.Old) {
			p.Flakes[first.side] = append(p.Flakes[first.side], first.failure)
		}
		if second.failure == nil {
			return second.err
		}
		if first.inTurnsOf(sampler.New) && second.inTurnsOf(sampler.New) {
			p.FailsInTurns = second.failure
		}
	}
	return sampler.Unfit("it " + first.failure.What + " when both sides were alive")
}

// A lifeEnd is how the sides' time together ended.
type lifeEnd struct {
	err     error
	failure *gobench.RunError // if err is one
	side    sampler.Side      // that failed
	parked  bool              // both had been set up
}

func (e lifeEnd) inTurnsOf(side sampler.Side) bool { return e.parked && e.side == side }

// A witness notes which side a failure came from.
type witness struct {
	*gobench.Resident
	side sampler.Side
	end  *lifeEnd
}

func (w witness) saw(err error) error {
	if failure, ok := errors.AsType[*gobench.RunError](err); ok {
		w.end.failure, w.end.side = failure, w.side
	}
	return err
}

func (w witness) Take(n int) (sampler.Lap, error) {
	lap, err := w.Resident.Take(n)
	return lap, w.saw(err)
}

func (w witness) Count() (sampler.Totals, error) {
	totals, err := w.Resident.Count()
	return totals, w.saw(err)
}

func (w witness) Prefault() error { return w.saw(w.Resident.Prefault()) }

func (w witness) Finish() (sampler.Lap, []sampler.Reading, error) {
	lap, readings, err := w.Resident.Finish()
	return lap, readings, w.saw(err)
}

func (p *Pair) liveOnce(ctx context.Context, play func([2]sampler.Resident) error) (end lifeEnd) {
	p.startsFirst = p.startsFirst.Other()
	var sides [2]witness
	var starting []witness
	for _, side := range [2]sampler.Side{p.startsFirst, p.startsFirst.Other()} {
		process, err := p.Targets[side].Start(ctx, p.Found[side])
		if err != nil {
			return lifeEnd{err: err}
		}
		defer process.Close()
		sides[side] = witness{process, side, &end}
		starting = append(starting, sides[side])
		if !p.inTurn && side == p.startsFirst {
			continue
		}
		for _, w := range starting {
			end.err = cmp.Or(end.err, w.saw(w.Await()))
		}
		if end.err != nil {
			return end
		}
		starting = nil
	}
	old, fresh := sides[sampler.Old], sides[sampler.New]
	var household gobench.Household
	if err := cmp.Or(household.Admit(old.Resident), household.Admit(fresh.Resident)); err != nil {
		return lifeEnd{err: err}
	}

	usher := gobench.NewUsher(p.Targets[sampler.New].Pin())
	defer usher.Close()
	old.Usher, fresh.Usher, end.parked = usher, usher, true
	end.err = play([2]sampler.Resident{old, fresh})
	return end
}

// maxSpareLayouts bounds the disk that layouts take which were linked ahead.
const maxSpareLayouts = 16

// MatchLayouts has its own stages and the others link their sides into the same layouts. Building the
// linker for that takes a while the first time; past the limit, each side is shuffled on its own.
func (p *Plan) MatchLayouts(ctx context.Context, limit time.Duration, others ...*gobench.Stage) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errors.New("--total is too short for that"))
	defer cancel()
	stages := map[*gobench.Stage]bool{}
	for _, pair := range p.Pairs {
		stages[pair.Stage] = true
	}
	for _, stage := range others {
		stages[stage] = true
	}
	for stage := range stages {
		stage.Linkers = &p.linkers
		stage.Ahead = min(max(runtime.GOMAXPROCS(0)/len(stage.Programs)-1, 0), maxSpareLayouts/len(stages), 7)
		for _, program := range stage.Programs {
			_, _ = p.linkers.For(ctx, program) // the stage will note a failure
		}
	}
}
