package load

import (
	"context"
	"math"
	"net/url"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/contend/contend/internal/measure/judge"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/subject/traffic"
)

// A model is a server on the fake clock. It returns how long an answer takes.
type model func() time.Duration

func (model) Connect(context.Context) {}
func (model) Close()                  {}

func (m model) Do(_ context.Context, _ traffic.Request, deadline time.Time) traffic.Outcome {
	if wait, left := m(), time.Until(deadline); wait > left {
		time.Sleep(left)
		return traffic.Outcome{Failure: traffic.Timeout}
	} else if wait > 0 {
		time.Sleep(wait)
	}
	return traffic.Outcome{Status: "200"}
}

// queue serves one request at a time, and adds a delay that needs no capacity.
func queue(capacity float64, delay time.Duration) model {
	var mu sync.Mutex
	var free time.Time
	return func() time.Duration {
		mu.Lock()
		defer mu.Unlock()
		wait := max(time.Until(free), 0) + time.Duration(1e9/capacity)
		free = time.Now().Add(wait)
		return wait + delay
	}
}

func simulate(t *testing.T, opts Options, do func(j *job, serve func(model) *service)) {
	t.Helper()
	opts.Store, opts.Timeout = store.Store{Dir: t.TempDir()}, traffic.DefaultTimeout
	opts.Policy.Threshold = judge.DefaultThreshold
	synctest.Test(t, func(t *testing.T) {
		j := &job{Options: opts, res: &result.Load{}}
		j.log = store.NewLog(opts.Destination, &j.res.Header, nil, nil)
		do(j, func(m model) *service {
			mix, err := traffic.NewMix([]traffic.Target{{URL: &url.URL{}}})
			if err != nil {
				t.Fatal(err)
			}
			return &service{
				Generator: &traffic.Generator{
					Mix: mix, Timeout: opts.Timeout, Dial: func() traffic.Client { return m }, Simulated: true,
				},
			}
		})
	})
}

func TestAFreezeIsNotHidden(t *testing.T) {
	for _, connections := range [][]int{nil, {64}, {1}} {
		simulate(t, Options{
			Rate: 1000, Duration: 10 * time.Second, Connections: connections,
		}, func(j *job, serve func(model) *service) {
			start := time.Now()
			j.steady(context.Background(),
				serve(func() time.Duration { return 500*time.Millisecond - time.Since(start)%(2500*time.Millisecond) }))
			step := j.res.Steps[0]
			if math.Abs(step.Latency.P90-250) > 2 || step.OK != 10_000 || len(step.Timeline) != 10 ||
				step.Generator.Limit != "" {
				t.Errorf("-c %v: %+v", connections, step)
			}
		})
	}
}

func TestOverloadIsAccountedFor(t *testing.T) {
	simulate(t, Options{
		Rate: 1000, Duration: 4 * time.Second, Connections: []int{8},
	}, func(j *job, serve func(model) *service) {
		j.steady(context.Background(), serve(queue(200, 0)))
		step := j.res.Steps[0]
		if step.Requests != 4000 || step.OK+step.Errors[traffic.Unsent] != 4000 || math.Abs(step.Throughput-200) > 2 ||
			step.Latency.P99 < 3000 {
			t.Errorf("got %+v", step)
		}
	})
}

// Connections that move in step answer in waves, which a short window must not overcount.
func TestAClosedLoopObeysLittlesLaw(t *testing.T) {
	for _, length := range []time.Duration{500 * time.Millisecond, 520 * time.Millisecond, 549 * time.Millisecond} {
		simulate(t, Options{Duration: length, Connections: []int{10}}, func(j *job, serve func(model) *service) {
			j.steady(context.Background(), serve(func() time.Duration { return 50 * time.Millisecond }))
			if got := j.res.Steps[0].Throughput; got != 200 {
				t.Errorf("10 connections at 50 ms for %v: %v a second", length, got)
			}
		})
	}
}

func TestKnee(t *testing.T) {
	slo, _ := ParseSLO("p99=2ms")
	for name, c := range map[string]struct {
		opts   Options
		server model
		want   float64
		limit  string
	}{
		"slow":     {Options{}, queue(30, 0), 30, result.LimitServer},
		"middling": {Options{}, queue(790, 0), 790, result.LimitServer},
		"far away": {Options{}, queue(1000, 80*time.Millisecond), 1000, result.LimitServer},
		"bounded":  {Options{MaxRate: 300}, queue(1000, 0), 300, result.LimitMaxRate},
		"one connection": {
			Options{Connections: []int{1}}, queue(1e6, 10*time.Millisecond), 100, result.LimitGenerator,
		},
		"never in its SLO": {Options{SLO: slo}, queue(1000, 5*time.Millisecond), 0, ""},
	} {
		simulate(t, c.opts, func(j *job, serve func(model) *service) {
			start := time.Now()
			j.findKnee(context.Background(), serve(c.server))
			k := j.res.Knee
			if k == nil {
				k = &result.Knee{}
			}
			if math.Abs(k.Throughput-c.want) > 0.1*c.want || k.Limit != c.limit || time.Since(start) > time.Minute {
				t.Errorf("%s: %+v after %v", name, k, time.Since(start))
			}
			for _, step := range j.res.Steps {
				if c.opts.MaxRate > 0 && step.Rate > c.opts.MaxRate {
					t.Errorf("%s: a step at %v", name, step.Rate)
				}
			}
		})
	}
}

func TestTwoServices(t *testing.T) {
	for capacity, want := range map[float64]result.Verdict{1000: result.Same, 800: result.Worse, 1300: result.Better} {
		simulate(t, Options{}, func(j *job, serve func(model) *service) {
			j.compare(context.Background(), [2]*service{serve(queue(1000, 0)), serve(queue(capacity, 0))})
			if len(j.res.Comparisons) != 3 {
				t.Fatalf("got %+v", j.res)
			}
			for _, c := range j.res.Comparisons {
				if c.Verdict != want {
					t.Errorf("capacity %v: %s is %s, want %s", capacity, c.Unit, c.Verdict, want)
				}
			}
		})
	}
}

// pool serves so many requests at a time, in a millisecond each.
func pool(size int) model {
	places := make(chan struct{}, size)
	return func() time.Duration {
		places <- struct{}{}
		time.Sleep(time.Millisecond)
		<-places
		return 0
	}
}

func TestASmallerPoolShowsOnlyBeyondItsSize(t *testing.T) {
	simulate(t, Options{Connections: []int{8, 2}, Duration: 8 * time.Second}, func(j *job, serve func(model) *service) {
		j.compare(context.Background(), [2]*service{serve(pool(16)), serve(pool(4))})
		for _, c := range j.res.Comparisons {
			if want := map[int]result.Verdict{2: result.Same, 8: result.Worse}[c.Connections]; c.Verdict != want {
				t.Errorf("%s at %d connections is %s, want %s", c.Unit, c.Connections, c.Verdict, want)
			}
		}
		if o := j.res.Onsets; len(o) != 1 || o[0].Connections != 8 || o[0].Below != 2 || o[0].BelowVerdict != result.Same {
			t.Errorf("it begins at %+v", o)
		}
	})
}
