package load

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/subject/traffic"
)

const (
	firstRate = 50
	// Rates rise fourfold in short steps, and are then narrowed down in long ones.
	climb               = 4
	shortStep, longStep = time.Second, 3 * time.Second
	// The search ends once a rate that failed is within this factor of one that held.
	resolution, maxSteps = 1.05, 24

	// keepsUp is the part of the rate that must be answered within the step.
	keepsUp = 0.97
	// nearMiss may be a hiccup, and is tried once more.
	nearMiss = 0.9
)

// A trial is what the search learns from one step.
type trial struct {
	result.Step
	sustained bool
	limit     string
}

// A search finds the highest rate that try sustains.
type search struct {
	ceiling float64
	// try reports false to end the search.
	try func(rate float64, long bool) (trial, bool)
}

func (s search) run(rate float64) *result.Knee {
	var best trial
	var bestIsLong, retried bool
	failed, limit, long := math.Inf(1), result.LimitMaxRate, false
	for range maxSteps {
		t, more := s.try(rate, long)
		if !more {
			break
		}
		switch {
		case t.sustained:
			best, bestIsLong = t, long
		case t.Throughput > nearMiss*rate && !retried && (!long || t.limit != result.LimitServer || failed > 1.3*rate):
			retried, long = true, true
			continue
		case rate == best.Rate: // it held only briefly
			best, failed, limit = trial{}, rate, t.limit
		default:
			failed, limit = rate, t.limit
		}
		retried, long = false, long || !t.sustained || best.Rate >= s.ceiling
		switch settled := best.Rate >= s.ceiling || failed < resolution*best.Rate; {
		case settled && bestIsLong:
			return knee(best, limit)
		case settled:
			rate = best.Rate
		case math.IsInf(failed, 0):
			rate = min(climb*rate, s.ceiling)
		case !t.sustained && t.Throughput < nearMiss*rate && keepsUp*t.Throughput > resolution*best.Rate:
			// An overloaded server shows what it can do.
			rate = keepsUp * t.Throughput
		case best.Rate == 0:
			rate /= 2
		default:
			rate = min(math.Sqrt(best.Rate*failed), 1.5*best.Rate)
		}
		rate = hundredths(rate)
		if rate < 1 {
			break
		}
	}
	return knee(best, limit)
}

func knee(best trial, limit string) *result.Knee {
	if best.Rate == 0 {
		return nil
	}
	return &result.Knee{
		Throughput: min(best.Throughput, best.Rate), Rate: best.Rate, Latency: best.Latency, Limit: limit,
	}
}

func (j *job) findKnee(ctx context.Context, s *service) {
	j.res.Searched = true
	ceiling := cmp.Or(j.MaxRate, DefaultMaxRate)
	first := min(cmp.Or(j.Rate, firstRate), ceiling)
	j.warmUp(ctx, s, j.plan(j.connections(), first, 0))
	var rest, quickest time.Duration
	var tooFewConnections bool
	j.res.Knee = search{ceiling: ceiling, try: func(rate float64, long bool) (trial, bool) {
		if !pause(ctx, rest) {
			return trial{}, false
		}
		// A slow service needs a longer step to show that it keeps up.
		length := cmp.Or(j.Duration, max(longStep, min(30*quickest, 10*longStep)))
		if !long {
			length = min(length, max(shortStep, length/3))
		}
		plan := j.plan(j.connections(), rate, length)
		plan.Grace = length / 10
		step, stats := j.step(ctx, s, plan, false)
		if len(j.res.Steps) == 1 && j.allFailed(ctx, step) || ctx.Err() != nil {
			return trial{}, false
		}
		t, median := j.assess(step, stats, length), stats.Latency.Quantile(0.5)
		j.res.Steps[len(j.res.Steps)-1].Sustained = &t.sustained
		rest, quickest = drainTime(t, stats), min(cmp.Or(quickest, median), median)
		if !t.sustained {
			// If answers came as quickly as ever, it was the connections that ran out.
			tooFewConnections = float64(step.Connections) < 1.5*rate*quickest.Seconds()
		}
		return t, true
	}}.run(first)

	k := j.res.Knee
	if k == nil || ctx.Err() != nil {
		return
	}
	if tooFewConnections && k.Limit != result.LimitMaxRate {
		k.Limit = result.LimitGenerator
		j.log.Warn("there were too few connections for a higher rate at this latency; raise -c")
	}
	if j.profiles() && pause(ctx, rest) {
		j.profileAtKnee(ctx, s, k)
	}
}

// assess says whether the service kept up with a step, and if not, what was the limit.
func (j *job) assess(step result.Step, stats *traffic.Stats, length time.Duration) trial {
	const inFlight = 2 // at a low rate, these alone are several percent
	answered := (step.Throughput + inFlight/length.Seconds()) / max(1-errorShare(stats), 0.5)
	failing := !j.SLO.limitsErrors() && errorShare(stats) > usualErrors
	overloaded := answered < keepsUp*step.Rate || stats.Failures[traffic.Unsent] > 0 || failing
	t := trial{Step: step, sustained: !overloaded && len(step.Broken) == 0, limit: result.LimitServer}
	if step.Generator.Limit != "" {
		t.limit = result.LimitGenerator
	} else if !overloaded {
		t.limit = result.LimitSLO
	}
	return t
}

// drainTime lets a server finish the requests that their callers gave up on.
func drainTime(t trial, stats *traffic.Stats) time.Duration {
	const least, most = 100 * time.Millisecond, 15 * time.Second
	if t.sustained {
		return least
	}
	return min(3*least+time.Duration(float64(stats.Failures[traffic.Timeout])/max(t.Throughput, 1)*1e9), most)
}

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
