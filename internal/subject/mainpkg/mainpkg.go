// Package mainpkg builds a main package at two revisions, and gives each side a place to run.
// It is what packages service and program have in common.
package mainpkg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/proc"
	"github.com/contend/contend/internal/source/workspace"
	"github.com/contend/contend/internal/subject/agent"
	"github.com/contend/contend/internal/subject/gobench"
	"github.com/contend/contend/internal/subject/gobench/pairing"
)

// A Site is the two trees of one comparison, with the sandboxes in which all its main packages run.
type Site struct {
	Builders [2]*gobench.Builder

	sandboxes [2]*workspace.Sandbox
	pairs     int
}

// A Pair is one line's package on both sides.
type Pair struct {
	Line
	// Packages has nil for a side that lacks it.
	Packages [2]*gobench.Package
	Programs [2]*gobench.Program
	// Stage links Programs into one layout after another.
	Stage *gobench.Stage

	site  *Site
	label string
	dir   string // where it runs, relative to the trees
}

// Find looks for a line's package on both sides. The line is read in dir, a folder of the user's tree.
// The error is a pairing.Breakage if the go command failed.
func (s *Site) Find(ctx context.Context, line Line, dir string) (*Pair, error) {
	s.pairs++
	p := &Pair{Line: line, site: s, label: "main" + strconv.Itoa(s.pairs)}
	here := *s.Builders[sampler.New]
	here.Dir = dir
	pattern, err := here.ParsePattern(line.Package)
	if err != nil {
		return nil, err
	}
	p.dir = here.Here()
	var broken pairing.Breakage
	var lacking error
	for side, b := range s.Builders {
		if p.Packages[side], err = b.FindMain(ctx, pattern); errors.Is(err, gobench.ErrNoPackage) {
			lacking = err
		} else {
			broken[side] = err
		}
	}
	if err := Broken(ctx, broken); err != nil || p.Packages != [2]*gobench.Package{} {
		return p, err
	}
	if _, err := os.Stat(filepath.Join(dir, line.Package)); err == nil && !gobench.IsPath(line.Package) {
		return nil, fmt.Errorf("%s is no import path; for the folder, write ./%s", line.Package, line.Package)
	}
	return nil, fmt.Errorf("%s: %w; name a main package, as 'go run' takes it", line.Package, lacking)
}

// Broken returns what went wrong on the sides as one error, or nil. The end of ctx is nobody's fault.
func Broken(ctx context.Context, sides pairing.Breakage) error {
	switch {
	case sides[sampler.Old] == nil && sides[sampler.New] == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return sides
}

// OnBoth runs a job for both sides at once, and returns what went wrong as Broken does.
func OnBoth(ctx context.Context, job func(sampler.Side) error) error {
	var broken pairing.Breakage
	var running sync.WaitGroup
	for _, side := range sampler.Sides {
		running.Go(func() { broken[side] = job(side) })
	}
	running.Wait()
	return Broken(ctx, broken)
}

// Either returns the package of NEW, or else of OLD, or else nil.
func (p *Pair) Either() *gobench.Package {
	if p.Packages[sampler.New] != nil {
		return p.Packages[sampler.New]
	}
	return p.Packages[sampler.Old]
}

// Build compiles both sides with a guest.
func (p *Pair) Build(ctx context.Context, guest agent.Guest) error {
	var broken pairing.Breakage
	for side, b := range p.site.Builders {
		p.Programs[side], broken[side] = b.CompileMain(ctx, p.Packages[side], guest, p.label)
	}
	p.Stage = &gobench.Stage{Programs: p.Programs[:]}
	return Broken(ctx, broken)
}

// Rebuilt returns the same pair with another guest. The caller closes it.
func (p *Pair) Rebuilt(ctx context.Context, guest agent.Guest) (*Pair, error) {
	other := *p
	err := other.Build(ctx, guest)
	if _, broken := errors.AsType[pairing.Breakage](err); broken {
		other.Close()
		return nil, errors.New("it does not build with contend's profiler")
	}
	return &other, err
}

// Close removes what Build made.
func (p *Pair) Close() {
	for _, program := range p.Programs {
		if program != nil {
			program.Close()
		}
	}
}

// Open makes the sandboxes. Call it when all pairs are built and have been lent their inputs.
func (s *Site) Open(ctx context.Context) (err error) {
	for side, b := range s.Builders {
		if s.sandboxes[side], err = b.Tree.Sandbox(ctx); err != nil {
			return fmt.Errorf("copying %s to run in: %w", sampler.Side(side).Label(), err)
		}
	}
	return nil
}

// Command runs a side in its sandbox. The line is the pair's own, or one that was made from it.
func (p *Pair) Command(side sampler.Side, line Line, env ...string) proc.Command {
	dir := p.site.sandboxes[side].Path(p.dir)
	return p.Programs[side].MainCommand(dir, line.Args, slices.Concat(env, line.Env))
}

// Reset undoes what was written in the sandboxes, and reports whether there was anything.
func (p *Pair) Reset() (written bool, err error) {
	for _, sandbox := range p.site.sandboxes {
		changed, err := sandbox.Reset()
		if err != nil {
			return written, fmt.Errorf("undoing what it wrote: %w", err)
		}
		written = written || changed
	}
	return written, nil
}

// SupplyRest gives the sandboxes the ignored files that were held back, which
// a side that failed may have missed. It reports whether there were any.
func (p *Pair) SupplyRest(ctx context.Context) bool {
	if _, err := p.Reset(); err != nil {
		return false
	}
	supplied, err := p.workspace().SupplyRest(ctx)
	for _, sandbox := range p.site.sandboxes {
		err = errors.Join(err, sandbox.Accept())
	}
	return supplied && err == nil
}

// Scratch is a path of the pair's own for one side, outside its sandbox.
func (p *Pair) Scratch(side sampler.Side, name string) string {
	return filepath.Join(p.workspace().Dir, "tmp", strings.Join([]string{p.label, side.String(), name}, "-"))
}

func (p *Pair) workspace() *workspace.Workspace { return p.site.Builders[sampler.New].Tree.Workspace }
