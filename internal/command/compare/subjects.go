package compare

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/source/workspace"
	"github.com/contend/contend/internal/subject/agent"
	"github.com/contend/contend/internal/subject/gobench"
	"github.com/contend/contend/internal/subject/gobench/pairing"
	"github.com/contend/contend/internal/subject/mainpkg"
	"github.com/contend/contend/internal/subject/program"
	"github.com/contend/contend/internal/subject/service"
)

// A Subject is a service or a program to compare.
type Subject struct {
	// Name is the Benchmark of its rows. Those of a service's targets add a slash and the target.
	Name string
	Line mainpkg.Line
	Dir  string // where the line is read and run, links resolved
	// Service is nil for a program.
	Service *service.Options
	Program program.Options

	// Asked says that the command line names it. One that is only declared is left out if
	// the packages that are named do not cover it.
	Asked bool
	// Flags select it again, in a rerun.
	Flags []string
	// Settings are all that it was given, as NAME=VALUE. They may hold credentials.
	Settings []string
}

func (s Subject) kind() result.Kind {
	if s.Service != nil {
		return result.Service
	}
	return result.Program
}

// wordsOf lists the subjects' settings and arguments, which may hold secrets.
func wordsOf(subjects []Subject) (words []string) {
	for _, s := range subjects {
		words = append(words, s.Line.Words()...)
	}
	return words
}

// choose leaves out the declared subjects that lie outside the packages that the user named.
func (s *sides) choose(subjects []Subject) []Subject {
	return slices.DeleteFunc(slices.Clone(subjects), func(subject Subject) bool {
		covers := func(pattern string) bool { return covers(s.dir, pattern, subject) }
		return !subject.Asked && s.namesPackages && !slices.ContainsFunc(s.patterns, covers)
	})
}

// covers reports whether a pattern, read in dir, may select a subject's package.
func covers(dir, pattern string, s Subject) bool {
	stem, _, wild := strings.Cut(pattern, "...")
	if !gobench.IsPath(pattern) || !gobench.IsPath(s.Line.Package) {
		return wild || pattern == "all" || pattern == s.Line.Package
	}
	from := func(dir, path string) string {
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(dir, path)
	}
	named, own := from(dir, stem), from(s.Dir, s.Line.Package)
	return named == own || wild && workspace.IsWithin(named, own)
}

// A mainTrial is a program, or a service under one load, with what has been learned of it.
type mainTrial struct {
	result.ID
	subject Subject
	pair    *mainpkg.Pair
	program *program.Program // nil for a service
	level   *service.Level   // nil for a program
	trial   *sampler.Trial

	findings    []result.Finding
	unexplained string
}

// track names the trial as Go's benchmark format needs it.
func (m *mainTrial) track() track {
	name := "BenchmarkExec/" + m.Benchmark
	if m.level != nil {
		name = fmt.Sprintf("BenchmarkServe/%s/c=%d", m.Benchmark, m.Connections)
	}
	if m.Rate > 0 {
		name += fmt.Sprint("/rate=", m.Rate)
	}
	return track{m.ID, strings.Join(strings.Fields(name), "_"), m.trial}
}

func stagesOf(mains []*mainTrial) (stages []*gobench.Stage) {
	for _, m := range mains {
		stages = append(stages, m.pair.Stage)
	}
	return stages
}

// A mainPlanner turns subjects into trials.
type mainPlanner struct {
	opts  Options
	log   *store.Log
	site  *mainpkg.Site
	found []foundMain
}

// A foundMain is a subject with its packages, or with the go command's failure to list them.
type foundMain struct {
	Subject
	pair *mainpkg.Pair
	err  error
}

// find looks for this shard's subjects. It comes before any build, so that a mistyped one is told at once.
func (p *mainPlanner) find(ctx context.Context, subjects []Subject) error {
	for i, s := range subjects {
		if p.opts.Shard != nil && !p.opts.Shard.Has(i) {
			continue
		}
		pair, err := p.site.Find(ctx, s.Line, s.Dir)
		if _, broken := errors.AsType[pairing.Breakage](err); err != nil && !broken {
			return fmt.Errorf("the %s %s: %w", s.kind(), p.log.Name(s.Name), err)
		}
		p.found = append(p.found, foundMain{s, pair, err})
	}
	return nil
}

// build returns the trials, and accounts in the plan for the subjects that get none.
func (p *mainPlanner) build(ctx context.Context, plan *pairing.Plan) (trials []*mainTrial, err error) {
	for _, f := range p.found {
		id := result.ID{Package: f.Line.Package, Benchmark: f.Name}
		if pkg := f.pair.Either(); pkg != nil {
			id.Package = pkg.ImportPath
		}
		reason, err := p.buildOne(ctx, f, plan)
		broken, isBroken := errors.AsType[pairing.Breakage](err)
		switch {
		case isBroken:
			plan.NoteBroken(id, broken)
		case err != nil && ctx.Err() != nil:
			plan.LeaveOut(result.Unmeasured{ID: id, Reason: result.OutOfTime})
		case err != nil:
			return nil, err
		case reason != "":
			plan.LeaveOut(result.Unmeasured{ID: id, Reason: reason})
		default:
			trials = append(trials, p.trialsOf(f, id)...)
		}
	}
	if len(trials) > 0 && !p.opts.List {
		if err := p.site.Open(ctx); err != nil && ctx.Err() == nil {
			return nil, err
		}
	}
	return trials, nil
}

// buildOne returns the reason, if there is one, for not measuring a subject.
func (p *mainPlanner) buildOne(ctx context.Context, f foundMain, plan *pairing.Plan) (result.Reason, error) {
	switch {
	case f.err != nil:
		return "", f.err
	case f.pair.Packages[sampler.Old] == nil:
		return result.New, nil
	case f.pair.Packages[sampler.New] == nil:
		return result.Removed, nil
	}
	p.log.Report("building "+f.Name, 0)
	guest := agent.ProgramMeter
	if f.Service != nil {
		guest = agent.ServiceMeter
	}
	if err := f.pair.Build(ctx, guest); err != nil {
		return "", err
	}
	for side, built := range f.pair.Programs {
		plan.GoVersions[side] = built.Toolchain.GOVERSION
	}
	if !p.opts.Force && f.pair.Identical() {
		return result.Identical, nil
	}
	warning, err := f.pair.LendInputs(ctx)
	if warning != "" {
		plan.Warn(warning)
	}
	return "", err
}

// trialsOf has a trial for each value of --cpu, and of a service, for each load.
func (p *mainPlanner) trialsOf(f foundMain, id result.ID) (trials []*mainTrial) {
	var apart string
	if p.opts.Isolate {
		apart = "--isolate"
	}
	sweep := p.opts.CPU
	if len(sweep) == 0 {
		sweep = []int{0}
	}
	for _, id.Procs = range sweep {
		var env []string
		if id.Procs > 0 {
			env = []string{"GOMAXPROCS=" + strconv.Itoa(id.Procs)}
		}
		if f.Service == nil {
			m := &mainTrial{ID: id, subject: f.Subject, pair: f.pair}
			m.program = &program.Program{Pair: f.pair, Options: f.Program, Env: env, Timeout: p.opts.timeout(), Apart: apart}
			trials = append(trials, m.onRig(m.program, f.pair.Stage, p.opts))
			continue
		}
		stage := &service.Service{Pair: f.pair, Options: *f.Service, Env: env, Timeout: p.opts.timeout(), Apart: apart}
		for _, level := range stage.Levels() {
			m := &mainTrial{ID: id, subject: f.Subject, pair: f.pair, level: level}
			m.Connections, m.Rate = level.Connections, level.Rate
			trials = append(trials, m.onRig(level, stage, p.opts))
		}
	}
	return trials
}
