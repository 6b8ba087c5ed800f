// Package load drives HTTP and gRPC services, finds the load at which they stop
// keeping up, and says why.
package load

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/contend/contend/internal/proc/blocking"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/subject/traffic"
)

// A job is one run of load.
type job struct {
	Options
	res      *result.Load
	log      *store.Log
	watcher  watcher
	workload *traffic.Workload

	histograms []*traffic.Stats // of each step of a shard
}

// Run sends load. If ctx ends, it returns what was measured until then.
func Run(ctx context.Context, opts Options) (*result.Load, error) {
	opts.Timeout = cmp.Or(opts.Timeout, traffic.DefaultTimeout)
	if len(opts.Rates) > 0 {
		opts.Rate = opts.Rates[0]
	}
	opts.Pprof = opts.pprofURLs()
	j := &job{Options: opts, res: result.NewLoad(result.NewHeader("load"))}
	j.res.SLO = opts.SLO.String()
	j.log = store.NewLog(opts.Destination, &j.res.Header, nil, opts.Progress)
	j.log.Record.Load, j.log.Record.Seed = j.res, opts.Seed
	if err := j.validate(); err != nil {
		return nil, err
	}
	if j.Shard != nil && j.Shard.Index > 1 {
		j.Pprof, j.Metrics = nil, "" // a server takes one CPU profile at a time
	}
	if j.Threads > 0 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(min(j.Threads, runtime.NumCPU())))
	}
	workload, err := blocking.Call(ctx, func() (*traffic.Workload, error) { return j.Prepare(j.Seed) })
	if err != nil {
		return nil, err
	}
	j.workload = workload
	var services []*service
	addresses := j.URLs
	if len(addresses) == 0 {
		addresses = []string{""} // the targets name their own
	}
	for _, address := range addresses {
		s, err := j.open(ctx, address)
		if err != nil {
			return nil, err
		}
		defer s.close()
		services = append(services, s)
	}
	j.log.Warn(workload.Warnings()...)
	if j.IsTemplate() {
		j.res.Seed = &j.Seed
	}
	if err := j.prepareWatcher(ctx, services); err != nil {
		return nil, err
	}
	if err := j.checkNotLate(); err != nil {
		return nil, err
	}
	if _, err := j.log.Folder(); err != nil {
		return nil, err
	}
	defer j.log.Close()
	j.joinShards(services[0])
	j.res.Incomplete = true
	_ = j.log.Save() // the last save reports what is wrong
	j.awaitStart(ctx)

	switch {
	case len(services) == 2:
		j.compare(ctx, [2]*service(services))
	case j.FindKnee:
		j.findKnee(ctx, services[0])
	default:
		j.steady(ctx, services[0])
	}
	// The connections may hold every descriptor that there is.
	for _, s := range services {
		s.close()
	}
	j.res.Incomplete = ctx.Err() != nil
	return j.res, j.log.Save()
}

func (j *job) warmUp(ctx context.Context, s *service, plan traffic.Plan) {
	plan.Duration, plan.Requests = j.Warmup, 0
	if j.Warmup > 0 {
		j.log.Report("warming up", j.Warmup)
		s.Run(ctx, plan)
	}
}

// steady runs one step for each rate, or for each number of connections.
func (j *job) steady(ctx context.Context, s *service) {
	plans := j.steadyPlans()
	for i, plan := range plans {
		plan.Requests, plan.Start = int64(j.Requests), j.StartAt
		plan = j.own(plan)
		j.warmUp(ctx, s, plan)
		if ctx.Err() != nil {
			return
		}
		step, stats := j.step(ctx, s, plan, i == len(plans)-1)
		j.warnOfPitfalls(step, stats)
		if len(j.Rates) > 1 && ctx.Err() == nil {
			sustained := j.assess(step, stats, cmp.Or(plan.Duration, stats.Elapsed)).sustained
			j.res.Steps[i].Sustained = &sustained
		}
		if j.allFailed(ctx, step) {
			return
		}
	}
}

func (o *Options) steadyPlans() (plans []traffic.Plan) {
	duration := o.Duration
	if duration == 0 && o.Requests == 0 {
		duration = DefaultDuration
	}
	switch {
	case len(o.Rates) > 1:
		for _, rate := range o.Rates {
			plans = append(plans, o.plan(o.connections(), rate, duration))
		}
	case len(o.Connections) > 1:
		for _, connections := range o.Connections {
			plans = append(plans, o.plan(connections, o.Rate, duration))
		}
	default:
		plans = append(plans, o.plan(o.connections(), o.Rate, duration))
	}
	return plans
}

// step runs a plan and adds it to the result.
func (j *job) step(ctx context.Context, s *service, plan traffic.Plan, profile bool) (result.Step, *traffic.Stats) {
	doing := fmt.Sprint(plan.Connections, " connections")
	if plan.Rate > 0 {
		doing = fmt.Sprintf("%.0f a second", plan.Rate)
	}
	j.log.Report(doing, plan.Duration)
	var seconds, requests int64
	plan.Tick = func(last traffic.Second) {
		seconds, requests = seconds+1, requests+last.Requests
		left := plan.Duration - time.Duration(seconds)*time.Second
		if plan.Duration == 0 {
			left = time.Duration(float64(plan.Requests-requests) / float64(max(requests, 1)) * float64(seconds) * 1e9)
		}
		j.log.Report(fmt.Sprintf("%s: %d ok/s, %d errors/s, p99 %v",
			doing, last.OK, last.Requests-last.OK, last.P99), max(left, 0))
	}
	plan.Dither = profile && j.profiles()
	finish := j.watch(ctx, plan, profile)
	stats := s.Run(ctx, plan)
	step := j.describe(s, plan, stats)
	step.Profiled = plan.Dither
	finish(&step)
	j.saveHistograms(stats)
	// Until the run ends, the folder holds what a kill would leave.
	j.res.Steps, j.res.Incomplete = append(j.res.Steps, step), true
	_ = j.log.Save() // the last save reports what is wrong
	return step, stats
}

var failureAdvice = map[string]string{
	traffic.Refused: "is the service running?", traffic.TLS: "check the scheme, or give --cacert, --insecure or --cert",
	traffic.Timeout: "raise --timeout", traffic.BodyTooLarge: "raise --max-body",
	traffic.Malformed:  "check the scheme and the protocol",
	traffic.BadRequest: "the values of a template do not fit their place",
	traffic.NoHTTP2:    "the server speaks only HTTP/1.1; leave out --http2",
}

// allFailed records a step without one success as a failure.
func (j *job) allFailed(ctx context.Context, step result.Step) bool {
	if step.OK > 0 || ctx.Err() != nil || step.Requests == 0 && j.Shard != nil {
		return false
	}
	var kinds []string
	advice := ""
	for _, kind := range slices.Sorted(maps.Keys(step.Errors)) {
		kinds, advice = append(kinds, fmt.Sprint(step.Errors[kind], " ", kind)), cmp.Or(advice, failureAdvice[kind])
	}
	if len(step.FailedChecks) > 0 {
		advice = "replies failed on " + strings.Join(slices.Sorted(maps.Keys(step.FailedChecks)), ", ")
	}
	message := fmt.Sprintf("every request to %s failed (%s); %s", step.Target, strings.Join(kinds, ", "), advice)
	j.fail(strings.TrimSuffix(message, "; "))
	return true
}

func (j *job) fail(message string) {
	j.res.Failures = append(j.res.Failures, result.Failure{Message: message})
}
