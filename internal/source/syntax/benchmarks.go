package syntax

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Benchmark is a top-level benchmark function.
type Benchmark struct {
	Name string
	File string // without its folder
	// Digest covers the function, the test code that it uses, TestMain and the
	// tests' init functions, without comments or formatting.
	Digest [sha256.Size]byte
	Traits
}

type declaration struct {
	tokens string
	uses   []string
	traits Traits
}

// Read lists the benchmarks in the given test files, in order. If a file does
// not parse, it returns the error beside what it could read.
func Read(paths []string) ([]Benchmark, error) {
	declared := map[string][]*declaration{}
	var names, files []string
	var errs []error
	for _, path := range paths {
		src, err := os.ReadFile(path)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		fset := token.NewFileSet()
		file, err := parser.ParseFile(fset, path, src, parser.SkipObjectResolution)
		if err != nil {
			errs = append(errs, err)
		}
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && isBenchmark(fn) && !slices.Contains(names, fn.Name.Name) {
				names, files = append(names, fn.Name.Name), append(files, filepath.Base(path))
			}
			if err == nil {
				index(declared, decl, func(n ast.Node) []byte {
					return src[fset.Position(n.Pos()).Offset:fset.Position(n.End()).Offset]
				})
			}
		}
	}
	benchmarks := make([]Benchmark, len(names))
	for i, name := range names {
		benchmarks[i] = describe(name, declared)
		benchmarks[i].File = files[i]
	}
	return benchmarks, errors.Join(errs...)
}

func isBenchmark(fn *ast.FuncDecl) bool {
	rest, ok := strings.CutPrefix(fn.Name.Name, "Benchmark")
	next, _ := utf8.DecodeRuneInString(rest)
	return ok && fn.Recv == nil && !unicode.IsLower(next)
}

// index files a declaration under the names by which other code reaches it.
func index(declared map[string][]*declaration, decl ast.Decl, source func(ast.Node) []byte) {
	add := func(node ast.Node, names ...*ast.Ident) {
		d := &declaration{traits: traitsOf(node)}
		d.tokens, d.uses = tokenize(source(node))
		for _, name := range names {
			if name.Name != "_" {
				declared[name.Name] = append(declared[name.Name], d)
			}
		}
	}
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Recv == nil || len(decl.Recv.List) == 0 {
			add(decl, decl.Name)
			return
		}
		// A method counts as used with its type, as an interface may call it.
		for node := range ast.Preorder(decl.Recv.List[0].Type) {
			if receiver, ok := node.(*ast.Ident); ok {
				add(decl, receiver)
				return
			}
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				add(spec, spec.Name)
			case *ast.ValueSpec:
				if decl.Tok == token.CONST && len(spec.Values) == 0 {
					add(decl, spec.Names...) // its value comes from its place in the group
				} else {
					add(spec, spec.Names...)
				}
			}
		}
	}
}

func tokenize(src []byte) (tokens string, identifiers []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(src)), src, nil, 0)
	var text strings.Builder
	previous := token.ILLEGAL
	for {
		_, tok, literal := s.Scan()
		if tok == token.EOF {
			return text.String(), identifiers
		}
		if tok == token.IDENT && previous != token.PERIOD {
			identifiers = append(identifiers, literal)
		}
		// Semicolons and commas come and go as lines are wrapped.
		if previous = tok; tok != token.SEMICOLON && tok != token.COMMA {
			fmt.Fprintf(&text, "%d%s ", tok, literal)
		}
	}
}

func describe(name string, declared map[string][]*declaration) Benchmark {
	b := Benchmark{Name: name}
	for _, d := range reachable(declared, name) {
		b.Traits = b.With(d.traits)
	}
	var parts []string
	for _, d := range reachable(declared, append([]string{name}, setUpFunctions...)...) {
		parts = append(parts, d.tokens)
	}
	slices.Sort(parts)
	b.Digest = sha256.Sum256([]byte(strings.Join(parts, "\n")))
	return b
}

func reachable(declared map[string][]*declaration, roots ...string) (found []*declaration) {
	seen := map[string]bool{}
	for queue := roots; len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !seen[name] {
			seen[name] = true
			for _, d := range declared[name] {
				found, queue = append(found, d), append(queue, d.uses...)
			}
		}
	}
	return found
}

// setUpFunctions run before any benchmark, though none calls them.
var setUpFunctions = []string{"TestMain", "init"}

// SetsUp reports whether a test file holds code that runs before every benchmark.
func SetsUp(path string) bool {
	file, _ := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	return file != nil && slices.ContainsFunc(file.Decls, isSetUp)
}

func isSetUp(decl ast.Decl) bool {
	fn, ok := decl.(*ast.FuncDecl)
	return ok && fn.Recv == nil && slices.Contains(setUpFunctions, fn.Name.Name)
}
