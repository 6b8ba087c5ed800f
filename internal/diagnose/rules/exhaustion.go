package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/contend/contend/internal/diagnose/evidence"
)

const (
	// minPoolShare is the part of the latency that a queue must take. A worker that gathers batches keeps a
	// request waiting for up to one batch by design, so its queue must take minWorkerShare.
	minPoolShare, minWorkerShare = 0.25, 0.6
	// Without a trace, minPoolQueue goroutines must wait for a pool on average.
	minPoolQueue = 4
)

// PoolExhaustion is requests that queue for something bounded, while the CPUs could serve more.
const PoolExhaustion Cause = "pool-exhaustion"

var poolExhaustion = &Rule{
	Cause:   PoolExhaustion,
	Title:   "pool exhaustion",
	Find:    findExhaustedPools,
	Needs:   evidence.Trace,
	Compare: ifNarrower,
}

// poolWords say what is waited for, and how to get more of it.
var poolWords = map[evidence.Pool]struct{ thing, widen string }{
	evidence.SQLPool: {
		"a connection of a database/sql pool", "raise SetMaxOpenConns, and SetMaxIdleConns with it",
	},
	evidence.PgxPool:   {"a connection of a pgx pool", "raise MaxConns"},
	evidence.RedisPool: {"a connection of a Redis pool", "raise the pool's size (PoolSize in go-redis)"},
	evidence.HTTPPool: {
		"a connection of an http.Transport", "raise MaxConnsPerHost, and MaxIdleConnsPerHost with it",
	},
	evidence.Semaphore: {"a semaphore", "raise the semaphore's size"},
	"":                 {"a semaphore or pool", "raise its size"},
}

// A requestQueue is the waits of requests for one bounded thing.
type requestQueue struct {
	waits []evidence.Cost
	held  evidence.Hold
	// holders is how many hold it at once.
	holders float64
}

// requestQueues groups waits by the line that blocks, or for workers, by the function that they run.
func (c Case) requestQueues() (queues []requestQueue) {
	index := map[evidence.Frame]int{}
	for _, cost := range filter(c.requests().Costs, in(evidence.InPools)) {
		caller := cost.Stack.Caller()
		if caller < 0 {
			continue
		}
		key := cost.Stack[caller]
		if c.holding([]evidence.Cost{cost}).Worker {
			key = evidence.Frame{Func: cost.ReleasedAt.Entry().Func}
		}
		if _, known := index[key]; !known {
			index[key], queues = len(queues), append(queues, requestQueue{})
		}
		queues[index[key]].waits = append(queues[index[key]].waits, cost)
	}
	for i, q := range queues {
		queues[i].held = c.holding(q.waits)
		queues[i].holders = float64(queues[i].held.Time) / float64(max(c.Trace.Wall, 1))
	}
	return queues
}

// isSlowStage is true of a few workers, which are a slow consumer. More are a pool.
func (q requestQueue) isSlowStage() bool { return q.held.Worker && q.holders < maxSleepers+0.5 }

// queueFinding words what all queues have in common.
func (c Case) queueFinding(q requestQueue, thing string) Finding {
	waited := evidence.Tally{Costs: q.waits}.Sum(in(evidence.InPools))
	f := c.requestFinding(callSites(q.waits)[0].Frame, waited)
	f.Figures["waiting"] = float64(waited) / float64(c.Trace.Wall)
	f.Evidence = fmt.Sprintf("A request waits %s for %s, with %s in the queue on average.",
		ofLatency(f), thing, number(f.Figures["waiting"]))
	if q.held.Count > 0 {
		f.Figures["held_ns"] = float64(q.held.Mean())
		f.Evidence += fmt.Sprintf(" Each turn takes %s, %s.", span(q.held.Mean()), mainOccupation(q.held.Tally))
	}
	least := minPoolShare
	if q.held.Worker {
		least = minWorkerShare
	}
	starved := q.held.Share(in(evidence.InCPUQueue, evidence.InCollector, evidence.InRunning)) >= minStarved
	f.weighUp(f.matters(least), c.shortOfCPU() && starved)
	f.behindIO = q.held.Share(writesFile) > minHeldInIO
	return f
}

func findExhaustedPools(c Case) (found []Finding) {
	if !c.Serves() {
		return c.poolsWithoutTrace()
	}
	for _, q := range c.requestQueues() {
		if q.isSlowStage() {
			continue
		}
		pool := q.waits[0].Stack.Pool()
		words := poolWords[pool]
		if q.held.Worker {
			words.thing, words.widen = "one of a pool of workers", "start more workers"
		}
		f := c.queueFinding(q, words.thing)
		f.Remedy = poolRemedy(words.widen)
		switch main := mainOccupation(q.held.Tally); {
		case q.held.Count == 0:
			f.Evidence += " None was given back during the trace."
			f.Remedy = unreturnedRemedy
		case pool == evidence.SQLPool && main.Func != "" && !main.Heaviest.Has("database/sql.") &&
			(main.part == evidence.InDownstream || main.part == evidence.InSleep):
			f.Remedy = fmt.Sprintf("The connection is held while %s waits for something else: "+
				"commit, or close the rows, before that. Otherwise %s.", main.Short(), words.widen)
		}
		c.addPoolMetrics(&f, pool)
		found = append(found, f)
	}
	return found
}

const unreturnedRemedy = "Look for a path that keeps what it took: rows, a transaction or a response body " +
	"that is never closed, or a release that an early return skips."

func poolRemedy(widen string) string {
	return "If what lies behind it can take more, " + widen + ". If not, need it less: " + remedies +
		"cache keeps answers, and " + remedies + "batch joins calls."
}

// addPoolMetrics quotes the database pool that was waited for longest.
func (c Case) addPoolMetrics(f *Finding, pool evidence.Pool) {
	if c.Runtime == nil || len(c.Runtime.Pools) == 0 || pool != evidence.SQLPool && pool != evidence.PgxPool {
		return
	}
	p := slices.MaxFunc(c.Runtime.Pools, func(a, b evidence.PoolMetrics) int { return cmp.Compare(a.Waited, b.Waited) })
	name := "the pool"
	if p.Name != "" {
		name = fmt.Sprintf("the pool %q", p.Name)
	}
	f.Evidence += fmt.Sprintf(" By /metrics, %s was waited for %s times in %s, for %s each",
		name, number(p.Waits), span(c.Runtime.Wall), span(float64(p.Waited)/p.Waits))
	if p.Limit > 0 {
		f.Evidence += ", and has " + counted(p.Limit, "connection") + " at most"
	}
	f.Evidence += "."
	f.Figures["pool_waits"], f.Figures["pool_waited_ns"] = p.Waits, float64(p.Waited)
	f.Figures.noteIfKnown("pool_limit", p.Limit)
}

// queuesByName is true of a wait in a pool that a stack alone gives away. One in net/http may be for a dial.
func queuesByName(stack evidence.Stack) bool {
	pool := stack.Pool()
	return pool != "" && pool != evidence.HTTPPool && (pool != evidence.Semaphore || stack.InHandler())
}

// poolsWithoutTrace makes do with a block profile or with dumps. A pool that
// has run dry for good needs this too, since no request gets through the trace.
func (c Case) poolsWithoutTrace() (found []Finding) {
	if c.NsPerOp > 0 {
		return nil
	}
	// Each value is a mean number of goroutines that wait.
	var queued []evidence.Cost
	const unit = float64(time.Second)
	add := func(stack evidence.Stack, waiting float64) {
		queued = append(queued, evidence.Cost{Stack: stack, Time: time.Duration(unit * waiting)})
	}
	source := "the goroutine dumps"
	for _, snapshot := range c.Snapshots {
		for _, s := range stackCounts(snapshot, parked) {
			add(s.Stack, s.Value/float64(len(c.Snapshots)))
		}
	}
	byName := func(cost evidence.Cost) bool { return queuesByName(cost.Stack) }
	if queued = filter(queued, byName); len(queued) == 0 && c.Block != nil && c.Block.Wall > 0 {
		source = "the block profile"
		for _, s := range c.Block.Samples {
			add(s.Stack, s.Value/float64(c.Block.Wall))
		}
	}
	sites := callSites(filter(queued, byName))
	if sum(sites) < minPoolQueue*unit {
		return nil
	}
	pool, waiting := sites[0].Heaviest.Pool(), sum(sites)/unit
	f := Finding{
		At: sites[0].Frame, Figures: Figures{"waiting": waiting}, Remedy: poolRemedy(poolWords[pool].widen),
		Evidence: fmt.Sprintf("By %s, %s goroutines wait for %s.", source, number(waiting), poolWords[pool].thing),
		Doubt:    "it does not show what that costs a request, or whether the CPUs are the limit; a trace shows both",
	}
	if c.stuckInPools() {
		f.Evidence += " Hardly a request got through during the trace."
		f.Remedy, f.Doubt = unreturnedRemedy, ""
	}
	c.addPoolMetrics(&f, pool)
	return []Finding{f}
}

// stuckInPools reports whether goroutines wait for a pool all through the trace, and none is let through.
func (c Case) stuckInPools() bool {
	if c.Trace == nil {
		return false
	}
	var stuck time.Duration
	for _, a := range c.Trace.Actors {
		stuck += a.Waiting(func(w evidence.Wait) bool { return queuesByName(w.Stack) && w.Waker == evidence.NoActor })
	}
	return stuck > minPoolQueue*c.Trace.Wall/2
}

// slowStages finds the few workers that requests queue for.
func (c Case) slowStages() (found []Finding) {
	for _, q := range filter(c.requestQueues(), requestQueue.isSlowStage) {
		workers := max(q.holders, 1)
		f := c.queueFinding(q, "a stage of "+counted(float64(int(workers+0.5)), "goroutine"))
		if at, ok := q.waits[0].ReleasedAt.Site(); ok {
			f.At = at
		}
		// The slow call may be made by a helper that others use too. The stage's own line leads to it.
		main := mainOccupation(q.held.Tally)
		if at := slices.IndexFunc(main.Heaviest, func(frame evidence.Frame) bool { return frame.Func == f.At.Func }); at >= 0 {
			f.At = main.Heaviest[at]
		} else if main.Func != "" && main.Origin == evidence.Own {
			f.At = main.Frame
		}
		f.Remedy = waitingStageRemedy
		found = append(found, f)
	}
	return found
}
