package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/subject/gobench/pairing"
	"github.com/contend/contend/internal/subject/mainpkg"
	"github.com/contend/contend/internal/subject/service/pooled"
	"github.com/contend/contend/internal/subject/traffic"
)

// DefaultConnections show both what a request costs, and what requests cost each other.
var DefaultConnections = []int{2, 32}

const (
	// shortTurn keeps the sides close enough in time to meet the same noise.
	shortTurn = 10 * time.Millisecond
	// A turn lasts turnLatencies of the slower side, so that most of it has the whole load, up to longTurn.
	turnLatencies = 8
	longTurn      = 400 * time.Millisecond
	// At a set rate it lasts pacedTurn, and holds pacedRequests, so that a queue can form.
	pacedTurn     = 50 * time.Millisecond
	pacedRequests = 20

	// warmShare of a block's length is spent on warming up first.
	warmShare = 0.15

	// deathPatience is how long a server that has stopped answering gets to be seen dead.
	deathPatience = 500 * time.Millisecond
)

// A Level is a service under one load. It is a sampler.Rig.
type Level struct {
	*Service
	Connections int // as many as the rate needs, if zero
	Rate        float64

	turn   time.Duration
	routes []string
	blocks [2][]pooled.Slice
	totals [2]*traffic.Stats
}

// Levels lists the loads at which the service is compared.
func (s *Service) Levels() (levels []*Level) {
	connections := slices.Compact(slices.Sorted(slices.Values(s.Connections)))
	rates := slices.Compact(slices.Sorted(slices.Values(s.Rates)))
	switch {
	case len(connections) > 0:
	case len(rates) > 0:
		connections = []int{0}
	default:
		connections = DefaultConnections
	}
	if len(rates) == 0 {
		rates = []float64{0}
	}
	for _, c := range connections {
		for _, rate := range rates {
			l := &Level{Service: s, Connections: c, Rate: rate}
			l.fitTurn(0)
			levels = append(levels, l)
		}
	}
	return levels
}

func (l *Level) String() string {
	switch {
	case l.Rate > 0:
		return fmt.Sprintf("%g requests a second", l.Rate)
	case l.Connections == 1:
		return "1 connection"
	}
	return fmt.Sprint(l.Connections, " connections")
}

func (l *Level) fitTurn(latency time.Duration) {
	l.turn = min(max(turnLatencies*latency, shortTurn), longTurn)
	if l.Rate > 0 {
		l.turn = max(l.turn, pacedTurn, time.Duration(pacedRequests/l.Rate*float64(time.Second)))
	}
}

func (l *Level) plan(length time.Duration) traffic.Plan {
	const opened, most = 10, 1024 // connections, where a rate may take what it needs
	plan := traffic.Plan{Connections: cmp.Or(l.Connections, opened), Rate: l.Rate, Duration: length, Grace: time.Second}
	if l.Connections == 0 {
		plan.Grow = most
	}
	return plan
}

// A share is one side's part of a block.
type share struct {
	stats  *traffic.Stats
	length time.Duration // for which load was sent
	used   usage
}

// Block warms both servers up, and gives them turns.
func (l *Level) Block(ctx context.Context, length time.Duration, first sampler.Side) ([][2]sampler.Sample, error) {
	var shares [2]share
	var latency time.Duration
	err := l.withServers(ctx, first, func(sides []sampler.Side) error {
		each := length * time.Duration(len(sides)) / 2
		if err := l.warmUp(ctx, sides, each); err != nil {
			return err
		}
		return l.measure(ctx, sides, each, &shares)
	})
	if err != nil {
		return nil, err
	}
	var pair [2]sampler.Sample
	for _, side := range sampler.Sides {
		stats := shares[side].stats
		if stats.Failures[traffic.FileLimit]+stats.Failures[traffic.NoPorts] > 0 {
			return nil, errors.New("contend ran out of file descriptors or ports; lower -c, or raise 'ulimit -n'")
		}
		latency = max(latency, stats.Latency.Quantile(0.5))
		pair[side] = l.file(side, shares[side])
	}
	l.fitTurn(latency)
	return [][2]sampler.Sample{pair}, nil
}

// warmUp opens the connections, and lets pools, caches and the heap grow to this load.
func (l *Level) warmUp(ctx context.Context, sides []sampler.Side, length time.Duration) error {
	var latency time.Duration
	var broken pairing.Breakage
	for _, side := range sides {
		v := l.servers[side]
		warming := time.Duration(warmShare * float64(length) / float64(len(sides)))
		if !v.warm {
			warming, v.warm = max(warming, l.Warmup), true
		}
		var stats *traffic.Stats
		if stats, broken[side] = l.send(ctx, v, warming); broken[side] == nil {
			latency = max(latency, stats.Latency.Quantile(0.5))
		}
		l.routes = v.routes
	}
	if l.totals[sampler.New] == nil && len(sides) == len(l.servers) {
		l.fitTurn(latency)
	}
	return mainpkg.Broken(ctx, broken)
}

// measure gives turns until a time has passed. Their lengths vary, so that they cannot keep step with a timer.
func (l *Level) measure(ctx context.Context, sides []sampler.Side, length time.Duration, shares *[2]share) error {
	var before [2]usage
	err := l.onEach(ctx, sides, func(side sampler.Side, v *server) (err error) {
		shares[side] = share{}
		before[side], err = l.usage(v)
		return err
	})
	unserved := func(side sampler.Side) bool { return shares[side].stats == nil || shares[side].stats.Requests == 0 }
	for start, n := time.Now(), 0; err == nil && (time.Since(start) < length || slices.ContainsFunc(sides, unserved)); n++ {
		_, offset := math.Modf(float64(n) * math.Phi)
		turn := l.wholeIntervals(time.Duration(float64(l.turn) * (0.75 + offset/2)))
		if len(sides) == 1 {
			turn = l.wholeIntervals(max(turn, length)) // there is nobody to take turns with
		}
		err = l.onEach(ctx, sides, func(side sampler.Side, v *server) error {
			stats, err := l.send(ctx, v, turn)
			shares[side].stats, shares[side].length = merged(shares[side].stats, stats), shares[side].length+turn
			return err
		})
	}
	if err != nil {
		return err
	}
	return l.onEach(ctx, sides, func(side sampler.Side, v *server) error {
		after, err := l.usage(v)
		shares[side].used = after.since(before[side])
		if stats := shares[side].stats; err == nil && stats.OK == 0 {
			return v.fail(fmt.Sprintf("failed every request at %v (%s)", l, failuresIn(stats)))
		}
		return err
	})
}

// wholeIntervals rounds a turn at a set rate, so that its requests add up to that rate.
func (l *Level) wholeIntervals(turn time.Duration) time.Duration {
	if l.Rate == 0 {
		return turn
	}
	return time.Duration(math.Ceil(turn.Seconds()*l.Rate) / l.Rate * float64(time.Second))
}

func (l *Level) onEach(ctx context.Context, sides []sampler.Side, job func(sampler.Side, *server) error) error {
	var broken pairing.Breakage
	for _, side := range sides {
		broken[side] = job(side, l.servers[side])
	}
	return cmp.Or(mainpkg.Broken(ctx, broken), context.Cause(ctx))
}

// send puts a server under load for a time.
func (l *Level) send(ctx context.Context, v *server, length time.Duration) (stats *traffic.Stats, err error) {
	v.awake(func() {
		stats = v.generator.Run(ctx, l.plan(length))
		var patience time.Duration
		if stats.Failures[traffic.Refused] > 0 {
			patience = deathPatience
		}
		if v.hasExited(patience) {
			err = l.died(v)
		}
	})
	return stats, err
}

func (l *Level) usage(v *server) (u usage, err error) {
	v.awake(func() {
		switch u, err = v.meter.read(l.Timeout); {
		case err == nil:
		case v.hasExited(deathPatience):
			err = l.died(v)
		default:
			err = v.fail(fmt.Sprintf("hung for %v (--timeout) at %v", l.Timeout, l))
		}
	})
	return u, err
}

func (l *Level) died(v *server) error {
	return v.fail(fmt.Sprintf("%s under load, at %v,", v.death(), l))
}

// merged adds stats to a sum, which may be nil. Only the result may be used afterwards.
func merged(sum, stats *traffic.Stats) *traffic.Stats {
	if sum == nil {
		return stats
	}
	sum.Absorb(stats)
	return sum
}
