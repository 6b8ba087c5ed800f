package gobench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/contend/contend/internal/proc"
	"github.com/contend/contend/internal/source/workspace"
	"github.com/contend/contend/internal/subject/agent"
)

// This file builds a main package as the others build tests, so that a Stage can link it.

// A mainBuild is what is added to a main package.
type mainBuild struct {
	guest      agent.Guest
	mutesPprof bool
}

// FindMain returns the one main package that a pattern names in the tree. Its error is ErrNoPackage if there is none.
func (b *Builder) FindMain(ctx context.Context, pattern Pattern) (*Package, error) {
	if info, err := os.Stat(b.Tree.Path(pattern.Dir)); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%w: there is no such folder", ErrNoPackage)
	}
	if !b.InModule(pattern.Dir) {
		return nil, ErrNoModule
	}
	all, err := b.listWhole(ctx, pattern)
	if err == nil {
		err = b.ownInputs(ctx, all, pattern.Dir)
	}
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(all, func(l *listed) bool { return !l.DepOnly && l.ForTest == "" && len(l.Match) > 0 })
	if at < 0 {
		return nil, ErrNoPackage
	}
	entry := all[at]
	dir, inTree := workspace.Within(b.Tree.Root, entry.Dir)
	switch {
	case entry.Error != nil && len(entry.GoFiles)+len(entry.CgoFiles) == 0:
		reason, _, _ := strings.Cut(b.Tree.Workspace.AsUserSees(entry.Error.Err), "\n")
		return nil, fmt.Errorf("%w: %s", ErrNoPackage, strings.TrimSuffix(reason, "; to add it:"))
	case !inTree:
		return nil, fmt.Errorf("%w: it lies outside the repository", ErrNoPackage)
	case entry.Name != "main" && entry.Error == nil:
		return nil, fmt.Errorf("%w: it is package %s, not a main package", ErrNoPackage, entry.Name)
	}
	return &Package{
		ImportPath: entry.ImportPath, Name: entry.Name, Dir: dir, from: pattern.Dir, runDir: entry.Dir,
		Modules: moduleVersions(all), hasPprof: slices.Contains(entry.Deps, "net/http/pprof"),
	}, nil
}

// CompileMain builds a main package with a guest, and links it in the natural layout.
// Programs that are alive at the same time need different labels.
func (b *Builder) CompileMain(ctx context.Context, pkg *Package, guest agent.Guest, label string) (*Program, error) {
	toolchain, err := b.toolchain(ctx, pkg.from)
	if err != nil {
		return nil, b.buildError(ctx, err)
	}
	folder := filepath.Join(b.Tree.Workspace.Dir, "bin", fmt.Sprintf("%s-%s-%d", b.Tree.Name, label, guest))
	p := &Program{
		Package: pkg, Toolchain: toolchain, builder: b,
		binary: filepath.Join(folder, path.Base(pkg.ImportPath)+exeSuffix()),
		main:   &mainBuild{guest: guest, mutesPprof: guest == agent.ServiceProfiler && !pkg.hasPprof},
	}
	for {
		err := p.build(ctx)
		failure, failed := errors.AsType[*BuildError](err)
		if !failed {
			return p, err
		}
		if p.main.guest == agent.ProgramMeter && agent.GuestRefused(failure.Output) {
			p.main.guest = agent.NoGuest // which costs only the peak memory
			continue
		}
		if supplied, err := b.Tree.Workspace.SupplyNamed(ctx, failure.Output); err != nil {
			return nil, err
		} else if !supplied {
			return nil, failure
		}
	}
}

func (p *Program) guestFiles(goroot string) map[string]string {
	files := p.main.guest.Files(p.Package.runDir, p.Package.ImportPath)
	if p.main.mutesPprof {
		maps.Copy(files, agent.MutedPprof(goroot))
	}
	return files
}

// MainCommand runs a main package's binary in a folder, under its side's settings, which win over env.
func (p *Program) MainCommand(dir string, args, env []string) proc.Command {
	b := p.builder
	return proc.Command{
		Path: p.binary, Args: args, Dir: dir, Env: slices.Concat(b.environ(dir), env, b.Env), Pin: b.Pin, Contain: true,
	}
}

// A Tail keeps the end of what a program prints. It may be read once the program has ended.
type Tail struct {
	stream
	// Bytes counts all that was written.
	Bytes int64
}

func (t *Tail) Write(data []byte) (int, error) {
	t.Bytes += int64(len(data))
	return t.stream.Write(data)
}

// Failure says what a main package did, with the last of what it printed.
func (p *Program) Failure(what string, stdout, stderr *Tail) *RunError {
	output := excerpt(string(stdout.tail), string(stderr.tail))
	return &RunError{What: what, Output: p.Tree().Workspace.AsUserSees(output)}
}
