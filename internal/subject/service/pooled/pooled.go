// Package pooled judges two services on all their requests, with none trimmed away.
//
// The figures come from pooled counts and histograms. Their uncertainty comes
// from the pairs of slices: one hiccup of the machine delays hundreds of
// requests, and is still only one event.
package pooled

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/contend/contend/internal/measure/judge"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/measure/stats"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/subject/traffic"
)

const (
	// errorMargin is how many percentage points two error rates may be apart for "same".
	errorMargin = 0.1

	// A stall takes stallFactor times the typical slice's p99, and leastStall or more.
	// Longer ones are counted apart, in stallLengths steps of stallFactor, so that a
	// machine's many short hiccups do not drown a service's few long stalls.
	stallFactor  = 4
	leastStall   = 5 * time.Millisecond
	stallLengths = 3

	// pooledRisk is that of a false alarm on p99, which the rule's family shares.
	pooledRisk = 0.01
)

// A Slice is what is kept of one stretch of load.
type Slice struct {
	requests, errors, timeouts int64
	latencies                  traffic.Buckets
	p99, length                time.Duration
	// Throughput is in successes a second.
	Throughput float64
}

// NewSlice sums up load that was sent for a length of time, at a set rate or in a closed loop.
func NewSlice(s *traffic.Stats, length time.Duration, paced bool) Slice {
	throughput := s.Throughput()
	if paced && s.Queued <= s.Requests/2 {
		// At a set rate, what was in flight when a short slice ended is no shortfall.
		throughput = float64(s.OK) / length.Seconds()
	}
	return Slice{
		requests: s.Requests, errors: s.Requests - s.OK,
		timeouts:  s.Failures[traffic.Timeout] + s.Failures[traffic.Unsent],
		latencies: s.Latency.Buckets(), p99: s.Latency.Quantile(0.99), length: length, Throughput: throughput,
	}
}

// A Series is the slices of both sides. Those at one index ran close together in time.
type Series struct {
	Slices [2][]Slice
	// Cold is the number of pairs that paid for cold caches. Only their errors count.
	Cold int
	// TimeFlag is the flag that buys more slices.
	TimeFlag string
}

// slicePairs each hold an old and a new slice that ran one after the other.
type slicePairs [][2]Slice

// Judge corrects the comparisons of the typical slice, and adds those of errors and stalls.
func (s Series) Judge(typical []result.Comparison, ruleFor func(unit string) judge.Rule) []result.Comparison {
	var pairs slicePairs
	for i := range min(len(s.Slices[sampler.Old]), len(s.Slices[sampler.New])) {
		pairs = append(pairs, [2]Slice{s.Slices[sampler.Old][i], s.Slices[sampler.New][i]})
	}
	warm, advice := pairs[s.Cold:], "raise "+s.TimeFlag
	var all []result.Comparison
	for _, c := range typical {
		rule := ruleFor(c.Unit)
		switch c.Unit {
		case result.UnitThroughput:
			c = reconcile(c, warm.throughput(rule), rule)
		case result.UnitP50:
			c = warm.doubtLatency(c)
		case result.UnitP99:
			c = warm.doubtLatency(reconcile(c, warm.p99(rule), rule))
		}
		all = append(all, c)
	}
	if c := pairs.errorRate(ruleFor(result.UnitErrors), advice); c.Old.Center+c.New.Center > 0 {
		all = append(all, c)
	}
	if c, notable := warm.stalls(ruleFor(result.UnitStalls), advice); notable {
		all = append(all, c)
	}
	return all
}

func isWorse(c result.Comparison) bool { return c.Verdict == result.Worse }

// reconcile lets the typical slice speak, unless all requests together look worse than it says.
func reconcile(typical, pooled result.Comparison, rule judge.Rule) result.Comparison {
	loss := result.Value(pooled.Change)
	if rule.Better == result.Higher {
		loss = -loss
	}
	switch {
	case isWorse(typical):
		return typical
	case isWorse(pooled), loss > rule.SameBand() && typical.Verdict != result.Inconclusive:
		pooled.Notes = []string{"judged on all requests, which look worse than the typical slice"}
		return pooled
	}
	return typical
}

// doubtLatency keeps a slice in which every request failed from passing for a quick one.
func (pairs slicePairs) doubtLatency(c result.Comparison) result.Comparison {
	quicker := sampler.New
	if isWorse(c) {
		quicker = sampler.Old
	}
	untimed := func(pair [2]Slice) bool { return len(pair[quicker].latencies) == 0 }
	if c.Verdict != result.Inconclusive && slices.ContainsFunc(pairs, untimed) {
		c.Verdict = result.Inconclusive
		c.Reason = "in some slices every request failed, which leaves no latency to compare"
	}
	return c
}

// A pooledRate is a count per unit, such as errors per request, on each side.
type pooledRate struct {
	counts, units, rates [2]float64
	difference           stats.Estimate // new minus old
}

// pool adds up all slices. The standard error is that of a ratio of sums, with each pair as one observation.
func (pairs slicePairs) pool(measure func(Slice) (count, units float64)) (p pooledRate) {
	for _, side := range sampler.Sides {
		for _, pair := range pairs {
			count, units := measure(pair[side])
			p.counts[side] += count
			p.units[side] += units
		}
		p.rates[side] = p.counts[side] / p.units[side]
	}
	var squares float64
	for _, pair := range pairs {
		var residuals [2]float64
		for side, slice := range pair {
			count, units := measure(slice)
			residuals[side] = (count - p.rates[side]*units) / p.units[side]
		}
		gap := residuals[sampler.New] - residuals[sampler.Old]
		squares += gap * gap
	}
	n := len(pairs)
	p.difference = stats.Estimate{
		Value: p.rates[sampler.New] - p.rates[sampler.Old], N: n, DF: n - 1,
		StdErr: math.Sqrt(squares * float64(n) / float64(max(n-1, 1))),
	}
	return p
}

// percent pools the share of requests that count counts.
func (pairs slicePairs) percent(count func(Slice) int64) pooledRate {
	p := pairs.pool(func(s Slice) (float64, float64) { return float64(count(s)), float64(s.requests) / 100 })
	// Slices without one event agree perfectly, which is no certainty.
	p.difference.StdErr = max(p.difference.StdErr, p.chance())
	return p
}

// chance is the standard error of a difference in percent, if requests are independent.
func (p pooledRate) chance() float64 {
	old, fresh := 100*p.units[sampler.Old], 100*p.units[sampler.New]
	share := (p.counts[sampler.Old] + p.counts[sampler.New] + 1) / (old + fresh + 2)
	return 100 * math.Sqrt(share*(1-share)*(1/old+1/fresh))
}

func (pairs slicePairs) percentAbove(d time.Duration) pooledRate {
	return pairs.percent(func(s Slice) int64 { return s.latencies.Above(d) })
}

func (pairs slicePairs) throughput(rule judge.Rule) result.Comparison {
	p := pairs.pool(func(s Slice) (float64, float64) {
		return s.Throughput * s.length.Seconds(), s.length.Seconds()
	})
	decision := rule.Mapped(p.difference, func(x float64) float64 { return x / p.rates[sampler.Old] })
	return pairs.comparison(rule, p.rates, decision)
}

// p99 takes its interval from that of the share of requests above it (Woodruff's method).
func (pairs slicePairs) p99(rule judge.Rule) result.Comparison {
	const q = 0.99
	var times [2]traffic.Times
	for side := range times {
		var histograms []traffic.Buckets
		for _, pair := range pairs {
			histograms = append(histograms, pair[side].latencies)
		}
		times[side] = traffic.Pool(histograms)
	}
	old, fresh := times[sampler.Old], times[sampler.New]
	risk := pooledRisk / float64(rule.Family)
	// Each side moves by half the margin, in opposite directions.
	shift := pairs.percentAbove(min(old.Quantile(q), fresh.Quantile(q))).difference.Margin(risk) / 100 / 2
	change := func(shift float64) float64 {
		within := func(q float64) float64 { return min(max(q, 0.5), 1) }
		return float64(fresh.Quantile(within(q+shift)))/float64(old.Quantile(within(q-shift))) - 1
	}
	interval := judge.Interval{Change: change(0), Low: math.NaN(), High: math.NaN()}
	if shift < 1 {
		interval.Low, interval.High = change(-shift), change(shift)
	}
	centers := [2]float64{Millis(old.Quantile(q)), Millis(fresh.Quantile(q))}
	return pairs.comparison(rule, centers, rule.Decide(interval, risk))
}

func (pairs slicePairs) errorRate(rule judge.Rule, advice string) result.Comparison {
	p := pairs.percent(func(s Slice) int64 { return s.errors })
	// Noise causes timeouts, but no other errors. If OLD has none at all, even one burst of those counts.
	timedOut := slices.ContainsFunc(pairs, func(pair [2]Slice) bool { return pair[sampler.New].timeouts > 0 })
	if p.counts[sampler.Old] == 0 && !timedOut {
		p.difference.StdErr = p.chance()
	}
	c := pairs.percentComparison(rule, p, errorMargin)
	if c.Verdict == result.Inconclusive {
		c.Reason = fmt.Sprintf("%.0f errors in OLD and %.0f in NEW do not settle it; %s",
			p.counts[0], p.counts[1], advice)
	}
	return c
}

// stalls compares the length of stall that speaks most against NEW. That is
// notable if NEW has over twice as many, even where it could be chance.
func (pairs slicePairs) stalls(rule judge.Rule, advice string) (c result.Comparison, notable bool) {
	var p99s []float64
	for _, pair := range pairs {
		p99s = append(p99s, float64(min(pair[sampler.Old].p99, pair[sampler.New].p99)))
	}
	length := max(stallFactor*time.Duration(stats.Median(p99s)), leastStall).Round(time.Millisecond)
	rule.Family *= stallLengths
	var strongest float64
	for range stallLengths {
		p := pairs.percentAbove(length)
		candidate := pairs.percentComparison(rule, p, 0)
		strength := p.difference.Value / p.difference.StdErr
		if strength > strongest && (isWorse(candidate) || p.rates[sampler.New] > 2*p.rates[sampler.Old]) {
			c, strongest = candidate, strength
			counted := fmt.Sprintf("%.0f requests took over %v in OLD, and %.0f in NEW",
				p.counts[0], length, p.counts[1])
			if isWorse(c) {
				c.Notes = []string{counted}
			} else {
				c.Verdict, c.Reason = result.Inconclusive, counted+", in too few slices to rule out noise; "+advice
			}
		}
		length *= stallFactor
	}
	return c, strongest > 0
}

func (pairs slicePairs) percentComparison(rule judge.Rule, p pooledRate, margin float64) result.Comparison {
	decision := rule.Difference(p.difference, p.rates[sampler.Old], margin)
	c := pairs.comparison(rule, p.rates, decision)
	if points := decision.Absolute; result.Number(points.Low) != nil && result.Number(points.High) != nil {
		c.Difference = result.NewInterval(points.Change, points.Low, points.High)
	}
	return c
}

func (pairs slicePairs) comparison(rule judge.Rule, centers [2]float64, r judge.Decision) result.Comparison {
	return result.Comparison{
		Unit:   rule.Unit,
		Old:    &result.Summary{Center: result.Tidy(centers[sampler.Old]), N: len(pairs)},
		New:    &result.Summary{Center: result.Tidy(centers[sampler.New]), N: len(pairs)},
		Change: result.Number(r.Change), Low: result.Number(r.Low), High: result.Number(r.High),
		Confidence: r.Confidence, Verdict: r.Verdict, Better: rule.Better, Threshold: rule.Threshold, Gates: rule.Gates,
		Findings: []result.Finding{},
	}
}

// Millis is a latency in the unit that comparisons have.
func Millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
