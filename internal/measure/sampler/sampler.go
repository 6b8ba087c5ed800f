package sampler

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// A Side is one of the two things compared.
type Side int

// The two sides.
const (
	Old Side = iota
	New
)

// Sides lists both sides, for ranging.
var Sides = [2]Side{Old, New}

// Other returns the opposite side.
func (s Side) Other() Side { return 1 - s }

// Label is the side's name in messages.
func (s Side) Label() string { return strings.ToUpper(s.String()) }

func (s Side) String() string { return [2]string{"old", "new"}[s] }

// A Slice asks for one run of one side.
type Slice struct {
	Side Side
	N    int

	// Time, if set, is about how long N operations take. It is offered to a
	// subject that measures better when it is run for a time.
	Time time.Duration

	// CountAllocs asks for Sample.Allocs.
	CountAllocs bool
}

// A Reading is one figure that a subject reported.
type Reading struct {
	Unit  string
	Value float64
}

// A Sample is the outcome of one slice.
type Sample struct {
	N        int
	Wall     time.Duration // set-up included
	Timed    time.Duration // on the subject's own timer; zero if unknown
	Readings []Reading
	Allocs   uint64 // of the whole run, unrounded; zero if unknown
}

// Value returns the reading in a unit.
func (s Sample) Value(unit string) (float64, bool) {
	for _, r := range s.Readings {
		if r.Unit == unit {
			return r.Value, true
		}
	}
	return 0, false
}

// Line writes the sample in Go's benchmark format.
func (s Sample) Line(name string, procs int) string {
	var line strings.Builder
	line.WriteString(name)
	if procs != 1 {
		fmt.Fprintf(&line, "-%d", procs)
	}
	fmt.Fprintf(&line, "\t%d", s.N)
	for _, r := range s.Readings {
		fmt.Fprintf(&line, "\t%.12g %s", r.Value, r.Unit)
	}
	return line.String() + "\n"
}

// A Subject is a source of samples.
type Subject interface {
	Run(ctx context.Context, slice Slice) (Sample, error)
}

// A Stage is the set-up that several trials share. Only one is arranged at a
// time, and never while a slice runs.
type Stage interface {
	// Arrange draws a new random instance of both sides.
	Arrange(ctx context.Context, seed int64) error
	// Clear frees what Arrange made.
	Clear()
}

// DefaultSlice is the usual length of a short slice.
const DefaultSlice = 10 * time.Millisecond

// Options bound a run.
type Options struct {
	Budget   time.Duration // running time of one trial
	Deadline time.Time     // of the whole run
	// Reserve, if set, says how much of the time until then is needed for other work.
	Reserve func() time.Duration
	// Slice is the length of a slice, DefaultSlice if zero. A resident runs at least that long in each stretch.
	Slice time.Duration
	// Isolate runs every slice in a fresh process, even of a subject that could take turns.
	Isolate bool
	Seed    uint64
	// Shards is the number of such runs that judge one suite. Each gets an equal part of the risk of a false alarm.
	Shards int

	// Now is the clock; time.Now if nil.
	Now func() time.Time
	// Taken, if set, sees each block as it is taken.
	Taken func(*Trial, Batch)
	// Progress, if set, is called between blocks, with an estimate of the time left.
	Progress func(next *Trial, left time.Duration)
}

// A Batch is the raw content of one block.
type Batch struct {
	Layout int64
	Long   bool
	Pairs  [][2]Sample
}

type runner struct {
	Options
	rng    *rand.Rand
	trials []*Trial

	arrangeCost map[Stage]time.Duration
	layouts     map[Stage]int64 // the latest seed
}

// Run samples the trials until each is settled, fails or has used its budget,
// the deadline comes, or ctx ends. The trials hold what was measured.
func Run(ctx context.Context, trials []*Trial, opts Options) {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.Slice == 0 {
		opts.Slice = DefaultSlice
	}
	r := &runner{
		Options:     opts,
		rng:         rand.New(rand.NewPCG(opts.Seed, 0)),
		trials:      trials,
		arrangeCost: map[Stage]time.Duration{},
		layouts:     map[Stage]int64{},
	}
	for _, t := range trials {
		t.begin(len(trials)*max(opts.Shards, 1), opts)
	}
	for ctx.Err() == nil {
		chosen := r.choose()
		if len(chosen) == 0 {
			r.checkPlacement(ctx)
			return
		}
		r.round(ctx, chosen)
	}
}

// nextLayout counts up from a random seed, so that a stage can prepare the next ones.
func (r *runner) nextLayout(stage Stage) int64 {
	if r.layouts[stage] == 0 {
		r.layouts[stage] = r.rng.Int64N(1 << 30)
	}
	r.layouts[stage]++ // zero would mean no shuffle
	return r.layouts[stage]
}

func groupByStage(trials []*Trial) (stages []Stage, byStage map[Stage][]*Trial) {
	byStage = map[Stage][]*Trial{}
	for _, t := range trials {
		if byStage[t.Stage] == nil {
			stages = append(stages, t.Stage)
		}
		byStage[t.Stage] = append(byStage[t.Stage], t)
	}
	return stages, byStage
}

func (r *runner) left() time.Duration {
	left := r.Deadline.Sub(r.Now())
	if r.Reserve != nil {
		left -= r.Reserve()
	}
	return left
}

// round takes one block from each chosen trial, a stage at a time.
func (r *runner) round(ctx context.Context, chosen []*Trial) {
	stages, byStage := groupByStage(chosen)
	pairLimit, expected := r.pairLimit(chosen), r.Now()
	if r.Progress != nil {
		expected = expected.Add(r.forecast())
	}
	for _, stage := range stages {
		if ctx.Err() != nil || r.left() <= r.arrangeCost[stage] {
			continue
		}
		layout := r.nextLayout(stage)
		start := r.Now()
		err := stage.Arrange(ctx, layout)
		r.arrangeCost[stage] = r.Now().Sub(start)
		share := r.arrangeCost[stage] / time.Duration(len(byStage[stage]))
		for _, t := range byStage[stage] {
			if ctx.Err() != nil {
				break
			}
			if err != nil {
				t.Err = err
				continue
			}
			if r.Progress != nil {
				r.Progress(t, expected.Sub(r.Now()))
			}
			if stepErr := t.step(ctx, r, slot{layout, pairLimit, share}); ctx.Err() == nil {
				t.Err = stepErr
			}
		}
		stage.Clear()
	}
}
