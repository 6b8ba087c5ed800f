package gobench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/contend/contend/internal/source/layout"
)

// A Stage links the programs of one package into one layout after another. It is a sampler.Stage.
type Stage struct {
	Programs []*Program
	// Linkers, if set, give each function one address in all the programs.
	Linkers *Linkers
	// Ahead is the number of layouts that are linked along with the one asked for. They have the next seeds.
	Ahead int
	// Unmatched says why each program was shuffled on its own, in spite of Linkers.
	Unmatched error
	// NoTemplates says why each matched layout takes a run of the linker.
	NoTemplates error

	seed    int64 // of the present layout
	plan    *layout.Plan
	shifted bool
	ready   []int64 // the layouts that were linked ahead
	// templateOffsets are those of each program's template; nil if there are none.
	templateOffsets [][]int64
}

// Arrange gives each program a binary whose functions are shuffled by the seed.
func (s *Stage) Arrange(ctx context.Context, seed int64) error {
	s.seed = seed
	if s.Linkers != nil && s.plan == nil && s.Unmatched == nil {
		if s.Unmatched = s.match(ctx); s.Unmatched == nil {
			s.NoTemplates = s.makeTemplates(ctx)
		}
	}
	if !slices.Contains(s.ready, seed) {
		if err := s.linkFrom(ctx, seed); err != nil {
			return s.fallBack(ctx, seed, err)
		}
	}
	s.ready = slices.DeleteFunc(s.ready, func(ready int64) bool { return ready == seed })
	for _, p := range s.Programs {
		if err := os.Rename(p.sparePath(seed), p.binary); err != nil {
			return err
		}
	}
	return nil
}

// fallBack goes from matched layouts to unmatched ones, and from those to the go command's own linking.
func (s *Stage) fallBack(ctx context.Context, seed int64, cause error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if s.plan != nil {
		s.unmatch(cause)
		return s.Arrange(ctx, seed)
	}
	for _, p := range s.Programs {
		p.linker = nil
		if err := p.rebuild(ctx, seed); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stage) unmatch(cause error) {
	s.plan, s.Unmatched = nil, cause
	s.dropSpares()
}

// WorksUnmatched tries something that has failed again, in binaries from Go's own linker.
// If it then works, the patched linker was at fault, and is given up.
func (s *Stage) WorksUnmatched(ctx context.Context, try func() error) bool {
	plan := s.plan
	if plan == nil {
		return false
	}
	s.unmatch(errors.New("a benchmark failed in matched layouts only"))
	if s.Arrange(ctx, s.seed) == nil && try() == nil {
		return true
	}
	s.dropSpares()
	s.plan, s.Unmatched = plan, nil
	_ = s.Arrange(ctx, s.seed) // if it fails, the binaries at hand serve as well
	return false
}

// Matched reports whether a function has one address in all the programs.
func (s *Stage) Matched() bool { return s.plan != nil }

// ShiftEdits has later layouts start each edited function anywhere in a cache line, which
// no real build does. It reports whether there is such a function.
func (s *Stage) ShiftEdits() bool {
	s.dropSpares()
	s.shifted = s.plan != nil && s.plan.HasEdits() && instructionAlignment > 0
	return s.shifted
}

// instructionAlignment is zero where functions are not known to work when shifted.
var instructionAlignment = map[string]int64{"amd64": 1, "arm64": 4}[runtime.GOARCH]

// Clear removes the binaries of the present layout.
func (s *Stage) Clear() {
	for _, p := range s.Programs {
		p.Unlink()
	}
}

func (s *Stage) dropSpares() {
	for _, p := range s.Programs {
		for _, seed := range s.ready {
			_ = os.Remove(p.sparePath(seed))
		}
	}
	s.ready = nil
}

func (p *Program) sparePath(seed int64) string {
	return filepath.Join(p.workDir, fmt.Sprintf("layout-%d", seed))
}

var errNoLinkCommand = errors.New("the go command's link step could not be repeated")

// eachProgram runs a job for all programs at once.
func (s *Stage) eachProgram(job func(index int, p *Program) error) error {
	errs := make([]error, len(s.Programs))
	var running sync.WaitGroup
	for i, p := range s.Programs {
		if p.linker == nil {
			errs[i] = errNoLinkCommand
			continue
		}
		running.Go(func() { errs[i] = job(i, p) })
	}
	running.Wait()
	return errors.Join(errs...)
}

// match asks the linker for each program's functions.
func (s *Stage) match(ctx context.Context) error {
	functions := make([][]layout.Function, len(s.Programs))
	err := s.eachProgram(func(i int, p *Program) error {
		linker, err := s.Linkers.For(ctx, p)
		if err != nil {
			return err
		}
		list := filepath.Join(p.workDir, "functions")
		if err := p.replay(ctx, linker, []string{"-o", list + ".out"}, layout.ListVariable+"="+list); err != nil {
			return err
		}
		text, err := os.ReadFile(list)
		if err == nil {
			functions[i], err = layout.Parse(string(text))
		}
		return err
	})
	if err == nil {
		s.plan = layout.Match(functions)
	}
	return err
}

// linkFrom links a layout and those ahead of it, all at once.
func (s *Stage) linkFrom(ctx context.Context, first int64) error {
	s.dropSpares()
	errs := make([]error, 1+s.Ahead)
	if s.Matched() && s.templateOffsets != nil {
		errs = errs[:1] // nothing is gained by making them ahead
	}
	var linking sync.WaitGroup
	for i := range errs {
		seed := first + int64(i)
		s.ready = append(s.ready, seed)
		linking.Go(func() { errs[i] = s.link(ctx, seed) })
	}
	linking.Wait()
	err := errors.Join(errs...)
	if err != nil {
		s.dropSpares()
	}
	return err
}

func (s *Stage) link(ctx context.Context, seed int64) error {
	if s.plan == nil {
		return s.eachProgram(func(_ int, p *Program) error {
			return p.replay(ctx, p.linker[0], []string{"-o", p.sparePath(seed), layoutFlag(seed)})
		})
	}
	offsets := s.plan.Offsets(seed, s.shift(seed))
	return s.eachProgram(func(i int, p *Program) error {
		if s.templateOffsets != nil {
			return s.relink(i, offsets[i], p.sparePath(seed))
		}
		return s.linkAt(ctx, p, offsets[i], p.sparePath(seed))
	})
}

// linkAt has the patched linker put a program's functions at their offsets.
func (s *Stage) linkAt(ctx context.Context, p *Program, offsets []int64, path string, settings ...string) error {
	linker, err := s.Linkers.For(ctx, p)
	if err != nil {
		return err
	}
	list := path + ".offsets"
	if err := os.WriteFile(list, layout.Format(offsets), 0o666); err != nil {
		return err
	}
	defer func() { _ = os.Remove(list) }()
	return p.replay(ctx, linker, []string{"-o", path}, append(settings, layout.OffsetsVariable+"="+list)...)
}

// shift spreads consecutive seeds evenly over a cache line.
func (s *Stage) shift(seed int64) int64 {
	if !s.shifted {
		return layout.NoShift
	}
	const stride = 39 // the golden section of a line
	return seed * stride % layout.CacheLine / instructionAlignment * instructionAlignment
}
