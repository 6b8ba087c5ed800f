package syntax

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// The functions of this file take a nil Spot for source that is missing, and then find nothing.

// OnLine returns the nodes of one type that reach the spot's line, each before those within it.
func OnLine[T ast.Node](s *Spot) []T {
	return slices.DeleteFunc(InFunction[T](s), func(n T) bool { return !s.spans(n, s.at) })
}

// InFunction returns the nodes of one type in the spot's function, but not those within its closures.
func InFunction[T ast.Node](s *Spot) []T {
	if s == nil {
		return nil
	}
	return Within[T](s.body)
}

// Within returns the nodes of one type below a root, but not those within closures.
func Within[T ast.Node](root ast.Node) (nodes []T) {
	each(root, func(n T) { nodes = append(nodes, n) })
	return nodes
}

// LineOf returns the line on which a node starts.
func (s *Spot) LineOf(n ast.Node) int { return s.line(n.Pos()) }

// Parent returns the node that directly holds one of the function's.
func (s *Spot) Parent(child ast.Node) (parent ast.Node) {
	each(s.body, func(n ast.Node) {
		// Nodes come before those within them, so the last that holds the child is the nearest.
		if _, paren := n.(*ast.ParenExpr); !paren && n != child && holds(n, child) {
			parent = n
		}
	})
	return parent
}

func holds(n, child ast.Node) bool {
	if n.Pos() > child.Pos() || n.End() < child.End() {
		return false
	}
	return slices.Contains(slices.Collect(ast.Preorder(n)), child)
}

// Loops returns the loops around the line, the outermost first. A benchmark's own loop is left out.
func (s *Spot) Loops() (loops []ast.Stmt) {
	for _, stmt := range OnLine[ast.Stmt](s) {
		switch loop := stmt.(type) {
		case *ast.RangeStmt:
			if types.ExprString(loop.X) != "b.N" {
				loops = append(loops, loop)
			}
		case *ast.ForStmt:
			bound, _ := loop.Cond.(*ast.BinaryExpr)
			if !drivesBenchmark(loop.Cond) && (bound == nil || types.ExprString(bound.Y) != "b.N") {
				loops = append(loops, loop)
			}
		}
	}
	return loops
}

// CalleeName is the last name before a call's parenthesis.
func CalleeName(call *ast.CallExpr) string { return calleeName(call) }

var stringLiteral = regexp.MustCompile("\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`")

// closureLiteral is how go/types writes a closure.
var closureLiteral = regexp.MustCompile(`\(func\(.*? literal\)`)

// Code writes an expression for a sentence. Long strings are left out: they say little, and may be secrets.
func Code(e ast.Expr) string {
	code := Abridge(closureLiteral.ReplaceAllString(types.ExprString(e), "func…"))
	if call, ok := e.(*ast.CallExpr); ok && strings.HasSuffix(code, "…") {
		return shorten(Code(call.Fun) + "(…)")
	}
	return code
}

// Abridge is like Code, for text.
func Abridge(code string) string {
	const longestString = 10 // with its quotes
	return shorten(stringLiteral.ReplaceAllStringFunc(code, func(literal string) string {
		if len(literal) > longestString || literal[0] == '`' {
			return `"…"`
		}
		return literal
	}))
}

func shorten(code string) string {
	const most = 60
	if runes := []rune(code); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return code
}
