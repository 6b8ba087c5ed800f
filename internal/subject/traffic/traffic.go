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
)

// An Outcome is how one request ended.
type Outcome struct {
	Status  string // as the server gave it, if it did
	Failure string // the kind; empty for a success
}

// A Client sends one request at a time.
type Client interface {
	// Connect is a courtesy before timing starts. Do connects as needed.
	Connect(ctx context.Context)
	// Do sends the request of a target. It returns early once ctx ends and Close is called.
	Do(ctx context.Context, target int, deadline time.Time) Outcome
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

// failurePause keeps a closed loop from spinning on a server that is down.
const failurePause = 10 * time.Millisecond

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
	stopTicking()
	stats := r.recorder.close(elapsed, plan.Rate > 0)
	stats.Started = r.start
	stats.Connections = len(r.stop)
	if !g.Simulated {
		stats.CPU = profiler.ContendCPUTime() - cpu
	}
	return stats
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

// A worker drives one client.
type worker struct {
	*run
	client Client
	stripe *stripe
	free   time.Duration // since when
}

func (r *run) startWorker(ctx context.Context, i int, work func(*worker)) {
	w := &worker{run: r, client: r.client(i), stripe: r.recorder.stripeFor(i)}
	r.stop = append(r.stop, context.AfterFunc(ctx, w.client.Close))
	r.workers.Go(func() { work(w) })
}

func (w *worker) loop(ctx context.Context) {
	for now := time.Since(w.start); ctx.Err() == nil && (w.Duration == 0 || now < w.Duration); now = w.free {
		number := w.next.Add(1) - 1
		if w.Requests > 0 && number >= w.Requests {
			return
		}
		if outcome := w.send(ctx, number, now, now); outcome.Failure != "" && outcome.Status == "" {
			time.Sleep(failurePause)
			w.free = time.Since(w.start)
		}
	}
}

func (w *worker) send(ctx context.Context, number int64, due, now time.Duration) Outcome {
	target := w.target(number)
	outcome := w.client.Do(ctx, target, w.start.Add(now+w.Timeout))
	if outcome.Failure != "" && ctx.Err() != nil {
		outcome = Outcome{Failure: Unfinished}
	}
	// Waiting for a connection to come free is the server's doing, and the rest ours.
	e := entry{
		Outcome: outcome, group: w.Mix.groupOf[target], paced: w.Rate > 0, late: now - max(due, w.free),
		queued: w.free > due+time.Millisecond,
	}
	w.free = time.Since(w.start)
	e.at, e.latency = w.free, w.free-due
	w.stripe.record(e)
	return outcome
}
