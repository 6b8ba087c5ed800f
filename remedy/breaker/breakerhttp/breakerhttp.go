// Package breakerhttp puts a [breaker.Breaker] around an HTTP handler or client.
// A status from 500 up is a failure.
//
// Do not wrap handlers that stream, poll or hold a WebSocket: they count as slow.
package breakerhttp

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"

	"github.com/contend/contend/remedy/breaker"
)

// ErrServerStatus is what [breaker.Options.IsFailure] is asked about for a status from 500 up.
var ErrServerStatus = errors.New("breakerhttp: a status from 500 up")

// Handler answers 503 without calling next while b rejects calls.
func Handler(b *breaker.Breaker, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		served := false
		_ = b.Do(r.Context(), func(ctx context.Context) error {
			served = true
			recorder := &statusWriter{ResponseWriter: w}
			next.ServeHTTP(recorder, r)
			if recorder.status >= http.StatusInternalServerError {
				return ErrServerStatus
			}
			if recorder.status == 0 {
				return ctx.Err() // giving up on a request is no success
			}
			return nil
		})
		if !served {
			http.Error(w, http.StatusText(http.StatusServiceUnavailable), http.StatusServiceUnavailable)
		}
	})
}

// Transport fails with [breaker.ErrOpen], and sends nothing, while b rejects calls.
// A call lasts until the response's headers. A nil next is [http.DefaultTransport].
func Transport(b *breaker.Breaker, next http.RoundTripper) http.RoundTripper {
	if next == nil {
		next = http.DefaultTransport
	}
	return transport{b, next}
}

type transport struct {
	breaker *breaker.Breaker
	next    http.RoundTripper
}

func (t transport) RoundTrip(r *http.Request) (resp *http.Response, err error) {
	sent := false
	verdict := t.breaker.Do(r.Context(), func(context.Context) error {
		sent = true
		if resp, err = t.next.RoundTrip(r); err == nil && resp.StatusCode >= http.StatusInternalServerError {
			return ErrServerStatus
		}
		return err
	})
	if sent {
		return resp, err
	}
	if r.Body != nil {
		_ = r.Body.Close() // a RoundTripper's duty, even on an error
	}
	return nil, verdict
}

func (t transport) CloseIdleConnections() {
	(&http.Client{Transport: t.next}).CloseIdleConnections()
}

// A statusWriter notes the final status, and keeps the abilities of what it wraps.
type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) note(status int) {
	if w.status == 0 && status >= http.StatusOK {
		w.status = status
	}
}

func (w *statusWriter) WriteHeader(status int) {
	w.note(status)
	w.ResponseWriter.WriteHeader(status)
}

func (w *statusWriter) Write(p []byte) (int, error) {
	w.note(http.StatusOK)
	return w.ResponseWriter.Write(p)
}

func (w *statusWriter) ReadFrom(r io.Reader) (int64, error) {
	w.note(http.StatusOK)
	return io.Copy(w.ResponseWriter, r)
}

func (w *statusWriter) FlushError() error {
	w.note(http.StatusOK)
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w *statusWriter) Flush() { _ = w.FlushError() }

func (w *statusWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return http.NewResponseController(w.ResponseWriter).Hijack()
}

func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
