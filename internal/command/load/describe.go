package load

import (
	"fmt"
	"math"
	"runtime"
	"time"

	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/subject/traffic"
)

const (
	// The generator is the limit once it keeps this part of its CPUs busy, or
	// sends a tenth of the requests this late.
	maxOwnCPU = 0.9
	maxLate   = 5 * time.Millisecond
)

func millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func latency(t traffic.Times) result.Latency {
	at := func(q float64) float64 { return millis(t.Quantile(q)) }
	return result.Latency{P50: at(0.5), P90: at(0.9), P99: at(0.99), P999: at(0.999), Max: at(1)}
}

func hundredths(x float64) float64 { return math.Round(100*x) / 100 }

// summarize states what follows from the counts and histograms alone.
func summarize(target string, groups []string, stats *traffic.Stats, slo SLO) result.Step {
	step := result.Step{
		Target: target, Connections: stats.Connections, Seconds: hundredths(stats.Elapsed.Seconds()),
		Requests: stats.Requests, OK: stats.OK, Errors: stats.Failures, Statuses: stats.Statuses,
		Latency: latency(stats.Latency), Broken: slo.broken(stats), FailedChecks: stats.Checks,
	}
	// Of shards, some may have been run by a version that did not time it.
	if stats.OK > 0 && stats.FirstByte.Count() == stats.OK {
		step.FirstByte = new(latency(stats.FirstByte))
	}
	for i, g := range stats.Groups {
		step.Targets = append(step.Targets, result.TargetPart{
			Target: groups[i], Requests: g.Requests, OK: g.OK, Latency: latency(g.Latency),
		})
	}
	for i, second := range stats.Timeline {
		step.Timeline = append(step.Timeline, result.Moment{
			Second: i + 1, OK: second.OK, Errors: second.Requests - second.OK, P50: millis(second.P50),
			P99: millis(second.P99),
		})
	}
	return step
}

func (j *job) describe(s *service, plan traffic.Plan, stats *traffic.Stats) result.Step {
	step := summarize(s.name, s.Mix.Groups, stats, j.SLO)
	step.Rate, step.Throughput = plan.Rate, hundredths(stats.Throughput())
	step.Generator.CPUs = hundredths(float64(stats.CPU) / float64(max(stats.Elapsed, 1)))
	if plan.Rate > 0 {
		// The last request is sent one interval before its time is up.
		step.Generator.Lateness = new(latency(stats.Lateness))
		if stats.Window == stats.Elapsed {
			step.Throughput = hundredths(min(step.Throughput,
				plan.Rate*float64(stats.OK)/float64(max(stats.Requests, 1))))
		}
	}
	step.Generator.Limit = ownLimit(stats, step.Generator.CPUs)
	return step
}

func ownLimit(stats *traffic.Stats, cpus float64) string {
	procs := runtime.GOMAXPROCS(0)
	switch late := stats.Lateness.Quantile(0.9); {
	case stats.Failures[traffic.FileLimit] > 0:
		return "it ran out of file descriptors; raise 'ulimit -n', or lower -c"
	case stats.Failures[traffic.NoPorts] > 0:
		return "it ran out of local ports; let the server keep connections alive"
	case cpus > maxOwnCPU*float64(procs) && stats.Elapsed > time.Second/2:
		return fmt.Sprintf("it kept %.1f of its %d CPUs busy; give it more, or a machine of its own", cpus, procs)
	case late > maxLate:
		return fmt.Sprintf("it sent a tenth of the requests %v late or more; "+
			"lower the rate, or give it a machine of its own", late.Round(time.Millisecond))
	}
	return ""
}

// warnOfPitfalls warns of what could mislead in a step.
func (j *job) warnOfPitfalls(step result.Step, stats *traffic.Stats) {
	if step.Generator.Limit != "" {
		j.log.Warn("the generator was the limit, so these figures do not show the server's: " + step.Generator.Limit)
	} else if 10*stats.Queued > stats.Requests && step.OK > 0 {
		j.log.Warn(fmt.Sprintf("all %d connections were often busy, and requests waited for one; "+
			"if the server could take more at once, raise -c", step.Connections))
	}
	if step.Rate == 0 && step.OK > 0 {
		j.log.Warn("this is a closed loop: a server that stalls is sent less, which hides its worst latency; " +
			"give --rate to see what callers would")
	}
	if s := step.Statuses; s["301"]+s["302"]+s["303"]+s["307"]+s["308"] > 0 {
		j.log.Warn("the server redirects; redirects count as successes, and are not followed")
	}
}
