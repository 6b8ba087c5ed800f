package syntax

import (
	"go/ast"
	"strings"
)

// Earlier returns the old version of the innermost function around a spot, or nil if it is new.
// A closure has no name to go by, so it is matched with the function that has the most like lines.
func (c *Changes) Earlier(s *Spot) *Spot {
	declared := c.Of(s).Before
	if !s.IsClosure() {
		return declared
	}
	var candidates []*Spot
	if declared != nil {
		candidates = declared.closuresIn(declared.body)
	} else if f := c.old.file(s.name); f != nil && s.decl == nil {
		outside := &Spot{file: f, library: c.old, name: s.name}
		for _, decl := range f.syntax.Decls {
			if _, isFunction := decl.(*ast.FuncDecl); !isFunction {
				candidates = append(candidates, outside.closuresIn(decl)...)
			}
		}
	}
	// The change may have wrapped the declared function's own code in the closure.
	best, most := declared, 0.0
	if declared != nil {
		candidates = append(candidates, declared)
	}
	for _, old := range candidates {
		if likeness := s.likeness(old); likeness > most {
			best, most = old, likeness
		}
	}
	return best
}

// IsClosure reports whether the innermost function around the spot is a literal.
func (s *Spot) IsClosure() bool { return s.whole != ast.Node(s.decl) }

// SameFunction reports whether two spots of one library lie in one function. The other may be nil.
func (s *Spot) SameFunction(other *Spot) bool { return other != nil && s.whole == other.whole }

// closuresIn returns a spot for each closure below a node of the spot's file, at any depth.
func (s *Spot) closuresIn(root ast.Node) (closures []*Spot) {
	for node := range ast.Preorder(root) {
		if literal, ok := node.(*ast.FuncLit); ok {
			closure := *s
			closure.at, closure.body, closure.whole = s.line(literal.Pos()), literal.Body, literal
			closures = append(closures, &closure)
		}
	}
	return closures
}

// likeness is the share of two functions' distinct lines that both have.
func (s *Spot) likeness(other *Spot) float64 {
	own, others := s.lineSet(), other.lineSet()
	shared := 0
	for line := range own {
		if others[line] {
			shared++
		}
	}
	return float64(shared) / float64(len(own)+len(others)-shared)
}

func (s *Spot) lineSet() map[string]bool {
	set := map[string]bool{}
	first, last := s.Extent()
	for line := first; line <= last; line++ {
		set[strings.TrimSpace(s.Text(line))] = true
	}
	return set
}

// WithClosures returns the nodes of one type in the spot's function, and in the closures that it holds.
func WithClosures[T ast.Node](s *Spot) (nodes []T) {
	if s == nil {
		return nil
	}
	for node := range ast.Preorder(s.body) {
		if node, ok := node.(T); ok {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
