// Package traffic sends requests and times them.
//
// In an open loop each request is timed from when it was due, so a server that
// stalls cannot hide the requests that it kept from being sent.
//
// [Spec.Prepare] reads and checks what the user asked for, before any server
// exists. [Workload.Open] aims that at an address, and [Generator.Run] carries
// out a [Plan], as often as the caller likes, over the same connections.
package traffic

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/contend/contend/internal/subject/agent/profiler"
	"github.com/contend/contend/internal/subject/traffic/template"
)

// An Outcome is how one request ended.
type Outcome struct {
	Status  string // as the server gave it, if it did
	Failure string // the kind; empty for a success
	Check   string // which one it failed, if the kind is Check

	// These are zero if unknown. Ended comes before the checks, whose time is not the server's.
	FirstByte, Ended time.Time

	doubt *doubt // set if the failure may yet prove to be none
}

// A Request is one sending of a target.
type Request struct {
	Target int
	template.Draw
}

// A Client sends one request at a time.
type Client interface {
	// Connect is a courtesy before timing starts. Do connects as needed.
	Connect(ctx context.Context)
	// Do sends a request. It returns early once ctx ends and Close is called.
	Do(ctx context.Context, r Request, deadline time.Time) Outcome
	// Close may be called at any time, and the client used again afterwards.
	Close()
}

// A Generator holds connections from one run to the next.
type Generator struct {
	Name    string // of where it sends, without credentials
	Host    string // and port of its first target
	Mix     *Mix
	Dial    func() Client
	Timeout time.Duration
	// Simulated says that the clock is a fake one, which the kernel's timers and CPU time know nothing of.
	Simulated bool

	clients []Client
	series  uint64 // among the generators of its workload
	// sent counts the requests of earlier runs. The next goes on from there, in the mix and in its templates.
	sent    int64
	release func() // ends what the clients share, if anything
}

// A Plan is one run. It ends with Duration or Requests, whichever comes first.
type Plan struct {
	Connections int
	// Grow allows an open loop this many connections, once those it has are all busy.
	Grow     int
	Rate     float64 // a closed loop if zero
	Duration time.Duration
	Requests int64
	// Grace is how long after Duration overdue requests may still be sent.
	Grace time.Duration
	// Dither moves each request within its interval. A profiler samples on the
	// kernel's tick, and requests that keep step with that would never be seen.
	Dither bool
	// Part, from 0, of Parts plans that send as one: they take turns, in time and in the mix.
	Part, Parts int64
	// Start, if set, is waited for once the connections are made.
	Start time.Time
	// Tick, if set, sees each second as it ends.
	Tick func(Second)
}

// A run is a plan under way. Its times count from its start.
type run struct {
	*Generator
	Plan
	start    time.Time
	recorder *recorder
	next     atomic.Int64
	workers  sync.WaitGroup
	stop     []func() bool
}

// Run carries out a plan, and waits for the requests in flight. If ctx ends,
// it counts those as unfinished.
func (g *Generator) Run(ctx context.Context, plan Plan) *Stats {
	var connecting sync.WaitGroup
	wait, cancel := context.WithTimeout(ctx, g.Timeout)
	for i := range plan.Connections {
		client := g.client(i)
		connecting.Go(func() { client.Connect(wait) })
	}
	connecting.Wait()
	cancel()

	r := &run{Generator: g, Plan: plan, recorder: newRecorder(len(g.Mix.Groups), plan.Duration)}
	r.recorder.mergeable = plan.Parts > 0
	(&alarm{}).sleepUntil(ctx, plan.Start)
	cpu := profiler.ContendCPUTime()
	r.start = time.Now()
	stopTicking := r.recorder.tick(r.start, plan.Tick)
	if plan.Rate > 0 {
		r.pace(ctx)
	} else {
		for i := range plan.Connections {
			r.startWorker(ctx, i, func(w *worker) { w.loop(ctx) })
		}
	}
	r.workers.Wait()
	for _, stop := range r.stop {
		stop()
	}
	elapsed := time.Since(r.start)
	g.sent += r.next.Load()
	stopTicking()
	stats := r.recorder.close(elapsed, plan.Rate > 0)
	stats.Started = r.start
	stats.Connections = len(r.stop)
	if !g.Simulated {
		stats.CPU = profiler.ContendCPUTime() - cpu
	}
	return stats
}

// While sends the load of a plan for as long as a job, such as profiling the server, takes.
func (g *Generator) While(ctx context.Context, plan Plan, job func()) *Stats {
	loading, stop := context.WithCancel(ctx)
	var working sync.WaitGroup
	defer working.Wait()
	working.Go(func() {
		defer stop()
		job()
	})
	plan.Duration, plan.Requests, plan.Dither = 0, 0, true
	return g.Run(loading, plan)
}

func (g *Generator) client(i int) Client {
	for len(g.clients) <= i {
		g.clients = append(g.clients, g.Dial())
	}
	return g.clients[i]
}

// Close ends the connections for good. It may be called again.
func (g *Generator) Close() {
	for _, c := range g.clients {
		c.Close()
	}
	if g.release != nil {
		g.release()
	}
}
