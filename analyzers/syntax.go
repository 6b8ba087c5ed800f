package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"
)

// each yields the nodes of one type at or below cur.
func each[N ast.Node](cur cursor) iter.Seq2[cursor, N] {
	return func(yield func(cursor, N) bool) {
		var kind N
		for at := range cur.Preorder(kind) {
			if !yield(at, at.Node().(N)) {
				return
			}
		}
	}
}

// has reports whether a node at or below root matches.
func has[N ast.Node](root ast.Node, match func(N) bool) bool {
	if root == nil {
		return false
	}
	for n := range ast.Preorder(root) {
		if n, ok := n.(N); ok && match(n) {
			return true
		}
	}
	return false
}

func is[N ast.Node](n ast.Node) bool { _, ok := n.(N); return ok }

func within(pos token.Pos, n ast.Node) bool { return n != nil && n.Pos() <= pos && pos < n.End() }

// A function is a declaration or a literal.
type function struct {
	cursor
	body *ast.BlockStmt
	name string // empty for a literal
}

func functionAt(cur cursor) function {
	if decl, ok := cur.Node().(*ast.FuncDecl); ok {
		return function{cur, decl.Body, decl.Name.Name}
	}
	return function{cur, cur.Node().(*ast.FuncLit).Body, ""}
}

func functions(cur cursor) iter.Seq[function] {
	return func(yield func(function) bool) {
		for at := range cur.Preorder((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
			if fn := functionAt(at); fn.body != nil && !yield(fn) {
				return
			}
		}
	}
}

// around is the innermost function that holds cur.
func around(cur cursor) (function, bool) {
	for at := range cur.Parent().Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		return functionAt(at), true
	}
	return function{}, false
}

// owns reports whether cur is in fn, and not in a literal inside it.
func (fn function) owns(cur cursor) bool {
	inner, _ := around(cur)
	return inner.cursor == fn.cursor
}

// parents yields the nodes around cur, up to its function.
func parents(cur cursor) iter.Seq[cursor] {
	return func(yield func(cursor) bool) {
		for at := range cur.Parent().Enclosing() {
			if is[*ast.FuncLit](at.Node()) || is[*ast.FuncDecl](at.Node()) || !yield(at) {
				return
			}
		}
	}
}

func loopBody(n ast.Node) *ast.BlockStmt {
	switch loop := n.(type) {
	case *ast.ForStmt:
		return loop.Body
	case *ast.RangeStmt:
		return loop.Body
	}
	return nil
}

// loopAround is the innermost loop of cur's function whose body holds cur.
func loopAround(cur cursor) (cursor, bool) {
	for at := range parents(cur) {
		if body := loopBody(at.Node()); body != nil && within(cur.Node().Pos(), body) {
			return at, true
		}
	}
	return cursor{}, false
}

// assignments yields each target of an assignment or a declaration, and its value.
func assignments(n ast.Node) iter.Seq2[ast.Expr, ast.Expr] {
	return func(yield func(target, value ast.Expr) bool) {
		var targets, values []ast.Expr
		switch n := n.(type) {
		case *ast.AssignStmt:
			targets, values = n.Lhs, n.Rhs
		case *ast.ValueSpec:
			for _, name := range n.Names {
				targets = append(targets, name)
			}
			values = n.Values
		}
		for i, target := range targets {
			var value ast.Expr
			if len(values) > 0 {
				value = values[min(i, len(values)-1)]
			}
			if !yield(ast.Unparen(target), value) {
				return
			}
		}
	}
}

func assigns(root ast.Node, match func(target, value ast.Expr) bool) bool {
	return has(root, func(n *ast.AssignStmt) bool {
		for target, value := range assignments(n) {
			if match(target, value) {
				return true
			}
		}
		return false
	})
}

// operand is what e selects from, indexes, slices, asserts or points through.
func operand(e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return e.X
	case *ast.SelectorExpr:
		return e.X
	case *ast.IndexExpr:
		return e.X
	case *ast.SliceExpr:
		return e.X
	case *ast.StarExpr:
		return e.X
	case *ast.TypeAssertExpr:
		return e.X
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return e.X
		}
	}
	return nil
}

func withoutAddress(e ast.Expr) ast.Expr {
	if address, ok := ast.Unparen(e).(*ast.UnaryExpr); ok && address.Op == token.AND {
		return ast.Unparen(address.X)
	}
	return ast.Unparen(e)
}

// calledName is the last word of what a call calls, even of a function value.
func calledName(call *ast.CallExpr) string {
	switch fun := ast.Unparen(call.Fun).(type) {
	case *ast.Ident:
		return fun.Name
	case *ast.SelectorExpr:
		return fun.Sel.Name
	}
	return ""
}

// elements are the values in a composite literal, or in the one that e points to.
func elements(e ast.Expr) (values []ast.Expr) {
	if lit, ok := withoutAddress(e).(*ast.CompositeLit); ok {
		for _, value := range lit.Elts {
			if pair, ok := value.(*ast.KeyValueExpr); ok {
				value = pair.Value
			}
			values = append(values, value)
		}
	}
	return values
}

func clauses(sel *ast.SelectStmt) (all []*ast.CommClause) {
	for _, clause := range sel.Body.List {
		all = append(all, clause.(*ast.CommClause))
	}
	return all
}

// receivedFrom is the channel of a case that receives.
func receivedFrom(clause *ast.CommClause) ast.Expr {
	switch comm := clause.Comm.(type) {
	case *ast.ExprStmt:
		return ast.Unparen(comm.X).(*ast.UnaryExpr).X
	case *ast.AssignStmt:
		return ast.Unparen(comm.Rhs[0]).(*ast.UnaryExpr).X
	}
	return nil
}

// selectOf is the select of which cur's operation is a case.
func selectOf(cur cursor) (cursor, bool) {
	for at := range parents(cur) {
		if clause, ok := at.Node().(*ast.CommClause); ok && within(cur.Node().Pos(), clause.Comm) {
			return at.Parent().Parent(), true
		}
	}
	return cursor{}, false
}

func isGlobal(v *types.Var) bool { return v.Pkg() != nil && v.Parent() == v.Pkg().Scope() }

func pointee(t types.Type) types.Type {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		return p.Elem()
	}
	return t
}

// typeName is the path and name of t, or of what it points to.
func typeName(t types.Type) string {
	if named, ok := types.Unalias(pointee(t)).(*types.Named); ok {
		if named.Obj().Pkg() == nil {
			return named.Obj().Name()
		}
		return named.Obj().Pkg().Path() + "." + named.Obj().Name()
	}
	return ""
}

func underlies[T types.Type](t types.Type) bool {
	if t == nil {
		return false
	}
	_, ok := t.Underlying().(T)
	return ok
}

func oneOf[T comparable](value T, set ...T) bool { return slices.Contains(set, value) }

const (
	contextType = "context.Context"
	requestType = "net/http.Request"
	writerType  = "net/http.ResponseWriter"
)
