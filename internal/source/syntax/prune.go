package syntax

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
)

// Prune takes out of a test file the declarations that hold the given lines, and all its tests, which no
// comparison runs. Whatever used them then fails to compile in turn, so nothing runs without a part of itself.
// Lines keep their numbers. It returns nil if it can take out none of those lines.
//
// Set-up code always stays. With spareBenchmarks, so does code that has to do with a testing.B.
func Prune(src []byte, lines []int, spareBenchmarks bool) (pruned []byte, benchmarks []string) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", src, parser.SkipObjectResolution|parser.ParseComments)
	if err != nil {
		return nil, nil
	}
	source := files.File(file.Pos())
	text := func(from, to token.Pos) []byte { return src[source.Offset(from):source.Offset(to)] }
	holdsLine := func(node ast.Node) bool {
		return slices.ContainsFunc(lines, func(line int) bool { return source.Line(node.Pos()) <= line && line <= source.Line(node.End()) })
	}
	isBlamed := func(decl ast.Decl) bool { return holdsLine(decl) }
	done, helps := file.FileStart, false
	replace := func(from, to token.Pos, with string) {
		pruned = slices.Concat(pruned, text(done, from), []byte(with), bytes.Repeat([]byte("\n"), bytes.Count(text(from, to), []byte("\n"))))
		done = to
	}
	for _, spec := range file.Imports {
		if silenced := silence(spec); holdsLine(spec) && silenced != string(text(spec.Pos(), spec.End())) {
			replace(spec.Pos(), spec.End(), silenced)
			helps = true
		}
	}
	isSpared := func(decl ast.Decl) bool {
		return mustStay(decl) || spareBenchmarks && bytes.Contains(text(decl.Pos(), decl.End()), []byte("testing.B"))
	}
	for _, decl := range file.Decls {
		fn, isFunction := decl.(*ast.FuncDecl)
		whole := withTypeAndMethods(decl, file)
		unfit := slices.ContainsFunc(whole, isBlamed) && !slices.ContainsFunc(whole, isSpared)
		if !unfit && (!isFunction || !isTest(fn) || isSpared(decl)) {
			continue
		}
		replace(startWithDoc(decl), decl.End(), "")
		helps = helps || unfit
		if isFunction && isBenchmark(fn) {
			benchmarks = append(benchmarks, fn.Name.Name)
		}
	}
	if !helps {
		return nil, nil
	}
	return append(pruned, text(done, file.FileEnd)...), benchmarks
}

// silence keeps a package that is no longer used, for the sake of its init. One that is blamed even then is missing.
func silence(spec *ast.ImportSpec) string {
	if spec.Name != nil && spec.Name.Name == "_" {
		return `_ "testing"`
	}
	return "_ " + spec.Path.Value
}

// mustStay reports whether a declaration works without being used, so that no error would tell of its loss.
func mustStay(decl ast.Decl) bool {
	general, ok := decl.(*ast.GenDecl)
	if !ok {
		return isSetUp(decl)
	}
	return general.Tok == token.IMPORT || slices.ContainsFunc(general.Specs, func(spec ast.Spec) bool {
		value, ok := spec.(*ast.ValueSpec)
		return ok && general.Tok == token.VAR && value.Type == nil && value.Names[0].Name == "_"
	})
}

// withTypeAndMethods returns the declarations that can only be taken out together with this one.
// A type that lost a method might still compile, and quietly stop satisfying an interface.
// So nothing is returned for a method whose type is declared in another file.
func withTypeAndMethods(decl ast.Decl, file *ast.File) []ast.Decl {
	if receiver := receiverOf(decl); receiver != "" {
		at := slices.IndexFunc(file.Decls, func(other ast.Decl) bool { return declaresType(other, receiver) })
		if at < 0 {
			return nil
		}
		decl = file.Decls[at]
	}
	whole := []ast.Decl{decl}
	for _, other := range file.Decls {
		if declaresType(decl, receiverOf(other)) {
			whole = append(whole, other)
		}
	}
	return whole
}

func receiverOf(decl ast.Decl) string {
	if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv != nil && len(fn.Recv.List) > 0 {
		return lastName(fn.Recv.List[0].Type)
	}
	return ""
}

func declaresType(decl ast.Decl, name string) bool {
	general, ok := decl.(*ast.GenDecl)
	return ok && slices.ContainsFunc(general.Specs, func(spec ast.Spec) bool {
		declared, ok := spec.(*ast.TypeSpec)
		return ok && declared.Name.Name == name
	})
}

func isTest(fn *ast.FuncDecl) bool {
	return fn.Recv == nil && slices.ContainsFunc([]string{"Test", "Example", "Fuzz"}, func(prefix string) bool {
		return strings.HasPrefix(fn.Name.Name, prefix)
	})
}

// startWithDoc takes in the comment, where a directive would be left with nothing to apply to.
func startWithDoc(decl ast.Decl) token.Pos {
	var doc *ast.CommentGroup
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		doc = decl.Doc
	case *ast.GenDecl:
		doc = decl.Doc
	}
	if doc != nil {
		return doc.Pos()
	}
	return decl.Pos()
}
