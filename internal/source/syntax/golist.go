package syntax

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/contend/contend/internal/proc"
)

// A Compiler knows the package in a folder, with its tests if asked. What it cannot build, it leaves out.
type Compiler interface {
	// List describes the package and its variants for tests, and locates the export data of their imports.
	// That is quick, since the package itself is not compiled.
	List(dir string, tests bool) Listing
	// Diagnose compiles the package, and returns what the compiler says of inlining, escapes and bounds checks.
	Diagnose(dir string, tests bool) string
}

// A Listing is what type-checking a folder needs.
type Listing struct {
	Packages []Listed
	Exports  map[string]string // files of export data, by import path
}

// Listed is a package as go list describes it.
type Listed struct {
	ImportPath, Export         string
	GoFiles, CgoFiles, Imports []string
	ImportMap                  map[string]string
}

// withoutVariant drops the "[p.test]" from the path of a package that is compiled again for the tests of p.
func withoutVariant(importPath string) string {
	plain, _, _ := strings.Cut(importPath, " ")
	return plain
}

// compileWait bounds the compiling that a more exact remedy is worth.
const compileWait = 15 * time.Second

// GoList returns a Compiler that runs a go list command, which already has its build flags, in each folder.
func GoList(ctx context.Context, list proc.Command) Compiler { return goList{ctx, list} }

type goList struct {
	ctx     context.Context
	command proc.Command
}

func (g goList) List(dir string, tests bool) Listing {
	l := Listing{Exports: map[string]string{}}
	var imports []string
	packages, _ := g.run(dir, tests, "-json=ImportPath,GoFiles,CgoFiles,Imports,ImportMap")
	for _, p := range packages {
		if strings.HasSuffix(p.ImportPath, ".test") {
			continue // the generated main
		}
		l.Packages = append(l.Packages, p)
		for _, imported := range p.Imports {
			imports = append(imports, withoutVariant(imported))
		}
	}
	if imports = slices.DeleteFunc(imports, func(path string) bool { return path == "C" }); len(imports) > 0 {
		built, _ := g.run(dir, false, append([]string{"-export", "-json=ImportPath,Export"}, imports...)...)
		for _, p := range built {
			l.Exports[p.ImportPath] = p.Export
		}
	}
	return l
}

func (g goList) Diagnose(dir string, tests bool) string {
	_, log := g.run(dir, tests, "-export", "-gcflags=-m=2 -d=ssa/check_bce -dwarf=false", "-json=ImportPath,Export")
	return log
}

func (g goList) run(dir string, tests bool, args ...string) (packages []Listed, log string) {
	ctx, cancel := context.WithTimeout(g.ctx, compileWait)
	defer cancel()
	flags := []string{"-e", "-buildvcs=false"}
	if tests {
		flags = append(flags, "-test")
	}
	var out, errs bytes.Buffer
	cmd := g.command
	cmd.Args, cmd.Dir, cmd.Stdout, cmd.Stderr = slices.Concat(cmd.Args, flags, args), dir, &out, &errs
	_ = cmd.Run(ctx) // a finding stands without types and diagnostics
	for decoder := json.NewDecoder(&out); ; {
		var p Listed
		if decoder.Decode(&p) != nil {
			return packages, errs.String()
		}
		packages = append(packages, p)
	}
}
