// Package cohort records the metrics that 'contend canary' compares: a request
// counter and a latency histogram, labelled with the group that each request is in.
//
// Do not use it if the service already has such metrics: add a label to those,
// or to the canary's scrape target. Keep streams and long polls out of it.
package cohort

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Other is the value that is recorded in place of one that is not in [Options.Values].
const Other = "other"

// Options say how requests are labelled. A field that is zero takes its default.
type Options struct {
	// Of returns the value for a request, before it is handled. It is required; see [Header].
	Of func(*http.Request) string
	// Label is the label's name. The default is gray_status.
	Label string
	// Values are those that are recorded, so that a client cannot make series without
	// end. The first also stands for an empty one. The default is "false" and "true".
	Values []string

	// Requests and Latency name the metrics. The defaults, http_requests_total and
	// http_request_duration_seconds, are those of 'contend canary'.
	Requests, Latency string
	// Buckets are in seconds. A change within one cannot be seen in P95, so by
	// default each is a fifth wider than the last, from 0.2 ms to a minute.
	Buckets []float64
	// Registerer takes the metrics. The default is prometheus.DefaultRegisterer.
	Registerer prometheus.Registerer
}

// Header takes the value from a request header. Let only your own proxy set it.
func Header(name string) func(*http.Request) string {
	return func(r *http.Request) string { return r.Header.Get(name) }
}

// New registers the metrics, and returns middleware that records them. It may
// wrap many handlers. A handler that panics counts as status 500.
func New(opts Options) (func(http.Handler) http.Handler, error) {
	if opts.Of == nil {
		return nil, errors.New("cohort: Options.Of is required")
	}
	m := &middleware{of: opts.Of, label: cmp.Or(opts.Label, "gray_status"), values: slices.Clone(opts.Values)}
	if len(m.values) == 0 {
		m.values = []string{"false", "true"}
	}
	if err := m.register(opts); err != nil {
		return nil, fmt.Errorf("cohort: %w", err)
	}
	return m.wrap, nil
}

type middleware struct {
	of       func(*http.Request) string
	label    string
	values   []string
	requests *prometheus.CounterVec
	latency  *prometheus.HistogramVec
}

func (m *middleware) register(opts Options) error {
	buckets := opts.Buckets
	if len(buckets) == 0 {
		buckets = prometheus.ExponentialBuckets(0.0002, 1.2, 70)
	}
	switch {
	case m.label == "le" || m.label == "method":
		return fmt.Errorf("the label %s has a meaning of its own", m.label)
	case !slices.IsSorted(buckets) || len(slices.Compact(slices.Clone(buckets))) < len(buckets):
		return errors.New("Options.Buckets must rise")
	}
	m.requests = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: cmp.Or(opts.Requests, "http_requests_total"), Help: "Requests that have been answered.",
	}, []string{m.label, "code"})
	m.latency = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: cmp.Or(opts.Latency, "http_request_duration_seconds"), Help: "Time until the handler returned.", Buckets: buckets,
	}, []string{m.label})
	// A group without traffic is then seen to have none, and is not taken for a typing error.
	for _, value := range m.values {
		_, counterErr := m.requests.GetMetricWithLabelValues(value, "200")
		_, histogramErr := m.latency.GetMetricWithLabelValues(value)
		if err := cmp.Or(counterErr, histogramErr); err != nil {
			return err
		}
	}
	to := cmp.Or(opts.Registerer, prometheus.DefaultRegisterer)
	if err := to.Register(m.requests); err != nil {
		return err
	}
	err := to.Register(m.latency)
	if err != nil {
		to.Unregister(m.requests)
	}
	return err
}

func (m *middleware) wrap(next http.Handler) http.Handler {
	// promhttp's writer keeps whatever else the real one can do, such as flush or hijack.
	counted := map[string]http.Handler{}
	for _, value := range append(slices.Clone(m.values), Other) {
		counted[value] = promhttp.InstrumentHandlerCounter(m.requests.MustCurryWith(prometheus.Labels{m.label: value}), next)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		value := cmp.Or(m.of(r), m.values[0])
		if counted[value] == nil {
			value = Other
		}
		start, returned := time.Now(), false
		defer func() {
			if m.latency.WithLabelValues(value).Observe(time.Since(start).Seconds()); !returned {
				m.requests.WithLabelValues(value, "500").Inc()
			}
		}()
		counted[value].ServeHTTP(w, r)
		returned = true
	})
}
