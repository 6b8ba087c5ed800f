// Package prom reads counters from Prometheus.
//
// It asks for raw samples and not for rate(), which extrapolates, loses the
// first events of a new series, and smears a step into its neighbours.
package prom

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/contend/contend/internal/traffic"
)

const maxReply = 1 << 30

// A Client asks one server.
type Client struct {
	URL     *url.URL
	Header  http.Header
	TLS     *tls.Config
	Timeout time.Duration // for one query
}

type reply struct {
	Status, Error string
	Warnings      []string
	Data          struct{ Result json.RawMessage }
}

// Now is the server's time, which need not be this machine's.
func (c Client) Now(ctx context.Context) (time.Time, error) {
	now, err := query[model.Scalar](ctx, c, "time()", time.Time{})
	return now.Timestamp.Time(), err
}

// Samples returns every sample of the selected series in a window.
func (c Client) Samples(ctx context.Context, s Selector, window time.Duration, end time.Time) (model.Matrix, error) {
	return query[model.Matrix](ctx, c, s.over(window), end)
}

// Values lists what a label is among the selected series. A series without it gives "".
func (c Client) Values(ctx context.Context, s Selector, label string, window time.Duration, end time.Time) ([]string, error) {
	if err := CheckLabel(label); err != nil {
		return nil, err
	}
	vector, err := query[model.Vector](ctx, c, fmt.Sprintf("count by (%s) (last_over_time(%s))", label, s.over(window)), end)
	values := make([]string, len(vector))
	for i, sample := range vector {
		values[i] = string(sample.Metric[model.LabelName(label)])
	}
	return values, err
}

func query[T any](ctx context.Context, c Client, text string, at time.Time) (answer T, err error) {
	form := url.Values{"query": {text}}
	if !at.IsZero() {
		form.Set("time", strconv.FormatFloat(float64(at.UnixMilli())/1000, 'f', 3, 64))
	}
	r, err := c.get(ctx, form)
	if err == nil && json.Unmarshal(r.Data.Result, &answer) != nil {
		err = errors.New("sent a reply without the result that was asked for")
	}
	if err != nil {
		return answer, fmt.Errorf("%s %w", traffic.Shown(c.URL), err)
	}
	return answer, nil
}

// get returns an error that continues a sentence about the server.
func (c Client) get(ctx context.Context, form url.Values) (r reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	endpoint := *c.URL
	endpoint.Path, endpoint.RawPath = strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(endpoint.Path, "/"), "/query"), "/api/v1")+"/api/v1/query", ""
	endpoint.RawQuery = strings.TrimPrefix(endpoint.RawQuery+"&"+form.Encode(), "&")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint.String(), nil)
	if err != nil {
		return r, errors.New("is not a usable address")
	}
	if c.Header != nil {
		request.Header, request.Host = c.Header.Clone(), c.Header.Get("Host")
	}
	request.Close = true // the client is not used again
	response, err := traffic.ReadingClient(c.TLS).Do(request)
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		err = json.NewDecoder(io.LimitReader(response.Body, maxReply)).Decode(&r)
	}
	switch failure, unreached := errors.AsType[*url.Error](err); {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return r, fmt.Errorf("did not answer within %v; raise --timeout, or narrow --window or --match", c.Timeout)
	case unreached:
		return r, fmt.Errorf("cannot be reached: %w; check --prometheus", failure.Err) // the whole error would show the URL's query
	case response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden:
		return r, fmt.Errorf("refused the query with %s; give credentials in the URL, or with -H 'Authorization: Bearer …'", response.Status)
	case r.Status == "error":
		return r, fmt.Errorf("refused the query: %.300s", r.Error)
	case response.StatusCode != http.StatusOK:
		return r, fmt.Errorf("answered %s; check that it is running, and that --prometheus is the address before /api/v1", response.Status)
	case err != nil || r.Status != "success":
		return r, errors.New("sent a reply that is empty, cut short or not from Prometheus's API; check --prometheus")
	case len(r.Warnings) > 0:
		return r, fmt.Errorf("sent what may be only a part of the data: %.300s", r.Warnings[0])
	}
	return r, nil
}
