package pooled

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/contend/contend/internal/measure/judge"
	"github.com/contend/contend/internal/run/result"
)

// noisySlice is 200 requests on a machine that is slowed by some factor, and
// now and then freezes. The service fails some requests, singly and in bursts.
func noisySlice(rng *rand.Rand, slowdown float64) Slice {
	const requests, groups = 200, 20
	s := Slice{requests: requests, length: 200 * time.Millisecond}
	for range groups {
		micros := 1000 * slowdown * math.Exp(0.3*rng.NormFloat64())
		if rng.Float64() < 0.01 {
			micros += 5000 / math.Sqrt(rng.Float64())
		}
		s.latencies = append(s.latencies, [2]int64{int64(micros), requests / groups})
		s.p99 = max(s.p99, time.Duration(micros)*time.Microsecond)
	}
	switch luck := rng.Float64(); {
	case luck < 0.03:
		s.errors = rng.Int64N(100)
	case luck < 0.2:
		s.errors = 1
	}
	s.Throughput = float64(requests-s.errors) / slowdown
	return s
}

func TestNoiseRaisesFewFalseAlarms(t *testing.T) {
	const trials, allowed = 400, 8
	rng := rand.New(rand.NewPCG(1, 2))
	typical := []result.Comparison{
		{Unit: result.UnitThroughput, Verdict: result.Same}, {Unit: result.UnitP99, Verdict: result.Same},
	}
	alarms, all := map[string]int{}, 0
	for range trials {
		var sides [2][]Slice
		slowdown := 1.0
		for range 60 {
			for _, side := range rng.Perm(2) {
				if rng.Float64() < 0.1 { // a neighbour starts or stops
					slowdown = 4 - slowdown
				}
				sides[side] = append(sides[side], noisySlice(rng, slowdown))
			}
		}
		for _, c := range (Series{Slices: sides, Cold: 1}).Judge(typical, judge.DefaultRule) {
			if isWorse(c) {
				alarms[c.Unit]++
				all++
			}
		}
	}
	t.Log(alarms)
	if all > allowed {
		t.Errorf("%d comparisons of equal services raised %v", trials, alarms)
	}
}
