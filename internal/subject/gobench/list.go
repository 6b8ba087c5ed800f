package gobench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/contend/contend/internal/source/syntax"
	"github.com/contend/contend/internal/source/workspace"
)

// A Package is one that a pattern selected.
type Package struct {
	ImportPath string
	Name       string
	Dir        string // relative to the tree; empty for a dependency
	Module     string // folder of its go.mod, relative to the tree
	TestFiles  []string
	Benchmarks []syntax.Benchmark

	// Problem is set if the package is known not to build.
	Problem string
	// Inputs are the packages of the tree that its test binary is made of.
	Inputs []Input
	// Modules has the version of each module that it takes from elsewhere, by its path.
	Modules map[string]string
	// UsesC says that some package in it has C code, which may load a library as it runs.
	UsesC bool

	from   string // the folder, relative to the tree, that go is run in
	runDir string
	// hasPprof says that a main package imports net/http/pprof, directly or not.
	hasPprof bool
}

// An Input is a package of the tree that goes into a test binary.
type Input struct {
	Dir      string
	GoFiles  []string // relative to the tree, as are all below
	Embedded []string
	Foreign  bool // has C or assembly, which may include any file
}

// Key pairs the package with itself in another tree, even if the module was renamed.
func (p *Package) Key() string {
	if p.Dir != "" {
		return "./" + p.Dir
	}
	return p.ImportPath
}

// GoFiles lists the files of the tree that its test binary is compiled from.
func (p *Package) GoFiles() []string {
	var files []string
	for _, input := range p.Inputs {
		files = append(files, input.GoFiles...)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// Function returns a benchmark function by its name.
func (p *Package) Function(name string) (syntax.Benchmark, bool) {
	i := slices.IndexFunc(p.Benchmarks, func(b syntax.Benchmark) bool { return b.Name == name })
	if i < 0 {
		return syntax.Benchmark{}, false
	}
	return p.Benchmarks[i], true
}

// ErrNoPackage means that a pattern selects nothing in a tree.
var ErrNoPackage = errors.New("no such package")

// ErrNoModule is the ErrNoPackage of a folder that no go.mod covers.
var ErrNoModule = fmt.Errorf("%w: no go.mod is in the folder or above it; make one with 'go mod init'", ErrNoPackage)

const listFields = "Dir,ImportPath,Name,ForTest,DepOnly,Standard,Deps,Imports,Module,Error,DepsErrors," +
	"GoFiles,CgoFiles,SFiles,SwigFiles,SwigCXXFiles,EmbedFiles,TestGoFiles,XTestGoFiles,Match"

type listed struct {
	Dir, ImportPath, Name, ForTest string
	DepOnly, Standard              bool
	Deps, Imports, Match           []string
	Module                         *listedModule
	Error                          *listError
	DepsErrors                     []listError

	GoFiles, EmbedFiles, TestGoFiles, XTestGoFiles []string
	CgoFiles, SFiles, SwigFiles, SwigCXXFiles      []string
}

func (l *listed) usesC() bool { return len(l.CgoFiles)+len(l.SwigFiles)+len(l.SwigCXXFiles) > 0 }

type listError struct{ Err string }

// List returns the packages with test files that a pattern selects. A
// pattern with "..." over a folder outside any module covers the modules below.
func (b *Builder) List(ctx context.Context, pattern Pattern) ([]*Package, error) {
	if info, err := os.Stat(b.Tree.Path(pattern.Dir)); err != nil || !info.IsDir() {
		if strings.HasPrefix(pattern.Text, ".") || pattern.Dir == "." {
			return nil, fmt.Errorf("%w: there is no such folder", ErrNoPackage)
		}
		return b.List(ctx, Pattern{path.Dir(pattern.Dir), pattern.Text})
	}
	if b.InModule(pattern.Dir) || !strings.HasPrefix(pattern.Text, ".") {
		return b.list(ctx, pattern)
	}
	modules := slices.DeleteFunc(Modules(b.Tree), func(dir string) bool {
		return !workspace.IsWithin(pattern.Dir, dir)
	})
	if pattern.Text != "./..." || len(modules) == 0 {
		return nil, ErrNoModule
	}
	var all []*Package
	for _, dir := range modules {
		packages, err := b.list(ctx, Pattern{dir, pattern.Text})
		if err != nil {
			return nil, err
		}
		all = append(all, packages...)
	}
	return all, nil
}

// InModule reports whether a go.mod covers a folder of the tree.
func (b *Builder) InModule(dir string) bool {
	_, found := findUp(b.Tree.Path(dir), b.Tree.Workspace.Dir, "go.mod")
	return found
}

// Modules lists the folders of a tree that hold a go.mod the go command would use.
func Modules(tree *workspace.Tree) []string {
	var dirs []string
	_ = tree.Walk(func(rel string, _ fs.DirEntry) error {
		if path.Base(rel) == "go.mod" && !Hidden(rel) {
			dirs = append(dirs, path.Dir(rel))
		}
		return nil
	})
	return dirs
}

// Hidden reports whether the go command passes over a file when it expands "...".
func Hidden(rel string) bool {
	return slices.ContainsFunc(strings.Split(rel, "/"), func(name string) bool {
		return name == "testdata" || name == "vendor" || name[0] == '.' || name[0] == '_'
	})
}

func (b *Builder) goList(ctx context.Context, dir string, args ...string) ([]*listed, error) {
	toolchain, err := b.toolchain(ctx, dir)
	if err != nil {
		return nil, b.buildError(ctx, err)
	}
	flags, err := b.buildFlags(ctx, toolchain, nil)
	if err != nil {
		return nil, err
	}
	cmd, err := b.goCommand(dir, slices.Concat([]string{"list", "-e", "-test"}, flags, args)...)
	if err != nil {
		return nil, err
	}
	out, err := cmd.Output(ctx)
	if err != nil {
		return nil, b.buildError(ctx, err)
	}
	var all []*listed
	for decoder := json.NewDecoder(bytes.NewReader(out)); ; {
		entry := new(listed)
		if err := decoder.Decode(entry); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading go list: %w", err)
		}
		all = append(all, entry)
	}
}

func (b *Builder) list(ctx context.Context, pattern Pattern) ([]*Package, error) {
	all, err := b.listWhole(ctx, pattern)
	if err != nil {
		return nil, err
	}
	if err := b.ownInputs(ctx, all, pattern.Dir); err != nil {
		return nil, err
	}
	byPath := map[string]*listed{}
	for _, entry := range all {
		byPath[entry.ImportPath] = entry
	}
	var packages []*Package
	for _, entry := range all {
		if entry.DepOnly || entry.ForTest != "" || len(entry.Match) == 0 {
			continue
		}
		if len(entry.TestGoFiles)+len(entry.XTestGoFiles) > 0 {
			packages = append(packages, b.describe(entry, byPath, pattern.Dir))
		} else if entry.Error != nil && entry.Name == "" && !strings.Contains(pattern.Text, "...") {
			reason, _, _ := strings.Cut(b.Tree.Workspace.AsUserSees(entry.Error.Err), "\n")
			return nil, fmt.Errorf("%w: %s", ErrNoPackage, strings.TrimSuffix(reason, "; to add it:"))
		}
	}
	slices.SortFunc(packages, func(x, y *Package) int { return strings.Compare(x.ImportPath, y.ImportPath) })
	return packages, nil
}

func (b *Builder) describe(entry *listed, byPath map[string]*listed, from string) *Package {
	root := b.Tree.Root
	p := &Package{
		ImportPath: entry.ImportPath,
		Name:       entry.Name,
		TestFiles:  slices.Concat(entry.TestGoFiles, entry.XTestGoFiles),
		from:       from,
		runDir:     entry.Dir,
	}
	if rel, ok := workspace.Within(root, entry.Dir); ok {
		p.Dir = rel
		if entry.Module != nil {
			p.Module, _ = workspace.Within(root, entry.Module.Dir)
		}
	}
	var err error
	if p.Benchmarks, err = syntax.Read(under(entry.Dir, p.TestFiles)); err != nil {
		p.Problem = err.Error()
	}

	parts := []*listed{entry}
	if main := byPath[entry.ImportPath+".test"]; main != nil {
		parts = append(parts, main)
		for _, dep := range main.Deps {
			if part := byPath[dep]; part != nil && !part.Standard {
				parts = append(parts, part)
			}
		}
	} else {
		p.Problem = "go list found no test binary"
	}
	p.Modules = moduleVersions(parts)
	var helpers syntax.Traits
	for _, part := range parts {
		if part.Error != nil {
			p.Problem = part.Error.Err
		}
		sources := slices.Concat(part.GoFiles, part.CgoFiles)
		if strings.HasSuffix(part.ImportPath, ".test") {
			continue
		}
		p.UsesC = p.UsesC || part.usesC()
		if slices.Contains(part.Imports, "testing") {
			shared := slices.DeleteFunc(slices.Clone(sources), func(name string) bool { return strings.HasSuffix(name, "_test.go") })
			helpers = helpers.With(syntax.TraitsOfFiles(under(part.Dir, shared)))
		}
		if dir, ok := workspace.Within(root, part.Dir); ok {
			p.Inputs = append(p.Inputs, Input{
				Dir:      dir,
				GoFiles:  slashed(under(dir, sources)),
				Embedded: slashed(under(dir, part.EmbedFiles)),
				Foreign:  part.usesC() || len(part.SFiles) > 0,
			})
		}
	}
	for i := range p.Benchmarks {
		p.Benchmarks[i].Traits = p.Benchmarks[i].With(helpers)
	}
	return p
}

// Check compiles packages without linking them, and sets Problem on those
// that fail.
func (b *Builder) Check(ctx context.Context, packages []*Package) error {
	byDir := map[string][]string{}
	for _, p := range packages {
		byDir[p.from] = append(byDir[p.from], p.ImportPath)
	}
	for dir, paths := range byDir {
		all, err := b.goList(ctx, dir, append([]string{"-deps", "-export", "-json=ImportPath,Deps,Error"}, paths...)...)
		if err != nil {
			return err
		}
		problems := map[string]string{}
		for _, entry := range all { // dependencies come first
			if entry.Error != nil {
				problems[entry.ImportPath] = entry.Error.Err
			}
			for _, dep := range entry.Deps {
				if problems[dep] != "" {
					problems[entry.ImportPath] = problems[dep]
				}
			}
		}
		for _, p := range packages {
			if problem := problems[p.ImportPath+".test"]; problem != "" {
				p.Problem = problem
			}
		}
	}
	return nil
}

func under(dir string, names []string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(dir, name)
	}
	return paths
}

func slashed(paths []string) []string {
	for i, p := range paths {
		paths[i] = filepath.ToSlash(p)
	}
	return paths
}
