package compare

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/contend/contend/internal/checkout"
	"github.com/contend/contend/internal/sampler"
	"github.com/contend/contend/internal/testbin"
)

// Calling a package identical skips its measurement, so every doubt here is
// settled the other way: the cost of that is only time.

// mayBeIdentical reports whether only the binary could tell the sides apart.
func (j *job) mayBeIdentical(p *packagePair) bool {
	sameEnv := slices.Equal(j.SideEnv[sampler.Old], j.SideEnv[sampler.New])
	return !j.Force && !j.twoBenchmarks() && sameEnv && !j.readsChangedFile(p.either())
}

// sameSources reports whether the binaries must be equal, without building them.
func (j *job) sameSources(p *packagePair) bool {
	if j.modulesChanged() {
		return false
	}
	for _, pkg := range p.sides {
		if pkg == nil || pkg.Problem != "" {
			return false
		}
		for _, input := range pkg.Inputs {
			if slices.ContainsFunc(j.changed, func(rel string) bool {
				return path.Dir(rel) == input.Dir || slices.Contains(input.Embedded, rel) || input.Foreign && path.Ext(rel) != ".go"
			}) {
				return false
			}
		}
	}
	// A changed link may be how a source file is reached.
	return !j.hasLinks(p.either())
}

var (
	// leavesFolder finds the usual ways to a file outside the working directory.
	leavesFolder = regexp.MustCompile("[\"`/]\\.\\.[\"`/\\\\]|runtime\\.Caller|os\\.Getwd|os\\.Chdir|filepath\\.Abs|os\\.Getenv\\(\"PWD\"")
	// runsTools finds code that may hand any source file to another program.
	runsTools = regexp.MustCompile(`exec\.Command|packages\.Load|plugin\.Open|parser\.ParseDir`)

	prose = regexp.MustCompile(`(?i)(^|/)(\.git\w*|\.contend\.toml|\.golangci\.\w+|\.editorconfig|\.github/.*|makefile|dockerfile|` +
		`(readme|license|licence|notice|authors|changelog|codeowners)(\.\w+)?|[^/]*\.(md|rst|adoc))$`)
)

// readsChangedFile reports whether the package's tests could open a changed
// file when they run.
func (j *job) readsChangedFile(pkg *testbin.Package) bool {
	if len(j.changed) == 0 || pkg.Dir == "" {
		return false
	}
	tests, code := j.sourcesOf(pkg)
	roams := leavesFolder.MatchString(code) || j.hasLinks(pkg)
	tools := runsTools.MatchString(tests)
	return slices.ContainsFunc(j.changed, func(rel string) bool {
		local, inside := checkout.Within(pkg.Dir, rel)
		switch {
		case tools && !prose.MatchString(rel):
			return true
		case !inside && !roams:
			return false
		case strings.Contains("/"+rel, "/testdata/"):
			return true
		case path.Ext(rel) != ".go" && !isModuleFile(rel) && !prose.MatchString(rel):
			return true
		}
		// Source and prose are data only to a test that names them.
		clues := []string{path.Base(rel) + `"`, "*" + path.Ext(rel) + `"`}
		if folder, _, nested := strings.Cut(local, "/"); inside && nested && path.Ext(rel) != ".go" {
			clues = append(clues, `"`+folder+`"`, `"`+folder+`/`, `"./`+folder)
		}
		return slices.ContainsFunc(clues, func(clue string) bool { return strings.Contains(tests, clue) })
	})
}

// sourcesOf returns the text of a package's test files, and of all the tree's
// code in its test binary.
func (j *job) sourcesOf(pkg *testbin.Package) (tests, code string) {
	var testText, allText strings.Builder
	seen := map[string]bool{}
	for _, input := range pkg.Inputs {
		for _, rel := range input.GoFiles {
			if seen[rel] {
				continue
			}
			seen[rel] = true
			src, _ := os.ReadFile(j.builders[sampler.New].Tree.Path(rel))
			allText.Write(src)
			if strings.HasSuffix(rel, "_test.go") {
				testText.Write(src)
			}
		}
	}
	return testText.String(), allText.String()
}

// hasLinks reports whether a symbolic link lies among the package's files or
// those of its inputs.
func (j *job) hasLinks(pkg *testbin.Package) bool {
	if j.links == nil {
		j.links = []string{}
		_ = j.builders[sampler.New].Tree.Walk(func(rel string, d fs.DirEntry) error {
			if d.Type() == fs.ModeSymlink {
				j.links = append(j.links, rel)
			}
			return nil
		})
	}
	return slices.ContainsFunc(j.links, func(link string) bool {
		_, inside := checkout.Within(pkg.Dir, link)
		return inside || slices.ContainsFunc(pkg.Inputs, func(input testbin.Input) bool {
			_, through := checkout.Within(link, input.Dir)
			return through || path.Dir(link) == input.Dir
		})
	})
}
