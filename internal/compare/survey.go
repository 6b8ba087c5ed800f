package compare

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/contend/contend/internal/benchsrc"
	"github.com/contend/contend/internal/result"
	"github.com/contend/contend/internal/sampler"
	"github.com/contend/contend/internal/testbin"
)

// A packagePair is one package as each side has it; a side that lacks it is nil.
type packagePair struct {
	sides [2]*testbin.Package
	// wanted are the selected benchmark functions of each side.
	wanted [2][]benchsrc.Benchmark
}

func (p *packagePair) either() *testbin.Package {
	if p.sides[sampler.New] != nil {
		return p.sides[sampler.New]
	}
	return p.sides[sampler.Old]
}

func (p *packagePair) importPath() string { return p.either().ImportPath }

func (p *packagePair) function(side sampler.Side, name string) (benchsrc.Benchmark, bool) {
	i := slices.IndexFunc(p.wanted[side], func(b benchsrc.Benchmark) bool { return b.Name == name })
	if i < 0 {
		return benchsrc.Benchmark{}, false
	}
	return p.wanted[side][i], true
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
func (j *job) survey(ctx context.Context) ([]*packagePair, error) {
	if len(j.patterns) == 0 {
		j.patterns = []string{"."}
	}
	var pairs []*packagePair
	byKey := map[string]*packagePair{}
	for _, arg := range j.patterns {
		lists, err := j.listBothSides(ctx, arg)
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
	j.noteOtherModules(pairs)
	return slices.DeleteFunc(pairs, func(p *packagePair) bool { return !j.choose(p) }), nil
}

func (j *job) listBothSides(ctx context.Context, arg string) (lists [2][]*testbin.Package, err error) {
	pattern, err := testbin.ParsePattern(arg, j.Dir, j.workspace.Root)
	if err != nil {
		return lists, err
	}
	var errs [2]error
	var broken breakage
	for _, side := range sampler.Sides {
		lists[side], errs[side] = j.builders[side].List(ctx, pattern)
		if _, ok := errors.AsType[*testbin.BuildError](errs[side]); ok {
			broken[side] = errs[side]
		} else if errs[side] != nil && !errors.Is(errs[side], testbin.ErrNoPackage) {
			return lists, errs[side]
		}
	}
	switch {
	case broken != breakage{}:
		j.noteBroken(result.ID{Package: arg}, broken)
		return [2][]*testbin.Package{}, nil
	case errs[sampler.Old] == nil || errs[sampler.New] == nil:
		return lists, nil
	}
	return lists, j.noSuchPackage(ctx, arg, errs[sampler.New])
}

func (j *job) noSuchPackage(ctx context.Context, arg string, cause error) error {
	if info, err := os.Stat(filepath.Join(j.Dir, arg)); err == nil && info.IsDir() && !testbin.IsPath(arg) {
		return fmt.Errorf("%q is neither a revision nor an import path; for the folder, write ./%s", arg, arg)
	}
	switch arg {
	case j.doubtful:
		return j.repo.unknown(ctx, arg)
	case ".":
		return fmt.Errorf("no benchmarks in this folder (%w); name their packages, as in 'contend compare ./...'", cause)
	}
	return fmt.Errorf("%s: %w; check the pattern with 'go list'", arg, cause)
}

// choose applies --bench and --skip, and reports whether anything is left.
func (j *job) choose(p *packagePair) bool {
	skipped := map[string]bool{}
	for side, pkg := range p.sides {
		if pkg == nil {
			continue
		}
		for _, b := range pkg.Benchmarks {
			switch {
			case len(j.bench[side].For(b.Name)) == 0:
			case !j.skip.Matches(b.Name):
				p.wanted[side] = append(p.wanted[side], b)
			case !skipped[b.Name]:
				skipped[b.Name], j.skipUsed = true, true
				j.leaveOut(p.importPath(), b.Name, 0, result.Skipped, bySkipFlag)
			}
		}
	}
	if j.twoBenchmarks() {
		return len(p.wanted[sampler.Old]) > 0 && len(p.wanted[sampler.New]) > 0
	}
	// A test file that does not parse may hold benchmarks that could not be read.
	unreadable := p.either().Problem != "" && len(p.either().Benchmarks) == 0 && j.mentionsBenchmarks(p.either().Dir, p.either().TestFiles)
	return len(p.functions()) > 0 || unreadable
}

func (j *job) mentionsBenchmarks(dir string, files []string) bool {
	return slices.ContainsFunc(files, func(name string) bool {
		src, _ := os.ReadFile(j.builders[sampler.New].Tree.Path(path.Join(dir, name)))
		return strings.Contains(string(src), "func Benchmark")
	})
}

// noteOtherModules lists the modules with benchmarks that no pattern reached:
// "./..." stops at a go.mod, which is easy to forget.
func (j *job) noteOtherModules(pairs []*packagePair) {
	tree := j.builders[sampler.New].Tree
	modules := testbin.Modules(tree)
	if len(modules) < 2 || j.twoBenchmarks() {
		return
	}
	done := map[string]bool{}
	for _, p := range pairs {
		done[p.either().Module] = true
	}
	done[enclosing(modules, j.here())] = true
	_ = tree.Walk(func(rel string, _ fs.DirEntry) error {
		if !strings.HasSuffix(rel, "_test.go") || testbin.Hidden(rel) {
			return nil
		}
		if dir := enclosing(modules, path.Dir(rel)); dir != "" && !done[dir] && j.mentionsBenchmarks(".", []string{rel}) {
			done[dir] = true
			goMod, _ := os.ReadFile(tree.Path(path.Join(dir, "go.mod")))
			j.leaveOut(modfile.ModulePath(goMod), "", 0, result.Skipped, "another module; add "+j.fromHere(dir)+"/... to measure it")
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
