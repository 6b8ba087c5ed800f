package compare

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/contend/contend/internal/diagnose"
	"github.com/contend/contend/internal/diagnose/rules"
	"github.com/contend/contend/internal/measure/benchname"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/subject/gobench"
)

// maxExplained regressions of one run are explained. The rest likely share their causes.
const maxExplained = 6

// timeToExplain is the part of --total that sampling must leave for explaining what it has found.
func timeToExplain(benchmarks []*benchmark, total time.Duration) time.Duration {
	var needed time.Duration
	for _, b := range benchmarks {
		if b.trial.Worse() {
			needed += diagnose.RegressionTime
		}
	}
	return min(needed, total/5)
}

// A suspect is a benchmark that got worse.
type suspect struct {
	*benchmark
	ratio   float64
	nsPerOp float64 // on the old side
	memory  bool
	rank    int // among those of its function
}

// suspects come in the order worth explaining: the worst of each function first.
func suspectsAmong(benchmarks []*benchmark) (all []suspect) {
	for _, b := range benchmarks {
		s := suspect{benchmark: b, ratio: 1}
		for _, u := range b.trial.Results() {
			switch {
			case u.Verdict != result.Worse || b.trial.Err != nil:
			case u.Rule.Unit == result.UnitTime:
				s.ratio, s.nsPerOp = 1+u.Change, u.Old
			case isMemory(u.Rule.Unit):
				s.memory = true
			}
		}
		if s.ratio > 1 || s.memory {
			all = append(all, s)
		}
	}
	slices.SortStableFunc(all, func(a, b suspect) int { return cmp.Compare(b.ratio, a.ratio) })
	seen := map[[2]string]int{}
	for i, s := range all {
		function := [2]string{s.Package, benchname.Top(s.Benchmark)}
		all[i].rank = seen[function]
		seen[function]++
	}
	slices.SortStableFunc(all, func(a, b suspect) int { return a.rank - b.rank })
	return all
}

func isMemory(unit string) bool { return unit == result.UnitBytes || unit == result.UnitAllocs }

// explainWorse gives each worse benchmark its findings, or the reason for none.
func explainWorse(ctx context.Context, benchmarks []*benchmark, rec *recorder) {
	suspects := suspectsAmong(benchmarks)
	for i, b := range suspects {
		if i >= maxExplained {
			b.unexplained = "only the worst few are profiled; rerun it alone"
			continue
		}
		rec.checkpoint(ctx)
		rec.log.Report("explaining "+b.Benchmark, time.Duration(min(len(suspects), maxExplained)-i)*diagnose.RegressionTime)
		findings, warnings, err := explainOne(ctx, b, rec)
		for _, warning := range warnings {
			rec.report.plan.Warn(warning)
		}
		b.findings, b.unexplained = rec.log.Findings(findings), whyUnexplained(ctx, findings, err, rec)
	}
}

func explainOne(ctx context.Context, b suspect, rec *recorder) (_ []result.Finding, warnings []string, _ error) {
	var subjects [2]diagnose.Subject
	for _, side := range sampler.Sides {
		target := b.Targets[side]
		program, err := target.Probed(ctx)
		if _, ok := errors.AsType[*gobench.BuildError](err); ok {
			return nil, nil, errors.New("it does not build with contend's profiler")
		} else if err != nil {
			return nil, nil, err
		}
		defer program.Close()
		target.Program = program
		subjects[side] = diagnose.Subject{
			ID: b.ID, Name: b.Found[side].Name, Target: target,
			Folder: rec.folder.Dir, Side: side.String(), Redactor: rec.log.Redactor,
		}
	}
	return diagnose.Regression{
		Old: subjects[sampler.Old], New: subjects[sampler.New], Ratio: b.ratio, Memory: b.memory,
		NsPerOp: b.nsPerOp, OwnClock: b.Traits.OverwritesTime,
	}.Explain(ctx)
}

// causesOf returns the findings that bear on a unit that got worse.
func (b *benchmark) causesOf(unit string) []result.Finding {
	return slices.DeleteFunc(append([]result.Finding{}, b.findings...), func(f result.Finding) bool {
		return unit != result.UnitTime && (!isMemory(unit) || !rules.RuleFor(f.Cause).CostsMemory)
	})
}
