// Package testbin turns a source tree into test binaries with different code
// layouts, and runs their benchmarks one slice at a time.
package testbin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/contend/contend/internal/checkout"
	"github.com/contend/contend/internal/gitrepo"
	"github.com/contend/contend/internal/proc"
)

// minGo is the first release whose linker has -randlayout.
const minGo = "go1.23"

// runtimeSettings are meant for the benchmark. In the go command they would
// only slow the build, or let it eat all memory.
var runtimeSettings = []string{"GOGC", "GOMEMLIMIT", "GOMAXPROCS", "GODEBUG", "GOTRACEBACK"}

// Settings say how one side is built and run.
type Settings struct {
	BuildFlags []string // as the go command takes them, all but -ldflags
	LDFlags    string
	Env        []string
	Args       []string // for the test binary
	Pin        []int
}

// A Builder runs the go command in one tree.
type Builder struct {
	Tree *checkout.Tree
	Settings

	toolchains map[string]Toolchain
	variant    string // sets apart the binaries of two builders of one tree
	goPath     string // the go command, if not the one on PATH
}

// A Toolchain is the go command's view of one folder.
type Toolchain struct {
	GOVERSION, GOROOT, GOFLAGS, GOWORK, GOMOD, GOMODCACHE string
}

// Inspect asks the go command about a folder of the user's tree.
func Inspect(ctx context.Context, dir string) (Toolchain, error) {
	return inspect(ctx, proc.Command{Dir: dir, Env: append(os.Environ(), "PWD="+dir)})
}

func inspect(ctx context.Context, cmd proc.Command) (Toolchain, error) {
	cmd.Path, cmd.Args = cmp.Or(cmd.Path, "go"), []string{"env", "-json", "GOVERSION", "GOROOT", "GOFLAGS", "GOWORK", "GOMOD", "GOMODCACHE"}
	var t Toolchain
	out, err := cmd.Output(ctx)
	if errors.Is(err, exec.ErrNotFound) {
		return t, fmt.Errorf("%w; install Go and put it on PATH", err)
	}
	if err != nil {
		return t, err
	}
	if err := json.Unmarshal(out, &t); err != nil {
		return t, fmt.Errorf("reading go env: %w", err)
	}
	if version.IsValid(t.GOVERSION) && version.Compare(t.GOVERSION, minGo) < 0 {
		return t, fmt.Errorf("%s cannot shuffle code layout; use %s or later", t.GOVERSION, minGo)
	}
	return t, nil
}

// toolchain is asked per folder, since a go.mod may select another Go.
func (b *Builder) toolchain(ctx context.Context, dir string) (Toolchain, error) {
	if t, ok := b.toolchains[dir]; ok {
		return t, nil
	}
	cmd, err := b.goCommand(dir)
	if err != nil {
		return Toolchain{}, err
	}
	t, err := inspect(ctx, cmd)
	if err != nil {
		return t, err
	}
	if b.toolchains == nil {
		b.toolchains = map[string]Toolchain{}
	}
	b.toolchains[dir] = t
	return t, nil
}

// goCommand activates the tree and prepares a go command in one of its folders.
func (b *Builder) goCommand(dir string, args ...string) (proc.Command, error) {
	scratch := filepath.Join(b.Tree.Workspace.Dir, "tmp")
	if err := errors.Join(b.Tree.Activate(), os.MkdirAll(scratch, 0o700)); err != nil {
		return proc.Command{}, err
	}
	own := slices.DeleteFunc(slices.Clone(b.Env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(runtimeSettings, name)
	})
	env := slices.Concat(b.environ(b.Tree.Path(dir)), []string{"GOTMPDIR=" + scratch, "TMPDIR=" + scratch}, own)
	return proc.Command{Path: cmp.Or(b.goPath, "go"), Args: args, Dir: b.Tree.Path(dir), Env: env}, nil
}

func (b *Builder) environ(dir string) []string {
	return append(gitrepo.Environ(), "PWD="+dir, "GOWORK="+b.goWork(dir))
}

// goWork keeps the search for go.work from leaving the workspace.
func (b *Builder) goWork(dir string) string {
	w := b.Tree.Workspace
	switch chosen := os.Getenv("GOWORK"); {
	case chosen == "off":
		return chosen
	case filepath.IsAbs(chosen):
		if resolved, err := filepath.EvalSymlinks(chosen); err == nil {
			chosen = resolved
		}
		return w.Mirror(chosen)
	}
	if found, ok := findUp(dir, w.Dir, "go.work"); ok {
		return found
	}
	return "off"
}

// findUp looks for a file in dir and its parents, short of stop.
func findUp(dir, stop, name string) (string, bool) {
	for ; len(dir) > len(stop); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name), true
		}
	}
	return "", false
}

var goflagsField = regexp.MustCompile(`'([^']*)'|"([^"]*)"|(\S+)`)

// ldflags returns the user's linker flags. They must be repeated, because a
// second -ldflags replaces the first, and one in GOFLAGS too.
func (b *Builder) ldflags(t Toolchain) string {
	if b.LDFlags != "" {
		return b.LDFlags
	}
	var flags string
	for _, m := range goflagsField.FindAllStringSubmatch(t.GOFLAGS, -1) {
		if value, ok := strings.CutPrefix(strings.TrimLeft(m[1]+m[2]+m[3], "-"), "ldflags="); ok {
			flags = value
		}
	}
	return flags
}
