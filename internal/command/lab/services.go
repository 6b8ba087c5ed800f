package lab

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/contend/contend/internal/command/load"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/proc"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/subject/traffic"
)

// The units of a servicePair: load's own, and then those of the servers' counts.
const (
	unitQPS = "req/s"
	unitP50 = "p50-ms"
	unitP99 = "p99-ms"

	unitReached = "reached-%" // requests that called the backend
	unitMerged  = "merged-%"
	unitCalls   = "30s-calls"
)

// A servicePair is two variants of the server, each in a process of its own, for load.
type servicePair struct {
	first, second string
	backend       string // none is called if empty
	connections   int
	rate          float64
	warmUp        int // in latencies of the backend
}

func (d servicePair) measure(ctx context.Context, r *runner) (*measurement, error) {
	m, to := r.next("load")
	opts := load.Options{
		Destination: to, Dir: r.dir, Spec: traffic.Spec{Timeout: time.Minute}, Rate: d.rate,
		Duration: r.Budget * 3 / 2, Warmup: time.Duration(d.warmUp) * r.Latency,
		Policy: policy, Seed: r.Seed, Progress: r.progress,
	}
	if d.connections > 0 {
		opts.Connections = []int{d.connections}
	}
	if d.backend != "" {
		opts.Duration = r.scaleByLatency(opts.Duration)
	}
	for _, variant := range []string{d.first, d.second} {
		url, stop, err := r.serve(ctx, variant, d.backend)
		if err != nil {
			return nil, err
		}
		defer stop()
		opts.URLs = append(opts.URLs, url)
	}
	res, err := load.Run(ctx, opts)
	if err != nil {
		return nil, err
	}
	// Its warnings are about closed loops, which are what the claims used, and the generator.
	if err := r.adoptProblems(result.Header{Failures: res.Failures}); err != nil {
		return nil, err
	}
	m.comparisons = res.Comparisons
	for side, step := range res.Steps {
		if step.Generator.Limit != "" {
			m.caveat = "the generator was the limit: " + step.Generator.Limit
		}
		if err := m.readCounts(ctx, sampler.Side(side), opts.URLs[side], step); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *measurement) readCounts(ctx context.Context, side sampler.Side, url string, step result.Step) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"counts", nil)
	if err != nil {
		return err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	var requests, calls float64
	if _, err := fmt.Fscan(reply.Body, &requests, &calls); err != nil {
		return fmt.Errorf("reading the server's counts: %w", err)
	}
	m.setCounts(side, requests, calls, float64(step.Requests)/step.Seconds)
	return nil
}

func (m *measurement) setCounts(side sampler.Side, requests, calls, perSecond float64) {
	reached := calls / requests
	m.levels[sideMetric{side: side, unit: unitReached}] = exactly(100 * reached)
	m.levels[sideMetric{side: side, unit: unitMerged}] = exactly(100 * (1 - reached))
	m.levels[sideMetric{side: side, unit: unitCalls}] = exactly(30 * perSecond * reached)
}

// serve starts a server on loopback.
func (r *runner) serve(ctx context.Context, variant, backend string) (url string, stop func(), err error) {
	if r.server == "" {
		binary, err := r.build(ctx, "server")
		if err != nil {
			return "", nil, err
		}
		r.server = binary
	}
	args := append(r.backendFlags(), "-variant="+variant)
	if backend != "" {
		args = append(args, "-backend="+backend)
	}
	ctx, cancel := context.WithCancel(ctx)
	out, in := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		var stderr strings.Builder
		env := append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(r.cores))
		err := proc.Command{Path: r.server, Args: args, Env: env, Stdout: in, Stderr: &stderr}.Run(ctx)
		in.CloseWithError(errors.Join(errors.New("the server ended: "+stderr.String()), err))
	}()
	stop = func() { cancel(); <-ended }
	url, err = bufio.NewReader(out).ReadString('\n')
	if err != nil {
		stop()
		return "", nil, err
	}
	return strings.TrimSpace(url), stop, nil
}
