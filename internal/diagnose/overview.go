package diagnose

import (
	"cmp"
	"maps"
	"slices"

	"github.com/contend/contend/internal/diagnose/account"
	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/diagnose/rules"
	"github.com/contend/contend/internal/run/result"
)

const (
	// A list names maxParts at most, each of minPart or more, from a profile of minSamples or more.
	maxParts   = 5
	minSamples = 20
	minPart    = 0.02
	// Fewer allocations than one in this many operations are the runtime's own.
	rareAllocs = 100
)

// overview says where the time goes, without judging it.
func overview(c rules.Case, id result.ID) result.Subject {
	s := result.Subject{ID: id, NsPerOp: result.Tidy(c.NsPerOp), Chain: c.Chain(), Account: account.Of(c.Evidence)}
	cpu := c.CPU
	if cpu == nil && c.Trace != nil {
		cpu = c.Trace.Samples()
	}
	if samples, _ := cpu.Total(); samples < minSamples {
		cpu = nil
	}
	shares, total := cpu.Shares()
	for _, activity := range slices.Sorted(maps.Keys(shares)) {
		if shares[activity] >= minPart {
			s.Activities = append(s.Activities, result.Part{Name: string(activity), Share: rounded(shares[activity])})
		}
	}
	slices.SortStableFunc(s.Activities, func(a, b result.Part) int { return cmp.Compare(b.Share, a.Share) })
	s.Functions = parts(cpu.All(), total)
	if cpu != nil && cpu.Wall > 0 {
		s.CPUs = rounded(total / float64(cpu.Wall))
	}
	if objects, bytes := c.Allocs.Total(); objects > 0 &&
		(objects*rareAllocs >= c.Allocs.Ops || bytes >= c.Allocs.Ops) {
		s.Memory = parts(c.Allocs.Samples, bytes)
	}
	if _, blocked := c.Block.Total(); c.Trace == nil {
		s.Waits = parts(c.Block.All(), blocked)
	}
	if at, share, waits := c.Longest(); share > 0 {
		s.Longest = &result.Part{Name: at.Func, File: at.File, Line: at.Line, Share: rounded(share), OffCPU: waits}
	}
	if c.NsPerOp == 0 {
		s.Queues = queues(c)
	}
	addScheduling(&s, c)
	if s.Collector != nil && total > 0 {
		s.Collector.Share = new(rounded(shares[evidence.GC]))
	}
	return s
}

func parts(samples []evidence.Sample, total float64) (all []result.Part) {
	for _, site := range rules.BySite(samples) {
		if share := site.Value / total; share >= minPart && len(all) < maxParts {
			all = append(all, result.Part{Name: site.Func, File: site.File, Line: site.Line, Share: rounded(share)})
		}
	}
	return all
}

func queues(c rules.Case) (all []result.Queue) {
	found := c.Queues()
	if len(found) == 0 {
		return nil
	}
	total := float64(c.Snapshots[len(c.Snapshots)-1].Count())
	for _, q := range found[:min(len(found), maxParts)] {
		all = append(all, result.Queue{
			Part: result.Part{
				Name: q.At.Func, File: q.At.File, Line: q.At.Line, Share: rounded(float64(q.Count) / total),
			},
			State: string(q.State), Goroutines: q.Count, Minutes: q.Minutes,
		})
	}
	return all
}

func spread(h evidence.Histogram) *result.Spread {
	if h.Count() == 0 {
		return nil
	}
	return &result.Spread{P50: float64(h.Quantile(0.5)), P99: float64(h.Quantile(0.99))}
}

// addScheduling prefers the runtime's own figures, which no collector distorts.
func addScheduling(s *result.Subject, c rules.Case) {
	if t := c.Trace; t != nil && t.Wall > 0 {
		wall := float64(t.Wall)
		s.Latency, s.Goroutines = spread(t.Latency), meanStates(t)
		for _, use := range t.ProcUse {
			s.ProcUse = append(s.ProcUse, rounded(float64(use)/wall))
		}
		slices.SortFunc(s.ProcUse, func(a, b float64) int { return cmp.Compare(b, a) })
		s.Collector = &result.Collector{
			PerSecond: rounded(t.Cycles / t.Wall.Seconds()), Pauses: spread(t.Pauses),
			Share: new(rounded(float64(t.Collector) / max(t.Busy()*wall+float64(t.Collector), 1))),
		}
	} else if len(c.Snapshots) > 0 && c.NsPerOp == 0 {
		s.Goroutines = map[string]float64{}
		for _, group := range c.Snapshots[len(c.Snapshots)-1].Groups {
			s.Goroutines[string(group.State)] += float64(group.Count)
		}
	}
	// A service's metrics have coarser buckets than its trace.
	if r := c.Runtime; r != nil && r.Wall > 0 && (c.NsPerOp > 0 || c.Trace == nil) {
		s.Latency = cmp.Or(spread(r.Latency), s.Latency)
		s.Collector = &result.Collector{PerSecond: rounded(r.Cycles / r.Wall.Seconds()), Pauses: spread(r.Pauses)}
	}
}

func meanStates(t *evidence.Schedule) map[string]float64 {
	states := map[string]float64{}
	for _, a := range t.Actors {
		states[string(evidence.Running)] += float64(a.Running)
		states[string(evidence.Runnable)] += float64(a.Runnable)
		for _, w := range a.Waits {
			if !w.OfHarness() {
				states[string(w.State)] += float64(w.Time)
			}
		}
	}
	for state, total := range states {
		states[state] = rounded(total / float64(t.Wall))
		if states[state] < 0.05 {
			delete(states, state)
		}
	}
	return states
}
