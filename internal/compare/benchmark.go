package compare

import (
	"context"
	"errors"
	"slices"

	"github.com/contend/contend/internal/benchname"
	"github.com/contend/contend/internal/judge"
	"github.com/contend/contend/internal/result"
	"github.com/contend/contend/internal/sampler"
	"github.com/contend/contend/internal/testbin"
)

// A stage is the programs of one package, which all its benchmarks share.
type stage struct{ programs []*testbin.Program }

// Arrange gives every side the same seed. Each layout is still random, but
// code that did not change tends to land alike, which cancels much of the luck.
func (s *stage) Arrange(ctx context.Context, seed int64) error {
	return testbin.Link(ctx, s.programs, seed)
}

func (s *stage) Clear() {
	for _, program := range s.programs {
		program.Unlink()
	}
}

// A benchmark is one trial's subject: a benchmark that both sides can run.
type benchmark struct {
	result.ID
	names   [2]string // in full
	targets [2]testbin.Target
	trial   *sampler.Trial

	grafted       bool // OLD runs NEW's test files
	sourceDiffers bool
	ownClock      bool // it overwrites ns/op

	findings    []result.Finding
	unexplained string

	// medians has, for the short and the long series, one pair per block.
	medians map[bool][][2]sampler.Sample
}

// Run takes a slice. After a failure it tries the other side too, since what
// was broken before the change is not the change's fault.
func (b *benchmark) Run(ctx context.Context, slice sampler.Slice) (sampler.Sample, error) {
	sample, err := b.targets[slice.Side].Run(ctx, b.names[slice.Side], slice)
	if _, failed := errors.AsType[*testbin.RunError](err); !failed {
		return sample, err
	}
	var broken breakage
	broken[slice.Side] = err
	other := 1 - slice.Side
	_, err = b.targets[other].Run(ctx, b.names[other], slice)
	if _, failed := errors.AsType[*testbin.RunError](err); failed {
		broken[other] = err
	}
	return sample, broken
}

func (p *planner) addBenchmark(programs [2]*testbin.Program, found [2]testbin.Found, procs int) {
	fresh := found[sampler.New]
	b := &benchmark{
		ID:      p.id(fresh.Name, fresh.Procs),
		grafted: programs[sampler.Old] == p.mixed,
		medians: map[bool][][2]sampler.Sample{},
	}
	b.trial = &sampler.Trial{
		Subject:   b,
		Stage:     p.stage,
		MinBlocks: p.MinLayouts,
		Rule:      func(unit string) judge.Rule { return p.Policy.Rule(b.Package, fresh.Name, unit) },
	}
	for side, f := range found {
		b.names[side], b.targets[side] = f.Name, p.target(programs[side], procs)
		b.trial.First[side] = f.First
		b.trial.Spent += f.Share
		if !slices.Contains(p.stage.programs, programs[side]) {
			p.stage.programs = append(p.stage.programs, programs[side])
		}
	}
	before, existed := p.function(sampler.Old, benchname.Top(b.names[sampler.Old]))
	after, _ := p.function(sampler.New, benchname.Top(fresh.Name))
	traits := before.With(after.Traits)
	b.trial.TimerHides = traits.PausesTimer || traits.OverwritesTime
	b.ownClock = traits.OverwritesTime
	b.trial.PrefersTime = traits.Parallel && !traits.OverwritesTime
	b.sourceDiffers = existed && !b.grafted && !p.twoBenchmarks() && before.Digest != after.Digest

	p.accounted[[2]string{b.Package, benchname.Top(fresh.Name)}] = true
	p.benchmarks = append(p.benchmarks, b)
}
