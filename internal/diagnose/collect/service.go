package collect

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/ingest/prom"
	"github.com/contend/contend/internal/subject/agent/profiler"
	"github.com/contend/contend/internal/subject/traffic"
)

const (
	// replyGrace is how much longer than asked an answer may take.
	replyGrace = 8 * time.Second
	// snapshotCount goroutine profiles are taken over the duration, both ends included.
	snapshotCount = 6
	// A live trace is bounded in time, and cut at this size.
	maxLiveTrace = 64 << 20
	// MaxTraceLength is long enough for most caches to expire within it, and short enough to read in a second or two.
	MaxTraceLength = 5 * time.Second

	pprofPath = "/debug/pprof"
)

// A Service is a program that serves net/http/pprof.
type Service struct {
	URL      *url.URL // of the server, of its /debug/pprof, or of a page below that
	Header   http.Header
	TLS      *tls.Config
	Duration time.Duration // of the profiles
	Dir      string        // for the profiles
	// Name, if set, keeps its profiles apart from others of the same run.
	Name string
	// TraceLength is that of the trace, which follows the profiles. The default is half of Duration.
	TraceLength time.Duration
	// Metrics is where the service has them, if not at /metrics beside /debug/pprof.
	Metrics *Service
	// LoadEnded, if the caller gives the service load, must be closed when that ends.
	// Collect waits for it, and then looks at what the load has left behind.
	LoadEnded <-chan struct{}
	// Scope may say where the service's source lies.
	Scope evidence.Scope
}

// A serviceReader reads one service.
type serviceReader struct {
	Service
	Collected
	client *http.Client
	mu     sync.Mutex // guards Collected
}

func (s Service) newReader() *serviceReader {
	return &serviceReader{
		Service: s, Collected: Collected{Evidence: &evidence.Evidence{}}, client: traffic.ReadingClient(s.TLS),
	}
}

// Check asks for the goroutines, to see that the service can be read.
func (s Service) Check(ctx context.Context) error {
	v := s.newReader()
	defer v.client.CloseIdleConnections()
	v.Dir = ""
	return v.snapshot(ctx, 0)
}

// Scrape reads the metrics at the service's URL, or at /metrics if that has no path.
func (s Service) Scrape(ctx context.Context, at time.Duration) (evidence.Scrape, error) {
	v := s.newReader()
	defer v.client.CloseIdleConnections()
	if strings.Trim(s.URL.Path, "/") == "" {
		return v.scrape(ctx, "/metrics", at)
	}
	return v.scrape(ctx, "", at)
}

func (v *serviceReader) scrape(ctx context.Context, path string, at time.Duration) (evidence.Scrape, error) {
	data, err := v.get(ctx, path, -replyGrace/2, evidence.MaxSize)
	scrape, ok := evidence.ReadMetrics(data, at)
	if err == nil && !ok {
		err = fmt.Errorf("%s has no Go runtime metrics in Prometheus's format", traffic.Shown(v.page(path)))
	}
	return scrape, err
}

// Collect profiles the service for its duration, and then traces it:
// tracing would distort the profiles.
func (s Service) Collect(ctx context.Context) (Collected, error) {
	v := s.newReader()
	defer v.client.CloseIdleConnections()
	if err := os.MkdirAll(s.Dir, 0o777); err != nil {
		return v.Collected, err
	}
	if err := v.snapshot(ctx, 0); err != nil {
		return v.Collected, err
	}
	v.heap(ctx)
	seconds := "?seconds=" + strconv.Itoa(int(max(s.Duration.Round(time.Second)/time.Second, 1)))
	var fetching sync.WaitGroup
	for page, file := range map[string]string{
		"profile": profiler.ContendCPUFile, "allocs": profiler.ContendAllocsFile, "mutex": profiler.ContendMutexFile,
		"block": profiler.ContendBlockFile,
	} {
		fetching.Go(func() { v.optional(ctx, page+seconds, file, s.Duration) })
	}
	fetching.Go(func() { v.watch(ctx) })
	// A busy service is slow to send its profiles. The trace starts on time all the same, or the load might be over.
	const settle = 50 * time.Millisecond
	sleepUntil(ctx, time.Now().Add(s.Duration+settle))
	v.heap(ctx)
	length := min(cmp.Or(s.TraceLength, s.Duration/2), MaxTraceLength)
	trace, err := v.get(ctx, pprofPath+"/"+tracePage(length), length, maxLiveTrace)
	v.heap(ctx)
	fetching.Wait()
	if v.Mutex == nil && v.mutexProfileIsOn(ctx) {
		v.Mutex = &evidence.Profile{Window: evidence.Window{Wall: s.Duration}}
	}
	if s.LoadEnded != nil {
		v.Drained = s.afterLoad(ctx)
	}
	// Reading a trace takes CPU time, which the load must not lack.
	if err == nil {
		err = v.take(ctx, tracePage(length), profiler.ContendTraceFile, trace)
	}
	v.warn(ctx, err)
	return v.Collected, context.Cause(ctx)
}

func tracePage(length time.Duration) string {
	return fmt.Sprintf("trace?seconds=%.2f", max(length.Seconds(), 0.1))
}

// heap adds what is live after a collection. Without the page, the output lists heap growth as not looked for.
func (v *serviceReader) heap(ctx context.Context) {
	var read evidence.Evidence
	if data, err := v.get(ctx, pprofPath+"/heap?gc=1", 0, evidence.MaxSize+1); err == nil {
		_, _, _ = read.Read(ctx, bytes.NewReader(data), v.Scope)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.Heaps = append(v.Heaps, read.Heaps...)
}

// page returns the address of a path beside /debug/pprof.
func (v *serviceReader) page(path string) *url.URL {
	u := *v.URL
	root, _, _ := strings.Cut(u.Path, pprofPath)
	path, query, _ := strings.Cut(path, "?")
	// A token in the query is kept; what picks a profile's form is not.
	kept := u.Query()
	kept.Del("debug")
	kept.Del("seconds")
	kept.Del("gc")
	u.Path, u.RawPath, u.RawQuery = strings.TrimSuffix(root, "/")+path, "", strings.Trim(query+"&"+kept.Encode(), "&")
	return &u
}

func (v *serviceReader) get(ctx context.Context, path string, takes time.Duration, limit int64) ([]byte, error) {
	u := v.page(path)
	wait, cancel := context.WithTimeout(ctx, takes+replyGrace)
	defer cancel()
	data, err := v.download(wait, u, limit)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	_, unreachable := errors.AsType[*net.OpError](err)
	switch {
	case err == nil:
		return data, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case wait.Err() != nil:
		return nil, fmt.Errorf("%s did not answer within %v", traffic.Shown(u), (takes + replyGrace).Round(time.Second))
	case unreachable:
		return nil, fmt.Errorf("%s is unreachable: %w; check the address, and that the service is running",
			traffic.Shown(u), err)
	}
	return nil, fmt.Errorf("%s: %w", traffic.Shown(u), err)
}

func (v *serviceReader) download(ctx context.Context, u *url.URL, limit int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, v.Header)
	request.Host = v.Header.Get("Host")
	response, err := v.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	status := traffic.StatusOf(response)
	switch code := response.StatusCode; {
	case code == http.StatusOK:
		return io.ReadAll(io.LimitReader(response.Body, limit))
	case code == http.StatusNotFound && strings.Contains(u.Path, pprofPath):
		return nil, errors.New(`there is no such page; the service needs import _ "net/http/pprof", ` +
			"which may listen on another port")
	case code == http.StatusUnauthorized || code == http.StatusForbidden || code/100 == 3:
		return nil, fmt.Errorf("it answers %s, and may want a login; pass credentials with --header", status)
	case response.Header.Get("X-Go-Pprof") != "":
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10))
		// Quote keeps it to one short line, and takes out the credentials that were sent.
		quoted := prom.Client{URL: u, Header: v.Header}.Quote(strings.TrimSpace(string(reason)))
		return nil, fmt.Errorf("it answers %s: %s", status, quoted)
	}
	return nil, fmt.Errorf("it answers %s", status)
}

// add fetches a page of /debug/pprof into the evidence, and saves it.
func (v *serviceReader) add(ctx context.Context, page, file string, takes time.Duration) error {
	limit := int64(evidence.MaxSize + 1)
	if file == profiler.ContendTraceFile {
		limit = maxLiveTrace
	}
	data, err := v.get(ctx, pprofPath+"/"+page, takes, limit)
	if err != nil {
		return err
	}
	return v.take(ctx, page, file, data)
}

func (v *serviceReader) take(ctx context.Context, page, file string, data []byte) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	_, warning, err := v.Read(ctx, bytes.NewReader(data), v.Scope)
	if err != nil {
		return fmt.Errorf("%s: %w", traffic.Shown(v.page(pprofPath+"/"+page)), err)
	}
	if warning != "" {
		v.Warnings = append(v.Warnings, warning)
	}
	if v.Dir == "" {
		return nil
	}
	return os.WriteFile(filepath.Join(v.Dir, file), data, 0o666)
}

// optional lets the rest go on without a page: services often leave some out.
func (v *serviceReader) optional(ctx context.Context, page, file string, takes time.Duration) {
	v.warn(ctx, v.add(ctx, page, file, takes))
}

func (v *serviceReader) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.Warnings = append(v.Warnings, err.Error())
	}
}

func (v *serviceReader) snapshot(ctx context.Context, at time.Duration) error {
	before := len(v.Snapshots) // only one goroutine at a time adds to them
	if err := v.add(ctx, "goroutine", profiler.ContendGoroutinesFile, 0); err != nil {
		return err
	}
	if len(v.Snapshots) > before {
		v.Snapshots[before].At = at
	}
	return nil
}

// watch counts goroutines, and reads /metrics, while the profiles run.
func (v *serviceReader) watch(ctx context.Context) {
	start := time.Now()
	var scrapes []evidence.Scrape
	for i := range snapshotCount {
		if !sleepUntil(ctx, start.Add(v.Duration*time.Duration(i)/(snapshotCount-1))) {
			return
		}
		if i > 0 && v.snapshot(ctx, time.Since(start)) != nil {
			break // the profiles will say what is wrong
		}
		if len(scrapes) < i {
			continue
		}
		if scrape, err := v.ownMetrics(ctx, time.Since(start)); err == nil {
			scrapes = append(scrapes, scrape)
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.Runtime = evidence.Between(scrapes)
}

func (v *serviceReader) ownMetrics(ctx context.Context, at time.Duration) (evidence.Scrape, error) {
	if v.Metrics != nil {
		return v.Metrics.Scrape(ctx, at)
	}
	return v.scrape(ctx, "/metrics", at)
}

// mutexProfileIsOn tells an empty profile from one that is switched off.
func (v *serviceReader) mutexProfileIsOn(ctx context.Context) bool {
	data, err := v.get(ctx, pprofPath+"/mutex?debug=1", 0, 1<<10)
	return err == nil && bytes.Contains(data, []byte("sampling period=")) &&
		!bytes.Contains(data, []byte("sampling period=0\n"))
}
