package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/contend/contend/internal/measure/benchname"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/subject/gobench/pairing"
)

// A report turns the state of a run into its result.
type report struct {
	opts       Options
	sides      *sides
	plan       *pairing.Plan
	benchmarks []*benchmark
	mains      []*mainTrial
	redactor   store.Redactor
}

// result states things as they stand. It changes nothing, so it also serves checkpoints.
func (r *report) result(ctx context.Context) result.Compare {
	res := result.Compare{
		Header:      result.NewHeader(r.opts.Record.Command),
		Old:         r.describe(sampler.Old),
		New:         r.describe(sampler.New),
		Strict:      r.opts.Strict,
		Listed:      r.opts.List,
		Comparisons: []result.Comparison{},
		Reach:       r.plan.Reach,
	}
	res.Incomplete, res.Shard = interrupted(ctx), r.opts.Shard
	ledger := r.plan.Copy()
	for _, b := range r.benchmarks {
		if r.opts.List {
			res.Planned = append(res.Planned, b.ID)
		} else {
			r.addBenchmark(ctx, &res, ledger, b)
		}
	}
	for _, m := range r.mains {
		if r.opts.List {
			res.Planned = append(res.Planned, m.ID)
		} else {
			r.addMain(ctx, &res, ledger, m)
		}
	}
	res.Onsets = result.Onsets(res.Comparisons)
	r.addFailures(&res, ledger)
	for i, u := range ledger.Unmeasured {
		if u.Reason == result.OutOfTime && u.Detail == "" {
			ledger.Unmeasured[i].Detail = cutShort(ctx)
		}
	}
	res.Unmeasured = r.redactor.Unmeasured(ledger.Unmeasured)
	for _, warning := range slices.Concat(r.opts.Warnings, r.sides.warnings, ledger.Warnings, r.caveats(&res)) {
		res.Warnings = append(res.Warnings, r.redactor.Output(warning))
	}
	failUnjudged(&res)
	return res
}

func cutShort(ctx context.Context) string {
	if interrupted(ctx) {
		return "the run was interrupted"
	}
	return "raise --total, or choose fewer with --bench"
}

func (r *report) describe(side sampler.Side) result.Side {
	revision := r.sides.revisions[side]
	s := result.Side{
		Label: revision.Label, Commit: revision.Commit, Why: revision.Why,
		Env: r.redactor.Args(r.opts.SideEnv[side]), Benchmark: r.opts.SideBench[side], Go: r.plan.GoVersions[side],
	}
	if s.Go == "" {
		s.Go = r.sides.toolchain.GOVERSION
	}
	return s
}

// stands keeps the blocks of a trial that failed later if they already prove a regression.
func stands(t *sampler.Trial, units []sampler.Unit) bool {
	return t.Err == nil || slices.ContainsFunc(units, func(u sampler.Unit) bool { return u.Verdict == result.Worse })
}

// noteGap accounts for a trial that failed, or got no block.
func noteGap(ledger *pairing.Ledger, id result.ID, t *sampler.Trial, units []sampler.Unit) {
	switch {
	case t.Err != nil:
		broken, ok := errors.AsType[pairing.Breakage](t.Err)
		if !ok {
			broken[sampler.New] = t.Err
		}
		ledger.NoteBroken(id, broken)
	case len(units) == 0 && t.Drained():
		advice := slowSetUp + "; try --budget " + shortDuration(roundBudget(t.BudgetFor(sampler.Unit{})))
		ledger.LeaveOut(result.Unmeasured{ID: id, Reason: result.OutOfTime, Detail: advice})
	case len(units) == 0:
		ledger.LeaveOut(result.Unmeasured{ID: id, Reason: result.OutOfTime})
	}
}

func (r *report) addBenchmark(ctx context.Context, res *result.Compare, ledger *pairing.Ledger, b *benchmark) {
	units := b.trial.Results()
	if stands(b.trial, units) {
		for _, u := range units {
			res.Comparisons = append(res.Comparisons, r.row(ctx, b, u))
		}
	}
	if noteGap(ledger, b.ID, b.trial, units); b.trial.Err != nil {
		return
	}
	if b.IsUnstable() {
		flake := *b.Flakes[sampler.New][0]
		flake.What += " now and then"
		ledger.NoteBroken(b.ID, pairing.Breakage{sampler.New: &flake})
		return
	}
	if failure := b.FailsInTurns; failure != nil {
		ledger.Warn(strings.TrimSpace(fmt.Sprintf(
			"%s %s twice on NEW alone while the sides took turns, and worked in fresh processes\n%s",
			b.Benchmark, failure.What, failure.Output)))
	}
	for _, side := range sampler.Sides {
		if flakes := b.Flakes[side]; len(flakes) > 0 {
			ledger.Warn(strings.TrimSpace(fmt.Sprintf("%s %s on %s in %d of its runs, and worked when tried again\n%s",
				b.Benchmark, flakes[0].What, side.Label(), len(flakes), flakes[0].Output)))
		}
	}
}

// addFailures lets what was broken before the change pass with a warning, as
// long as the run measured something, or showed it to be unaffected.
func (r *report) addFailures(res *result.Compare, ledger *pairing.Ledger) {
	unaffected := slices.ContainsFunc(ledger.Unmeasured, result.Unmeasured.IsUnaffected)
	measured := len(res.Comparisons)+len(res.Planned) > 0 || unaffected || r.opts.shards() > 1
	for _, item := range ledger.Broken {
		failure := item.Failure([2]result.Side{res.Old, res.New})
		lacking := slices.Concat(r.sides.builders[sampler.Old].Tree.Lacking(), r.sides.builders[sampler.New].Tree.Lacking())
		failure.Message = r.redactor.Output(strings.Join(slices.Compact(append([]string{failure.Message}, lacking...)), "\n"))
		if !r.isInherited(item) || !measured {
			res.Failures = append(res.Failures, failure)
			continue
		}
		ledger.Warn(failure.Message)
		if !slices.ContainsFunc(res.Comparisons, func(c result.Comparison) bool { return c.ID == item.ID }) {
			ledger.LeaveOut(result.Unmeasured{
				ID: item.ID, Reason: result.Skipped, Detail: "it is broken on OLD", By: result.ByBreakage, Side: item.Side(),
			})
		}
	}
}

// isInherited reports whether something was broken before the change, and is no business of this run.
func (r *report) isInherited(item pairing.Broken) bool {
	// With one tree, OLD is not the past: the user asked for that side too.
	onlyBefore := item.Side() == result.SideOld && !r.opts.oneTree()
	if at := slices.IndexFunc(r.opts.Subjects, func(s Subject) bool { return s.Name == item.Benchmark }); at >= 0 {
		// One that fails on both sides is most likely declared wrongly.
		return onlyBefore && !r.opts.Subjects[at].Asked
	}
	return onlyBefore || item.Side() == result.SideBoth
}

// failUnjudged says why a run that has no other failure cannot pass.
func failUnjudged(res *result.Compare) {
	if !res.NothingJudged() || len(res.Failures) > 0 || res.Incomplete {
		return
	}
	message := "nothing was judged: no benchmark that the change may affect could be measured on both sides"
	if len(res.Comparisons) > 0 {
		message = "nothing was judged: there were too few samples for an interval; raise --budget or --total"
	}
	res.Failures = append(res.Failures, result.Failure{Side: result.SideBoth, Message: message})
}

// caveats are the warnings about the comparison as a whole.
func (r *report) caveats(res *result.Compare) (warnings []string) {
	var topics []string
	names := map[string][]string{}
	note := func(topic, name string) {
		if names[topic] == nil {
			topics = append(topics, topic)
		}
		if !slices.Contains(names[topic], name) {
			names[topic] = append(names[topic], name)
		}
	}
	for _, b := range r.benchmarks {
		switch {
		case b.OneSided && b.Source == pairing.NewSource:
			note("not in OLD, so NEW's test files were run against OLD's code", b.Benchmark)
		case b.OneSided:
			note("not in NEW, so OLD's test files were run against NEW's code", b.Benchmark)
		case b.Source == pairing.NewSource:
			note("the benchmark's own source differs between the sides, so both ran NEW's", benchname.Top(b.Benchmark))
		case b.Source == pairing.OldSource:
			note("the benchmark's own source differs between the sides, so both ran OLD's", benchname.Top(b.Benchmark))
		case b.Source == pairing.OwnSource:
			note("the benchmark's own source differs between the sides, so they may not do the same work", benchname.Top(b.Benchmark))
		}
	}
	for _, file := range r.plan.IgnoredCode {
		note("ignored by git, so both sides were built with the working tree's copy", file)
	}
	for _, topic := range topics {
		warnings = append(warnings, benchname.Some(names[topic])+": "+topic)
	}
	if r.opts.Skip != "" && !r.plan.SkipUsed && len(res.Comparisons) > 0 && r.opts.shards() == 1 {
		warnings = append(warnings, "--skip "+r.opts.Skip+" matched nothing; as in go test, a sub-benchmark is named as Parent/sub")
	}
	if res.Old.Go != res.New.Go && !slices.Contains(r.plan.GoVersions[:], "") {
		warnings = append(warnings, "the sides were built with different toolchains: "+res.Old.Go+", "+res.New.Go)
	}
	if len(r.plan.Changed) == 0 && !r.opts.oneTree() && !r.opts.Force {
		warnings = append(warnings, "both sides hold the same files; name an older revision, or measure anyway with --force")
	}
	return warnings
}
