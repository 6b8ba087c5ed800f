package load

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/contend/contend/internal/run/result"
)

const (
	profiledStep = 8 * time.Second
	// belowKnee is the part of the knee's throughput that leaves room for what profiling costs.
	belowKnee = 0.7
	// A saturating step has overload times the requests that were under way below the knee, within these bounds.
	overload, minSaturating, maxSaturating = 5, 32, 512
)

// profileAtKnee looks inside the server at a rate that holds. A queue may form only beyond
// the knee, so if that names no cause, it looks again with the server saturated.
func (j *job) profileAtKnee(ctx context.Context, s *service, k *result.Knee) {
	length := max(j.Duration, profiledStep)
	var held trial
	for _, part := range []float64{belowKnee, belowKnee / 2} {
		plan := j.plan(j.connections(), max(hundredths(part*k.Throughput), 1), length)
		plan.Grace = length / 10
		step, stats := j.step(ctx, s, plan, true)
		held = j.assess(step, stats, length)
		j.res.Steps[len(j.res.Steps)-1].Sustained = new(held.sustained)
		if j.res.Server == nil || !pause(ctx, drainTime(held, stats)) {
			return
		}
		if held.sustained {
			break
		}
	}
	explained := slices.ContainsFunc(j.res.Findings, func(f result.Finding) bool { return f.Doubt == "" })
	if explained || k.Limit != result.LimitServer && k.Limit != result.LimitSLO {
		return
	}
	// A closed loop keeps the queue short enough for whole requests to fit into a trace.
	underWay := held.Throughput * held.Latency.P50 / 1000
	connections := min(max(int(math.Ceil(overload*underWay)), minSaturating), maxSaturating)
	if j.connections() > 0 {
		connections = j.connections()
	}
	j.watcher.saturated = true
	j.step(ctx, s, j.plan(connections, 0, length), true)
}
