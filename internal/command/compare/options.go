package compare

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/contend/contend/internal/measure/benchname"
	"github.com/contend/contend/internal/measure/judge"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/proc"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/source/reach"
	"github.com/contend/contend/internal/subject/gobench"
)

// Defaults for the time limits.
const (
	DefaultBudget = 20 * time.Second
	DefaultTotal  = 5 * time.Minute

	minTimeout = 30 * time.Second
)

// Options describe one comparison.
type Options struct {
	Dir  string   // where the user stands
	Args []string // an optional revision, then package patterns

	Bench, Skip string
	CPU         []int
	// SideBench and SideEnv are indexed by side. With either set, both sides
	// default to the working tree.
	SideBench [2]string
	SideEnv   [2][]string
	Settings  gobench.Settings
	// BenchFrom is a revision whose test files both sides use, or "old", "new" or "each".
	BenchFrom string

	// Subjects are the services and programs. If one is Asked, benchmarks run
	// only if Args name packages, or with AlsoBenchmarks.
	Subjects       []Subject
	AlsoBenchmarks bool

	Budget, Total time.Duration
	Timeout       time.Duration // derived from Budget if zero
	Slice         time.Duration
	MinLayouts    int // sampled even after the verdict, while the budget lasts
	Policy        judge.Policy
	Seed          uint64

	// Isolate runs every slice in a fresh process, and never both sides at once.
	Isolate bool

	Force, List, Strict, NoExplain bool

	store.Destination
	// RerunFlags are the user's flags that a rerun of one benchmark must repeat.
	RerunFlags []string
	// NoRerun leaves out those commands, for a tree that will not last.
	NoRerun bool
	// Warnings are carried into the result.
	Warnings []string

	// Progress, if set, is called between measurements, never during one.
	Progress func(result.Event)

	// glance is for a step of a search, which needs only a rough size.
	glance bool
	// rareCosts are the benchmarks whose change a glance would not see whole.
	rareCosts []result.ID
}

func (o *Options) twoBenchmarks() bool { return o.SideBench != [2]string{} }

func (o *Options) oneTree() bool {
	return o.twoBenchmarks() || len(o.SideEnv[sampler.Old])+len(o.SideEnv[sampler.New]) > 0
}

func (o *Options) shards() int {
	if o.Shard == nil {
		return 1
	}
	return o.Shard.Count
}

func (o *Options) timeout() time.Duration {
	if o.Timeout > 0 {
		return o.Timeout
	}
	return max(minTimeout, o.Budget*3/2)
}

// maxLanes bounds the memory that benchmarks take which are watched at the same time.
const maxLanes = 4

func (o *Options) watching() reach.Options {
	lanes := min(runtime.GOMAXPROCS(0), maxLanes)
	if pin := o.Settings.Pin; len(pin) > 0 {
		lanes = min(lanes, len(pin))
	}
	if o.Isolate {
		lanes = 1
	}
	return reach.Options{Length: o.Slice, Lanes: lanes}
}

func (o *Options) validate() error {
	switch {
	case o.Budget <= 0:
		return errors.New("--budget must be more than zero, as in --budget 20s")
	case o.Total <= 0:
		return errors.New("--total must be more than zero, as in --total 5m")
	case o.Timeout < 0 || o.Slice < 0:
		return errors.New("--timeout and --slice cannot be negative")
	case 2*o.Slice > o.Budget:
		return fmt.Errorf("--budget %v does not hold one pair of %v slices; try --budget %v", o.Budget, o.Slice, 40*o.Slice)
	case slices.ContainsFunc(o.CPU, func(procs int) bool { return procs < 1 }):
		return errors.New("--cpu takes numbers from 1 up, as in --cpu 1,2,4")
	case o.twoBenchmarks() && o.BenchFrom != "":
		return errors.New("--old-bench and --new-bench compare two benchmarks of one tree; leave out --bench-from")
	case o.twoBenchmarks() && slices.Contains(o.SideBench[:], ""):
		return errors.New("--old-bench and --new-bench go together; give both")
	}
	for _, setting := range slices.Concat(o.SideEnv[:]...) {
		name, _, ok := strings.Cut(setting, "=")
		if !ok || name == "" || strings.ContainsAny(name, " \t") {
			return fmt.Errorf("%q is not a setting; write NAME=VALUE, as in --new-env GOGC=400", setting)
		}
		if name == "GOMAXPROCS" && len(o.CPU) > 0 {
			return errors.New("--cpu would override the GOMAXPROCS setting; give only one of them")
		}
	}
	if _, err := o.selection(); err != nil {
		return err
	}
	if !o.List {
		if err := o.CheckFree(); err != nil {
			return err
		}
	}
	return checkPin(o.Settings.Pin)
}

func checkPin(cpus []int) error {
	if len(cpus) == 0 {
		return nil
	}
	usable, err := proc.PinnableCPUs()
	if err != nil {
		return fmt.Errorf("--pin: %w", err)
	}
	for _, cpu := range cpus {
		if !slices.Contains(usable, cpu) {
			return fmt.Errorf("--pin: CPU %d is not available; choose from %v", cpu, usable)
		}
	}
	return nil
}

// A selection is the benchmarks that the user asked for.
type selection struct {
	bench [2]benchname.Pattern
	skip  benchname.Pattern
}

func (o *Options) selection() (s selection, err error) {
	if s.skip, err = benchname.Parse(o.Skip); err != nil {
		return s, fmt.Errorf("--skip %w", err)
	}
	for _, side := range sampler.Sides {
		text := o.Bench
		if name := o.SideBench[side]; name != "" {
			text = benchname.Exact(name)
			if strings.HasPrefix(name, "^") {
				text = name // no function's name starts so; it is a pattern already
			}
		} else if text == "" {
			text = "."
		}
		if s.bench[side], err = benchname.Parse(text); err != nil {
			return s, fmt.Errorf("--bench %w", err)
		}
	}
	return s, nil
}
