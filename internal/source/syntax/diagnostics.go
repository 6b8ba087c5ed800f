package syntax

import (
	"fmt"
	"go/ast"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	compilerLine = regexp.MustCompile(`^(.+?\.go):(\d+):\d+: (.*)$`)
	escapeStart  = regexp.MustCompile(`^(.+) escapes to heap(?: in \S+)?:$`)
	leakStart    = regexp.MustCompile(`^parameter (\S+) leaks to .*:$`)
	escapeStep   = regexp.MustCompile(`^\s+from (.+) \(([^()]+)\) at (.+\.go):(\d+):\d+$`)
	notInlined   = regexp.MustCompile(`^cannot inline \S+: (.*)$`)
)

// diagnostics are what the compiler says under -m=2 and -d=ssa/check_bce.
type diagnostics struct {
	escapes, leaks []Escape
	// inlining has, at a function's first line, why it cannot be inlined, or nothing if it can.
	inlining map[Place]string
	checks   map[Place]int
}

// An Escape is the way by which a value gets to the heap, or by which a parameter outlives its call.
type Escape struct {
	Place
	Subject string
	Steps   []Step
}

// A Step is one expression on that way.
type Step struct {
	Place
	Code, Why string
}

// String says what escapes, and the last step of its way.
func (e Escape) String() string {
	text := shorten(e.Subject) + " escapes to heap"
	if len(e.Steps) > 0 {
		last := e.Steps[len(e.Steps)-1]
		text += fmt.Sprintf(", from %s (%s) at %s:%d", shorten(last.Code), last.Why, path.Base(last.File), last.Line)
	}
	return text
}

// readDiagnostics reads the compiler's output. name turns a path in it into the name of a frame's file.
func readDiagnostics(log string, name func(path string) string) diagnostics {
	d := diagnostics{inlining: map[Place]string{}, checks: map[Place]int{}}
	place := func(file, line string) Place {
		number, _ := strconv.Atoi(line)
		return Place{name(file), number}
	}
	var open *Escape
	seen := map[string]bool{} // with its tests, a package is compiled twice
	for text := range strings.Lines(log) {
		m := compilerLine.FindStringSubmatch(strings.TrimRight(text, "\r\n"))
		if m == nil {
			continue
		}
		message := m[3]
		if strings.HasPrefix(message, " ") {
			if step := escapeStep.FindStringSubmatch(message); step != nil && open != nil {
				open.Steps = append(open.Steps, Step{Place: place(step[3], step[4]), Code: step[1], Why: step[2]})
			}
			continue
		}
		open = nil
		at := place(m[1], m[2])
		if start := escapeStart.FindStringSubmatch(message); start != nil {
			d.escapes = append(d.escapes, Escape{Place: at, Subject: start[1]})
			open = &d.escapes[len(d.escapes)-1]
		} else if start := leakStart.FindStringSubmatch(message); start != nil {
			d.leaks = append(d.leaks, Escape{Place: at, Subject: start[1]})
			open = &d.leaks[len(d.leaks)-1]
		} else if _, known := d.inlining[at]; !known && strings.HasPrefix(message, "can inline ") {
			d.inlining[at] = ""
		} else if why := notInlined.FindStringSubmatch(message); !known && why != nil {
			d.inlining[at] = why[1]
		} else if strings.HasPrefix(message, "Found Is") && !seen[text] {
			d.checks[at]++
			seen[text] = true
		}
	}
	return d
}

// Escapes returns what the compiler moves to the heap on this line.
func (s *Spot) Escapes() []Escape {
	if s == nil {
		return nil
	}
	escapes := slices.Clone(s.build().diagnostics().escapes)
	return slices.DeleteFunc(escapes, func(e Escape) bool { return e.Place != s.Place() })
}

func (s *Spot) holds(p Place) bool { return p.File == s.name && s.spans(s.whole, p.Line) }

// inFunction keeps the escapes that start in the spot's function.
func (s *Spot) inFunction(escapes []Escape) []Escape {
	return slices.DeleteFunc(slices.Clone(escapes), func(e Escape) bool { return !s.holds(e.Place) })
}

// inlining says why the function cannot be inlined, or nothing if it can.
func (s *Spot) inlining() (obstacle string, known bool) {
	obstacle, known = s.build().diagnostics().inlining[Place{s.name, s.line(s.whole.Pos())}]
	return obstacle, known
}

// boundsChecks counts the function's index and slice expressions, and the checks that they still need.
func (s *Spot) boundsChecks() (expressions, checks int) {
	for at, count := range s.build().diagnostics().checks {
		if s.holds(at) {
			checks += count
		}
	}
	return len(InFunction[*ast.IndexExpr](s)) + len(InFunction[*ast.SliceExpr](s)), checks
}

// ChecksBounds reports whether the compiler left a bounds check on this line.
func (s *Spot) ChecksBounds() bool { return s.build().diagnostics().checks[s.Place()] > 0 }
