// Package compare tells whether a change made Go benchmarks slower.
//
// It copies both sides out of the user's tree, finds the benchmarks that they
// share, hands them to the sampler, and saves the run as it goes.
package compare

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/contend/contend/internal/checkout"
	"github.com/contend/contend/internal/result"
	"github.com/contend/contend/internal/runstore"
	"github.com/contend/contend/internal/sampler"
	"github.com/contend/contend/internal/testbin"
)

var errOutOfTime = errors.New("--total ran out")

// A job is one run of compare.
type job struct {
	Options
	selection
	request
	ledger
	started  time.Time
	redactor runstore.Redactor

	repo      *revisions // nil outside git
	toolchain testbin.Toolchain
	workspace *checkout.Workspace
	builders  [2]*testbin.Builder
	grafted   *testbin.Builder

	changed      []string // files that differ between the sides
	links        []string // NEW's symbolic links; nil until needed
	ignored      []string // files that git ignores, copied to both sides
	ignoredWhole bool
	ignoredCode  []string // those that are compiled in

	benchmarks []*benchmark
	places     map[string]int // of each function, in the deal among shards
	skipUsed   bool
	goVersions [2]string
	cpuName    string
}

// Run compares two sides. If ctx ends, it returns what was measured until then.
// An error beside a result means that the result could not be saved.
func Run(ctx context.Context, opts Options) (*result.Compare, error) {
	j, err := newJob(opts)
	if err != nil {
		return nil, err
	}
	// A little of the total is kept for saving and cleaning up.
	deadline := j.started.Add(opts.Total - min(opts.Total/50, 2*time.Second))
	ctx, cancel := context.WithDeadlineCause(ctx, deadline, errOutOfTime)
	defer cancel()

	err = j.prepare(ctx)
	if j.workspace != nil {
		// Whatever resists removal is swept up by the next run.
		defer func() { _ = j.workspace.Close() }()
	}
	if errors.Is(err, errOutOfTime) {
		return nil, fmt.Errorf("--total %v ran out before anything was built; raise it", opts.Total)
	}
	if err != nil {
		return nil, err
	}
	if j.List {
		return j.assemble(ctx), nil
	}
	return j.measure(ctx, deadline)
}

func newJob(opts Options) (*job, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	selection, err := opts.selection()
	if err != nil {
		return nil, err
	}
	return &job{
		Options:      opts,
		selection:    selection,
		ledger:       ledger{warnings: opts.Warnings, accounted: map[[2]string]bool{}},
		started:      time.Now(),
		redactor:     newRedactor(opts),
		ignoredWhole: true,
	}, nil
}

func (j *job) prepare(ctx context.Context) error {
	root, err := j.locate(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx) // git's silence is no unknown revision
	}
	if err != nil {
		return err
	}
	if j.workspace, err = checkout.Open(j.Store.Scratch(), root); err != nil {
		return fmt.Errorf("%w; set CONTEND_CACHE to a folder that contend may use", err)
	}
	if j.workspace.Shared && !j.List {
		j.warn("another contend run is under way; each is noise to the other")
	}
	j.report("copying both sides", 0)
	if err := j.checkOut(ctx); err != nil {
		return err
	}
	pairs, err := j.survey(ctx)
	if err == nil {
		pairs, err = j.deal(pairs)
	}
	if err != nil {
		return err
	}
	if err := j.plan(ctx, pairs); err != nil {
		return err
	}
	if ctx.Err() == nil && len(j.benchmarks)+len(j.broken) == 0 && !j.matched {
		return j.nothingMatches()
	}
	return nil
}

func (j *job) nothingMatches() error {
	where := fmt.Sprint(j.patterns)
	where = where[1 : len(where)-1]
	if where == "." {
		where = "this folder's package"
	}
	switch {
	case j.twoBenchmarks():
		return fmt.Errorf("no benchmarks %s and %s together in %s; 'contend compare --list --force' shows the names",
			j.SideBench[sampler.Old], j.SideBench[sampler.New], where)
	case j.skipUsed:
		return fmt.Errorf("no benchmark is left in %s after --skip %s; loosen it", where, j.Skip)
	case j.Bench != "" && j.Bench != ".":
		return fmt.Errorf("no benchmark matches %q in %s; 'contend compare --list --force' shows the names", j.Bench, where)
	}
	return fmt.Errorf("no benchmarks in %s; name packages that have some, as in 'contend compare ./...'", where)
}

func (j *job) measure(ctx context.Context, deadline time.Time) (*result.Compare, error) {
	folder, err := j.Create(j.started)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	s := &saver{job: j, folder: folder}
	s.checkpoint(ctx)
	s.keep(j.Store.MarkLatest(folder))

	trials := make([]*sampler.Trial, len(j.benchmarks))
	for i, b := range j.benchmarks {
		trials[i] = b.trial
	}
	sampler.Run(ctx, trials, sampler.Options{
		Shards:   j.shards(),
		Budget:   j.Budget,
		Deadline: deadline,
		Reserve:  j.reserve,
		Slice:    j.Slice,
		Seed:     j.Seed,
		Taken:    func(t *sampler.Trial, batch sampler.Batch) { s.taken(ctx, t.Subject.(*benchmark), batch) },
		Progress: func(t *sampler.Trial, left time.Duration) {
			j.report("measuring "+t.Subject.(*benchmark).Benchmark, max(left, time.Second))
		},
	})
	if !j.NoExplain && !interrupted(ctx) {
		j.explainWorse(ctx, s)
	}
	res := j.assemble(ctx)
	s.save(res)
	return res, s.err
}

func (j *job) report(doing string, left time.Duration) {
	if j.Progress != nil {
		j.Progress(result.Event{Doing: doing, Elapsed: time.Since(j.started), Left: left})
	}
}

func interrupted(ctx context.Context) bool {
	return ctx.Err() != nil && !errors.Is(context.Cause(ctx), errOutOfTime)
}

func cutShort(ctx context.Context) string {
	if interrupted(ctx) {
		return "the run was interrupted"
	}
	return "raise --total, or choose fewer with --bench"
}
