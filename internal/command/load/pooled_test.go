package load

import (
	"context"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/subject/traffic"
)

// A faulty server answers in a millisecond, unless fault says otherwise of its nth request.
type faulty struct {
	model
	mu    sync.Mutex
	calls int
	fault func(n int) (delay time.Duration, failure string)
}

func (f *faulty) Do(context.Context, traffic.Request, time.Time) traffic.Outcome {
	f.mu.Lock()
	f.calls++
	delay, failure := f.fault(f.calls)
	f.mu.Unlock()
	time.Sleep(time.Millisecond + delay)
	return traffic.Outcome{Failure: failure}
}

func serveFaulty(serve func(model) *service, fault func(n int) (time.Duration, string)) *service {
	s, server := serve(nil), &faulty{fault: fault}
	s.Dial = func() traffic.Client { return server }
	return s
}

func healthy(int) (time.Duration, string) { return 0, "" }

func when(affected func(n int) bool, delay time.Duration, failure string) func(int) (time.Duration, string) {
	return func(n int) (time.Duration, string) {
		if affected(n) {
			return delay, failure
		}
		return 0, ""
	}
}

func every(period int) func(int) bool { return func(n int) bool { return n%period == 0 } }

func between(from, to int) func(int) bool { return func(n int) bool { return n >= from && n < to } }

func TestRareEventsAreNotTrimmedAway(t *testing.T) {
	const failure, stall = "status-500", 150 * time.Millisecond
	type verdicts = map[string]result.Verdict
	for name, c := range map[string]struct {
		fault   func(int) (time.Duration, string)
		want    verdicts
		outcome result.Outcome
	}{
		"rare errors":  {when(every(200), 0, failure), verdicts{unitErrors: result.Worse}, result.GateFailed},
		"a few errors": {when(every(900), 0, failure), verdicts{unitErrors: result.Inconclusive}, result.Passed},
		"a late burst": {when(between(2500, 2530), 0, failure), verdicts{unitErrors: result.Worse}, result.GateFailed},
		"it dies": {
			when(between(100, math.MaxInt), 0, traffic.Refused),
			verdicts{unitErrors: result.Worse, unitP50: result.Inconclusive, unitP99: result.Inconclusive},
			result.GateFailed,
		},
		"rare stalls": {when(every(220), stall, ""), verdicts{unitStalls: result.Worse}, result.GateFailed},
		"one freeze": {
			when(between(2000, 2060), stall, ""),
			verdicts{unitStalls: result.Inconclusive, unitP99: result.Inconclusive}, result.Passed,
		},
		"never answers":   {when(every(1), 0, failure), nil, result.NotDone},
		"our descriptors": {when(every(2), 0, traffic.FileLimit), nil, result.NotDone},
	} {
		simulate(t, Options{Rate: 200}, func(j *job, serve func(model) *service) {
			j.compare(context.Background(), [2]*service{serveFaulty(serve, healthy), serveFaulty(serve, c.fault)})
			got := verdicts{}
			for _, row := range j.res.Comparisons {
				got[row.Unit] = row.Verdict
			}
			for unit, want := range c.want {
				if got[unit] != want {
					t.Errorf("%s: %s is %q, want %s", name, unit, got[unit], want)
				}
			}
			if j.res.Outcome() != c.outcome {
				t.Errorf("%s: exit %d with %v, want %d", name, j.res.Outcome(), got, c.outcome)
			}
		})
	}
}

func TestAComparisonWithNoTimeIsNotDone(t *testing.T) {
	for _, length := range []time.Duration{100 * time.Millisecond, 900 * time.Millisecond} {
		simulate(t, Options{Rate: 200, Duration: length}, func(j *job, serve func(model) *service) {
			j.compare(context.Background(), [2]*service{serveFaulty(serve, healthy), serveFaulty(serve, healthy)})
			bounded := len(j.res.Comparisons) > 0 && j.res.Comparisons[0].Low != nil
			if !bounded && j.res.Outcome() != result.NotDone {
				t.Errorf("-d %v: exit %d with %+v", length, j.res.Outcome(), j.res.Comparisons)
			}
		})
	}
}

func TestALatencySLOIsNotMetByFailing(t *testing.T) {
	for text, want := range map[string]result.Outcome{"p99=1s": result.GateFailed, "p99=1s,errors=60%": result.Passed} {
		slo, _ := ParseSLO(text)
		simulate(t, Options{Rate: 100, Duration: time.Second, SLO: slo}, func(j *job, serve func(model) *service) {
			j.steady(context.Background(), serveFaulty(serve, when(every(2), 0, "status-503")))
			j.res.Incomplete = false
			if got := j.res.Outcome(); got != want {
				t.Errorf("--slo %s: exit %d, want %d", text, got, want)
			}
		})
	}
}
