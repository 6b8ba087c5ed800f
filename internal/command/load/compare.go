package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/contend/contend/internal/measure/judge"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/measure/stats"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/subject/service/pooled"
	"github.com/contend/contend/internal/subject/traffic"
)

// The units of a comparison.
const (
	unitThroughput = result.UnitThroughput
	unitP50        = result.UnitP50
	unitP99        = result.UnitP99
	unitErrors     = result.UnitErrors
	unitStalls     = result.UnitStalls
)

const (
	comparisonBudget = 30 * time.Second
	leastSlice       = 200 * time.Millisecond
	// mostSlices bounds the histograms that a long comparison holds.
	mostSlices = 1000
)

// A servicePair is two services that take turns. One of its operations is one slice of load.
type servicePair struct {
	services [2]*service
	plan     traffic.Plan
	totals   [2]*traffic.Stats
	slices   [2][]pooled.Slice // those at one index ran one after the other
	pairs    [][2]sampler.Sample

	// id has the load, if the services are compared at several.
	id result.ID
}

// Arrange has nothing to draw: the servers are built already.
func (*servicePair) Arrange(context.Context, int64) error { return nil }
func (*servicePair) Clear()                               {}

func (d *servicePair) Run(ctx context.Context, slice sampler.Slice) (sampler.Sample, error) {
	plan := d.plan
	plan.Duration *= time.Duration(slice.N)
	stats := d.services[slice.Side].Run(ctx, plan)
	counts := pooled.NewSlice(stats, plan.Duration, plan.Rate > 0)
	sample := sampler.Sample{N: slice.N, Wall: max(stats.Elapsed, plan.Duration), Timed: plan.Duration}
	sample.Readings = []sampler.Reading{
		{Unit: unitThroughput, Value: counts.Throughput}, {Unit: unitP50, Value: millis(stats.Latency.Quantile(0.5))},
		{Unit: unitP99, Value: millis(stats.Latency.Quantile(0.99))},
		{Unit: unitErrors, Value: 100 * errorShare(stats)},
	}
	d.slices[slice.Side] = append(d.slices[slice.Side], counts)
	stats.Timeline = nil
	if d.totals[slice.Side] == nil {
		d.totals[slice.Side] = stats
	} else {
		d.totals[slice.Side].Merge(stats)
	}
	if d.totals[slice.Side].OK == 0 {
		return sample, errors.New("every request failed")
	}
	return sample, ctx.Err()
}

func (j *job) rule(unit string) judge.Rule {
	rule := judge.DefaultRule(unit)
	rule.Gates = true
	rule.Family = max(len(j.Connections), len(j.Rates), 1) // the loads share the risk of a false alarm
	return j.Policy.Apply(rule, "", "")
}

// compare judges the services at each load, and explains the lowest at which the second is worse.
func (j *job) compare(ctx context.Context, services [2]*service) {
	plans := j.steadyPlans()
	slices.SortStableFunc(plans, func(a, b traffic.Plan) int {
		return cmp.Or(cmp.Compare(a.Rate, b.Rate), a.Connections-b.Connections)
	})
	explained := !j.profiles()
	for _, plan := range slices.CompactFunc(plans, sameLoad) {
		plan.Duration = leastSlice
		d := &servicePair{services: services, plan: plan}
		if len(j.Connections) > 1 {
			d.id.Connections = plan.Connections
		} else if len(j.Rates) > 1 {
			d.id.Rate = plan.Rate
		}
		before := len(j.res.Comparisons)
		if j.compareAt(ctx, d); ctx.Err() != nil || len(j.res.Failures) > 0 {
			break
		}
		explained = explained || j.explain(ctx, d, j.res.Comparisons[before:])
	}
	j.res.Onsets = result.Onsets(j.res.Comparisons)
}

func sameLoad(a, b traffic.Plan) bool { return a.Rate == b.Rate && a.Connections == b.Connections }

func (j *job) compareAt(ctx context.Context, d *servicePair) {
	services, budget := d.services, cmp.Or(j.Duration, comparisonBudget)
	t := &sampler.Trial{Subject: d, Stage: d, Thorough: true, Rule: j.rule}
	slice := max(leastSlice, budget/mostSlices)
	for side, s := range services {
		j.warmUp(ctx, s, d.plan)
		if _, err := d.Run(ctx, sampler.Slice{Side: sampler.Side(side), N: 1}); err != nil {
			t.Err = err
		}
		slice = max(slice, min(10*d.totals[side].Latency.Quantile(0.5), budget/(4*judge.FirstLook)))
	}
	if d.plan.Rate > 0 {
		const leastRequests = 20
		slice = max(slice, time.Duration(leastRequests/d.plan.Rate*1e9))
	}
	d.plan.Duration = slice
	start := time.Now()
	if t.Err == nil {
		first := sampler.Sample{N: 1, Wall: slice, Timed: slice}
		t.First = [2]sampler.Sample{first, first}
		sampler.Run(ctx, []*sampler.Trial{t}, sampler.Options{
			Budget: budget, Deadline: time.Now().Add(2*budget + j.Timeout), Slice: slice, Seed: j.Seed,
			Taken:    func(_ *sampler.Trial, batch sampler.Batch) { j.savePairs(d, batch.Pairs...) },
			Progress: func(_ *sampler.Trial, left time.Duration) { j.log.Report("comparing", max(left, time.Second)) },
		})
	}
	typical := typicalComparisons(t)
	if len(typical) > 0 && !slices.ContainsFunc(typical, isWorse) {
		j.watchForRareEvents(ctx, d, start.Add(budget))
	}
	for side, s := range services {
		step := j.describe(s, d.plan, d.totals[side])
		j.res.Steps = append(j.res.Steps, step)
		if !j.allFailed(ctx, step) {
			j.warnOfPitfalls(step, d.totals[side])
		}
	}
	if len(typical) > 0 {
		j.conclude(d, typical, time.Since(start))
	}
	tooShort := len(typical) == 0 || len(d.slices[sampler.New]) <= stats.MinForInterval
	if tooShort && len(j.res.Failures) == 0 && ctx.Err() == nil {
		j.fail(fmt.Sprintf("-d %v leaves no time to compare in slices of %v; raise it", budget, slice))
	}
}

func isWorse(c result.Comparison) bool { return c.Verdict == result.Worse }

// typicalComparisons judge the typical slice. They resist noise, and so are blind to rare events.
func typicalComparisons(t *sampler.Trial) (all []result.Comparison) {
	for _, u := range t.Results() {
		if u.Rule.Unit != unitErrors {
			all = append(all, u.Comparison())
		}
	}
	return all
}

// watchForRareEvents uses the rest of the time. The typical slice may be known
// long before the first error or stall has come.
func (j *job) watchForRareEvents(ctx context.Context, d *servicePair, end time.Time) {
	order := rand.New(rand.NewPCG(j.Seed, 0))
	for ctx.Err() == nil && time.Until(end) >= 2*d.plan.Duration {
		j.log.Report("comparing", time.Until(end))
		var pair [2]sampler.Sample
		for _, side := range order.Perm(len(pair)) {
			var err error
			if pair[side], err = d.Run(ctx, sampler.Slice{Side: sampler.Side(side), N: 1}); err != nil {
				return // it was interrupted
			}
		}
		j.savePairs(d, pair)
	}
}

// conclude holds the typical slice against all requests, and adds the comparisons to the result.
func (j *job) conclude(d *servicePair, typical []result.Comparison, spent time.Duration) {
	steps := j.res.Steps[len(j.res.Steps)-len(d.services):]
	generatorLimit := cmp.Or(steps[sampler.Old].Generator.Limit, steps[sampler.New].Generator.Limit)
	for _, total := range d.totals {
		if total.Failures[traffic.FileLimit]+total.Failures[traffic.NoPorts] > 0 {
			j.fail("the services cannot be compared, since the generator itself failed requests: " + ownLimit(total, 0))
			return
		}
	}
	series := pooled.Series{Slices: d.slices, Cold: 1, TimeFlag: "-d"}
	for _, c := range series.Judge(typical, j.rule) {
		c.ID = d.id
		c.Benchmark, c.OldBenchmark = d.services[sampler.New].name, d.services[sampler.Old].name
		c.Seconds = hundredths(spent.Seconds())
		c.Old.Samples, c.New.Samples = d.readings(sampler.Old, c.Unit), d.readings(sampler.New, c.Unit)
		switch {
		case c.Verdict == result.Same && generatorLimit != "":
			c.Verdict, c.Reason = result.Inconclusive, "the generator was the limit, which hides a difference"
		case c.Verdict == result.Inconclusive && c.Reason == "":
			c.Reason = fmt.Sprintf("%d pairs of slices do not settle it; raise -d or --threshold", c.Old.N)
		}
		j.res.Comparisons = append(j.res.Comparisons, c)
	}
}

// readings are those of one side, in each pair of slices.
func (d *servicePair) readings(side sampler.Side, unit string) (values []float64) {
	for _, pair := range d.pairs {
		if value, ok := pair[side].Value(unit); ok {
			values = append(values, value)
		}
	}
	return values
}

func (j *job) savePairs(d *servicePair, pairs ...[2]sampler.Sample) {
	d.pairs = append(d.pairs, pairs...)
	folder, err := j.log.Folder()
	for side, file := range []string{store.OldFile, store.NewFile} {
		var lines []byte
		for _, pair := range pairs {
			lines = append(lines, pair[side].Line(store.LoadBenchmark(d.id), 1)...)
		}
		if err == nil {
			err = folder.Append(file, lines)
		}
	}
	if err != nil {
		j.log.Warn("the slices could not be saved: " + err.Error())
	}
}
