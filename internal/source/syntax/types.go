package syntax

import (
	"cmp"
	"fmt"
	"go/ast"
	gobuild "go/build"
	"go/constant"
	"go/types"
	"io"
	"math"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/gcexportdata"
)

var sizes = types.SizesFor("gc", runtime.GOARCH)

type buildKey struct {
	dir   string
	tests bool
}

// A build is one folder. Each part is got when first asked for: compiling a large package takes seconds.
type build struct {
	listing     func() Listing
	diagnostics func() diagnostics
}

func (s *Spot) build() *build {
	l, key := s.library, buildKey{path.Dir(s.name), strings.HasSuffix(s.name, "_test.go")}
	if l.builds[key] == nil {
		dir := filepath.Dir(l.locate(s.name))
		l.builds[key] = &build{
			listing: sync.OnceValue(func() Listing {
				if l.Compiler == nil {
					return Listing{}
				}
				return l.Compiler.List(dir, key.tests)
			}),
			diagnostics: sync.OnceValue(func() diagnostics {
				if l.Compiler == nil {
					return diagnostics{}
				}
				name := func(file string) string { return l.nameOf(file, s.name) }
				return readDiagnostics(l.Compiler.Diagnose(dir, key.tests), name)
			}),
		}
	}
	return l.builds[key]
}

// nameOf names a path as stack frames do, given the name of a file from whose folder it may be relative.
func (l *Library) nameOf(file, beside string) string {
	if dir, err := filepath.Abs(filepath.Dir(l.locate(beside))); err == nil && filepath.IsAbs(file) {
		if file, err = filepath.Rel(dir, file); err != nil {
			return ""
		}
	}
	return path.Join(path.Dir(beside), filepath.ToSlash(file))
}

// A unit is a package, type-checked as far as its errors allow.
type unit struct {
	pkg  *types.Package
	info *types.Info
}

func (s *Spot) unit() *unit {
	l := s.library
	if u := l.units[s.file]; u != nil {
		return u
	}
	listing := s.build().listing()
	listed := listing.holding(path.Base(s.name))
	u := &unit{info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{},
		Defs: map[*ast.Ident]types.Object{},
	}}
	files := []*ast.File{s.syntax}
	l.units[s.file] = u
	for _, name := range l.siblings(s.name) {
		if f := l.file(name); f != s.file && s.compilesWith(name, listed) {
			files = append(files, f.syntax)
			l.units[f] = cmp.Or(l.units[f], u)
		}
	}
	config := types.Config{
		Importer:    &importer{library: l, exports: listing.Exports, of: listed, loaded: map[string]*types.Package{}},
		FakeImportC: true, Sizes: sizes, Error: func(error) {},
	}
	u.pkg, _ = config.Check(cmp.Or(s.ImportPath(), s.syntax.Name.Name), l.set, files, u.info)
	return u
}

// holding returns the package that has a file, or one that is empty.
func (l Listing) holding(file string) Listed {
	for _, p := range l.Packages {
		if slices.Contains(slices.Concat(p.GoFiles, p.CgoFiles), file) {
			return p
		}
	}
	return Listed{}
}

// compilesWith guesses from this machine's build constraints where the go command did not list the files.
func (s *Spot) compilesWith(name string, listed Listed) bool {
	if listed.ImportPath != "" {
		return slices.Contains(slices.Concat(listed.GoFiles, listed.CgoFiles), path.Base(name))
	}
	matches, _ := gobuild.Default.MatchFile(filepath.Split(s.library.locate(name)))
	return matches && s.library.file(name).syntax.Name.Name == s.syntax.Name.Name
}

// An importer reads the export data that a build left.
type importer struct {
	library *Library
	exports map[string]string
	of      Listed
	loaded  map[string]*types.Package
}

func (im *importer) Import(importPath string) (*types.Package, error) {
	if importPath == "unsafe" {
		return types.Unsafe, nil
	}
	if p := im.loaded[importPath]; p != nil && p.Complete() {
		return p, nil
	}
	export := im.exports[withoutVariant(cmp.Or(im.of.ImportMap[importPath], importPath))]
	if export == "" {
		return nil, fmt.Errorf("%s was not built", importPath)
	}
	file, err := os.Open(export)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := gcexportdata.NewReader(file) //nolint:staticcheck // before Go 1.28, go list gives an archive
	if err != nil {
		data = io.NewSectionReader(file, 0, math.MaxInt64)
	}
	return gcexportdata.Read(data, im.library.set, im.loaded, importPath)
}

// TypeOf returns the type of an expression in the spot's package. One that is not known is invalid, never nil.
func (s *Spot) TypeOf(e ast.Expr) types.Type {
	if s != nil && e != nil {
		if t := s.unit().info.TypeOf(e); t != nil {
			return t
		}
	}
	return types.Typ[types.Invalid]
}

// TypeName writes a type as the spot's package would.
func (s *Spot) TypeName(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == s.unit().pkg {
			return ""
		}
		return p.Name()
	})
}

// Constant returns the value of a constant expression, and nil for any other.
func (s *Spot) Constant(e ast.Expr) constant.Value { return s.unit().info.Types[e].Value }

// IsType reports whether an expression names a type, so that calling it is a conversion.
func (s *Spot) IsType(e ast.Expr) bool { return s.unit().info.Types[e].IsType() }

// ObjectOf returns what a name or a selector refers to, or nil.
func (s *Spot) ObjectOf(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return s.unit().info.ObjectOf(e)
	case *ast.SelectorExpr:
		return s.unit().info.ObjectOf(e.Sel)
	}
	return nil
}

// DeclaredAt returns where an object of the spot's package, or of one that it imports, is declared.
func (s *Spot) DeclaredAt(object types.Object) Place {
	at := s.set.PositionFor(object.Pos(), false)
	if object.Pkg() == s.unit().pkg {
		at.Filename = filepath.Base(at.Filename)
	}
	return Place{s.library.nameOf(at.Filename, s.name), at.Line}
}

// Sizeof returns the size of a type in bytes, or zero if it depends on one that is not known.
func Sizeof(t types.Type) int64 {
	if !sized(t) {
		return 0
	}
	return max(sizes.Sizeof(t), 0)
}

func sized(t types.Type) bool {
	if _, generic := types.Unalias(t).(*types.TypeParam); generic {
		return false
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() != types.Invalid && t.Info()&types.IsUntyped == 0
	case *types.Tuple:
		return false
	case *types.Array:
		return sized(t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			if !sized(field.Type()) {
				return false
			}
		}
	}
	return true
}

// ResultTypes returns the types that the spot's function returns.
func (s *Spot) ResultTypes() (results []types.Type) {
	t := types.Type(types.Typ[types.Invalid])
	if literal, ok := s.whole.(*ast.FuncLit); ok {
		t = s.TypeOf(literal)
	} else if s.decl != nil {
		t = s.TypeOf(s.decl.Name)
	}
	if signature, ok := t.(*types.Signature); ok {
		for result := range signature.Results().Variables() {
			results = append(results, result.Type())
		}
	}
	return results
}

// ImportPath is that of the spot's package, or empty if it was not compiled.
func (s *Spot) ImportPath() string {
	return withoutVariant(s.build().listing().holding(path.Base(s.name)).ImportPath)
}

// Compiled reports whether the compiler has said anything of the spot's function, so that its silence means something.
func (s *Spot) Compiled() bool {
	_, known := s.inlining()
	return known
}
