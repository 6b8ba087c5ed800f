// Package compare tells whether a change made Go benchmarks, services or programs slower.
//
// It copies both sides out of the user's tree, has them paired and sampled,
// explains what got worse, and saves the run as it goes.
package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/contend/contend/internal/measure/judge"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/source/workspace"
	"github.com/contend/contend/internal/subject/gobench"
	"github.com/contend/contend/internal/subject/gobench/pairing"
	"github.com/contend/contend/internal/subject/mainpkg"
)

var errOutOfTime = errors.New("--total ran out")

// A builtNothingError is a total that was too short even for that.
type builtNothingError time.Duration

func (e builtNothingError) Error() string {
	return fmt.Sprintf("--total %v ran out before anything was built; raise it", time.Duration(e))
}

const (
	// planShare of the total time may go to building and finding benchmarks, once there is something to measure.
	planShare = 0.6
	// checkShare may go to checking that unchanged packages compile.
	checkShare = 0.05
	// linkerShare of what is left may go to building the linker, which Go's cache then keeps.
	linkerShare = 0.5
)

// A benchmark is a pair with what has been learned of it.
type benchmark struct {
	*pairing.Pair
	trial *sampler.Trial

	findings    []result.Finding
	unexplained string
}

// Run compares two sides. If ctx ends, it returns what was measured until then.
// An error beside a result means that the result could not be saved.
func Run(ctx context.Context, opts Options) (*result.Compare, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	// A little of the total is kept for saving and cleaning up.
	started := time.Now()
	deadline := started.Add(opts.Total - min(opts.Total/50, 2*time.Second))
	ctx, cancel := context.WithDeadlineCause(ctx, deadline, errOutOfTime)
	defer cancel()

	res := &result.Compare{Header: result.NewHeader(opts.Record.Command)}
	log := store.NewLog(opts.Destination, &res.Header, opts.Settings.Args, opts.Progress)
	log.Redactor = store.NewRedactor(slices.Concat(os.Environ(), opts.SideEnv[0], opts.SideEnv[1]),
		slices.Concat(opts.Record.Args, opts.Settings.Args, wordsOf(opts.Subjects)))
	log.Record.Seed, log.Record.Compare = opts.Seed, res
	defer log.Close()

	sides, err := resolveSides(ctx, opts)
	var plan *pairing.Plan
	var mains []*mainTrial
	if err == nil {
		defer sides.close()
		plan, mains, err = makePlan(ctx, opts, sides, log, started)
	}
	if errors.Is(err, errOutOfTime) {
		return nil, builtNothingError(opts.Total)
	}
	if err != nil {
		return nil, err
	}
	log.CPUName = plan.CPUName
	rep := &report{
		opts: opts, sides: sides, plan: plan, benchmarks: newBenchmarks(plan, opts), mains: mains, redactor: log.Redactor,
	}
	rec := &recorder{log: log, report: rep, res: res}
	if !opts.List {
		if err := rec.begin(ctx); err != nil {
			return nil, err
		}
		if len(plan.Pairs)+len(mains) > 0 {
			log.Report("building the linker", 0)
			plan.MatchLayouts(ctx, time.Duration(linkerShare*float64(time.Until(deadline))), stagesOf(mains)...)
		}
		measure(ctx, opts, rec, deadline)
	}
	return res, rec.finish(ctx)
}

// makePlan finds and builds what is to be measured.
func makePlan(
	ctx context.Context, opts Options, s *sides, log *store.Log, started time.Time,
) (*pairing.Plan, []*mainTrial, error) {
	log.Report("copying both sides", 0)
	if err := s.checkOut(ctx, opts); err != nil {
		return nil, nil, err
	}
	subjects := s.choose(opts.Subjects)
	if opts.Shard != nil {
		opts.Shard.Terms = shardTerms(s, subjects, log.Redactor)
	}
	planner := &mainPlanner{opts: opts, log: log, site: &mainpkg.Site{Builders: s.builders}}
	if err := planner.find(ctx, subjects); err != nil {
		return nil, nil, err
	}
	plan := &pairing.Plan{Changed: workspace.Diff(s.builders[sampler.Old].Tree, s.builders[sampler.New].Tree)}
	if s.wantsBenchmarks(opts, subjects) {
		found, err := planBenchmarks(ctx, opts, s, log, started)
		// With something else to measure, benchmarks are optional.
		if _, none := errors.AsType[noBenchmarksError](err); err != nil && (!none || len(subjects) == 0) {
			return nil, nil, err
		}
		plan = cmp.Or(found, plan)
	}
	mains, err := planner.build(ctx, plan)
	return plan, mains, err
}

func (s *sides) wantsBenchmarks(opts Options, subjects []Subject) bool {
	return s.namesPackages || opts.AlsoBenchmarks || !slices.ContainsFunc(subjects, func(s Subject) bool { return s.Asked })
}

func planBenchmarks(
	ctx context.Context, opts Options, s *sides, log *store.Log, started time.Time,
) (*pairing.Plan, error) {
	chosen, err := opts.selection()
	if err != nil {
		return nil, err
	}
	req := pairing.Request{
		Builders: s.builders, Patterns: s.patterns, Bench: chosen.bench, Skip: chosen.skip, CPU: opts.CPU,
		Timeout: opts.timeout(), Shard: opts.Shard,
		TwoBenchmarks: opts.twoBenchmarks(), OwnSource: opts.BenchFrom == fromEach, Force: opts.Force,
		Watching:  opts.watching(),
		CheckTime: time.Duration(checkShare * float64(opts.Total)),
		Progress:  func(doing string) { log.Report(doing, 0) },
	}
	if !opts.List {
		req.StopAt = started.Add(time.Duration(planShare * float64(opts.Total)))
	}
	plan, err := pairing.Find(ctx, req)
	if bad, ok := errors.AsType[*pairing.PatternError](err); ok {
		if !s.namesPackages {
			return nil, noBenchmarksError{s.badPattern(ctx, bad)}
		}
		return nil, s.badPattern(ctx, bad)
	}
	// What else a step of a search asks for is measured even if these commits lack its benchmarks.
	if err == nil && ctx.Err() == nil && !plan.Matched && !opts.Unlisted {
		return plan, nothingMatches(opts, s.patterns, plan)
	}
	return plan, err
}

func nothingMatches(opts Options, patterns []string, plan *pairing.Plan) error {
	const lister = "contend compare --list --force"
	where := strings.Join(patterns, " ")
	switch {
	case opts.twoBenchmarks():
		return fmt.Errorf("no benchmarks %s and %s together in %s; '%s' shows the names",
			opts.SideBench[sampler.Old], opts.SideBench[sampler.New], where, lister)
	case plan.SkipUsed:
		return fmt.Errorf("no benchmark is left in %s after --skip %s; loosen it", where, opts.Skip)
	}
	err := gobench.NoBenchmarks(patterns, opts.Bench, lister+" --bench .")
	if opts.Bench != "" && opts.Bench != "." {
		return err
	}
	return noBenchmarksError{err}
}

// A noBenchmarksError says that the packages have none at all, and what else can be compared.
type noBenchmarksError struct{ error }

func (e noBenchmarksError) Error() string {
	return e.error.Error() + "\nor compare a service:  contend compare --serve './cmd/api -addr {addr}' --path /items/7" +
		"\nor a program:          contend compare --exec './cmd/tool input.txt'"
}

func newBenchmarks(plan *pairing.Plan, opts Options) []*benchmark {
	var all []*benchmark
	for _, pair := range plan.Pairs {
		trial := &sampler.Trial{
			Subject:     pair,
			Stage:       pair.Stage,
			MinBlocks:   opts.MinLayouts,
			Glance:      opts.glancesAt(pair.ID),
			TimerHides:  pair.Traits.PausesTimer || pair.Traits.OverwritesTime,
			PrefersTime: pair.Traits.Parallel && !pair.Traits.OverwritesTime,
			Rule: func(unit string) judge.Rule {
				return opts.Policy.Rule(pair.Package, pair.Found[sampler.New].Name, unit)
			},
		}
		for side, found := range pair.Found {
			trial.First[side] = found.First
			trial.Spent += found.Share
		}
		all = append(all, &benchmark{Pair: pair, trial: trial})
	}
	return all
}

func measure(ctx context.Context, opts Options, rec *recorder, deadline time.Time) {
	benchmarks, mains := rec.report.benchmarks, rec.report.mains
	var trials []*sampler.Trial
	tracks := map[*sampler.Trial]track{}
	for _, t := range rec.report.tracks() {
		trials, tracks[t.trial] = append(trials, t.trial), t
	}
	sampling := sampler.Options{
		Shards:   opts.shards(),
		Budget:   opts.Budget,
		Deadline: deadline,
		Slice:    opts.Slice,
		Isolate:  opts.Isolate,
		Seed:     opts.Seed,
		Taken:    func(t *sampler.Trial, batch sampler.Batch) { rec.taken(ctx, tracks[t], batch) },
		Progress: func(t *sampler.Trial, left time.Duration) {
			rec.log.Report("measuring "+tracks[t].Benchmark, max(left, time.Second))
		},
	}
	if !opts.NoExplain {
		sampling.Reserve = func() time.Duration {
			return min(timeToExplain(benchmarks, opts.Total)+timeToExplainMains(mains), opts.Total/5)
		}
	}
	sampler.Run(ctx, trials, sampling)
	if !opts.NoExplain && !interrupted(ctx) {
		explainMains(ctx, mains, rec)
		explainWorse(ctx, benchmarks, rec)
	}
}

func interrupted(ctx context.Context) bool {
	return ctx.Err() != nil && !errors.Is(context.Cause(ctx), errOutOfTime)
}
