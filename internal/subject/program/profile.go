package program

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/subject/agent"
	"github.com/contend/contend/internal/subject/agent/guest"
)

// Probed builds the same program with the guest that collects profiles. The caller closes it.
func (p *Program) Probed(ctx context.Context) (_ *Program, err error) {
	probed := *p
	probed.Pair, err = p.Rebuilt(ctx, agent.ProgramProfiler)
	return &probed, err
}

// A Profiled run has left its profiles in files, which last until the side's next run.
type Profiled struct {
	Files     []string
	Wall, CPU time.Duration
	// Children is the part of CPU that its child processes took, where that is known.
	Children time.Duration
}

// Profile runs one side of a probed program, under one of the guest's passes.
func (p *Program) Profile(ctx context.Context, side sampler.Side, pass string, env ...string) (Profiled, error) {
	folder := p.Scratch(side, "pass")
	if err := errors.Join(os.RemoveAll(folder), os.MkdirAll(folder, 0o700)); err != nil {
		return Profiled{}, err
	}
	env = append(env, guest.PassVariable+"="+pass, guest.FolderVariable+"="+folder)
	r := p.start(ctx, side, false, env...)
	if err := errors.Join(r.finish(), p.tidy(false)); err != nil {
		return Profiled{}, err
	}
	entries, err := os.ReadDir(folder)
	run := Profiled{Wall: r.wall, CPU: r.cpu()}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if entry.Name() != guest.ChildrenFile {
			run.Files = append(run.Files, path)
			continue
		}
		reported, _ := os.ReadFile(path) // without it, all counts as the program's own
		nanoseconds, _ := strconv.ParseInt(string(reported), 10, 64)
		run.Children = time.Duration(nanoseconds)
	}
	return run, err
}
