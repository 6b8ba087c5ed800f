package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// BenchLoop reports a benchmark that does not measure what it seems to.
var BenchLoop = newCheck("benchloop", `report a benchmark that ignores b.N, uses it as a size, discards a pure result, or sorts sorted data

Each gives a figure that says nothing about the code. Write "for b.Loop()" around work of a
fixed size, which also keeps results alive, and restore the input on each turn.`, checkBenchLoop, new(vanishes))

// A benchmark is a function with its *testing.B.
type benchmark struct {
	*checker
	fn function
	b  *types.Var
}

func checkBenchLoop(c *checker) {
	pure := c.findPure()
	for fn := range functions(c.root) {
		inputs := c.inputs(fn)
		i := slices.IndexFunc(inputs, func(v *types.Var) bool { return oneOf(typeName(v.Type()), "testing.B", "testing.PB") })
		if i < 0 {
			continue
		}
		b := benchmark{c, fn, inputs[i]}
		if b.isEntry() {
			b.checkCounts()
		}
		b.checkSize()
		for _, loop := range b.loops() {
			b.checkDiscards(loop, pure)
			b.checkSorts(loop)
		}
	}
}

// isEntry reports a function that the testing package calls.
func (b benchmark) isEntry() bool {
	if b.fn.name != "" {
		obj := b.object(b.fn)
		return strings.HasPrefix(b.fn.name, "Benchmark") && len(b.inputs(b.fn)) == 1 && len(b.callers[obj]) == 0 && b.inTest(obj.Pos())
	}
	call, ok := b.fn.Parent().Node().(*ast.CallExpr)
	return ok && oneOf(b.called(call), "(*testing.B).Run", "(*testing.B).RunParallel")
}

func (b benchmark) checkCounts() {
	if b.mayCount(b.b, 0) || !has(b.fn.body, func(call *ast.CallExpr) bool { return !b.isTimerCall(call) }) || b.pass.Pkg.Path() == "testing_test" {
		return
	}
	head := b.fn.Node()
	if decl, ok := head.(*ast.FuncDecl); ok {
		head = decl.Name
	}
	if typeName(b.b.Type()) == "testing.PB" {
		b.report(head, "this function never calls pb.Next, so its time is divided by a count that it did not run; put the work in for pb.Next()")
	} else {
		b.report(head, "this benchmark ignores b.N, so its time is divided by a count that it did not run; put the work in for b.Loop()")
	}
}

// mayCount reports whether v, a *testing.B or *testing.PB, can learn its count or has no need to.
func (c *code) mayCount(v *types.Var, depth int) bool {
	return slices.ContainsFunc(c.uses[v], func(use cursor) bool {
		switch parent := use.Parent().Node().(type) {
		case *ast.SelectorExpr:
			return oneOf(parent.Sel.Name, "N", "Loop", "Next", "Run", "RunParallel", "ReportMetric") ||
				strings.HasPrefix(parent.Sel.Name, "Skip") && len(conditions(use)) == 0
		case *ast.CallExpr:
			i := c.operandIndex(parent, v)
			if fn, ok := c.target(parent); ok && depth < 3 && c.parameter(fn, i) != nil {
				return c.mayCount(c.parameter(fn, i), depth+1)
			}
			// Only the concrete type has N.
			sig, ok := c.TypeOf(parent.Fun).(*types.Signature)
			i -= len(c.operands(parent)) - len(parent.Args)
			return !ok || i < 0 || i >= sig.Params().Len() || !underlies[*types.Interface](sig.Params().At(i).Type()) || typeName(sig.Params().At(i).Type()) == ""
		}
		return true
	})
}

func (c *code) isTimerCall(call *ast.CallExpr) bool {
	return strings.HasPrefix(c.called(call), "(*testing.")
}

func (b benchmark) isN(e ast.Expr) bool {
	sel, ok := b.valueOf(e).(*ast.SelectorExpr)
	return ok && sel.Sel.Name == "N" && b.variable(sel.X) == b.b
}

// loops are those that run once for each operation.
func (b benchmark) loops() (loops []cursor) {
	for cur := range b.fn.Preorder((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		counts := false
		switch loop := cur.Node().(type) {
		case *ast.RangeStmt:
			counts = b.isN(loop.X)
		case *ast.ForStmt:
			test, compares := loop.Cond.(*ast.BinaryExpr)
			call := b.asCall(loop.Cond, "(*testing.B).Loop", "(*testing.PB).Next")
			counts = compares && b.isN(test.Y) || call != nil && b.mentions(call, b.b)
		}
		if counts {
			loops = append(loops, cur)
		}
	}
	return loops
}

func (b benchmark) checkDiscards(loop cursor, pure *purity) {
	// b.Loop keeps results alive.
	if head, ok := loop.Node().(*ast.ForStmt); ok && b.called(head.Cond) == "(*testing.B).Loop" {
		return
	}
	var discarded ast.Expr
	for _, stmt := range loopBody(loop.Node()).List {
		var e ast.Expr
		switch stmt := stmt.(type) {
		case *ast.ExprStmt:
			e = stmt.X
		case *ast.AssignStmt:
			if len(stmt.Rhs) == 1 && !slices.ContainsFunc(stmt.Lhs, func(target ast.Expr) bool { return types.ExprString(target) != "_" }) {
				e = stmt.Rhs[0]
			}
		}
		if call, ok := e.(*ast.CallExpr); ok && discarded == nil && pure.vanishes(call) {
			discarded = call.Fun
		} else if !pure.isIdle(stmt) {
			return // the benchmark may be about this
		}
	}
	if discarded != nil {
		b.reportf(discarded, "the result of %s is discarded, so the compiler can inline it and remove the work; use for b.Loop(), or store the result in a package variable", types.ExprString(discarded))
	}
}

var (
	sortCall  = regexp.MustCompile(`^(sort\.(Sort|Stable|Slice|SliceStable|Ints|Strings|Float64s)|(golang\.org/x/exp/)?slices\.Sort(Func|StableFunc)?)$`)
	sortName  = regexp.MustCompile(`[sS]ort($|[^e])`)
	onPurpose = regexp.MustCompile(`(?i)sorted|ordered|asc|best`)
)

// sorted is what a call sorts in place.
func (c *code) sorted(call *ast.CallExpr) ast.Expr {
	operands := c.operands(call)
	results, _ := c.TypeOf(call).(*types.Tuple)
	sig, _ := c.TypeOf(call.Fun).(*types.Signature)
	if len(operands) == 0 || sig == nil || results.Len() > 0 || sig.Results().Len() > 0 ||
		!sortCall.MatchString(c.called(call)) && (!sortName.MatchString(calledName(call)) || !underlies[*types.Slice](c.TypeOf(operands[0]))) {
		return nil
	}
	if fn, own := c.target(call); own && has(fn.body, func(inner *ast.CallExpr) bool { return oneOf(calledName(inner), "copy", "Clone", "Shuffle") }) {
		return nil
	}
	data := operands[0]
	for {
		inner, ok := ast.Unparen(data).(*ast.CallExpr)
		if !ok || !c.isConversion(inner) && c.called(inner) != "sort.Reverse" {
			return data
		}
		data = inner.Args[0]
	}
}

// checkSorts reports a loop that does nothing but sort the same data.
func (b benchmark) checkSorts(loop cursor) {
	var sort *ast.CallExpr
	for _, stmt := range loopBody(loop.Node()).List {
		if alias, ok := stmt.(*ast.AssignStmt); ok && alias.Tok == token.DEFINE && b.base(alias.Rhs[0]) != nil {
			continue
		}
		do, ok := stmt.(*ast.ExprStmt)
		if !ok || !is[*ast.CallExpr](do.X) {
			return
		}
		switch call := do.X.(*ast.CallExpr); {
		case sort == nil && b.sorted(call) != nil:
			sort = call
		case b.called(call) == "copy" && types.ExprString(call.Args[0]) == types.ExprString(call.Args[1]):
		case !b.isTimerCall(call):
			return
		}
	}
	if sort == nil || b.isNamed(onPurpose) {
		return
	}
	data := b.sorted(sort)
	for v := b.base(data); v != nil && within(v.Pos(), loop.Node()) && b.valueOf(data) != data; v = b.base(data) {
		w, _ := b.lastWrite(v, data.Pos())
		if data = w.value; underlies[*types.Array](b.TypeOf(data)) {
			return // that made a copy
		}
	}
	if v := b.base(data); v != nil && !within(v.Pos(), loop.Node()) && !has(data, func(id *ast.Ident) bool { return b.Uses[id] != nil && within(b.Uses[id].Pos(), loop.Node()) }) {
		b.reportf(sort, "from the second turn on, %s is already sorted, which is the best case and often many times faster; copy unsorted data into it on each turn", types.ExprString(data))
	}
}

// isNamed looks at the names of the benchmark and of those around it.
func (b benchmark) isNamed(pattern *regexp.Regexp) bool {
	for at := range b.fn.Enclosing() {
		switch n := at.Node().(type) {
		case *ast.FuncDecl:
			return pattern.MatchString(strings.ReplaceAll(strings.ToLower(n.Name.Name), "unsorted", ""))
		case *ast.CallExpr:
			if b.called(n) == "(*testing.B).Run" && pattern.MatchString(strings.ReplaceAll(types.ExprString(n.Args[0]), "unsorted", "")) {
				return true
			}
		}
	}
	return false
}
