package load

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/subject/traffic"
)

// minOverlap is the share of its time that a shard must have in common with a longer one to count as simultaneous.
const minOverlap = 0.9

// Merge joins the results of shards by their histograms, and applies the SLO to the whole.
func Merge(header result.Header, shards []*result.Load) (*result.Load, error) {
	lead := shards[0]
	merged := &result.Load{
		Header: header, Steps: []result.Step{}, SLO: lead.SLO, Findings: lead.Findings, Server: lead.Server,
		Leads: lead.Leads,
	}
	var slo SLO
	var err error
	if lead.SLO != "" {
		if slo, err = ParseSLO(lead.SLO); err != nil {
			return nil, fmt.Errorf("%s is damaged: %w", lead.Folder, err)
		}
	}
	// A shard that was cut short has fewer steps, or none.
	var steps [][]result.Step
	var stats [][]*traffic.Stats
	for _, s := range shards {
		saved, err := readHistograms(s)
		if err != nil {
			return nil, err
		}
		for i, step := range s.Steps {
			if i == len(steps) {
				steps, stats = append(steps, nil), append(stats, nil)
			} else if len(step.Targets) != len(steps[i][0].Targets) {
				return nil, fmt.Errorf("%s is damaged: its targets are not those of the other shards", s.Folder)
			}
			steps[i], stats[i] = append(steps[i], step), append(stats[i], saved[i])
		}
	}
	for i := range steps {
		sum := traffic.Alongside(stats[i])
		merged.Steps = append(merged.Steps, mergeStep(steps[i], stats[i], sum, slo))
		checkOverlap(merged, stats[i], sum.Started)
		if sum.OK == 0 && len(merged.Failures) == 0 {
			merged.Failures = append(merged.Failures, result.Failure{Message: "no request of any shard succeeded"})
		}
	}
	return merged, nil
}

func readHistograms(s *result.Load) (saved []*traffic.Stats, err error) {
	if len(s.Steps) == 0 {
		return nil, nil
	}
	path := filepath.Join(s.Folder, store.HistogramsFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%v cannot be merged: %w", s.Shard, err)
	}
	err = json.Unmarshal(data, &saved)
	for i, step := range s.Steps {
		switch {
		case err != nil:
		case i >= len(saved) || saved[i] == nil || saved[i].Requests != step.Requests ||
			len(saved[i].Groups) != len(step.Targets):
			err = errors.New("it does not hold the steps of " + store.RecordFile)
		default:
			err = saved[i].Check()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return saved, nil
}

func mergeStep(parts []result.Step, stats []*traffic.Stats, sum *traffic.Stats, slo SLO) result.Step {
	var groups []string
	for _, t := range parts[0].Targets {
		groups = append(groups, t.Target)
	}
	step := summarize(parts[0].Target, groups, sum, slo)
	for i, part := range parts {
		step.Rate += part.Rate
		// Rates add up only while the shards send together.
		if share := float64(stats[i].Elapsed) / float64(max(sum.Elapsed, 1)); share < minOverlap {
			part.Throughput *= share
		}
		step.Throughput += part.Throughput
		step.Generator.CPUs = hundredths(step.Generator.CPUs + part.Generator.CPUs)
		step.Profiled = step.Profiled || part.Profiled
		if step.Sustained == nil || part.Sustained != nil && !*part.Sustained {
			step.Sustained = part.Sustained
		}
		if part.Generator.Limit != "" {
			step.Generator.Limit = part.Generator.Limit
		}
	}
	step.Throughput, step.Rate = hundredths(step.Throughput), result.Tidy(step.Rate)
	if step.Rate > 0 {
		step.Generator.Lateness = new(latency(sum.Lateness))
	}
	for i, m := range parts[0].Timeline[:min(len(parts[0].Timeline), len(step.Timeline))] {
		to := &step.Timeline[i]
		to.Goroutines, to.HeapBytes, to.GCPause, to.CPUs = m.Goroutines, m.HeapBytes, m.GCPause, m.CPUs
	}
	return step
}

// simultaneous checks every two shards, since a brief one adds next to nothing to the time in which any sent.
func simultaneous(stats []*traffic.Stats) bool {
	for i, a := range stats {
		for _, b := range stats[:i] {
			offset := b.Started.Sub(a.Started)
			overlap := min(a.Elapsed, offset+b.Elapsed) - max(0, offset)
			if float64(overlap) < minOverlap*float64(min(a.Elapsed, b.Elapsed)) {
				return false
			}
		}
	}
	return true
}

func checkOverlap(merged *result.Load, stats []*traffic.Stats, began time.Time) {
	if simultaneous(stats) {
		return
	}
	last := slices.MaxFunc(stats, func(a, b *traffic.Stats) int { return a.Started.Compare(b.Started) })
	text := fmt.Sprintf("the shards began up to %v apart, so the server did not bear their load together; "+
		"give them one --start-at",
		last.Started.Sub(began).Round(time.Millisecond))
	if step := merged.Steps[len(merged.Steps)-1]; merged.SLO != "" && len(step.Broken) == 0 {
		merged.Failures = append(merged.Failures, result.Failure{Message: "the SLO was not put to the test: " + text})
	} else {
		merged.Warnings = append(merged.Warnings, text)
	}
}
