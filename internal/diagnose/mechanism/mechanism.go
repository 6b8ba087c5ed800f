// Package mechanism says why a line of code is costly, and what would be cheaper.
//
// A profile's sample shows what runs below the user's line: runtime.growslice, say, or
// fmt.Sprintf. That names the mechanism. The line's syntax and types then give the remedy
// in its own terms, and keep it from advising what the code already does. Without source,
// the remedy is general. Plain computation matches nothing.
//
// A mechanism is one [Mechanism] value, and one entry in the list all.
package mechanism

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/source/syntax"
)

// A Mechanism is a way in which code spends time, for which a cheaper one is known.
type Mechanism struct {
	// Name is as in JSON and in docs/causes.md.
	Name string
	// Saves is the part of its cost that the remedy usually removes.
	Saves float64
	// Allocates says that allocating is the gist of it.
	Allocates bool

	matches func(Use) bool
	advise  func(Use) Advice
}

// Advice words a mechanism for one line.
type Advice struct {
	// What is a clause, as in "`rows` grows as it is appended to".
	What string
	// Remedy is one or more sentences.
	Remedy string
}

// The parts of a cost that remedies save. They were set by the fixes in docs/causes.md.
const (
	savesAll    = 1.0 // the work is not done at all
	savesMost   = 0.9 // a much cheaper way replaces it
	savesPart   = 0.7 // some of the work remains, or only some calls can avoid it
	savesLittle = 0.3 // the result is needed, and only the way to it can be shortened
)

// all is in order of precedence: a write under fmt.Fprintf is unbuffered I/O, and a slice that grows there is fmt's.
var all = []*Mechanism{
	StackGrowth, UnbufferedIO, repeatedSetup, errorValue, timer, logging, formatting, regexpMatching, reflection,
	splitting, temporaryString, finalConversion, conversion, concatenation, sliceShift, sliceGrowth, mapGrowth,
	boxing, deferInLoop, closure, freshBuffer, escape, runeByRune, callerLookup, allocatingCall, mapLookup,
	largeCopy, linearSearch,
}

// Names lists every mechanism.
func Names() []string {
	names := []string{TypeGrowth, LostInlining, BoundsCheck, RepeatedCall, LostShortcut, Dependency, LostParallelism}
	for _, m := range all {
		names = append(names, m.Name)
	}
	return slices.Compact(names)
}

const refillPool = "Put each object back into the pool, on every path."

// A Use is one sample, seen from the user's line.
type Use struct {
	// Stack is the whole sample, and Stack[Site] the user's line.
	Stack evidence.Stack
	Site  int
	// Source holds the code.
	Source *syntax.Library
	// BytesPerCall is the mean size of the process's reads and writes, or zero if unknown.
	BytesPerCall float64
}

// Of returns the mechanism behind a sample, or nil.
func Of(u Use) *Mechanism {
	if at := slices.IndexFunc(all, func(m *Mechanism) bool { return m.matches(u) }); at >= 0 {
		return all[at]
	}
	return nil
}

// Advise words the mechanism for a use that it matched.
func (m *Mechanism) Advise(u Use) Advice { return m.advise(u) }

// At is the user's line.
func (u Use) At() evidence.Frame { return u.Stack[u.Site] }

// code is the user's line, or nil if its source is missing or is not the user's to change.
func (u Use) code() *syntax.Spot {
	if u.At().Origin != evidence.Own {
		return nil
	}
	spot, _ := u.Source.At(u.At().Func, u.At().File, u.At().Line)
	return spot
}

func (u Use) below() evidence.Stack { return u.Stack[:u.Site] }

// callee is what the user's line calls, which may be a function that the compiler inserted.
func (u Use) callee() evidence.Frame {
	if u.Site == 0 {
		return evidence.Frame{}
	}
	return u.Stack[u.Site-1]
}

// InLibrary reports whether the cost arises in a function that the line calls, other than the runtime's.
func (u Use) InLibrary() bool { return u.Site > 0 && u.callee().Origin != evidence.Machinery }

// calls reports whether the line itself calls a function that starts with one of the prefixes.
func (u Use) calls(prefixes ...string) bool { return evidence.HasPrefix(u.callee().Func, prefixes...) }

// calling makes a test of what the line calls.
func calling(prefixes ...string) func(Use) bool {
	return func(u Use) bool { return u.calls(prefixes...) }
}

func (u Use) allocates() bool { return u.below().Has("runtime.mallocgc", "runtime.newobject") }

// inPool reports whether the line makes up for a sync.Pool that was empty.
func (u Use) inPool() bool { return u.Stack[u.Site:].Has("sync.(*Pool).Get") }

// typeSwitchAbove returns the line of a type switch that the function goes through first, or zero.
func (u Use) typeSwitchAbove() (line int) {
	for _, stmt := range syntax.InFunction[*ast.TypeSwitchStmt](u.code()) {
		if at := u.code().LineOf(stmt); at < u.At().Line {
			line = at
		}
	}
	return line
}

func (u Use) inLoop() bool { return len(u.code().Loops()) > 0 }

// call finds the call of the callee in the source, or returns nil.
func (u Use) call() *ast.CallExpr {
	name := strings.TrimSuffix(u.callee().Func, "[...]")
	return u.callOf(name[strings.LastIndex(name, ".")+1:])
}

// callOf finds a call on the line by the last name before its parenthesis, or returns nil.
func (u Use) callOf(names ...string) *ast.CallExpr {
	return first(syntax.OnLine[*ast.CallExpr](u.code()), func(call *ast.CallExpr) bool {
		return slices.Contains(names, syntax.CalleeName(call))
	})
}

// called quotes the call as it is written, or failing that the callee's name.
func (u Use) called() string {
	if call := u.call(); call != nil {
		return quote(call)
	}
	return "`" + u.callee().Qualified() + "`"
}

// argument quotes an argument of the call, or returns the fallback.
func (u Use) argument(i int, fallback string) string {
	if call := u.call(); call != nil && i < len(call.Args) {
		return quote(call.Args[i])
	}
	return fallback
}

// receiver returns what a method is called on, or nil.
func receiver(call *ast.CallExpr) ast.Expr {
	if call != nil {
		if method, ok := call.Fun.(*ast.SelectorExpr); ok {
			return method.X
		}
	}
	return nil
}

// first returns the first item that matches, or the zero value.
func first[T any](items []T, match func(T) bool) (found T) {
	if at := slices.IndexFunc(items, match); at >= 0 {
		return items[at]
	}
	return found
}

func quote(e ast.Expr) string { return "`" + syntax.Code(e) + "`" }

// quoteOr quotes an expression that may be missing.
func quoteOr(e ast.Expr, fallback string) string {
	if e == nil {
		return fallback
	}
	return quote(e)
}

func same(a, b ast.Expr) bool { return types.ExprString(a) == types.ExprString(b) }

func advice(what, remedy string, args ...any) Advice {
	return Advice{What: what, Remedy: fmt.Sprintf(remedy, args...)}
}

func isBasic(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

func is[T types.Type](t types.Type) bool {
	_, ok := t.Underlying().(T)
	return ok
}
