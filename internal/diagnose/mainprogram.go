package diagnose

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/contend/contend/internal/diagnose/collect"
	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/subject/agent/guest"
	"github.com/contend/contend/internal/subject/program"
)

// A programProfiler runs both sides of a program under the collectors.
type programProfiler struct {
	program *program.Program
	sides   [2]*mainSide
	// cpu covers the runs of each side's CPU profile.
	cpu [2]evidence.Window
	// children is the part of their CPU time that child processes took.
	children [2]time.Duration
}

// ExplainProgram profiles both sides, and returns the causes that grew.
func (r MainRegression) ExplainProgram(ctx context.Context, measured *program.Program) ([]result.Finding, error) {
	probed, err := measured.Probed(ctx)
	if err != nil {
		return nil, err
	}
	defer probed.Close()
	p := &programProfiler{program: probed, sides: r.sides(ctx, probed.Programs)}
	if err := p.profileCPU(ctx); err != nil {
		return nil, err
	}
	allocatesMore, err := p.profileAllocs(ctx)
	p.weighSamples()
	if r.Memory = r.Memory || allocatesMore; err == nil && r.isWaiting() {
		err = p.profileWaits(ctx)
	}
	if err != nil {
		return nil, err
	}
	findings, settled := r.explain(p.sides, whole)
	small := r.CPU.grew() && r.CPU.Ratio < smallChange
	// If a profile fails, what was found so far stands.
	for round := 1; small && !settled && round < maxRounds && hasTime(ctx) && p.profileCPU(ctx) == nil; round++ {
		p.weighSamples()
		findings, settled = r.explain(p.sides, whole)
	}
	for _, s := range p.sides {
		err = errors.Join(err, s.Save(s.folder()))
	}
	return findings, err
}

// run adds the profiles of one run to a side's evidence.
func (p *programProfiler) run(ctx context.Context, side sampler.Side, pass string, env ...string) (evidence.Window, error) {
	run, err := p.program.Profile(ctx, side, pass, env...)
	if err != nil {
		return evidence.Window{}, err
	}
	s := p.sides[side]
	p.children[side] += run.Children
	for _, name := range run.Files {
		file, err := os.Open(name)
		if err != nil {
			return evidence.Window{}, err
		}
		_, _, err = s.Read(ctx, file, s.scope)
		if err = errors.Join(err, file.Close()); err != nil {
			return evidence.Window{}, fmt.Errorf("its %s profile: %w", pass, err)
		}
	}
	s.dropGuest()
	s.Evidence.Procs = runtime.GOMAXPROCS(0)
	return evidence.Window{Wall: run.Wall, CPU: run.CPU, Ops: 1}, nil
}

// profileCPU adds runs until the old side has had the length of a profile once more.
func (p *programProfiler) profileCPU(ctx context.Context) error {
	for until := p.cpu[sampler.Old].Wall + collect.DefaultLength; p.cpu[sampler.Old].Wall < until; {
		for _, side := range sampler.Sides {
			w, err := p.run(ctx, side, guest.CPUPass)
			if err != nil {
				return err
			}
			sum := &p.cpu[side]
			sum.Wall, sum.CPU, sum.Ops = sum.Wall+w.Wall, sum.CPU+w.CPU, sum.Ops+1
		}
		if p.cpu[sampler.New].Wall > until+collect.DefaultLength && p.cpu[sampler.New].Wall > 4*p.cpu[sampler.Old].Wall {
			break // so large a change needs few samples
		}
	}
	if p.sides[sampler.Old].CPU == nil || p.sides[sampler.New].CPU == nil {
		return errors.New("it has a CPU profile of its own running, or ends without Go's exit")
	}
	return nil
}

func (p *programProfiler) weighSamples() {
	for side, s := range p.sides {
		s.weighSamples(p.cpu[side], p.children[side])
	}
}

// weighSamples spreads the CPU time of some runs over their samples, since the kernel may have sampled less
// often than it was asked to. That of child processes is charged to where they are started, in a sample of no count.
func (s *mainSide) weighSamples(runs evidence.Window, children time.Duration) {
	s.CPU.Window = runs
	s.CPU.Samples = slices.DeleteFunc(s.CPU.Samples, func(sample evidence.Sample) bool { return sample.Count == 0 })
	count, _ := s.CPU.Total()
	for i, sample := range s.CPU.Samples {
		s.CPU.Samples[i].Value = sample.Count * float64(runs.CPU-children) / count
	}
	if children > 0 {
		s.CPU.Samples = append(s.CPU.Samples, evidence.Sample{Stack: s.startOfChildren(), Value: float64(children)})
	}
}

// startOfChildren is the call that starts processes. It is nil unless the profiles show exactly one.
func (s *mainSide) startOfChildren() (start evidence.Stack) {
	for _, sample := range slices.Concat(s.CPU.All(), s.Allocs.All()) {
		at := sample.Stack.SiteIndex()
		if at < 1 || !sample.Stack.Has("os.StartProcess") {
			continue
		}
		if start != nil && start[1] != sample.Stack[at] {
			return nil
		}
		start = sample.Stack[at-1:]
	}
	return start
}

// profileAllocs reports whether the new side allocates more, beyond what sampling can account for.
func (p *programProfiler) profileAllocs(ctx context.Context) (more bool, err error) {
	// No program allocates more than a few bytes in a nanosecond, so this takes some ten thousand samples at most.
	const nsPerByte, leastSamples = 10_000, 100
	old := p.cpu[sampler.Old]
	rate := max(int64(old.CPU/time.Duration(old.Ops))/nsPerByte, 64)
	var bytes [2]float64
	for _, side := range sampler.Sides {
		s := p.sides[side]
		w, err := p.run(ctx, side, guest.AllocsPass, fmt.Sprint(guest.AllocRateVariable, "=", rate))
		if err != nil || s.Allocs == nil {
			return false, err
		}
		s.Allocs.Window = w
		_, bytes[side] = s.Allocs.Total()
	}
	growth := bytes[sampler.New] - bytes[sampler.Old]
	return growth > bytes[sampler.Old]/10 && growth > leastSamples*float64(rate), nil
}

func (p *programProfiler) profileWaits(ctx context.Context) error {
	for _, side := range sampler.Sides {
		s := p.sides[side]
		s.Mutex, s.Block = &evidence.Profile{}, &evidence.Profile{}
		w, err := p.run(ctx, side, guest.WaitsPass)
		if err != nil {
			return err
		}
		s.Mutex.Window, s.Block.Window = w, w
		if w, err = p.run(ctx, side, guest.TracePass); err != nil || s.Trace == nil {
			return err
		}
		s.Trace.CPU, s.Trace.Ops = w.CPU, w.Ops
		// A run waits for its main goroutine, as a benchmark does for its harness.
		for i, group := range s.Trace.Groups {
			if evidence.HasPrefix(group.Entry.Func, "main.main", "runtime.main") && len(group.Creator) == 0 {
				s.Trace.Groups[i].Entry.Origin = evidence.Harness
			}
		}
	}
	return nil
}
