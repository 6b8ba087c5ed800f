package mechanism

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/contend/contend/internal/source/syntax"
)

// The mechanisms that show only between two revisions.
const (
	TypeGrowth      = "type-growth"
	LostInlining    = "lost-inlining"
	BoundsCheck     = "bounds-check"
	RepeatedCall    = "repeated-call"
	LostShortcut    = "lost-shortcut"
	Dependency      = "dependency"
	LostParallelism = "lost-parallelism"
)

// A Change is a line of the new revision whose cost grew.
type Change struct {
	Use
	Changes *syntax.Changes
}

// before is the line's function in the old revision, or nil.
func (c Change) before() *syntax.Spot {
	if c.code() == nil {
		return nil
	}
	return c.Changes.Earlier(c.code())
}

// GrownType finds a type that the line allocates, and that the change made larger.
func (c Change) GrownType() (Advice, bool) {
	code, before := c.code(), c.before()
	if before == nil {
		return Advice{}, false
	}
	for _, e := range syntax.OnLine[ast.Expr](code) {
		t := allocatedType(code.TypeOf(e))
		for _, old := range syntax.InFunction[ast.Expr](before) {
			was := allocatedType(before.TypeOf(old))
			if same(old, e) && before.TypeName(was) == code.TypeName(t) &&
				syntax.Sizeof(t) > syntax.Sizeof(was) && syntax.Sizeof(was) > 0 {
				return adviseGrownType(code, t, was), true
			}
		}
	}
	return Advice{}, false
}

// GrownBuffer finds a make on a changed line, for objects that grew in size but not in number.
func (c Change) GrownBuffer() (Advice, bool) {
	made := c.callOf("make")
	if made == nil || len(made.Args) < 2 || !c.Changes.Touched(c.At().File, c.At().Line) {
		return Advice{}, false
	}
	return advice(quote(made)+" asks for more than it did",
		"Bring %s down to what is used, or reuse the buffer between calls.", quote(made.Args[len(made.Args)-1])), true
}

// allocatedType is the type whose size decides that of a pointer's, slice's or map's memory.
func allocatedType(t types.Type) types.Type {
	if container, ok := t.Underlying().(interface{ Elem() types.Type }); ok && !is[*types.Array](t) {
		return container.Elem()
	}
	return t
}

func adviseGrownType(code *syntax.Spot, t, was types.Type) Advice {
	name, size, oldSize := code.TypeName(t), syntax.Sizeof(t), syntax.Sizeof(was)
	what := fmt.Sprintf("the type `%s` grew from %d B to %d B", name, oldSize, size)
	fields, ok := t.Underlying().(*types.Struct)
	oldFields, wasStruct := was.Underlying().(*types.Struct)
	if !ok || !wasStruct {
		return advice(what, "Bring `%s` back to %d B.", name, oldSize)
	}
	oldSizes := map[string]int64{}
	for field := range oldFields.Fields() {
		oldSizes[field.Name()] = syntax.Sizeof(field.Type())
	}
	var grown []string
	var packed int64
	for field := range fields.Fields() {
		packed += syntax.Sizeof(field.Type())
		if syntax.Sizeof(field.Type()) > oldSizes[field.Name()] {
			grown = append(grown, fmt.Sprintf("`%s` (%s)", field.Name(), code.DeclaredAt(field)))
		}
	}
	if len(grown) > 0 {
		what += ", with the field " + strings.Join(grown, " and ")
	}
	if packed <= oldSize {
		return advice(what,
			"Order the fields of `%s` from the largest to the smallest: without padding they fit in %d B.",
			name, oldSize)
	}
	return advice(what, "Bring `%s` back to %d B: narrow its fields, or move those that are seldom used "+
		"into a struct of their own.", name, oldSize)
}

// LostInlining reports whether the line's function is no longer inlined.
func (c Change) LostInlining() (Advice, bool) {
	if c.code() == nil {
		return Advice{}, false
	}
	obstacle, lost := c.Changes.LostInlining(c.code())
	what := fmt.Sprintf("the compiler no longer inlines %s (%s)", c.At().Short(), obstacle)
	if !strings.Contains(obstacle, "exceeds budget") {
		return advice(what, "Take what keeps it from being inlined out of %s.", c.At().Short()), lost
	}
	return advice(what, "Bring %s back within the inlining budget: keep only its usual path there, "+
		"and move the rest into a function of its own.", c.At().Short()), lost
}

// NewBoundsCheck reports whether the line is in a loop, and has a check that its function did not need before.
func (c Change) NewBoundsCheck() (Advice, bool) {
	if !c.inLoop() || c.Changes.NewBoundsChecks(c.code()) == 0 || !c.code().ChecksBounds() {
		return Advice{}, false
	}
	var indexed []string
	for _, element := range syntax.OnLine[*ast.IndexExpr](c.code()) {
		if !slices.Contains(indexed, quote(element.X)) {
			indexed = append(indexed, quote(element.X))
		}
	}
	names := "the slice"
	if len(indexed) > 0 {
		names = strings.Join(indexed, " and ")
	}
	return advice("the compiler now checks bounds each time round the loop",
		"Let the compiler see that the index fits %s: test its length in the loop's condition, "+
			"or reslice it to the loop's bound beforehand.", names), true
}

// RepeatedCall finds a call on the line that the function now makes more often with the same arguments.
func (c Change) RepeatedCall() (Advice, bool) {
	call := c.call()
	if call == nil || c.before() == nil {
		return Advice{}, false
	}
	count := func(in *syntax.Spot) int {
		return len(slices.DeleteFunc(syntax.InFunction[*ast.CallExpr](in), func(other *ast.CallExpr) bool {
			return !same(other, call)
		}))
	}
	now, was := count(c.code()), count(c.before())
	return advice(fmt.Sprintf("%s is now written %d times in this function", quote(call), now),
		"If its result does not change, call %s once and keep the result.", quote(call)), now > max(was, 1)
}

// LostShortcut finds an early return that the change removed, and that could have skipped the line.
func (c Change) LostShortcut() (Advice, bool) {
	before := c.before()
	tests, oldTests := syntax.InFunction[*ast.IfStmt](c.code()), syntax.InFunction[*ast.IfStmt](before)
	if len(tests) >= len(oldTests) {
		return Advice{}, false
	}
	// The line must have been there, and after the test.
	text := strings.TrimSpace(c.code().Text(c.At().Line))
	start, end := before.Extent()
	for end >= start && strings.TrimSpace(before.Text(end)) != text {
		end--
	}
	for _, old := range oldTests {
		kept := slices.ContainsFunc(tests, func(test *ast.IfStmt) bool { return same(test.Cond, old.Cond) })
		if !kept && leaves(old.Body) && before.LineOf(old) < end &&
			!strings.Contains(types.ExprString(old.Cond), "err") {
			return advice("the change removed the early exit under "+quote(old.Cond),
				"Restore the test of %s, which skipped this work.", quote(old.Cond)), true
		}
	}
	return Advice{}, false
}

// AddedWork words a growth that no mechanism explains, by what the change did to the line.
func (c Change) AddedWork() string {
	code, call := c.code(), c.call()
	if code == nil {
		return "Look for what makes " + c.At().Short() + " run more often, or on more data."
	}
	isNew := func(call *ast.CallExpr) bool {
		return !slices.ContainsFunc(syntax.WithClosures[*ast.CallExpr](c.before()), func(old *ast.CallExpr) bool {
			return same(old.Fun, call.Fun)
		})
	}
	loops, edit := code.Loops(), c.Changes.Of(code)
	name, at, usesChanged := c.Changes.ChangedValue(code)
	switch {
	case usesChanged && !edit.Edited:
		return fmt.Sprintf("The function is as it was, but `%s` changed at %s: see whether it must.", name, at)
	case !edit.Edited:
		return "The function is as it was: look for what now calls it more often, or gives it more data."
	case call != nil && isNew(call) && len(loops) > 0:
		return fmt.Sprintf("The call %s is new: move it out of the loop, or make it only when its result is needed.",
			quote(call))
	case call != nil && isNew(call):
		return fmt.Sprintf("The call %s is new: keep its result, or make it only when that is needed.", quote(call))
	case len(loops) > 0 && c.Changes.Touched(c.At().File, code.LineOf(loops[len(loops)-1])):
		return fmt.Sprintf("The loop on line %d changed: have it go round fewer times, or do less each time.",
			code.LineOf(loops[len(loops)-1]))
	case call != nil:
		return fmt.Sprintf("Since the edit, %s runs more often or on more data: call it less.", quote(call))
	}
	return "The edit made the function's own computation longer. No cheaper way is known: " +
		"compare it with the old version."
}

// BlockingCall words the remedy for a line that waits longer than it did.
func (c Change) BlockingCall() string {
	switch {
	case c.calls("time.Sleep"):
		return fmt.Sprintf("Wait for the event itself, on a channel or a condition, in place of %s.", c.called())
	case c.calls("runtime."):
		return "Wait less long, or less often, for the timer on this line."
	case c.inLoop():
		return fmt.Sprintf("Call %s once after the loop, or for a batch, or make the calls concurrently.", c.called())
	}
	return fmt.Sprintf("Call %s once for a batch of operations, or on a goroutine that no operation waits for.",
		c.called())
}
