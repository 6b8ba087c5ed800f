package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/contend/contend/internal/benchname"
	"github.com/contend/contend/internal/result"
	"github.com/contend/contend/internal/sampler"
	"github.com/contend/contend/internal/testbin"
)

// planShare of the total time may go to building and finding benchmarks once
// there is something to measure.
const planShare = 0.6

// plan builds the packages and turns their benchmarks into trials.
func (j *job) plan(ctx context.Context, pairs []*packagePair) error {
	var untouched []*packagePair
	for _, p := range pairs {
		if j.sameSources(p) && j.mayBeIdentical(p) {
			untouched = append(untouched, p)
			continue
		}
		err := errOutOfTime
		if !j.planningIsOver(ctx) {
			err = (&planner{job: j, packagePair: p, stage: &stage{}}).run(ctx)
		}
		if errors.Is(err, errOutOfTime) || err != nil && ctx.Err() != nil {
			j.leaveRestOut(ctx, p)
		} else if err != nil {
			return err
		}
	}
	j.listUntouched(ctx, untouched)
	return nil
}

func (j *job) planningIsOver(ctx context.Context) bool {
	return ctx.Err() != nil || !j.List && len(j.benchmarks) > 0 && time.Since(j.started).Seconds() > planShare*j.Total.Seconds()
}

// leaveRestOut lists the functions of a package that nothing was said of yet.
func (j *job) leaveRestOut(ctx context.Context, p *packagePair) {
	for _, name := range p.functions() {
		if !j.accounted[[2]string{p.importPath(), name}] {
			j.leaveOut(p.importPath(), name, 0, result.OutOfTime, cutShort(ctx))
		}
	}
}

// listUntouched lists packages that the change cannot reach. They are only
// compiled, briefly, so that one that is broken is not passed off as fine.
func (j *job) listUntouched(ctx context.Context, pairs []*packagePair) {
	if len(pairs) == 0 {
		return
	}
	j.report("checking unchanged packages", 0)
	brief, cancel := context.WithTimeout(ctx, j.Total/20)
	defer cancel()
	var packages []*testbin.Package
	for _, p := range pairs {
		packages = append(packages, p.either())
	}
	_ = j.builders[sampler.New].Check(brief, packages) // identical holds either way
	for _, p := range pairs {
		if problem := p.either().Problem; problem != "" {
			failure := &testbin.BuildError{Output: j.workspace.AsUserSees(strings.TrimSpace(problem))}
			j.noteBroken(result.ID{Package: p.importPath()}, breakage{failure, failure})
		} else {
			j.leaveAllOut(p, result.Identical, "")
		}
	}
}

func (j *job) leaveAllOut(p *packagePair, reason result.Reason, detail string) {
	for _, name := range p.functions() {
		j.leaveOut(p.importPath(), name, 0, reason, detail)
	}
}

// A planner plans one package.
type planner struct {
	*job
	*packagePair
	stage    *stage
	programs [2]*testbin.Program

	mixed      *testbin.Program // NEW's tests on OLD's code
	triedMixed bool
}

func (p *planner) run(ctx context.Context) error {
	defer func() {
		for _, program := range append(p.programs[:], p.mixed) {
			if program == nil {
				continue
			}
			if program.Unlink(); !slices.Contains(p.stage.programs, program) {
				program.Close()
			}
		}
	}()
	if len(p.wanted[sampler.New]) == 0 && (p.sides[sampler.New] == nil || p.either().Problem == "") {
		p.leaveAllOut(p.packagePair, result.Removed, "")
		return nil
	}
	if built, err := p.build(ctx); !built {
		return err
	}
	if p.identicalTo(p.programs[sampler.Old]) {
		p.leaveAllOut(p.packagePair, result.Identical, "")
		return nil
	}
	p.warnOfIgnoredCode()
	if p.twoBenchmarks() {
		return p.planTwoBenchmarks(ctx)
	}
	for _, name := range p.functions() {
		if p.planningIsOver(ctx) {
			return errOutOfTime
		}
		for _, procs := range p.procs() {
			if err := p.planFunction(ctx, name, procs); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *planner) procs() []int {
	if len(p.CPU) == 0 {
		return []int{0}
	}
	return p.CPU
}

func (p *planner) build(ctx context.Context) (built bool, err error) {
	p.report("building "+p.importPath(), 0)
	var broken breakage
	for side, pkg := range p.sides {
		if pkg == nil || side == int(sampler.Old) && len(p.wanted[side]) == 0 && pkg.Problem == "" {
			continue
		}
		p.programs[side], err = p.builders[side].Compile(ctx, pkg)
		if _, ok := errors.AsType[*testbin.BuildError](err); ok {
			broken[side] = err
		} else if err != nil {
			return false, err
		} else {
			p.goVersions[side] = p.programs[side].Toolchain.GOVERSION
		}
	}
	if broken != (breakage{}) {
		p.noteBroken(result.ID{Package: p.importPath()}, broken)
	}
	return broken == breakage{}, nil
}

func (p *planner) identicalTo(old *testbin.Program) bool {
	return old != nil && old.Digest == p.programs[sampler.New].Digest && p.mayBeIdentical(p.packagePair)
}

func (p *planner) warnOfIgnoredCode() {
	for _, input := range p.either().Inputs {
		for _, rel := range input.GoFiles {
			if !testbin.Hidden(rel) && slices.Contains(p.ignored, rel) && !slices.Contains(p.ignoredCode, rel) {
				p.ignoredCode = append(p.ignoredCode, rel)
			}
		}
	}
}

func (p *planner) target(program *testbin.Program, procs int) testbin.Target {
	return testbin.Target{Program: program, Procs: procs, Timeout: p.timeout()}
}

// discover lists what one side has below a function.
func (p *planner) discover(ctx context.Context, side sampler.Side, program *testbin.Program, top string, procs int) (findings, error) {
	p.report("trying "+benchname.Short(top), 0)
	d, err := p.target(program, procs).Discover(ctx, top, p.bench[side], p.skip)
	if d.CPU != "" {
		p.cpuName = d.CPU
	}
	if d.HasSub || len(d.Found) == 0 {
		p.noteSkippedBelow(top)
	}
	return d.Found, err
}

// noteSkippedBelow lists --skip patterns for sub-benchmarks as they were
// written: the names are known only to code that was not run.
func (p *planner) noteSkippedBelow(top string) {
	for _, levels := range p.skip.For(top) {
		name := top
		for _, level := range levels[1:] {
			name += "/" + strings.TrimSuffix(strings.TrimPrefix(level.String(), "^"), "$")
		}
		p.skipUsed = true
		p.leaveOut(p.importPath(), name, 0, result.Skipped, bySkipFlag)
	}
}

func (p *planner) planFunction(ctx context.Context, top string, procs int) error {
	var found [2]findings
	for _, side := range []sampler.Side{sampler.New, sampler.Old} {
		if _, ok := p.function(side, top); !ok {
			continue
		}
		if _, inNew := p.function(sampler.New, top); !inNew {
			p.leaveOut(p.importPath(), top, 0, result.Removed, "")
			return nil
		}
		var err error
		if found[side], err = p.discover(ctx, side, p.programs[side], top, procs); err != nil {
			return err
		}
	}
	var lacking findings
	owns := p.owns(top, found[sampler.New], procs)
	for _, fresh := range found[sampler.New] {
		old, ok := found[sampler.Old].covering(fresh.Name)
		switch {
		case !owns(fresh.Name):
			p.accounted[[2]string{p.importPath(), top}] = true
		case fresh.Err != nil && !ok:
			// A failed parent is broken on OLD too only if nothing below it works there.
			p.noteBroken(p.id(fresh.Name, procs), breakage{sampler.New: fresh.Err})
		case ok:
			p.pair(p.programs, [2]testbin.Found{old, fresh}, procs)
		default:
			lacking = append(lacking, fresh)
		}
	}
	for _, old := range found[sampler.Old] {
		if _, ok := found[sampler.New].covering(old.Name); !ok && !found[sampler.New].anyWithin(old) {
			p.leaveOut(p.importPath(), old.Name, old.Procs, result.Removed, "")
		}
	}
	return p.planLacking(ctx, top, lacking, procs)
}

// planLacking finds an old side for benchmarks that only NEW has.
func (p *planner) planLacking(ctx context.Context, top string, lacking findings, procs int) (err error) {
	if len(lacking) == 0 {
		return nil
	}
	if !p.triedMixed {
		p.report("building "+p.importPath()+" with the new tests on the old code", 0)
		p.triedMixed = true
		if p.mixed, err = p.graft(ctx, p.packagePair); err != nil {
			return err
		}
	}
	var found findings
	identical := p.identicalTo(p.mixed)
	if p.mixed != nil && !identical {
		if found, err = p.discover(ctx, sampler.Old, p.mixed, top, procs); err != nil {
			return err
		}
	}
	for _, fresh := range lacking {
		old, ok := found.covering(fresh.Name)
		switch {
		case fresh.Skipped:
			p.leaveOut(p.importPath(), fresh.Name, 0, result.Skipped, skipDetail(sampler.New, fresh))
		case identical:
			p.leaveOut(p.importPath(), fresh.Name, fresh.Procs, result.Identical, "it is new, but the code under it is unchanged")
		case ok && old.Err != nil:
			p.leaveOut(p.importPath(), fresh.Name, fresh.Procs, result.New, "it "+old.Err.What+" on the old code")
		case ok && !old.Skipped:
			p.pair([2]*testbin.Program{p.mixed, p.programs[sampler.New]}, [2]testbin.Found{old, fresh}, procs)
		default:
			p.leaveOut(p.importPath(), fresh.Name, fresh.Procs, result.New, "it cannot run on the old code")
		}
	}
	return nil
}

// planTwoBenchmarks pairs what lies below --old-bench and --new-bench by the
// rest of its name.
func (p *planner) planTwoBenchmarks(ctx context.Context) error {
	for _, procs := range p.procs() {
		var found [2]findings
		for _, side := range sampler.Sides {
			if len(p.wanted[side]) > 1 {
				return fmt.Errorf("--%v-bench %s matches several benchmarks; name one", side, p.SideBench[side])
			}
			var err error
			if found[side], err = p.discover(ctx, side, p.programs[side], p.wanted[side][0].Name, procs); err != nil {
				return err
			}
		}
		if len(found[sampler.Old]) == 0 || len(found[sampler.New]) == 0 {
			return nil
		}
		rest := func(side sampler.Side, f testbin.Found) string {
			levels := strings.Split(f.Name, "/")
			return strings.Join(levels[min(len(p.bench[side][0]), len(levels)):], "/")
		}
		owns := p.owns(p.wanted[sampler.New][0].Name, found[sampler.New], procs)
		for _, fresh := range found[sampler.New] {
			i := slices.IndexFunc(found[sampler.Old], func(old testbin.Found) bool {
				return rest(sampler.Old, old) == rest(sampler.New, fresh)
			})
			if i < 0 {
				p.leaveUnpaired(sampler.New, fresh, result.New)
				continue
			}
			if owns(fresh.Name) {
				p.pair(p.programs, [2]testbin.Found{found[sampler.Old][i], fresh}, procs)
			}
			found[sampler.Old] = slices.Delete(found[sampler.Old], i, i+1)
		}
		for _, old := range found[sampler.Old] {
			p.leaveUnpaired(sampler.Old, old, result.Removed)
		}
	}
	return nil
}

func (p *planner) leaveUnpaired(side sampler.Side, f testbin.Found, reason result.Reason) {
	if f.Err == nil {
		p.leaveOut(p.importPath(), f.Name, f.Procs, reason, "the other benchmark has no such case")
		return
	}
	var broken breakage
	broken[side] = f.Err
	p.noteBroken(p.id(f.Name, f.Procs), broken)
}

func (p *planner) id(name string, procs int) result.ID {
	return result.ID{Package: p.importPath(), Benchmark: benchname.Short(name), Procs: procs}
}

// pair makes a trial of a benchmark that both sides have, if both can run it.
func (p *planner) pair(programs [2]*testbin.Program, found [2]testbin.Found, procs int) {
	old, fresh := found[sampler.Old], found[sampler.New]
	var broken breakage
	for side, f := range found {
		if f.Err != nil {
			broken[side] = f.Err
		}
	}
	switch {
	case broken != breakage{} && (fresh.Err != nil || !fresh.Skipped):
		name := fresh.Name
		if fresh.Err == nil {
			name = old.Name // a failed parent is named once, not once for each child
		}
		p.noteBroken(p.id(name, procs), broken)
	case fresh.Skipped:
		p.leaveOut(p.importPath(), fresh.Name, 0, result.Skipped, skipDetail(sampler.New, fresh))
		if !old.Skipped && old.Err == nil {
			p.warn("%s runs on OLD but skips itself on NEW", benchname.Short(fresh.Name))
		}
	case old.Skipped:
		p.leaveOut(p.importPath(), fresh.Name, 0, result.Skipped, skipDetail(sampler.Old, old))
	default:
		p.addBenchmark(programs, found, procs)
	}
}

func skipDetail(side sampler.Side, f testbin.Found) string {
	detail := "it skips itself"
	if side == sampler.Old {
		detail += " on OLD"
	}
	return strings.TrimSuffix(detail+": "+f.Note, ": ")
}

// findings are the benchmarks found below one function on one side.
type findings []testbin.Found

// covering returns the named benchmark, or the parent whose failure or skip
// kept it from running.
func (fs findings) covering(name string) (testbin.Found, bool) {
	i := slices.IndexFunc(fs, func(f testbin.Found) bool { return f.Name == name })
	if i < 0 {
		i = slices.IndexFunc(fs, func(f testbin.Found) bool { return stopped(f) && benchname.Within(name, f.Name) })
	}
	if i < 0 {
		return testbin.Found{}, false
	}
	return fs[i], true
}

// anyWithin reports whether a parent that stopped on the other side has children here.
func (fs findings) anyWithin(parent testbin.Found) bool {
	return stopped(parent) && slices.ContainsFunc(fs, func(f testbin.Found) bool { return benchname.Within(f.Name, parent.Name) })
}

func stopped(f testbin.Found) bool { return f.Err != nil || f.Skipped }
