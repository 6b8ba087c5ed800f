package compare

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/contend/contend/internal/benchname"
	"github.com/contend/contend/internal/judge"
	"github.com/contend/contend/internal/result"
	"github.com/contend/contend/internal/runstore"
	"github.com/contend/contend/internal/sampler"
	"github.com/contend/contend/internal/stats"
)

func newRedactor(opts Options) runstore.Redactor {
	return runstore.NewRedactor(slices.Concat(os.Environ(), opts.SideEnv[0], opts.SideEnv[1]), opts.Settings.Args)
}

// assemble states the result as things stand. It changes nothing, so it also
// serves checkpoints.
func (j *job) assemble(ctx context.Context) *result.Compare {
	l := ledger{
		warnings:   slices.Clone(j.warnings),
		unmeasured: slices.Clone(j.unmeasured),
		broken:     slices.Clone(j.broken),
		accounted:  maps.Clone(j.accounted),
	}
	res := &result.Compare{
		Header:      result.NewHeader(j.Record.Command),
		Old:         j.describe(sampler.Old),
		New:         j.describe(sampler.New),
		Strict:      j.Strict,
		Listed:      j.List,
		Comparisons: []result.Comparison{},
	}
	res.Incomplete, res.Shard = interrupted(ctx), j.Shard
	res.Seconds = seconds(time.Since(j.started))

	for _, b := range j.benchmarks {
		units := b.trial.Results()
		switch {
		case j.List:
			res.Planned = append(res.Planned, b.ID)
		case b.trial.Err != nil:
			broken, ok := errors.AsType[breakage](b.trial.Err)
			if !ok {
				broken[sampler.New] = b.trial.Err
			}
			l.noteBroken(b.ID, broken)
		case len(units) == 0 && b.trial.Drained():
			l.leaveOut(b.Package, b.names[sampler.New], b.Procs, result.OutOfTime,
				"its set-up leaves no time to measure; try --budget "+shortDuration(roundBudget(b.trial.BudgetFor(sampler.Unit{}))))
		case len(units) == 0:
			l.leaveOut(b.Package, b.names[sampler.New], b.Procs, result.OutOfTime, cutShort(ctx))
		default:
			for _, u := range units {
				res.Comparisons = append(res.Comparisons, j.comparison(ctx, b, u))
			}
		}
	}
	if len(j.CPU) > 1 {
		res.Onsets = onsets(res.Comparisons)
	}
	j.addFailures(res, &l)
	j.addWarnings(res, &l)
	for _, warning := range l.warnings {
		res.Warnings = append(res.Warnings, j.redactor.Output(warning))
	}
	res.Unmeasured = j.redactor.Unmeasured(l.unmeasured)
	return res
}

func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

func (j *job) describe(side sampler.Side) result.Side {
	s := j.sides[side]
	s.Env, s.Benchmark, s.Go = j.redactor.Args(j.SideEnv[side]), j.SideBench[side], j.goVersions[side]
	if s.Go == "" {
		s.Go = j.toolchain.GOVERSION
	}
	return s
}

const brokenOnOld = "it is broken on OLD"

// addFailures lets what was broken before the change pass with a warning, as
// long as the run measured something.
func (j *job) addFailures(res *result.Compare, l *ledger) {
	measured := len(res.Comparisons)+len(res.Planned) > 0 || j.shards() > 1
	for _, item := range l.broken {
		failure := item.failure(j.sides)
		failure.Message = j.redactor.Output(failure.Message)
		// With one tree, OLD is not the past: the user asked for that side too.
		inherited := item.breakage[sampler.Old] != nil && (item.breakage[sampler.New] != nil || !j.oneTree())
		if inherited && measured {
			l.warn(failure.Message)
			l.unmeasured = append(l.unmeasured, result.Unmeasured{ID: item.ID, Reason: result.Skipped, Detail: brokenOnOld})
		} else {
			res.Failures = append(res.Failures, failure)
		}
	}
}

func (j *job) addWarnings(res *result.Compare, l *ledger) {
	warnOf := func(format string, names []string) {
		if len(names) > 0 {
			l.warn(format, names...)
		}
	}
	warnOf("%s: not in OLD, so NEW's test files were run against OLD's code",
		j.namesOf(func(b *benchmark) string { return when(b.grafted, b.Benchmark) }))
	warnOf("%s: the benchmark's own source differs between the sides, so they may not do the same work",
		j.namesOf(func(b *benchmark) string { return when(b.sourceDiffers, benchname.Top(b.Benchmark)) }))
	warnOf("%s: ignored by git, so both sides were built with the working tree's copy", j.ignoredCode)
	if !j.ignoredWhole && len(l.broken) > 0 {
		l.warn("some files that git ignores were too many or too large to copy; if a benchmark needs one, read it by an absolute path")
	}
	if j.Skip != "" && !j.skipUsed && len(res.Comparisons) > 0 && j.shards() == 1 {
		l.warn("--skip %s matched nothing; as in go test, a sub-benchmark is named as Parent/sub", j.Skip)
	}
	if res.Old.Go != res.New.Go && j.goVersions[sampler.Old] != "" && j.goVersions[sampler.New] != "" {
		l.warn("the sides were built with different toolchains: %s", res.Old.Go, res.New.Go)
	}
	if len(j.changed) == 0 && !j.oneTree() && !j.Force {
		l.warn("both sides hold the same files; name an older revision, as in 'contend compare HEAD~1', or measure anyway with --force")
	}
}

func when(condition bool, name string) string {
	if condition {
		return name
	}
	return ""
}

func (j *job) namesOf(name func(*benchmark) string) []string {
	var names []string
	for _, b := range j.benchmarks {
		if n := name(b); n != "" && !slices.Contains(names, n) {
			names = append(names, n)
		}
	}
	return names
}

func (j *job) comparison(ctx context.Context, b *benchmark, u sampler.Unit) result.Comparison {
	c := u.Comparison()
	c.ID, c.Seconds = b.ID, seconds(b.trial.Spent)
	if b.names[sampler.Old] != b.names[sampler.New] {
		c.OldBenchmark = benchname.Short(b.names[sampler.Old])
	}
	for _, note := range []string{
		when(b.grafted, "OLD ran NEW's test files"),
		when(b.sourceDiffers, "the benchmark's source differs"),
		when(u.OnLong, "judged on long slices, which disagree with short ones"),
		when(u.Unchecked && u.Verdict != result.Worse && u.Verdict != result.Inconclusive, "no time to check for rare costs"),
	} {
		if note != "" {
			c.Notes = append(c.Notes, note)
		}
	}
	if u.Verdict == result.Worse {
		c.Findings, c.Unexplained = b.causesOf(c.Unit), b.unexplained
	}
	if u.Verdict == result.Inconclusive {
		c.Reason = whyInconclusive(ctx, b.trial, u)
		budget := roundBudget(b.trial.BudgetFor(u))
		if b.trial.Drained() {
			budget = max(budget, roundBudget(j.Budget*3/2))
		}
		if u.Needed < judge.MaxProjected {
			c.SettleSeconds = budget.Seconds()
		}
	}
	if !j.NoRerun && (u.Verdict == result.Worse || u.Verdict == result.Inconclusive) {
		c.Rerun = j.rerun(b, time.Duration(c.SettleSeconds)*time.Second)
	}
	return c
}

func whyInconclusive(ctx context.Context, t *sampler.Trial, u sampler.Unit) string {
	var what string
	switch resolution := (u.High - u.Low) / 2; {
	case u.Rounded:
		return "go test rounds this figure down, and the step of one could be rounding"
	case u.N < stats.MinForInterval:
		what = fmt.Sprintf("only %d of the %d samples that an interval needs", u.N, stats.MinForInterval)
	case math.IsNaN(resolution) || math.IsInf(resolution, 0):
		what = "the readings vary around zero"
	default:
		what = fmt.Sprintf("%d layouts resolve only ±%.2g%%", u.N, min(100*resolution, 99))
	}
	switch {
	case t.Drained():
		return what + ", and --budget ran out"
	case t.Done():
		return what + ", and sampling stopped when the gate was settled"
	case interrupted(ctx):
		return what + ", and the run was interrupted"
	}
	return what + ", and --total ran out"
}

// roundBudget rounds up to a figure that a person would type.
func roundBudget(d time.Duration) time.Duration {
	step := 10 * time.Second
	if d > 2*time.Minute {
		step = time.Minute
	}
	return (d + step - 1).Truncate(step)
}

func shortDuration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	return text
}
