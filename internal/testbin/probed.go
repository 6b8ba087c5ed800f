package testbin

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/contend/contend/internal/checkout"
	"github.com/contend/contend/internal/probe"
)

// CompileProbed builds a package's tests with the agent that collects profiles.
func (b *Builder) CompileProbed(ctx context.Context, pkg *Package) (*Program, error) {
	toolchain, err := b.toolchain(ctx, pkg.from)
	if err != nil {
		return nil, b.buildError(ctx, err)
	}
	dir := filepath.Join(b.Tree.Workspace.Dir, "probe", toolchain.GOVERSION)
	probed := &Builder{Tree: b.Tree, Settings: b.Settings, variant: "-probed"}
	goroot := toolchain.GOROOT
	if _, downloaded := checkout.Within(toolchain.GOMODCACHE, goroot); downloaded {
		// Overlays may not touch the module cache, so the toolchain gets another path.
		goroot = filepath.Join(dir, "goroot")
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		if err := os.Symlink(toolchain.GOROOT, goroot); err != nil && !os.IsExist(err) {
			return nil, err
		}
		probed.goPath = filepath.Join(goroot, "bin", "go")
		probed.Env = slices.Concat(b.Env, []string{"GOROOT=" + goroot, "GOTOOLCHAIN=local"})
	}
	overlay, err := probe.Overlay(dir, goroot)
	if err != nil {
		return nil, err
	}
	// Findings need whole paths to find their source.
	probed.BuildFlags = slices.Concat(b.BuildFlags, []string{"-overlay=" + overlay, "-trimpath=false"})
	return probed.Compile(ctx, pkg)
}

// Probed builds the same tests with the agent.
func (p *Program) Probed(ctx context.Context) (*Program, error) {
	return p.builder.CompileProbed(ctx, p.Package)
}

// Tree is the copy that the program was built from.
func (p *Program) Tree() *checkout.Tree { return p.builder.Tree }

// Setting returns a variable of the environment that the program runs in.
func (p *Program) Setting(name string) string {
	for _, entry := range slices.Backward(p.builder.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return os.Getenv(name)
}

// Pinned counts the CPUs that the program is bound to; zero if it is not.
func (p *Program) Pinned() int { return len(p.builder.Pin) }

// Home is the package's folder while its tree is active.
func (p *Package) Home() string { return p.runDir }

// EscapeAnalysis returns what the compiler says of the package in a folder of
// the tree, tests included, when asked for its reasons.
func (p *Program) EscapeAnalysis(ctx context.Context, dir string) (string, error) {
	b := p.builder
	cmd, err := b.goCommand(p.Package.from)
	if err != nil {
		return "", err
	}
	args := slices.Concat([]string{"list", "-export", "-f={{.Name}}"}, b.BuildFlags, []string{"-gcflags=-m=2"})
	if !filepath.IsAbs(dir) {
		dir = b.Tree.Path(dir)
	}
	if dir == p.Package.runDir {
		args = append(args, "-test")
	}
	var log bytes.Buffer
	cmd.Args, cmd.Stderr = slices.Concat(args, []string{dir}), &log
	err = cmd.Run(ctx)
	return log.String(), err
}
