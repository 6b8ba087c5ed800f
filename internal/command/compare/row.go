package compare

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/contend/contend/internal/measure/benchname"
	"github.com/contend/contend/internal/measure/judge"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/measure/stats"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/subject/gobench"
	"github.com/contend/contend/internal/subject/gobench/pairing"
)

// These phrases are looked for again, when a row is taken into a history.
const (
	afterSiblings  = "run after its earlier siblings"
	wasInterrupted = ", and the run was interrupted"
	totalRanOut    = ", and --total ran out"
	slowSetUp      = "its set-up leaves no time to measure"
)

// row states the verdict on one unit of one benchmark, and what to do about it.
func (r *report) row(ctx context.Context, b *benchmark, u sampler.Unit) result.Comparison {
	c := r.verdict(ctx, b.trial, u)
	c.ID, c.Notes = b.ID, notes(b, u)
	if old := b.Found[sampler.Old].Name; old != b.Found[sampler.New].Name {
		c.OldBenchmark = benchname.Short(old)
	}
	c.Method = methodOf(b.Stage, b.trial.Resident(), string(b.trial.Unfit))
	if whole := u.Whole; whole != nil {
		c.Whole = span(*whole)
	}
	if p := b.trial.Placement; p != nil && p.Explains && c.Unit == result.UnitTime {
		c.Placement = span(p.Interval)
		c.Notes = append(c.Notes, fmt.Sprintf(
			"likely where the edited code lies, not more or less work: over all alignments it is %+.1f%%", 100*p.Change))
	}
	if u.Verdict == result.Worse {
		c.Findings, c.Unexplained = b.causesOf(c.Unit), b.unexplained
	}
	if r.needsRerun(c) {
		c.Rerun = r.rerun(r.benchmarkWords(b), b.Targets[sampler.New].Procs, c)
	}
	return c
}

// verdict states a unit's figures and, if they settle nothing, what would.
func (r *report) verdict(ctx context.Context, t *sampler.Trial, u sampler.Unit) result.Comparison {
	c := u.Comparison()
	c.Seconds = float64(t.Spent.Milliseconds()) / 1000
	if u.Verdict == result.Inconclusive {
		c.Reason = whyInconclusive(ctx, t, u)
		budget := roundBudget(t.BudgetFor(u))
		if t.Drained() {
			budget = max(budget, roundBudget(r.opts.Budget*3/2))
		}
		if u.Needed < judge.MaxProjected {
			c.SettleSeconds = budget.Seconds()
		}
	}
	return c
}

func (r *report) needsRerun(c result.Comparison) bool {
	return !r.opts.NoRerun && (c.Verdict == result.Worse || c.Verdict == result.Inconclusive)
}

func notes(b *benchmark, u sampler.Unit) (notes []string) {
	switch b.Source {
	case pairing.NewSource:
		notes = append(notes, "OLD ran NEW's test files")
	case pairing.OldSource:
		notes = append(notes, "NEW ran OLD's test files")
	case pairing.OwnSource:
		notes = append(notes, "the benchmark's source differs")
	}
	if b.HasPrelude() {
		notes = append(notes, afterSiblings)
	}
	if note := noteOnRareCosts(b.trial, u); note != "" {
		notes = append(notes, note)
	}
	return notes
}

// rarestCost is the period of a cost that "same" should cover.
const rarestCost = 200 * time.Millisecond

func noteOnRareCosts(t *sampler.Trial, u sampler.Unit) string {
	passes := u.Verdict == result.Same || u.Verdict == result.Better
	switch {
	case u.OnEffort && u.Verdict == result.Worse:
		return "judged on CPU time: the extra work is done on other cores"
	case u.OnLong && u.Whole != nil && u.Verdict != result.Inconclusive:
		return "judged on the whole cost, which differs from that of a typical operation"
	case u.OnLong && !t.Resident():
		return "judged on long slices, which disagree with short ones"
	case passes && u.Unchecked:
		return "no time to check for rare costs"
	case u.Verdict != result.Same || u.Rule.Unit != result.UnitTime:
	case t.Resident() && t.Covered() < rarestCost:
		return fmt.Sprintf("costs that fall less often than every %v were not looked for", t.Covered().Round(time.Millisecond))
	case u.BlindSpot > 0:
		return fmt.Sprintf("rare costs of up to %.0f%% could hide in it", 100*u.BlindSpot)
	}
	return ""
}

func methodOf(stage *gobench.Stage, resident bool, whyNot string) *result.Method {
	m := &result.Method{Resident: resident, NotResident: whyNot, Matched: stage.Matched()}
	if cause := stage.Unmatched; cause != nil {
		m.NotMatched, _, _ = strings.Cut(cause.Error(), "\n")
	}
	return m
}

func span(iv judge.Interval) *result.Span {
	return &result.Span{Change: result.Number(iv.Change), Low: result.Number(iv.Low), High: result.Number(iv.High)}
}

func whyInconclusive(ctx context.Context, t *sampler.Trial, u sampler.Unit) string {
	var what string
	switch resolution := (u.High - u.Low) / 2; {
	case u.Rounded:
		return "go test rounds this figure down, and the step of one could be rounding"
	case t.Resident() && u.Unchecked && !math.IsNaN(resolution):
		what = "rare costs were not looked for"
	case u.Whole != nil && u.OnLong && !math.IsNaN(resolution):
		what = fmt.Sprintf("the whole cost, rare parts included, is known only to ±%.2g%%", min(100*resolution, 99))
	case u.N < stats.MinForInterval:
		what = fmt.Sprintf("only %d of the %d samples that an interval needs", u.N, stats.MinForInterval)
	case math.IsNaN(resolution) || math.IsInf(resolution, 0):
		what = "the readings vary around zero"
	default:
		what = fmt.Sprintf("%d layouts resolve only ±%.2g%%", u.N, min(100*resolution, 99))
	}
	switch {
	case t.Err != nil:
		return what + ", and then it failed"
	case t.Drained():
		return what + ", and --budget ran out"
	case t.Done():
		return what + ", and sampling stopped when the gate was settled"
	case interrupted(ctx):
		return what + wasInterrupted
	}
	return what + totalRanOut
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
