package program

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/proc"
	"github.com/contend/contend/internal/subject/gobench"
	"github.com/contend/contend/internal/subject/gobench/pairing"
	"github.com/contend/contend/internal/subject/mainpkg"
)

// Options say how a program is run.
type Options struct {
	// Stdin is a file for its standard input, which is otherwise empty.
	Stdin string
	// ExitCode is the status of a run that worked.
	ExitCode int
}

// A Program is a main package whose runs are measured. It is a sampler.Rig.
type Program struct {
	*mainpkg.Pair
	Options
	Env     []string
	Timeout time.Duration // of one run

	// Apart, if set, says why the sides run one after the other.
	Apart    string
	Warnings []string

	seat   int // the CPU on which the last turn ended
	tried  bool
	proven bool // it has come through a block, so a failure is its own
	writes bool // it leaves files behind
}

// Block runs both sides again and again.
func (p *Program) Block(ctx context.Context, length time.Duration, first sampler.Side) ([][2]sampler.Sample, error) {
	if !p.tried {
		if err := p.try(ctx); err != nil {
			return nil, err
		}
	}
	var pairs [][2]sampler.Sample
	for start := time.Now(); len(pairs) == 0 || time.Since(start) < length; first = first.Other() {
		pair, err := p.pair(ctx, first)
		if err != nil {
			return nil, err
		}
		pairs = append(pairs, pair)
	}
	p.proven = true
	return pairs, p.tidy(true)
}

// try runs each side once, alone. That fills the caches of the disk, and shows what the program does.
func (p *Program) try(ctx context.Context) error {
	var printed [2]int64
	tryBoth := func() error {
		var broken pairing.Breakage
		for _, side := range sampler.Sides {
			r := p.start(ctx, side, true)
			broken[side], printed[side] = r.finish(), r.stdout.Bytes
		}
		return mainpkg.Broken(ctx, broken)
	}
	err := tryBoth()
	if err != nil && ctx.Err() == nil && p.SupplyRest(ctx) {
		err = tryBoth()
	}
	if err != nil {
		return err
	}
	const noticeable = 1 << 10
	if old, fresh := printed[sampler.Old], printed[sampler.New]; max(old, fresh) > 2*min(old, fresh)+noticeable {
		p.Warnings = append(p.Warnings,
			fmt.Sprintf("prints %d bytes on OLD and %d on NEW, so the sides may not do the same work", old, fresh))
	}
	if p.tried = true; p.Apart == "" && !proc.CanSeeThreads {
		p.Apart = "this system does not say when a process waits"
	}
	return p.tidy(true)
}

// tidy undoes what the program wrote, so that each run finds the same files.
// Looking takes time, so for one that has written nothing yet it is done only when asked.
func (p *Program) tidy(look bool) error {
	if !look && !p.writes {
		return nil
	}
	written, err := p.Reset()
	p.writes = p.writes || written
	return err
}

// pair runs both sides once.
func (p *Program) pair(ctx context.Context, first sampler.Side) (pair [2]sampler.Sample, err error) {
	runs, together := p.interleave(ctx, first)
	var broken pairing.Breakage
	for side, r := range runs {
		if broken[side] = r.finish(); broken[side] == nil {
			pair[side] = r.sample()
		}
	}
	if err := p.tidy(false); err != nil {
		return pair, err
	}
	err = mainpkg.Broken(ctx, broken)
	failure, failed := errors.AsType[*gobench.RunError](errors.Join(broken[:]...))
	if !failed || !together || p.proven || ctx.Err() != nil {
		return pair, err
	}
	// They may need the same port or lock. If not, it will fail again.
	p.Apart = "it " + failure.What + " when both sides were alive"
	p.Warnings = append(p.Warnings, fmt.Sprintf("%s on %s while both sides were alive, so they ran one at a time\n%s",
		failure.What, failedSide(broken).Label(), failure.Output))
	return p.pair(ctx, first)
}

func failedSide(broken pairing.Breakage) sampler.Side {
	if broken[sampler.Old] != nil {
		return sampler.Old
	}
	return sampler.New
}

// interleave gives the sides turns until one has ended, and reports whether both were alive at once.
func (p *Program) interleave(ctx context.Context, first sampler.Side) (runs [2]*run, together bool) {
	second := first.Other()
	runs[first] = p.start(ctx, first, false)
	if together = p.Apart == "" && !runs[first].takeTurn(); !together {
		runs[first].runOut()
	}
	runs[second] = p.start(ctx, second, false)
	for side := second; together; side = side.Other() {
		if ended := runs[side].takeTurn(); ended {
			break
		}
	}
	return runs, together
}
