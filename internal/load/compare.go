package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/contend/contend/internal/judge"
	"github.com/contend/contend/internal/result"
	"github.com/contend/contend/internal/runstore"
	"github.com/contend/contend/internal/sampler"
	"github.com/contend/contend/internal/traffic"
)

// The units of a comparison.
const (
	unitThroughput = "req/s"
	unitP50        = "p50-ms"
	unitP99        = "p99-ms"
	unitErrors     = result.UnitErrors
)

const (
	comparisonBudget = 30 * time.Second
	leastSlice       = 200 * time.Millisecond
)

// A duel is two services that take turns. One of its operations is one slice of load.
type duel struct {
	services [2]*service
	plan     traffic.Plan
	totals   [2]*traffic.Stats
}

// Arrange has nothing to draw: the servers are built already.
func (*duel) Arrange(context.Context, int64) error { return nil }
func (*duel) Clear()                               {}

func (d *duel) Run(ctx context.Context, slice sampler.Slice) (sampler.Sample, error) {
	plan := d.plan
	plan.Duration *= time.Duration(slice.N)
	stats := d.services[slice.Side].Run(ctx, plan)
	sample := sampler.Sample{N: slice.N, Wall: max(stats.Elapsed, plan.Duration), Timed: plan.Duration, Readings: []sampler.Reading{
		{Unit: unitThroughput, Value: stats.Throughput()}, {Unit: unitP50, Value: millis(stats.Latency.Quantile(0.5))},
		{Unit: unitP99, Value: millis(stats.Latency.Quantile(0.99))}, {Unit: unitErrors, Value: 100 * errorShare(stats)},
	}}
	if plan.Rate > 0 {
		// At a set rate, what was in flight when a short slice ended is no shortfall.
		sample.Readings[0].Value = float64(stats.OK) / plan.Duration.Seconds()
		if stats.Queued > stats.Requests/2 {
			sample.Readings[0].Value = stats.Throughput()
		}
	}
	if stats.Timeline = nil; d.totals[slice.Side] == nil {
		d.totals[slice.Side] = stats
	} else {
		d.totals[slice.Side].Merge(stats)
	}
	if d.totals[slice.Side].OK == 0 {
		return sample, errors.New("every request failed")
	}
	return sample, ctx.Err()
}

func (j *job) compare(ctx context.Context, services [2]*service) {
	d := &duel{services: services, plan: j.plan(j.connections(), j.Rate, leastSlice)}
	budget := cmp.Or(j.Duration, comparisonBudget)
	t := &sampler.Trial{Subject: d, Stage: d, Thorough: true, Rule: func(unit string) judge.Rule {
		rule := j.Policy.Rule("", "", unit)
		rule.Gates = true
		return rule
	}}
	slice := leastSlice
	for side, s := range services {
		j.warmUp(ctx, s, d.plan)
		if _, err := d.Run(ctx, sampler.Slice{Side: sampler.Side(side), N: 1}); err != nil {
			t.Err = err
		}
		slice = max(slice, min(10*d.totals[side].Latency.Quantile(0.5), budget/(4*judge.FirstLook)))
	}
	if j.Rate > 0 {
		const leastRequests = 20
		slice = max(slice, time.Duration(leastRequests/j.Rate*1e9))
	}
	if d.plan.Duration = slice; t.Err == nil {
		first := sampler.Sample{N: 1, Wall: slice, Timed: slice}
		t.First = [2]sampler.Sample{first, first}
		sampler.Run(ctx, []*sampler.Trial{t}, sampler.Options{
			Budget: budget, Deadline: time.Now().Add(2*budget + j.Timeout), Slice: slice, Seed: j.Seed, Taken: j.saveSlices,
			Progress: func(_ *sampler.Trial, left time.Duration) { j.log.Report("comparing", max(left, time.Second)) },
		})
	}
	for side, s := range services {
		step := j.describe(s, d.plan, d.totals[side])
		j.res.Steps = append(j.res.Steps, step)
		if !j.allFailed(ctx, step) {
			j.remark(step, d.totals[side])
		}
	}
	for _, u := range t.Results() {
		if u.Rule.Unit != unitErrors || errorShare(d.totals[0])+errorShare(d.totals[1]) > 0 {
			j.res.Comparisons = append(j.res.Comparisons, comparison(services, t, u))
		}
	}
	if len(j.res.Comparisons)+len(j.res.Failures) == 0 && ctx.Err() == nil {
		j.fail(fmt.Sprintf("-d %v leaves no time to compare in slices of %v; raise it", budget, slice))
	}
}

func comparison(services [2]*service, t *sampler.Trial, u sampler.Unit) result.Comparison {
	c := u.Comparison()
	c.Benchmark, c.OldBenchmark, c.Seconds = services[sampler.New].name, services[sampler.Old].name, hundredths(t.Spent.Seconds())
	if c.Verdict == result.Inconclusive {
		c.Reason = fmt.Sprintf("%d pairs of slices do not settle it; raise -d or --threshold", u.N)
	}
	return c
}

func (j *job) saveSlices(_ *sampler.Trial, batch sampler.Batch) {
	folder, err := j.log.Folder()
	for _, pair := range batch.Pairs {
		for side, file := range []string{runstore.OldFile, runstore.NewFile} {
			err = cmp.Or(err, folder.Append(file, []byte(pair[side].Line(runstore.LoadBenchmark, 1))))
		}
	}
	if err != nil {
		j.log.Warn("the slices could not be saved: " + err.Error())
	}
}
