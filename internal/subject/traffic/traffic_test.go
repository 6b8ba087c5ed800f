package traffic

import (
	"context"
	"encoding/json"
	"net/url"
	"testing"
	"testing/synctest"
	"time"
)

// A steadyClient takes the same time for each request.
type steadyClient struct {
	takes  time.Duration
	status int
}

func (steadyClient) Connect(context.Context) {}
func (steadyClient) Close()                  {}

func (c steadyClient) Do(ctx context.Context, _ Request, _ time.Time) Outcome {
	select {
	case <-time.After(c.takes):
		return answered(c.status)
	case <-ctx.Done():
		return Outcome{Failure: Reset}
	}
}

// simulate runs a plan on a fake clock, against two targets weighted three to one.
func simulate(t *testing.T, client steadyClient, plan Plan, interruptAfter time.Duration) (stats *Stats) {
	t.Helper()
	mix, err := NewMix([]Target{{URL: &url.URL{Path: "/a"}, Weight: 3}, {URL: &url.URL{Path: "/b"}}})
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), interruptAfter)
		defer cancel()
		g := &Generator{Mix: mix, Dial: func() Client { return client }, Timeout: time.Minute, Simulated: true}
		stats = g.Run(ctx, plan)
	})
	return stats
}

var tenMillis = steadyClient{takes: 10 * time.Millisecond, status: 200}

func TestAClosedLoopKeepsToTheWeights(t *testing.T) {
	s := simulate(t, tenMillis, Plan{Connections: 4, Requests: 800}, time.Hour)
	if s.OK != 800 || s.Groups[0].OK != 600 || s.Groups[1].OK != 200 || s.Throughput() != 400 {
		t.Errorf("got %+v, at %v a second", s, s.Throughput())
	}
}

func TestAnOpenLoopTimesRequestsFromWhenTheyWereDue(t *testing.T) {
	// One connection serves half the rate, so the last request that it sends is half a second late.
	s := simulate(t, tenMillis, Plan{Connections: 1, Rate: 200, Duration: time.Second}, time.Hour)
	if s.Requests != 200 || s.OK+s.Failures[Unsent] != 200 || s.OK > 101 {
		t.Errorf("got %+v", s)
	}
	if slowest := s.Latency.Quantile(1); slowest < 500*time.Millisecond {
		t.Errorf("the slowest took %v", slowest)
	}
}

func TestAnOpenLoopAddsConnections(t *testing.T) {
	s := simulate(t, tenMillis, Plan{Connections: 1, Grow: 50, Rate: 450, Duration: time.Second}, time.Hour)
	if s.OK != 450 || s.Connections != 5 {
		t.Errorf("got %d successes on %d connections", s.OK, s.Connections)
	}
}

func TestQuickFailuresAreCountedButNotTimed(t *testing.T) {
	s := simulate(t, steadyClient{takes: time.Millisecond, status: 503}, Plan{Connections: 1, Requests: 5}, time.Hour)
	if s.OK != 0 || s.Failures["status-503"] != 5 || s.Statuses["503"] != 5 || s.Latency.Quantile(1) != 0 {
		t.Errorf("got %+v", s)
	}
}

func TestAnInterruptLeavesRequestsUnfinished(t *testing.T) {
	s := simulate(t, tenMillis, Plan{Connections: 2, Duration: time.Minute}, 25*time.Millisecond)
	if s.OK != 4 || s.Failures[Unfinished] != 2 || len(s.Failures) != 1 {
		t.Errorf("got %+v", s)
	}
}

func TestSavedPartsAddUpToTheWhole(t *testing.T) {
	var parts []*Stats
	for part := range int64(2) {
		plan := Plan{Connections: 1, Rate: 20, Duration: 2 * time.Second, Part: part, Parts: 2}
		data, err := json.Marshal(simulate(t, tenMillis, plan, time.Hour))
		if err != nil {
			t.Fatal(err)
		}
		var saved Stats
		if err := json.Unmarshal(data, &saved); err != nil || saved.Check() != nil {
			t.Fatal(err, saved.Check())
		}
		parts = append(parts, &saved)
	}
	sum := Alongside(parts)
	if sum.OK != 80 || sum.Groups[0].OK != 60 || sum.Connections != 2 || len(sum.Timeline) != 2 {
		t.Errorf("got %+v", sum)
	}
	if median := sum.Latency.Quantile(0.5).Round(time.Millisecond); median != tenMillis.takes {
		t.Errorf("the median is %v", median)
	}
}

func TestARunAfterAbsorbStartsFromNothing(t *testing.T) {
	plan := Plan{Connections: 2, Requests: 40}
	sum := simulate(t, tenMillis, plan, time.Hour)
	sum.Absorb(simulate(t, steadyClient{takes: time.Second, status: 200}, plan, time.Hour))
	next := simulate(t, tenMillis, plan, time.Hour)
	if sum.Latency.Count() != 80 || sum.Latency.Quantile(1) < time.Second {
		t.Errorf("the sum timed %d requests, up to %v", sum.Latency.Count(), sum.Latency.Quantile(1))
	}
	if next.Latency.Count() != 40 || next.Group(0).Latency.Count() != 30 || next.Latency.Quantile(1) > 2*tenMillis.takes {
		t.Errorf("the next run timed %d requests, up to %v", next.Latency.Count(), next.Latency.Quantile(1))
	}
}
