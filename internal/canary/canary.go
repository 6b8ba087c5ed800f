// Package canary compares two groups of live traffic from their metrics in Prometheus.
package canary

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/contend/contend/internal/judge"
	"github.com/contend/contend/internal/prom"
	"github.com/contend/contend/internal/result"
	"github.com/contend/contend/internal/runstore"
	"github.com/contend/contend/internal/sampler"
	"github.com/contend/contend/internal/traffic"
)

// Defaults.
const (
	DefaultWindow   = 30 * time.Minute
	DefaultTimeout  = time.Minute
	DefaultRequests = "http_requests_total"
	DefaultLatency  = "http_request_duration_seconds"
	DefaultErrors   = "5..|Unknown|DeadlineExceeded|Unimplemented|Internal|Unavailable|DataLoss"
)

var sideNames = [2]string{"baseline", "canary"}

// Options describe one check.
type Options struct {
	runstore.Destination
	Prometheus string
	Client     prom.Client // all but its URL
	CACert     string
	Insecure   bool

	Label  string
	Values [2]string // the baseline's and the canary's
	Match  []string  // name=value, for both sides
	Window time.Duration
	End    time.Time // the server's now if zero

	Requests, Latency string // the names of a counter and a histogram
	StatusLabel       string // guessed if empty
	Errors            string // a regular expression for the statuses that are errors

	Policy      judge.Policy
	ErrorMargin float64
	Strict      bool
}

// A job is one run of canary.
type job struct {
	Options
	match   []prom.Label
	isError *regexp.Regexp
	res     *result.Compare
	log     *runstore.Log
}

// Run reads both sides' traffic over the window, and judges it.
func Run(ctx context.Context, opts Options) (*result.Compare, error) {
	j, err := newJob(opts)
	if err != nil {
		return nil, err
	}
	if j.End.IsZero() {
		if j.End, err = j.Client.Now(ctx); err != nil {
			return nil, err
		}
	}
	var sides [2]model.Matrix
	for _, side := range sampler.Sides {
		if sides[side], err = j.fetch(ctx, side); err != nil {
			return nil, err
		}
	}
	samples, err := j.judge(sides)
	if err != nil {
		return nil, err
	}
	folder, err := j.log.Folder()
	if err != nil {
		return j.res, fmt.Errorf("saving the run: %w", err)
	}
	return j.res, errors.Join(folder.Write(runstore.OldFile, samples[sampler.Old]), folder.Write(runstore.NewFile, samples[sampler.New]), j.log.Save())
}

func newJob(opts Options) (j *job, err error) {
	j = &job{Options: opts}
	j.Latency = strings.TrimSuffix(j.Latency, "_bucket")
	if j.Client.URL, err = traffic.ParseURL(j.Prometheus, "http", "https"); err != nil {
		return nil, fmt.Errorf("--prometheus: %w", err)
	}
	j.Record.Conceal(j.Prometheus, traffic.Shown(j.Client.URL))
	if j.Client.TLS, err = traffic.TLSConfig(j.CACert, j.Insecure); err != nil {
		return nil, err
	}
	if err := prom.CheckLabel(j.Label); err != nil {
		return nil, fmt.Errorf("--label: %w", err)
	}
	for _, text := range j.Match {
		name, value, ok := strings.Cut(text, "=")
		if err := prom.CheckLabel(name); !ok || err != nil || name == j.Label {
			return nil, fmt.Errorf("--match %q: write another label and its exact value, as in job=shop", text)
		}
		j.match = append(j.match, prom.Label{Name: name, Value: value})
	}
	if j.isError, err = regexp.Compile("^(?:" + j.Errors + ")$"); err != nil {
		return nil, fmt.Errorf("--errors: %w", err)
	}
	switch {
	case j.Values[sampler.Old] == j.Values[sampler.New]:
		return nil, errors.New("--baseline and --canary are the same value; they must name two groups")
	case j.Window < time.Second:
		return nil, errors.New("--window must hold several scrapes, as in --window 30m")
	case j.Requests == "" || j.Latency == "":
		return nil, errors.New("--requests and --latency each take the name of a metric")
	}
	j.res = &result.Compare{
		Header: result.NewHeader("canary"), Old: result.Side{Label: j.label(sampler.Old).String()}, New: result.Side{Label: j.label(sampler.New).String()},
		Strict: j.Strict, Comparisons: []result.Comparison{}, Unmeasured: []result.Unmeasured{},
	}
	j.log = runstore.NewLog(j.Destination, &j.res.Header, nil, nil)
	j.log.Record.Compare = j.res
	return j, j.CheckFree()
}

func (j *job) label(side sampler.Side) prom.Label {
	return prom.Label{Name: j.Label, Value: j.Values[side]}
}

// judge fills in the result, and returns each side's samples in Go's benchmark format.
func (j *job) judge(sides [2]model.Matrix) (samples [2][]byte, err error) {
	if j.StatusLabel, err = j.statusLabel(sides); err != nil {
		return samples, err
	}
	counters := [2]prom.Counters{prom.Count(sides[sampler.Old], j.StatusLabel), prom.Count(sides[sampler.New], j.StatusLabel)}
	bounds, alike := commonBounds(sides, j.Latency+"_bucket")
	if !alike {
		j.log.Warn("the histograms do not all have the same buckets, so only those that they share were used")
	}
	steps := j.pair(counters, bounds)
	j.res.Traffic = steps.describe()
	measures := []measure{j.errorRate(steps), j.p95(steps)}
	if has(sides[sampler.Old], j.Latency+"_sum") && has(sides[sampler.New], j.Latency+"_sum") {
		measures = append(measures, j.mean(steps))
	}
	doubtSameP95(measures)
	vanished := j.remarkOnScrapes(counters, steps.length)
	for _, m := range measures {
		if vanished && m.Verdict != result.Worse {
			m.giveUp(cmp.Or(m.Reason, "the canary stopped reporting before the window ended"))
		}
		j.res.Comparisons = append(j.res.Comparisons, m.Comparison)
	}
	return writeSamples(measures), nil
}

// remarkOnScrapes reports whether the canary has gone while the baseline goes on.
func (j *job) remarkOnScrapes(counters [2]prom.Counters, step time.Duration) (vanished bool) {
	for side, c := range counters {
		if c.Resets > 0 {
			j.log.Warn(fmt.Sprintf("the %s's counters were reset, as by a restart (%d in all); the scrapes around each are left out", sideNames[side], c.Resets))
		}
		if c.Gaps > 0 {
			j.log.Warn(fmt.Sprintf("the %s's scrapes have gaps (%d in all), which are left out", sideNames[side], c.Gaps))
		}
	}
	const missedScrapes = 4
	for side, c := range counters {
		if silent := j.End.Sub(c.Last); silent > missedScrapes*step && step > 0 {
			j.log.Warn(fmt.Sprintf("the %s was last scraped %v before the window ended", sideNames[side], silent.Round(time.Second)))
		}
	}
	return step > 0 && counters[sampler.Old].Last.Sub(counters[sampler.New].Last) > missedScrapes*step
}
