package load

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
)

// sharded runs a shard against each server. Each begins apart after the one before.
func sharded(t *testing.T, opts Options, apart time.Duration, servers ...model) (shards []*result.Load) {
	simulate(t, opts, func(first *job, serve func(model) *service) {
		var all sync.WaitGroup
		for i, server := range servers {
			j := &job{Options: first.Options, res: &result.Load{SLO: opts.SLO.String()}}
			j.Shard = &result.Shard{Index: i + 1, Count: len(servers)}
			j.StartAt = time.Now().Add(time.Minute + time.Duration(i)*apart)
			j.log = store.NewLog(j.Destination, &j.res.Header, nil, nil)
			shards = append(shards, j.res)
			all.Go(func() { j.awaitStart(context.Background()); j.steady(context.Background(), serve(server)) })
		}
		all.Wait()
	})
	return shards
}

func taking(d time.Duration) model { return func() time.Duration { return d } }

func merged(t *testing.T, shards []*result.Load) *result.Load {
	t.Helper()
	res, err := Merge(result.NewHeader("load"), shards)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

func TestHistogramsAreMergedNotPercentiles(t *testing.T) {
	slo, _ := ParseSLO("p50=2ms")
	res := merged(t, sharded(t, Options{
		Rate: 100, Duration: 2 * time.Second, SLO: slo,
	}, 0, taking(time.Millisecond), taking(time.Millisecond), taking(90*time.Millisecond)))
	step := res.Steps[0]
	// The mean of the shards' medians would be 31 ms, and that of their p90s too.
	if step.Latency.P50 != 1 || math.Abs(step.Latency.P90-90) > 0.1 || step.Requests != 200 || step.Rate != 100 ||
		math.Abs(step.Throughput-100) > 4 {
		t.Errorf("got %+v", step)
	}
	if m := step.Timeline[1]; len(step.Timeline) != 2 || math.Abs(m.P50-1) > 0.01 || math.Abs(m.P99-90) > 1 {
		t.Errorf("the timeline is %+v", step.Timeline)
	}
	if len(res.Warnings) > 0 || res.Outcome() != result.Passed {
		t.Errorf("one shard misses the SLO and the whole does not, but got %+v", res)
	}
}

func TestShardsTakeTurns(t *testing.T) {
	var mu sync.Mutex
	var gaps []time.Duration
	var last time.Time
	server := func() time.Duration {
		mu.Lock()
		defer mu.Unlock()
		if !last.IsZero() {
			gaps = append(gaps, time.Since(last).Round(time.Millisecond))
		}
		last = time.Now()
		return 0
	}
	sharded(t, Options{Rate: 5, Duration: time.Second}, 0, server, server, server)
	const gap = 200 * time.Millisecond
	if diff := cmp.Diff([]time.Duration{gap, gap, gap, gap}, gaps); diff != "" {
		t.Error(diff)
	}
}

func TestShardsThatRanApartDoNotAddUp(t *testing.T) {
	slo, _ := ParseSLO("p99=1s")
	shards := sharded(t, Options{Rate: 200, Duration: 2 * time.Second, SLO: slo}, time.Hour, taking(time.Millisecond),
		taking(time.Millisecond))
	res := merged(t, shards)
	if step := res.Steps[0]; math.Abs(step.Throughput-100) > 1 || step.Requests != 400 || len(step.Timeline) != 4 ||
		res.Outcome() != result.NotDone {
		t.Errorf("got %+v", res)
	}

	path := filepath.Join(shards[1].Folder, store.HistogramsFile)
	for _, content := range []string{
		"", "[]", "[null]", `[{"requests": 200}]`, `[{"requests": 200, "ok": 200, "latency_us": [[-1, -5]]}]`,
	} {
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := Merge(result.Header{}, shards); err == nil || !strings.Contains(err.Error(), path+" is damaged") {
			t.Errorf("%s: got %v", content, err)
		}
	}
}

// However brief a shard is, the server bore the whole load only if the others were sending at that time.
func TestABriefShardMustOverlapEveryOther(t *testing.T) {
	const brief, long = 10 * time.Millisecond, time.Second
	slo, _ := ParseSLO("p99=2s")
	for name, c := range map[string]struct {
		apart   time.Duration
		servers []model
		want    result.Outcome
	}{
		"before a long one":    {time.Minute, []model{taking(brief), taking(long)}, result.NotDone},
		"after a long one":     {time.Minute, []model{taking(long), taking(brief)}, result.NotDone},
		"in turn, during one":  {time.Second, []model{taking(long), taking(brief), taking(brief)}, result.NotDone},
		"during a long one":    {time.Second, []model{taking(long), taking(brief)}, result.Passed},
		"all begin together":   {0, []model{taking(long), taking(brief), taking(brief)}, result.Passed},
		"a twentieth too late": {long / 2, []model{taking(long), taking(long)}, result.Passed},
		"a fifth too late":     {2 * long, []model{taking(long), taking(long)}, result.NotDone},
	} {
		t.Run(name, func(t *testing.T) {
			// Each shard sends ten requests over one connection.
			opts := Options{Connections: []int{len(c.servers)}, Requests: float64(10 * len(c.servers)), SLO: slo}
			if res := merged(t, sharded(t, opts, c.apart, c.servers...)); res.Outcome() != c.want {
				t.Errorf("the outcome is %v, want %v; failures: %v", res.Outcome(), c.want, res.Failures)
			}
		})
	}
}
