package service

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/contend/contend/internal/measure/judge"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/subject/service/pooled"
	"github.com/contend/contend/internal/subject/traffic"
)

// This file turns a block's requests into readings, and all blocks into comparisons.

// RouteOf splits the unit of a reading that is about one target, as in "p50-ms GET /items".
func RouteOf(unit string) (plain, route string) {
	plain, route, _ = strings.Cut(unit, " ")
	return plain, route
}

// Targets counts the routes that have readings of their own, once a block has been taken.
func (l *Level) Targets() int { return len(l.routes) }

// file keeps one side's share of a block, and returns its readings.
func (l *Level) file(side sampler.Side, s share) sampler.Sample {
	slice := pooled.NewSlice(s.stats, s.length, l.Rate > 0)
	requests := float64(s.stats.Requests)
	sample := sampler.Sample{N: int(s.stats.Requests), Wall: s.stats.Elapsed, Timed: s.length}
	add := func(unit string, value float64) {
		sample.Readings = append(sample.Readings, sampler.Reading{Unit: unit, Value: value})
	}
	addLatency := func(suffix string, times traffic.Times) {
		if buckets := times.Buckets(); len(buckets) > 0 {
			add(result.UnitP50+suffix, quantile(buckets, 0.5))
			add(result.UnitP99+suffix, quantile(buckets, 0.99))
		}
	}
	add(result.UnitThroughput, slice.Throughput)
	addLatency("", s.stats.Latency)
	add(result.UnitRequestCPU, float64(s.used.cpu)/requests)
	// Rounding drops what the runtime allocates beside a server that allocates nothing.
	add(result.UnitRequestBytes, math.Floor(float64(s.used.bytes)/requests))
	add(result.UnitRequestAllocs, math.Floor(10*float64(s.used.allocs)/requests)/10)
	add(result.UnitErrors, 100*(1-float64(s.stats.OK)/requests))
	for i, group := range s.stats.Groups {
		addLatency(" "+l.routes[i], group.Latency)
	}
	l.blocks[side], l.totals[side] = append(l.blocks[side], slice), merged(l.totals[side], s.stats)
	return sample
}

// quantile is in milliseconds. It spreads each bucket's requests over
// its last microsecond, since one of those can be 5% of a quick request.
func quantile(buckets traffic.Buckets, q float64) float64 {
	left := q * float64(buckets.Above(-1e3))
	for _, bucket := range buckets {
		count := float64(bucket[1])
		if left <= count {
			return (float64(bucket[0]) + left/count) / 1000
		}
		left -= count
	}
	return math.NaN()
}

// Judge holds the verdicts on the typical block against all requests, and adds those on errors and stalls.
func (l *Level) Judge(typical []result.Comparison, ruleFor func(unit string) judge.Rule) []result.Comparison {
	if len(typical) == 0 {
		return nil
	}
	typical = slices.DeleteFunc(typical, func(c result.Comparison) bool { return c.Unit == result.UnitErrors })
	return pooled.Series{Slices: l.blocks, TimeFlag: "--budget"}.Judge(typical, ruleFor)
}

// Caveats says what could mislead in the level's figures.
func (l *Level) Caveats() []string {
	caveats, old := slices.Clone(l.Warnings), l.totals[sampler.Old]
	if old == nil {
		return caveats
	}
	if failed := old.Requests - old.OK; failed > old.Requests/100 {
		caveats = append(caveats, fmt.Sprintf("failed %.0f%% of its requests on OLD already, at %v (%s)",
			100*float64(failed)/float64(old.Requests), l, failuresIn(old)))
	}
	if s := old.Statuses; s["301"]+s["302"]+s["303"]+s["307"]+s["308"] > 0 {
		caveats = append(caveats, "redirects, and only that is measured, since redirects are not followed")
	}
	return caveats
}
