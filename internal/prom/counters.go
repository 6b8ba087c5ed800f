package prom

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/contend/contend/internal/stats"
)

// gapFactor scrape intervals without a sample are a gap.
const gapFactor = 2.5

// An Increase is what one series gained between two scrapes.
type Increase struct {
	Series model.Metric
	At     time.Time // halfway between them
	By     float64
}

// Counters is what a set of counters did.
type Counters struct {
	Increases []Increase
	Interval  time.Duration // between scrapes; zero if there was only one
	Last      time.Time     // the latest scrape
	// What happened over a reset or a gap is not known, and is left out.
	Resets, Gaps int
}

// A target is the series that one process reports together, by the time of each scrape.
type target map[model.Time]map[*model.SampleStream]float64

// Count turns samples into increases. The series of a target are treated as
// one: if some kept an interval that others lost, their ratios would be wrong.
// Where no instance is named, series that differ only in a bucket or in the label are.
func Count(matrix model.Matrix, label string) Counters {
	targets := byTarget(matrix, label)
	var c Counters
	var intervals []float64
	for _, t := range targets {
		times := t.times()
		for i, at := range times {
			if at.Time().After(c.Last) {
				c.Last = at.Time()
			}
			if i > 0 {
				intervals = append(intervals, float64(at.Sub(times[i-1])))
			}
		}
	}
	if len(intervals) > 0 {
		c.Interval = time.Duration(stats.Median(intervals))
	}
	for _, key := range slices.Sorted(maps.Keys(targets)) {
		c.follow(targets[key])
	}
	return c
}

func byTarget(matrix model.Matrix, label string) map[model.Fingerprint]target {
	targets := map[model.Fingerprint]target{}
	for _, series := range matrix {
		key := model.Metric{"job": series.Metric["job"], "instance": series.Metric["instance"]}
		if key["instance"] == "" {
			key = series.Metric.Clone()
			delete(key, model.BucketLabel)
			delete(key, model.LabelName(label))
			delete(key, model.MetricNameLabel)
		}
		id := key.Fingerprint()
		for _, sample := range series.Values {
			if value := float64(sample.Value); !math.IsNaN(value) && !math.IsInf(value, 0) {
				if targets[id] == nil {
					targets[id] = target{}
				}
				if targets[id][sample.Timestamp] == nil {
					targets[id][sample.Timestamp] = map[*model.SampleStream]float64{}
				}
				targets[id][sample.Timestamp][series] = value
			}
		}
	}
	return targets
}

func (t target) times() []model.Time { return slices.Sorted(maps.Keys(t)) }

// follow counts a series that appears later from zero, as the counter of a first error does.
func (c *Counters) follow(t target) {
	times := t.times()
	last := t[times[0]]
	for i, at := range times[1:] {
		now, elapsed := t[at], at.Sub(times[i])
		reset := false
		for series, value := range now {
			reset = reset || value < last[series]
		}
		switch {
		case reset:
			c.Resets++
			clear(last)
		case float64(elapsed) > gapFactor*float64(c.Interval):
			c.Gaps++
		default:
			for series, value := range now {
				if by := value - last[series]; by > 0 {
					c.Increases = append(c.Increases, Increase{series.Metric, at.Time().Add(-elapsed / 2), by})
				}
			}
		}
		maps.Copy(last, now)
	}
}
