package load

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/contend/contend/internal/diagnose"
	"github.com/contend/contend/internal/diagnose/collect"
	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/subject/traffic"
)

// A watcher looks inside the server. A part that was not asked for has no URL.
type watcher struct {
	pprof   [2]collect.Service // of each service
	metrics collect.Service
	// saturated says that the step is a second look, beyond the knee.
	saturated bool
}

func (j *job) profiles() bool { return len(j.Pprof) > 0 }

// prepareWatcher tries its addresses before any load is sent.
func (j *job) prepareWatcher(ctx context.Context, services []*service) (err error) {
	for i, address := range j.Pprof {
		if j.watcher.pprof[i], err = j.inspector(address, services[i]); err == nil {
			err = j.watcher.pprof[i].Check(ctx)
		}
		if err != nil {
			return fmt.Errorf("--pprof: %w", err)
		}
	}
	j.watcher.metrics, err = j.inspector(j.Metrics, services[0])
	if err == nil && j.Metrics != "" {
		_, err = j.watcher.metrics.Scrape(ctx, 0)
	}
	if err != nil {
		return fmt.Errorf("--metrics: %w", err)
	}
	return nil
}

func (j *job) inspector(address string, s *service) (inside collect.Service, err error) {
	if address == "" {
		return inside, nil
	}
	u, err := traffic.ParseURL(address, "http", "https")
	if err != nil {
		return inside, err
	}
	j.log.Record.Conceal(address, traffic.Shown(u))
	// Credentials go only to the host that they were given for.
	inside.URL, inside.TLS = u, j.workload.TLS()
	if u.Host == s.host {
		inside.Header = j.workload.Header()
	}
	return inside, nil
}

// watch runs beside a step, until finish adds what it saw.
func (j *job) watch(ctx context.Context, plan traffic.Plan, profile bool) (finish func(*result.Step)) {
	var watching sync.WaitGroup
	scraping, stop := context.WithCancel(ctx)
	var scrapes []evidence.Scrape
	if j.Metrics != "" {
		watching.Go(func() { scrapes = j.scrape(ctx, scraping) })
	}
	var d diagnose.Diagnosis
	var err error
	profile = profile && j.profiles()
	if profile {
		watching.Go(func() { d, err = j.profile(ctx, plan, scraping.Done()) })
	}
	return func(step *result.Step) {
		stop()
		watching.Wait()
		addMetrics(step.Timeline, scrapes)
		if err != nil && ctx.Err() == nil {
			j.fail("--pprof: " + err.Error())
		} else if profile && err == nil {
			j.addDiagnosis(d)
		}
	}
}

func (j *job) addDiagnosis(d diagnose.Diagnosis) {
	j.log.Warn(d.Warnings...)
	findings := j.log.Findings(d.Findings)
	if !j.watcher.saturated {
		j.res.Findings, j.res.Leads, j.res.Server = findings, j.log.Findings(d.Leads), &d.Subject
		return
	}
	// What was found below the knee is in doubt, or there would be no second look.
	earlier := slices.DeleteFunc(j.res.Findings, func(f result.Finding) bool {
		return slices.ContainsFunc(findings, func(g result.Finding) bool { return f.Cause == g.Cause })
	})
	j.res.Findings, j.res.Saturated = slices.Concat(findings, earlier), &d.Subject
	if len(d.Leads) > 0 {
		j.res.Leads = j.log.Findings(d.Leads)
	}
}

// profile lets the load build up, and shares the rest of the step between the profiles and the trace.
func (j *job) profile(ctx context.Context, plan traffic.Plan, ended <-chan struct{}) (diagnose.Diagnosis, error) {
	length := cmp.Or(plan.Duration, 2*time.Second)
	folder, err := j.log.Folder()
	if err != nil || !pause(ctx, length/10) {
		return diagnose.Diagnosis{}, cmp.Or(err, ctx.Err())
	}
	service := j.watcher.pprof[0]
	service.LoadEnded = ended
	service.Duration = min(max((length*9/20).Truncate(time.Second), time.Second), 30*time.Second)
	const changeover = 300 * time.Millisecond // from the profiles to the trace
	service.TraceLength = max(length*17/20-service.Duration-changeover, 400*time.Millisecond)
	if j.Metrics != "" {
		service.Metrics = &j.watcher.metrics
	}
	if j.watcher.saturated {
		service.Name = "saturated"
	}
	return diagnose.Service(ctx, service, folder.Dir, j.Dir)
}

// scrape reads the metrics at each full second, and once more when told to stop.
func (j *job) scrape(ctx, going context.Context) (scrapes []evidence.Scrape) {
	for start, more := time.Now(), true; ; more = pause(going, time.Second-time.Since(start)%time.Second) {
		if scrape, err := j.watcher.metrics.Scrape(ctx, time.Since(start)); err == nil {
			scrapes = append(scrapes, scrape)
		}
		if !more {
			return scrapes
		}
	}
}

func addMetrics(timeline []result.Moment, scrapes []evidence.Scrape) {
	const jitter = 0.2 // seconds by which a scrape may be late
	for i := 1; i < len(scrapes); i++ {
		now, before := scrapes[i], scrapes[i-1]
		second, span := int(math.Ceil(now.At.Seconds()-jitter)), (now.At - before.At).Seconds()
		if second < 1 || second > len(timeline) || span < jitter {
			continue
		}
		m := &timeline[second-1]
		m.Goroutines, m.HeapBytes = &now.Goroutines, result.Number(now.Heap)
		m.GCPause = result.Number(hundredths(1000 * (now.Paused - before.Paused)))
		m.CPUs = result.Number(hundredths((now.CPU - before.CPU) / span))
	}
}
