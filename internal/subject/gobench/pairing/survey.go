package pairing

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/contend/contend/internal/measure/benchname"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/source/syntax"
	"github.com/contend/contend/internal/subject/gobench"
)

// A packagePair is one package as each side has it; a side that lacks it is nil.
type packagePair struct {
	sides [2]*gobench.Package
	// wanted are the selected benchmark functions of each side.
	wanted [2][]syntax.Benchmark
	// dealtByReach says that shards deal it out only once they know what the change reaches.
	dealtByReach bool
}

func (p *packagePair) either() *gobench.Package {
	if p.sides[sampler.New] != nil {
		return p.sides[sampler.New]
	}
	return p.sides[sampler.Old]
}

func (p *packagePair) importPath() string { return p.either().ImportPath }

func (p *packagePair) function(side sampler.Side, name string) (syntax.Benchmark, bool) {
	i := slices.IndexFunc(p.wanted[side], func(b syntax.Benchmark) bool { return b.Name == name })
	if i < 0 {
		return syntax.Benchmark{}, false
	}
	return p.wanted[side][i], true
}

func (p *packagePair) wants(side sampler.Side, name string) bool {
	_, ok := p.function(side, name)
	return ok
}

func (p *packagePair) id(name string, procs int) result.ID {
	return result.ID{Package: p.importPath(), Benchmark: benchname.Short(name), Procs: procs}
}

// entry describes a benchmark, given by its full name, that is not measured.
func (p *packagePair) entry(name string, procs int, reason result.Reason, detail string) result.Unmeasured {
	return result.Unmeasured{ID: p.id(name, procs), Reason: reason, Detail: detail}
}

// functions names the selected functions of either side, in NEW's order.
func (p *packagePair) functions() []string {
	var names []string
	for _, b := range slices.Concat(p.wanted[sampler.New], p.wanted[sampler.Old]) {
		if !slices.Contains(names, b.Name) {
			names = append(names, b.Name)
		}
	}
	return names
}

// survey finds the packages that hold a selected benchmark, without building.
func (s *search) survey(ctx context.Context) ([]*packagePair, error) {
	var pairs []*packagePair
	byKey := map[string]*packagePair{}
	for _, arg := range s.Patterns {
		lists, err := s.listBothSides(ctx, arg)
		if err != nil {
			return nil, err
		}
		for _, side := range []sampler.Side{sampler.New, sampler.Old} {
			for _, pkg := range lists[side] {
				if byKey[pkg.Key()] == nil {
					byKey[pkg.Key()] = &packagePair{}
					pairs = append(pairs, byKey[pkg.Key()])
				}
				byKey[pkg.Key()].sides[side] = pkg
			}
		}
	}
	s.noteOtherModules(pairs)
	return slices.DeleteFunc(pairs, func(p *packagePair) bool { return !s.choose(p) }), nil
}

func (s *search) listBothSides(ctx context.Context, arg string) (lists [2][]*gobench.Package, err error) {
	pattern, err := s.Builders[sampler.New].ParsePattern(arg)
	if err != nil {
		return lists, err
	}
	var errs [2]error
	var broken Breakage
	for _, side := range sampler.Sides {
		lists[side], errs[side] = s.Builders[side].List(ctx, pattern)
		if _, ok := errors.AsType[*gobench.BuildError](errs[side]); ok {
			broken[side] = errs[side]
		} else if errs[side] != nil && !errors.Is(errs[side], gobench.ErrNoPackage) {
			return lists, errs[side]
		}
	}
	switch {
	case broken != Breakage{}:
		s.NoteBroken(result.ID{Package: arg}, broken)
		return [2][]*gobench.Package{}, nil
	case errors.Is(errs[sampler.Old], gobench.ErrNoModule) && errs[sampler.New] == nil:
		s.Warn("OLD has no go.mod for " + arg + ", so nothing there can be built")
		return lists, nil
	case errs[sampler.Old] == nil || errs[sampler.New] == nil:
		return lists, nil
	}
	return lists, &PatternError{Pattern: arg, Err: errs[sampler.New]}
}

// A PatternError is a package pattern that selects nothing on either side.
type PatternError struct {
	Pattern string
	Err     error
}

func (e *PatternError) Error() string { return e.Pattern + ": " + e.Err.Error() }

func (e *PatternError) Unwrap() error { return e.Err }

// choose applies --bench and --skip, and reports whether anything is left.
func (s *search) choose(p *packagePair) bool {
	for side, pkg := range p.sides {
		if pkg == nil {
			continue
		}
		for _, b := range pkg.Benchmarks {
			switch {
			case len(s.Bench[side].For(b.Name)) == 0:
			case !s.Skip.Matches(b.Name):
				p.wanted[side] = append(p.wanted[side], b)
			default:
				s.noteSkippedByFlag(p, b.Name)
			}
		}
	}
	if s.TwoBenchmarks {
		return len(p.wanted[sampler.Old]) > 0 && len(p.wanted[sampler.New]) > 0
	}
	// A test file that does not parse may hold benchmarks that could not be read.
	pkg := p.either()
	unreadable := pkg.Problem != "" && len(pkg.Benchmarks) == 0 && s.mentionsBenchmarks(pkg.Dir, pkg.TestFiles)
	return len(p.functions()) > 0 || unreadable
}

func (s *search) noteSkippedByFlag(p *packagePair, name string) {
	entry := p.entry(name, 0, result.Skipped, "by --skip")
	entry.By, s.SkipUsed = result.ByFlag, true
	s.LeaveOut(entry)
}

func (s *search) mentionsBenchmarks(dir string, files []string) bool {
	return slices.ContainsFunc(files, func(name string) bool {
		src, _ := os.ReadFile(s.Builders[sampler.New].Tree.Path(path.Join(dir, name)))
		return strings.Contains(string(src), "func Benchmark")
	})
}

// noteOtherModules lists the modules with benchmarks that no pattern reached:
// "./..." stops at a go.mod, which is easy to forget.
func (s *search) noteOtherModules(pairs []*packagePair) {
	builder := s.Builders[sampler.New]
	tree := builder.Tree
	modules := gobench.Modules(tree)
	if len(modules) < 2 || s.TwoBenchmarks {
		return
	}
	done := map[string]bool{}
	for _, p := range pairs {
		done[p.either().Module] = true
	}
	done[enclosing(modules, builder.Here())] = true
	_ = tree.Walk(func(rel string, _ fs.DirEntry) error {
		if !strings.HasSuffix(rel, "_test.go") || gobench.Hidden(rel) {
			return nil
		}
		if dir := enclosing(modules, path.Dir(rel)); dir != "" && !done[dir] && s.mentionsBenchmarks(".", []string{rel}) {
			done[dir] = true
			goMod, _ := os.ReadFile(tree.Path(path.Join(dir, "go.mod")))
			s.LeaveOut(result.Unmeasured{
				ID: result.ID{Package: modfile.ModulePath(goMod)}, Reason: result.Skipped, By: result.ByModule,
				Detail: "another module; add " + builder.FromHere(dir) + "/... to measure it",
			})
		}
		return nil
	})
}

// enclosing returns the module folder that dir belongs to, if any.
func enclosing(modules []string, dir string) string {
	for ; !slices.Contains(modules, dir); dir = path.Dir(dir) {
		if dir == "." {
			return ""
		}
	}
	return dir
}

// Packages lists what the patterns select on either side, without building. A side that lacks a
// package is nil, and so is one that the go command cannot read, unless it can read neither.
func Packages(ctx context.Context, builders [2]*gobench.Builder, patterns []string) (all [][2]*gobench.Package, _ error) {
	places := map[string]int{}
	for _, arg := range patterns {
		pattern, err := builders[sampler.New].ParsePattern(arg)
		if err != nil {
			return nil, err
		}
		var errs [2]error
		for _, side := range []sampler.Side{sampler.New, sampler.Old} {
			var packages []*gobench.Package
			packages, errs[side] = builders[side].List(ctx, pattern)
			for _, pkg := range packages {
				if _, known := places[pkg.Key()]; !known {
					places[pkg.Key()], all = len(all), append(all, [2]*gobench.Package{})
				}
				all[places[pkg.Key()]][side] = pkg
			}
		}
		switch {
		case errs[sampler.Old] == nil || errs[sampler.New] == nil:
		case errors.Is(errs[sampler.New], gobench.ErrNoPackage):
			return nil, &PatternError{Pattern: arg, Err: errs[sampler.New]}
		default:
			return nil, errs[sampler.New]
		}
	}
	return all, nil
}
