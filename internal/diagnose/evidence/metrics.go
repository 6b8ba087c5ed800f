package evidence

import (
	"bytes"
	"math"
	"strings"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// A Scrape is the Go runtime's part of a Prometheus /metrics page.
type Scrape struct {
	At                 time.Duration
	Goroutines, Cycles float64
	Latency, Pauses    Histogram
	// Heap is in bytes, and the others are totals in seconds. Each is NaN if the page lacks it.
	Heap, Paused, CPU float64
	Pools             []PoolMetrics
}

// ReadMetrics reports false for a page that is not a Go program's metrics.
func ReadMetrics(page []byte, at time.Duration) (Scrape, bool) {
	// A fault in the service's own metrics must not hide the runtime's.
	var runtimes []byte
	for line := range bytes.Lines(page) {
		if HasPrefix(strings.TrimPrefix(string(line), "# TYPE "), "go_", "process_cpu_", "pgxpool_") {
			runtimes = append(append(runtimes, bytes.TrimSpace(line)...), '\n')
		}
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, _ := parser.TextToMetricFamilies(bytes.NewReader(runtimes))
	s, found := Scrape{At: at, Heap: math.NaN(), Paused: math.NaN(), CPU: math.NaN()}, false
	s.Pools = readPools(families)
	for name, family := range families {
		if len(family.GetMetric()) == 0 {
			continue
		}
		metric := family.GetMetric()[0]
		var histogram Histogram
		var below, bound float64
		for _, b := range metric.GetHistogram().GetBucket() {
			if !math.IsInf(b.GetUpperBound(), 0) {
				bound = b.GetUpperBound()
			}
			count := float64(b.GetCumulativeCount())
			histogram, below = append(histogram, Bucket{UpTo: time.Duration(bound * 1e9), Count: count - below}), count
		}
		value := valueOf(metric)
		switch name {
		case "go_memstats_heap_alloc_bytes", "go_memory_classes_heap_objects_bytes":
			s.Heap = value
		case "process_cpu_seconds_total":
			s.CPU = value
		case "go_gc_duration_seconds_sum":
			s.Paused = value
		case "go_goroutines", "go_sched_goroutines_goroutines":
			s.Goroutines, found = value, true
		case "go_gc_duration_seconds":
			s.Cycles, s.Paused = float64(metric.GetSummary().GetSampleCount()), metric.GetSummary().GetSampleSum()
		case "go_sched_latencies_seconds":
			s.Latency, found = histogram, true
		case "go_sched_pauses_total_gc_seconds":
			s.Pauses = histogram
		}
	}
	return s, found
}

// Between returns what happened from the first scrape to the last, or nil if there are not two.
func Between(scrapes []Scrape) *Runtime {
	if len(scrapes) < 2 {
		return nil
	}
	first, last := scrapes[0], scrapes[len(scrapes)-1]
	r := &Runtime{
		Wall: last.At - first.At, Cycles: max(last.Cycles-first.Cycles, 0),
		Latency: last.Latency.since(first.Latency), Pauses: last.Pauses.since(first.Pauses),
		Pools: poolsSince(first.Pools, last.Pools),
	}
	for _, s := range scrapes {
		r.Goroutines = append(r.Goroutines, s.Goroutines)
	}
	return r
}

func (h Histogram) since(before Histogram) (added Histogram) {
	if len(h) != len(before) {
		return nil
	}
	for i, b := range h {
		added = append(added, Bucket{UpTo: b.UpTo, Count: max(b.Count-before[i].Count, 0)})
	}
	return added
}
