package syntax

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/contend/contend/internal/proc"
)

// A Compiler builds the package in a folder, with its tests if asked. What it cannot build, it leaves out.
type Compiler func(dir string, tests bool) Compiled

// Compiled is what building a package gave.
type Compiled struct {
	// Packages are the package, its variants for tests, and all that they import.
	Packages []Listed
	// Log holds the compiler's diagnostics: inlining, escapes and bounds checks.
	Log string
}

// Listed is a package as go list describes it.
type Listed struct {
	ImportPath, Export string
	DepOnly            bool
	GoFiles, CgoFiles  []string
	ImportMap          map[string]string
}

// compileWait bounds the compiling that a more exact remedy is worth.
const compileWait = 15 * time.Second

// GoList returns a Compiler that runs a go list command, which already has its build flags, in each folder.
func GoList(ctx context.Context, list proc.Command) Compiler {
	return func(dir string, tests bool) (c Compiled) {
		ctx, cancel := context.WithTimeout(ctx, compileWait)
		defer cancel()
		args := slices.Concat(list.Args, []string{
			"-e", "-export", "-deps", "-buildvcs=false", "-gcflags=-m=2 -d=ssa/check_bce -dwarf=false",
			"-json=ImportPath,Export,DepOnly,GoFiles,CgoFiles,ImportMap",
		})
		if tests {
			args = append(args, "-test")
		}
		var out, log bytes.Buffer
		cmd := proc.Command{Path: list.Path, Args: args, Dir: dir, Env: list.Env, Stdout: &out, Stderr: &log}
		_ = cmd.Run(ctx) // a finding stands without types and diagnostics
		for decoder := json.NewDecoder(&out); ; {
			var p Listed
			if decoder.Decode(&p) != nil {
				break
			}
			c.Packages = append(c.Packages, p)
		}
		c.Log = log.String()
		return c
	}
}
