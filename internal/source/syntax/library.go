// Package syntax answers questions about Go source: what a package's benchmarks
// use, and what stands behind a stack frame.
//
// Most answers go by names, and err toward counting a declaration as used. Types
// and the compiler's diagnostics are loaded when first asked for; see [Library.Compiler].
// Source that is missing, or that no longer has a frame's function at the frame's
// line, gives no answer.
package syntax

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const maxFileSize = 4 << 20

// A Library finds and parses files.
type Library struct {
	// Compiler, if set, gives the types of imports and the compiler's diagnostics.
	// Without it, only a package's own types are known.
	Compiler Compiler

	locate func(name string) string
	set    *token.FileSet
	files  map[string]*file
	spots  map[spotKey]*Spot
	builds map[buildKey]*build
	units  map[*file]*unit
}

type spotKey struct {
	function, name string
	line           int
}

// New returns a library that asks locate where a frame's file is on this machine.
func New(locate func(name string) string) *Library {
	return &Library{
		locate: locate, set: token.NewFileSet(), files: map[string]*file{}, spots: map[spotKey]*Spot{},
		builds: map[buildKey]*build{}, units: map[*file]*unit{},
	}
}

// Near returns a library for profiles taken elsewhere. A file that is not at its
// recorded path is looked for below dir, by ever shorter ends of that path.
func Near(dir string) *Library {
	return New(func(name string) string {
		if _, err := os.Stat(name); err == nil && filepath.IsAbs(name) {
			return name
		}
		for rest, more := name, true; more; _, rest, more = strings.Cut(rest, "/") {
			if _, err := os.Stat(filepath.Join(dir, rest)); err == nil && filepath.IsLocal(rest) {
				return filepath.Join(dir, rest)
			}
		}
		return ""
	})
}

type file struct {
	set    *token.FileSet
	syntax *ast.File
	lines  []string
}

func (l *Library) file(name string) *file {
	f, tried := l.files[name]
	if !tried {
		f = parse(l.set, l.locate(name))
		l.files[name] = f
	}
	return f
}

func parse(set *token.FileSet, name string) *file {
	// A profile may name any path at all.
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize || path.Ext(name) != ".go" {
		return nil
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return nil
	}
	f := &file{set: set, lines: strings.Split(string(data), "\n")}
	if f.syntax, err = parser.ParseFile(f.set, name, data, parser.SkipObjectResolution); err != nil {
		return nil
	}
	return f
}

func (f *file) line(pos token.Pos) int { return f.set.PositionFor(pos, false).Line }

func (f *file) spans(n ast.Node, line int) bool {
	return f.line(n.Pos()) <= line && line <= f.line(n.End())
}

// A Spot is a line within a function.
type Spot struct {
	*file
	library *Library
	name    string
	at      int
	body    *ast.BlockStmt
	whole   ast.Node
	decl    *ast.FuncDecl // nil for a closure at the top level
}

// At finds a line of a function, which is named as the runtime names it.
func (l *Library) At(function, name string, line int) (*Spot, bool) {
	key := spotKey{function, name, line}
	s, tried := l.spots[key]
	if !tried {
		s = l.find(function, name, line)
		l.spots[key] = s
	}
	return s, s != nil
}

func (l *Library) find(function, name string, line int) *Spot {
	f := l.file(name)
	if f == nil {
		return nil
	}
	words := strings.FieldsFunc(function, func(r rune) bool { return strings.ContainsRune(".[-", r) })
	// Closures end in func1 or, once inlined, in a bare number.
	last := function[strings.LastIndex(function, ".")+1:]
	closure := strings.Trim(strings.TrimPrefix(last, "func"), "0123456789") == ""
	s := &Spot{file: f, library: l, name: name, at: line}
	ast.Inspect(f.syntax, func(n ast.Node) bool {
		if n == nil || !f.spans(n, line) {
			return false
		}
		switch n := n.(type) {
		case *ast.FuncDecl:
			if !slices.Contains(words, n.Name.Name) || n.Body == nil {
				return false
			}
			s.body, s.whole, s.decl = n.Body, n, n
		case *ast.FuncLit:
			if closure {
				s.body, s.whole = n.Body, n
			}
		}
		return true
	})
	if s.body == nil {
		return nil
	}
	return s
}

// around finds the declared function that holds a line, or nil.
func (l *Library) around(name string, line int) *Spot {
	f := l.file(name)
	if f == nil {
		return nil
	}
	for _, decl := range f.syntax.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil && f.spans(fn, line) {
			return &Spot{file: f, library: l, name: name, at: line, body: fn.Body, whole: fn, decl: fn}
		}
	}
	return nil
}

// siblings lists the Go files in a file's folder, itself included.
func (l *Library) siblings(name string) (names []string) {
	entries, _ := os.ReadDir(filepath.Dir(l.locate(name)))
	for _, entry := range entries {
		if sibling := path.Join(path.Dir(name), entry.Name()); l.file(sibling) != nil {
			names = append(names, sibling)
		}
	}
	return names
}

// Place returns the spot's file and line.
func (s *Spot) Place() Place { return Place{s.name, s.at} }

// A Place is a line of a file, which is named as in a stack frame.
type Place struct {
	File string
	Line int
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Declared is the name of the declared function that holds the spot, as the
// runtime writes it but without the package. It is empty for a closure at the top level.
func (s *Spot) Declared() string {
	switch {
	case s.decl == nil:
		return ""
	case s.decl.Recv == nil || len(s.decl.Recv.List) == 0:
		return s.decl.Name.Name
	}
	receiver := s.decl.Recv.List[0].Type
	if _, pointer := receiver.(*ast.StarExpr); pointer {
		return "(*" + lastName(receiver) + ")." + s.decl.Name.Name
	}
	return lastName(receiver) + "." + s.decl.Name.Name
}

// Extent returns the first and last lines of the function.
func (s *Spot) Extent() (first, last int) { return s.line(s.whole.Pos()), s.line(s.whole.End()) }

// Trim drops from a closure's name, given without its package, the functions
// that its own was inlined into.
func (s *Spot) Trim(name string) string {
	if s.decl == nil {
		return name
	}
	parts := strings.Split(strings.ReplaceAll(name, "[...]", "[]"), ".")
	at := slices.IndexFunc(parts, func(part string) bool { return strings.TrimSuffix(part, "[]") == s.decl.Name.Name })
	if s.decl.Recv != nil {
		at--
	}
	return strings.ReplaceAll(strings.Join(parts[max(at, 0):], "."), "[]", "[...]")
}

// Text returns a line of the file.
func (s *Spot) Text(line int) string {
	if line < 1 || line > len(s.lines) {
		return ""
	}
	return strings.TrimRight(s.lines[line-1], " \t\r")
}

// each visits the nodes of one type, but not those in closures.
func each[T ast.Node](root ast.Node, visit func(T)) {
	ast.Inspect(root, func(n ast.Node) bool {
		if node, ok := n.(T); ok {
			visit(node)
		}
		_, closure := n.(*ast.FuncLit)
		return !closure
	})
}

// calleeName is the last name before a call's parenthesis.
func calleeName(call *ast.CallExpr) string { return lastName(call.Fun) }

func lastName(e ast.Expr) string {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	case *ast.IndexExpr:
		return lastName(e.X)
	case *ast.IndexListExpr:
		return lastName(e.X)
	case *ast.StarExpr:
		return lastName(e.X)
	}
	return ""
}
