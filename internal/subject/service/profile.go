package service

import (
	"context"
	"net/url"
	"time"

	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/subject/agent"
	"github.com/contend/contend/internal/subject/agent/guest"
)

// Probed builds the same level with the guest that serves /debug/pprof. The caller closes it.
func (l *Level) Probed(ctx context.Context) (_ *Level, err error) {
	probed, service := *l, *l.Service
	probed.Service = &service
	service.Pair, err = l.Rebuilt(ctx, agent.ServiceProfiler)
	return &probed, err
}

// A Pace is what a server did while it was watched.
type Pace struct {
	// Throughput is in requests a second, and CPUs is how many the server kept busy, or zero if unknown.
	Throughput, CPUs float64
}

// Watch starts one side of a probed level, and keeps it under load while a job reads its /debug/pprof.
func (l *Level) Watch(ctx context.Context, side sampler.Side, job func(pprof *url.URL)) (pace Pace, err error) {
	addresses, err := freeAddresses(2)
	if err != nil {
		return pace, err
	}
	v, err := l.start(ctx, side, addresses[0], guest.PprofVariable+"="+addresses[1])
	if err != nil {
		return pace, err
	}
	l.servers[side] = v
	defer l.stop()
	if _, err := l.send(ctx, v, max(l.Warmup, l.turn, 200*time.Millisecond)); err != nil {
		return pace, err
	}
	before, err := l.usage(v)
	if err != nil {
		return pace, err
	}

	var seconds float64
	v.awake(func() {
		stats := v.generator.While(ctx, l.plan(0), func() { job(&url.URL{Scheme: "http", Host: addresses[1]}) })
		seconds = stats.Elapsed.Seconds()
		pace.Throughput = float64(stats.Requests) / seconds
	})
	after, err := l.usage(v)
	pace.CPUs = after.since(before).cpu.Seconds() / seconds
	return pace, err
}
