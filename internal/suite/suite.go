// Package suite finds and builds the benchmarks of the working tree, for the
// commands that look at one revision. It works on a disposable copy.
package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/contend/contend/internal/benchname"
	"github.com/contend/contend/internal/benchsrc"
	"github.com/contend/contend/internal/checkout"
	"github.com/contend/contend/internal/result"
	"github.com/contend/contend/internal/testbin"
)

// DefaultTimeout is how long a benchmark may go without progress.
const DefaultTimeout = 30 * time.Second

// Options choose benchmarks, and say how to build them.
type Options struct {
	Dir         string // where the user stands
	Patterns    []string
	Bench, Skip string
	Settings    testbin.Settings
	Timeout     time.Duration
}

// A Suite is the chosen packages. Its lists grow as Packages goes through them.
type Suite struct {
	Failures   []result.Failure
	Unmeasured []result.Unmeasured
	CPUName    string
	Go         string // the toolchain's version
	// Shared reports that another run is under way.
	Shared bool

	opts        Options
	bench, skip benchname.Pattern
	builder     *testbin.Builder
	packages    []*testbin.Package
}

// A Benchmark is one that ran for one operation.
type Benchmark struct {
	result.ID
	testbin.Found
	Traits benchsrc.Traits
	Target testbin.Target
}

// Open copies the tree into a workspace below scratch, and lists its packages.
func Open(ctx context.Context, scratch string, opts Options) (s *Suite, err error) {
	s = &Suite{opts: opts, Failures: []result.Failure{}, Unmeasured: []result.Unmeasured{}}
	if s.bench, err = benchname.Parse(cmp.Or(opts.Bench, ".")); err != nil {
		return nil, fmt.Errorf("--bench %w", err)
	}
	if s.skip, err = benchname.Parse(opts.Skip); err != nil {
		return nil, fmt.Errorf("--skip %w", err)
	}
	if len(opts.Patterns) == 0 {
		s.opts.Patterns = []string{"."}
	}
	if err = s.copyTree(ctx, scratch); err == nil {
		err = s.list(ctx)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close removes the copy. Whatever resists is swept up by the next run.
func (s *Suite) Close() {
	if s.builder != nil {
		_ = s.workspace().Close()
	}
}

func (s *Suite) workspace() *checkout.Workspace { return s.builder.Tree.Workspace }

func (s *Suite) list(ctx context.Context) error {
	for _, arg := range s.opts.Patterns {
		pattern, err := testbin.ParsePattern(arg, s.opts.Dir, s.workspace().Root)
		if err != nil {
			return err
		}
		packages, err := s.builder.List(ctx, pattern)
		if errors.Is(err, testbin.ErrNoPackage) {
			return fmt.Errorf("%s: %w; name a package that has benchmarks, as in ./...", arg, err) //nolint:revive,staticcheck // the dots are a pattern
		} else if err != nil {
			return err
		}
		for _, pkg := range packages {
			unreadable := pkg.Problem != "" && len(pkg.Benchmarks) == 0 && !strings.Contains(arg, "...")
			known := slices.ContainsFunc(s.packages, func(p *testbin.Package) bool { return p.Key() == pkg.Key() })
			if !known && (unreadable || len(s.functions(pkg)) > 0) {
				s.packages = append(s.packages, pkg)
			}
		}
	}
	if len(s.packages) == 0 {
		return s.NothingMatches()
	}
	return nil
}

// NothingMatches is the error for a selection without benchmarks.
func (s *Suite) NothingMatches() error {
	where := strings.Join(s.opts.Patterns, " ")
	if where == "." {
		where = "this folder's package"
	}
	if s.opts.Bench != "" && s.opts.Bench != "." {
		return fmt.Errorf("no benchmark matches %q in %s; 'go test -list Benchmark' shows the names", s.opts.Bench, where)
	}
	return fmt.Errorf("no benchmarks in %s; name packages that have some, such as './...'", where)
}

func (s *Suite) functions(pkg *testbin.Package) []benchsrc.Benchmark {
	return slices.DeleteFunc(slices.Clone(pkg.Benchmarks), func(b benchsrc.Benchmark) bool {
		return len(s.bench.For(b.Name)) == 0 || s.skip.Matches(b.Name)
	})
}

// A Compiler is a way to build a package: Builder.Compile, or Builder.CompileProbed.
type Compiler func(*testbin.Builder, context.Context, *testbin.Package) (*testbin.Program, error)

// Packages builds one package at a time, and yields its benchmarks, which can
// be run until the next is asked for. Once ctx ends, the rest is listed as out of time.
func (s *Suite) Packages(ctx context.Context, compile Compiler, progress func(doing string)) iter.Seq2[[]Benchmark, error] {
	return func(yield func([]Benchmark, error) bool) {
		for _, pkg := range s.packages {
			progress("building " + pkg.ImportPath)
			program, err := compile(s.builder, ctx, pkg)
			var found []Benchmark
			if err == nil {
				s.Go = program.Toolchain.GOVERSION
				found, err = s.discover(ctx, program, progress)
			}
			more := true
			if failure, ok := errors.AsType[*testbin.BuildError](err); ok {
				s.Fail(result.ID{Package: pkg.ImportPath}, "does not build\n"+failure.Output)
			} else if ctx.Err() != nil {
				for _, b := range s.functions(pkg) {
					s.LeaveOut(result.ID{Package: pkg.ImportPath, Benchmark: benchname.Short(b.Name)}, result.OutOfTime, "")
				}
			} else {
				more = yield(found, err)
			}
			if program != nil {
				program.Close()
			}
			if !more {
				return
			}
		}
	}
}

func (s *Suite) discover(ctx context.Context, program *testbin.Program, progress func(string)) (all []Benchmark, err error) {
	target := testbin.Target{Program: program, Timeout: cmp.Or(s.opts.Timeout, DefaultTimeout)}
	for _, function := range s.functions(program.Package) {
		progress("trying " + benchname.Short(function.Name))
		d, err := target.Discover(ctx, function.Name, s.bench, s.skip)
		if err != nil {
			return nil, err
		}
		s.CPUName = cmp.Or(d.CPU, s.CPUName)
		for _, f := range d.Found {
			id := result.ID{Package: program.Package.ImportPath, Benchmark: benchname.Short(f.Name), Procs: f.Procs}
			switch {
			case f.Err != nil:
				s.Fail(id, f.Err.Error())
			case f.Skipped:
				s.LeaveOut(id, result.Skipped, strings.TrimSuffix("it skips itself: "+f.Note, ": "))
			default:
				all = append(all, Benchmark{ID: id, Found: f, Traits: function.Traits, Target: target})
			}
		}
	}
	return all, nil
}

// Fail lists a benchmark or package as broken. what continues a sentence about it.
func (s *Suite) Fail(id result.ID, what string) {
	s.Failures = append(s.Failures, result.Failure{Package: id.Package, Benchmark: id.Benchmark, Message: cmp.Or(id.Benchmark, id.Package) + " " + what})
}

// LeaveOut lists a benchmark as not measured.
func (s *Suite) LeaveOut(id result.ID, reason result.Reason, detail string) {
	s.Unmeasured = append(s.Unmeasured, result.Unmeasured{ID: id, Reason: reason, Detail: detail})
}
