package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/contend/contend/internal/diagnose/evidence"
)

// For each P: the runnable goroutines at the peak, and on average.
const (
	minFloodPeak = 100
	minFloodMean = 15
	// minFloodBurst goroutines are a flood even if they were started only once.
	minFloodBurst = 1000
	// minFloodPerRequest must be started in a service.
	minFloodPerRequest = 10
)

// GoroutineFlood is far more runnable goroutines than there are CPUs.
const GoroutineFlood Cause = "goroutine-flood"

var flood = &Rule{
	Cause:       GoroutineFlood,
	Title:       "goroutine flood",
	Find:        findFloods,
	Needs:       evidence.Trace,
	Compare:     ifNew,
	Symptoms:    []Cause{StackGrowth, GCPressure, LockContention, ChanContention},
	Mimics:      []Cause{CacheContention, SlowConsumer},
	CostsMemory: true,
}

const floodRemedy = "Bound them: a fixed set of workers, errgroup's SetLimit, " +
	"or one goroutine for each chunk of the input. For a stream of items, see " + remedies + "pipeline."

func findFloods(c Case) (found []Finding) {
	if c.Trace == nil {
		return c.floodsInDump()
	}
	runnable := make([]float64, len(c.Trace.Groups))
	for _, a := range c.Trace.Actors {
		runnable[a.Group] += float64(a.Runnable) / float64(max(c.Trace.Wall, 1))
	}
	shares, _ := c.cpuShares()
	procs := max(c.Procs, 1)
	for i, g := range c.Trace.Groups {
		at, ok := slices.Concat(g.Creator, evidence.Stack{g.Entry}).Site()
		// The goroutines of RunParallel are as many as the benchmark asked for.
		if !ok || g.Entry.Origin == evidence.Harness || g.PeakRunnable < minFloodPeak*procs {
			continue
		}
		// Under more load than it can take, a service has a few for each request that it has let in.
		if c.Serves() && g.Created < minFloodPerRequest*c.requests().Count {
			continue
		}
		peak, latency := float64(g.PeakRunnable), c.Trace.Latency.Quantile(0.99)
		figures := Figures{
			"runnable_peak": peak, "runnable": runnable[i], "procs": float64(procs), "p99_wait_ns": float64(latency),
		}
		text := fmt.Sprintf("Up to %s goroutines started here were ready to run at once, for %d Ps; %s on average. "+
			"One in a hundred waited %s or more for its turn.",
			number(peak), procs, number(runnable[i]), span(latency))
		if g.Created > 0 {
			started := float64(g.Created) / c.Trace.Wall.Seconds()
			figures["started_per_second"] = started
			text += " " + number(started) + " are started each second."
		}
		found = append(found, Finding{
			At: at, Evidence: text, Figures: figures, Remedy: floodRemedy,
			// What it costs in latency is not CPU time, so it counts for a quarter at least.
			Share: max(shares[evidence.Spawning]+shares[evidence.GrowingStacks]+shares[evidence.Scheduling], 0.25),
			slight: runnable[i] < float64(minFloodMean*procs) ||
				g.PeakRunnable < minFloodBurst && g.Created < 2*g.PeakRunnable,
		})
	}
	slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Compare(b.Share, a.Share) })
	return found
}

// floodsInDump makes do with a dump.
func (c Case) floodsInDump() (found []Finding) {
	if len(c.Snapshots) == 0 || c.NsPerOp > 0 {
		return nil
	}
	var ready []evidence.Sample
	for _, group := range c.Snapshots[len(c.Snapshots)-1].Groups {
		if group.State == evidence.Runnable {
			starter := evidence.Stack{cmp.Or(group.Creator, group.Stack.Entry())}
			ready = append(ready, evidence.Sample{Stack: starter, Value: float64(group.Count)})
		}
	}
	for _, site := range BySite(ready) {
		if site.Value >= minFloodBurst {
			found = append(found, Finding{
				At: site.Frame, Remedy: floodRemedy, Figures: Figures{"runnable": site.Value},
				Evidence: number(site.Value) + " goroutines started here are ready to run, and wait for a CPU.",
				Doubt:    "a dump shows one moment; a trace shows how long they wait",
			})
		}
	}
	return found
}
