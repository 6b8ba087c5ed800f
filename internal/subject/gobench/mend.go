package gobench

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/contend/contend/internal/source/syntax"
)

// This file answers the compiler's complaints, so that what no benchmark needs does not block them all.

// linesBlamed are those of a file that the compiler complains of.
func (e *BuildError) linesBlamed(file string) (lines []int) {
	for _, match := range regexp.MustCompile(`(?m)(?:^|[/\\])`+regexp.QuoteMeta(file)+`:(\d+)`).FindAllStringSubmatch(e.Output, -1) {
		line, _ := strconv.Atoi(match[1]) // it is all digits
		lines = append(lines, line)
	}
	return lines
}

func (e *BuildError) blames(file string) bool { return len(e.linesBlamed(file)) > 0 }

// pruneBlamed takes out of another revision's test files what does not fit this code, and reports whether
// there was any. A new benchmark often shares its file with the tests of a new function.
func (p *Program) pruneBlamed(failure *BuildError) (pruned bool) {
	if !p.Tree().HasForeignTests || p.Package.Dir == "" {
		return false
	}
	for _, name := range p.Package.TestFiles {
		path := filepath.Join(p.Package.runDir, name)
		src, known := p.pruned[path]
		if !known {
			text, _ := os.ReadFile(path) // the compiler has said what is wrong
			src = string(text)
		}
		// An error among rewritten loops may be of our making, so those are tried as they were first.
		_, opened := p.opened[path]
		rest, benchmarks := syntax.Prune([]byte(src), failure.linesBlamed(name), opened)
		if rest == nil {
			continue
		}
		p.pruned[path], p.unfit, pruned = string(rest), append(p.unfit, benchmarks...), true
		if len(benchmarks) > 0 && p.DropReason == nil {
			p.DropReason = failure
		}
		p.openLoopsIn(path, rest)
	}
	return pruned
}

// closeBlamedLoops goes back to the user's own text for the files that the
// compiler complains of, and reports whether there were any.
func (p *Program) closeBlamedLoops(failure *BuildError) bool {
	before := len(p.opened)
	maps.DeleteFunc(p.opened, func(path, _ string) bool { return failure.blames(filepath.Base(path)) })
	return len(p.opened) < before
}

// dropBlamed leaves out the test files that the compiler complains of, since one
// that no benchmark needs should not block them all. It reports whether another
// build is worth trying.
func (p *Program) dropBlamed(failure *BuildError) bool {
	if p.DropReason == nil {
		p.DropReason = failure
	}
	before := len(p.Dropped)
	for _, name := range p.Package.TestFiles {
		if !failure.blames(name) || slices.Contains(p.Dropped, name) {
			continue
		}
		if p.Package.Dir == "" || syntax.SetsUp(filepath.Join(p.Package.runDir, name)) {
			return false
		}
		p.Dropped = append(p.Dropped, name)
	}
	return len(p.Dropped) > before && slices.ContainsFunc(p.Package.Benchmarks, func(b syntax.Benchmark) bool {
		return p.Has(b.Name)
	})
}
