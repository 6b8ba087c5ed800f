package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/contend/contend/bench/internal/measure"
	"github.com/contend/contend/internal/run/result"
)

// An outcome is what one run said.
type outcome struct {
	result.Compare
	Hyperfine []timing `json:",omitempty"` // old, new
}

// A timing is hyperfine's result for one side.
type timing struct {
	Mean, Stddev float64
	Times        []float64
}

func (s *study) runCase(ctx context.Context, c change) (o outcome, err error) {
	repo := filepath.Join(s.dir, "shop")
	if err := makeRepo(ctx, repo, s.dir, c); err != nil {
		return o, err
	}
	o.Compare, err = measure.Result[result.Compare](ctx, repo, s.contend, append([]string{"compare"}, c.args...)...)
	if len(o.Failures) > 0 && ctx.Err() == nil {
		return o, nil // it counts against contend
	}
	if err == nil && c.hyperfine {
		o.Hyperfine, err = s.hyperfine(ctx, o)
	}
	return o, err
}

// hyperfine gets as many runs as fill all the time that contend took, its builds included.
func (s *study) hyperfine(ctx context.Context, o outcome) ([]timing, error) {
	runs := max(int(o.Seconds/2/(o.Comparisons[0].Old.Center/1e9)), 3)
	file := filepath.Join(s.dir, "hyperfine.out")
	_, err := measure.Output(ctx, s.dir, "hyperfine", "-N", "--warmup=1", fmt.Sprint("--runs=", runs),
		"--export-json="+file, "./old", "./new")
	if err != nil {
		return nil, err
	}
	exported, err := measure.Load[struct{ Results []timing }](file)
	return exported.Results, err
}

func (o outcome) has(wanted func(result.Comparison) bool) bool {
	return slices.ContainsFunc(o.Comparisons, wanted)
}

func (o outcome) claims() bool {
	return o.has(func(c result.Comparison) bool { return c.Verdict.IsChange() })
}

func (o outcome) claimsNothing() bool { return len(o.Failures) == 0 && !o.claims() }

// isSettled leaves out the slowest requests, which get no time of their own.
func (o outcome) isSettled() bool {
	return o.claims() || len(o.Comparisons) > 0 && !o.has(func(c result.Comparison) bool {
		return c.Verdict == result.Inconclusive && !result.IsTailUnit(c.Unit)
	})
}

func isCPU(c result.Comparison) bool {
	return c.Unit == result.UnitCPU || c.Unit == result.UnitRequestCPU
}

func (o outcome) isWorse() bool { return o.Outcome() == result.GateFailed }

func (o outcome) blamesPoolAt32() bool {
	return len(o.Onsets) == 1 && o.Onsets[0].Connections == 32 && o.has(func(c result.Comparison) bool {
		return len(c.Findings) > 0 && c.Findings[0].Cause == "pool-exhaustion" &&
			strings.HasSuffix(c.Findings[0].Function, ".stock")
	})
}

// peerSays reads hyperfine in two ways: as it prints its ratio, with a spread that must leave
// out 1; and by a t-test of its times at 99%. Each is 1 for slower, -1 for faster, or 0.
func (o outcome) peerSays() (printed, tested float64) {
	old, fresh := o.Hyperfine[0], o.Hyperfine[1]
	ratio, spread := fresh.Mean/old.Mean, math.Hypot(old.Stddev/old.Mean, fresh.Stddev/fresh.Mean)
	beyond := func(margin float64) float64 {
		if math.Abs(ratio-1) <= ratio*margin {
			return 0
		}
		return math.Copysign(1, ratio-1)
	}
	const z = 2.58
	return beyond(spread), beyond(z * spread / math.Sqrt(float64(len(old.Times))))
}
