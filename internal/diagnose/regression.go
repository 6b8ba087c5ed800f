package diagnose

import (
	"context"
	"slices"
	"time"

	"github.com/contend/contend/internal/diagnose/collect"
	"github.com/contend/contend/internal/diagnose/rules"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/source/syntax"
)

// RegressionTime is about what explaining one regression takes.
const RegressionTime = 14 * time.Second

// A Regression is a benchmark that compare found to be worse.
type Regression struct {
	Old, New Subject
	// Ratio is the new time over the old, or 1 if time is not what got worse.
	Ratio float64
	// NsPerOp is the old time as measured, so that figures agree with the table; zero if unknown.
	NsPerOp float64
	// OwnClock says that the benchmark reports a time of its own making.
	OwnClock bool
	Memory   bool
}

const (
	// smallChange is a ratio below which a change needs more samples to stand out.
	smallChange = 1.25
	// maxRounds of CPU profiles, of 3 s a side, tell 5% from chance at 250 samples a second.
	maxRounds = 4
	// roundLengths is such a round in lengths of a plain profile.
	roundLengths = 2
)

// Explain profiles both sides, and returns the causes that grew.
func (r Regression) Explain(ctx context.Context) (findings []result.Finding, warnings []string, err error) {
	small := r.Ratio > 1 && r.Ratio < smallChange
	regression := rules.Regression{Ratio: r.Ratio, Memory: r.Memory, OnWallClock: true}
	var old, fresh collect.Collected
	if regression.Old, old, err = r.Old.collect(ctx, r.Ratio == 1); err != nil {
		return nil, nil, err
	}
	if regression.New, fresh, err = r.New.collect(ctx, r.Ratio == 1); err != nil {
		return nil, nil, err
	}
	// Profiles can explain only time that passed.
	if seen := regression.New.NsPerOp / regression.Old.NsPerOp; r.OwnClock && seen < max(smallChange, r.Ratio/2) {
		regression.Ratio, small = 1, false
	}
	if r.NsPerOp > 0 && !r.OwnClock {
		regression.Old.NsPerOp = r.NsPerOp
	}
	regression.Changes = syntax.Diff(regression.Old.Source, regression.New.Source)
	// If a profile fails, what was found so far stands.
	moreCPU := func(lengths float64) bool {
		return small && hasTime(ctx) && old.MoreCPU(ctx, lengths) == nil && fresh.MoreCPU(ctx, lengths) == nil
	}
	small = small && !regression.MemoryAccountsForTime()
	moreCPU(roundLengths - 1)
	found := regression.Explain()
	// Once an allocation is named, the user has a line to mend, and is not kept waiting for the rest of the time.
	settled := func() bool { return rules.Settled(found) || slices.ContainsFunc(found, isSureAllocation) }
	for round := 1; round < maxRounds && !settled() && moreCPU(roundLengths); round++ {
		found = regression.Explain()
	}
	// Gains are parts of the new time, which the measured ratio gives better than a profile taken later.
	regression.New.NsPerOp = regression.Old.NsPerOp * regression.Ratio
	return r.New.present(regression.New, found, regression.Changes), fresh.Warnings, nil
}

func isSureAllocation(f rules.Finding) bool { return f.Cause == rules.GCPressure && f.Doubt == "" }

// hasTime reports whether longer profiles would still leave time for other regressions.
func hasTime(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return !ok || time.Until(deadline) > 3*RegressionTime
}
