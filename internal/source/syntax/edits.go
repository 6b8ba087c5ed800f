package syntax

import (
	"go/ast"
	"go/printer"
	"go/token"
	"path"
	"slices"
	"strings"
)

// An Edit says what a change did to one function of the new revision.
type Edit struct {
	// Before is the function in the old revision, or nil if it is new.
	Before *Spot
	// Edited says that its code differs, and not only its comments or layout. A new function is edited.
	Edited bool
}

// Of compares the declared function around a spot with its old version.
func (c *Changes) Of(s *Spot) Edit {
	if s.decl == nil {
		first, last := s.Extent()
		return Edit{Edited: c.Within(s.name, first, last)}
	}
	edit, known := c.edits[s.decl]
	if !known {
		edit.Before = c.counterpart(s)
		edit.Edited = edit.Before == nil || tokens(edit.Before.decl) != tokens(s.decl)
		c.edits[s.decl] = edit
	}
	return edit
}

func (c *Changes) counterpart(s *Spot) *Spot {
	// Its own file comes first: files for other systems may declare the same name.
	for _, name := range append([]string{s.name}, c.old.siblings(s.name)...) {
		f := c.old.file(name)
		if f == nil || f.syntax.Name.Name != s.syntax.Name.Name {
			continue
		}
		for _, decl := range f.syntax.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Name.Name == s.decl.Name.Name {
				if old := c.old.around(name, f.line(fn.Pos())); old != nil && old.Declared() == s.Declared() {
					return old
				}
			}
		}
	}
	return nil
}

// tokens writes a node without its layout. Files are parsed without their comments.
func tokens(n ast.Node) string {
	var text strings.Builder
	_ = printer.Fprint(&text, token.NewFileSet(), n) // a Builder takes every write
	return strings.Join(strings.Fields(text.String()), " ")
}

// ChangedValue finds a constant or variable of the package that the function names, and that the change edited.
func (c *Changes) ChangedValue(s *Spot) (name string, at Place, ok bool) {
	dir := path.Dir(s.name)
	if c.values[dir] == nil {
		c.values[dir] = map[string]Place{}
		before := c.old.values(s.name)
		for name, value := range c.fresh.values(s.name) {
			if was, existed := before[name]; existed && was.code != value.code {
				c.values[dir][name] = value.Place
			}
		}
	}
	if len(c.values[dir]) == 0 {
		return "", Place{}, false // as is usual, and this is asked of every frame
	}
	for _, id := range InFunction[*ast.Ident](s) {
		if at, changed := c.values[dir][id.Name]; changed && id.Name != "_" {
			return id.Name, at, true
		}
	}
	return "", Place{}, false
}

type value struct {
	Place
	code string
}

// values returns the constants and variables that are declared beside a file.
func (l *Library) values(beside string) map[string]value {
	all := map[string]value{}
	for _, name := range l.siblings(beside) {
		f := l.file(name)
		for _, decl := range f.syntax.Decls {
			if group, ok := decl.(*ast.GenDecl); ok {
				each(group, func(spec *ast.ValueSpec) {
					for _, id := range spec.Names {
						all[id.Name] = value{Place{name, f.line(id.Pos())}, tokens(spec)}
					}
				})
			}
		}
	}
	return all
}

// LostInlining returns the compiler's reason why a function that it could inline before the change, it now cannot.
func (c *Changes) LostInlining(s *Spot) (obstacle string, lost bool) {
	before := c.Of(s).Before
	if before == nil || s.IsClosure() {
		return "", false
	}
	if obstacle, _ = s.inlining(); obstacle == "" {
		return "", false
	}
	was, known := before.inlining()
	return obstacle, known && was == ""
}

// NewBoundsChecks counts the checks that a function has gained without gaining an expression to check.
func (c *Changes) NewBoundsChecks(s *Spot) int {
	before := c.Of(s).Before
	if before == nil || s.IsClosure() {
		return 0
	}
	if !before.Compiled() {
		return 0
	}
	expressions, checks := s.boundsChecks()
	oldExpressions, oldChecks := before.boundsChecks()
	return max(checks-oldChecks-max(expressions-oldExpressions, 0), 0)
}

// maxCallDepth bounds how far an escape is followed into callees.
const maxCallDepth = 8

// A NewEscape is a value that the change moved to the heap.
type NewEscape struct {
	Escape
	// Cause is the changed line on its way there, which may lie in a callee. Step is the expression on that line.
	Cause *Spot
	Step  Step
}

// NewEscape finds a value on this line that did not escape before, and follows it to the line that changed.
func (c *Changes) NewEscape(s *Spot) (NewEscape, bool) {
	before := c.Of(s).Before
	if before == nil {
		return NewEscape{}, false
	}
	for _, e := range added(s.Escapes(), before.inFunction(before.build().diagnostics().escapes)) {
		if cause, step := c.follow(s, e, maxCallDepth); cause != nil {
			return NewEscape{Escape: e, Cause: cause, Step: step}, true
		}
	}
	return NewEscape{}, false
}

func added(escapes, before []Escape) []Escape {
	return slices.DeleteFunc(escapes, func(e Escape) bool {
		return slices.ContainsFunc(before, func(old Escape) bool { return old.Subject == e.Subject })
	})
}

// follow looks for a changed line among an escape's steps, and then in the functions that they call.
// A callee that was inlined needs no more than that: its steps carry the place of the call.
func (c *Changes) follow(s *Spot, e Escape, depth int) (*Spot, Step) {
	for _, step := range slices.Backward(e.Steps) {
		if at := c.fresh.around(step.File, step.Line); at != nil && c.Touched(step.File, step.Line) {
			return at, step
		}
	}
	for _, step := range slices.Backward(e.Steps) {
		for _, callee := range s.calleesAt(step.Place) {
			before := c.Of(callee).Before
			if before == nil || depth == 0 {
				continue
			}
			for _, leak := range newLeaks(callee, before) {
				if cause, step := c.follow(callee, leak, depth-1); cause != nil {
					return cause, step
				}
			}
		}
	}
	return nil, Step{}
}

// newLeaks puts the parameters that did not leak before first. One that did may now leak further.
func newLeaks(s, before *Spot) []Escape {
	leaks := s.inFunction(s.build().diagnostics().leaks)
	if fresh := added(slices.Clone(leaks), before.inFunction(before.build().diagnostics().leaks)); len(fresh) > 0 {
		return fresh
	}
	return leaks
}

// calleesAt returns the functions of this tree that a line of the spot's function calls.
func (s *Spot) calleesAt(p Place) (callees []*Spot) {
	for _, call := range InFunction[*ast.CallExpr](s) {
		object := s.ObjectOf(call.Fun)
		if object == nil || p.File != s.name || !s.spans(call, p.Line) {
			continue
		}
		at := s.DeclaredAt(object)
		if callee := s.library.around(at.File, at.Line); callee != nil && !strings.HasPrefix(at.File, "..") &&
			callee.decl.Name.Name == object.Name() {
			callees = append(callees, callee)
		}
	}
	return callees
}
