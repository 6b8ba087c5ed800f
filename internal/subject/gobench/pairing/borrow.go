package pairing

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/contend/contend/internal/measure/benchname"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/subject/gobench"
)

// A borrower builds one side's code with the other side's tests.
type borrower struct {
	own   [2]*gobench.Builder
	mixed [2]*gobench.Builder // by the side whose code it has; nil until needed
}

// compile returns nil if the tests do not fit the code.
func (b *borrower) compile(ctx context.Context, code sampler.Side, tests *gobench.Package) (*gobench.Program, error) {
	if tests.Dir == "" {
		return nil, nil
	}
	if b.mixed[code] == nil {
		tree, err := b.own[code].Tree.Clone(ctx)
		if err == nil {
			err = tree.TakeTests(b.own[code.Other()].Tree)
		}
		if err != nil {
			return nil, err
		}
		b.mixed[code] = b.own[code].In(tree)
	}
	var program *gobench.Program
	packages, err := b.mixed[code].List(ctx, gobench.Pattern{Dir: tests.Dir, Text: "."})
	if err == nil && len(packages) == 1 {
		program, err = b.mixed[code].Compile(ctx, packages[0])
	}
	if _, failed := errors.AsType[*gobench.BuildError](err); failed || errors.Is(err, gobench.ErrNoPackage) {
		return nil, nil
	}
	return program, err
}

// borrowed returns one side's code with the other's tests, or nil if those lack the function.
func (p *planner) borrowed(ctx context.Context, code sampler.Side, top string) (*gobench.Program, error) {
	if !p.triedMixed[code] {
		p.triedMixed[code] = true
		p.Progress("building " + p.importPath() + " with the " + code.Other().String() + " tests on the " + code.String() + " code")
		var err error
		if p.mixed[code], err = p.borrower.compile(ctx, code, p.sides[code.Other()]); err != nil {
			return nil, err
		}
	}
	if program := p.mixed[code]; program != nil && program.Has(top) {
		return program, nil
	}
	return nil, nil
}

// An open benchmark is one that is not paired yet.
type open struct {
	name string
	// own is what each side's own tests gave; its Name is empty on a side that lacks it.
	own [2]gobench.Found
	// refusal is what became of it on the other side's code, if it was tried there.
	refusal string
}

func (o *open) has(side sampler.Side) bool { return o.own[side].Name != "" }

func (o *open) works(side sampler.Side) bool { return o.has(side) && !o.own[side].Stopped() }

// useSourceOf runs one side's version of the benchmarks on both sides. It returns those for which it cannot.
func (p *planner) useSourceOf(ctx context.Context, owner sampler.Side, top string, all []*open, procs int) ([]*open, error) {
	if !slices.ContainsFunc(all, func(o *open) bool { return o.works(owner) }) {
		return all, nil
	}
	guest := owner.Other()
	mixed, err := p.borrowed(ctx, guest, top)
	if mixed == nil {
		return all, err
	}
	var programs [2]*gobench.Program
	programs[owner], programs[guest] = p.programs[owner], mixed
	unchanged := p.identical(programs)
	var found findings
	if !unchanged {
		if found, err = p.discover(ctx, guest, mixed, top, procs); err != nil {
			return nil, err
		}
	}
	source := NewSource
	if owner == sampler.Old {
		source = OldSource
	}
	var rest []*open
	for _, o := range all {
		there, ok := found.covering(o.name)
		switch {
		case !o.works(owner):
			rest = append(rest, o)
		case unchanged:
			p.leaveUnchanged(o, owner)
		case ok && !there.Stopped():
			var both [2]gobench.Found
			both[owner], both[guest] = o.own[owner], there
			p.add(programs, both, procs, source).OneSided = !o.has(guest)
		default:
			if there.Err != nil {
				o.refusal = there.Err.What
			}
			rest = append(rest, o)
		}
	}
	return rest, nil
}

// leaveUnchanged lists a benchmark whose own source is all that the change touched.
func (p *planner) leaveUnchanged(o *open, owner sampler.Side) {
	what := "was edited"
	switch {
	case !o.has(sampler.Old):
		what = "is new"
	case !o.has(sampler.New):
		what = "was removed"
	default:
		p.Warn(benchname.Short(benchname.Top(o.name)) + ": only test code changed, so it was not measured; " +
			"to compare the benchmark's two versions, add --bench-from each")
	}
	p.LeaveOut(p.entry(o.name, o.own[owner].Procs, result.Identical, "it "+what+", but the code under it is unchanged"))
}

var declaration = regexp.MustCompile(`(?m)^(func|var|const|type)\b`)

// testsAreTheCode reports that test files hold all the code, so that one source for both sides would compare nothing.
func (p *planner) testsAreTheCode() bool {
	return !p.files.modulesChanged() && TestsAreTheCode(p.Builders[sampler.New], p.either())
}

// TestsAreTheCode reports that a package's test binary has no code of the tree but that in test files.
func TestsAreTheCode(b *gobench.Builder, pkg *gobench.Package) bool {
	return !slices.ContainsFunc(pkg.GoFiles(), func(rel string) bool {
		if strings.HasSuffix(rel, "_test.go") {
			return false
		}
		src, _ := os.ReadFile(b.Tree.Path(rel))
		return declaration.Match(src)
	})
}
