package traffic

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/contend/contend/internal/subject/traffic/template"
)

var errNoHTTP2 = errors.New("the server does not offer HTTP/2")

// http2 returns clients that each have connections of their own: over TLS for
// https, and in the clear for http.
func (t transport) http2(messages []message) func() Client {
	var protocols http.Protocols
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(true)
	var configs []*tls.Config
	index, configOf := map[string]int{}, make([]int, len(messages))
	for i := range messages {
		name := messages[i].serverName()
		if _, known := index[name]; !known {
			config := t.tls.Clone()
			config.ServerName, config.VerifyConnection = name, requireHTTP2
			index[name], configs = len(configs), append(configs, config)
		}
		configOf[i] = index[name]
	}
	return func() Client {
		h := &http2{checks: t.checks, messages: messages, transportOf: configOf, reply: replyBody{limit: t.maxBody}}
		for _, config := range configs {
			h.transports = append(h.transports,
				&http.Transport{Protocols: &protocols, TLSClientConfig: config.Clone(), DisableCompression: true})
		}
		return h
	}
}

// requireHTTP2 keeps net/http from speaking HTTP/1.1 to a server that names no protocol.
func requireHTTP2(state tls.ConnectionState) error {
	if state.NegotiatedProtocol != "h2" {
		return errNoHTTP2
	}
	return nil
}

type http2 struct {
	checks      checker
	messages    []message
	transports  []*http.Transport // one for each name that TLS asks for
	transportOf []int
	reply       replyBody
}

// Connect has nothing to do: net/http connects only for a request.
func (*http2) Connect(context.Context) {}

func (h *http2) Close() {
	for _, transport := range h.transports {
		transport.CloseIdleConnections()
	}
}

func (h *http2) Do(ctx context.Context, r Request, deadline time.Time) Outcome {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	request, err := h.messages[r.Target].httpRequest(r.Draw)
	if err != nil {
		return Outcome{Failure: BadRequest}
	}
	response, err := h.transports[h.transportOf[r.Target]].RoundTrip(request.WithContext(ctx))
	if err != nil {
		return failed(err)
	}
	defer func() { _ = response.Body.Close() }()
	o := h.checks.status(answered(response.StatusCode))
	o.FirstByte = time.Now()
	h.reply.reset()
	if err := h.reply.read(response.Body, h.checks.needsBody(o)); err != nil {
		return failed(err)
	}
	o.Ended = time.Now()
	if h.checks.needsBody(o) {
		text, err := h.reply.decode(strings.Join(response.Header.Values("Content-Encoding"), ","))
		o = h.checks.body(o, text, err)
	}
	return o
}

func (m *message) httpRequest(draw template.Draw) (*http.Request, error) {
	address, err := url.ParseRequestURI(string(m.uri.Text(draw)))
	if err != nil {
		return nil, err
	}
	address.Scheme, address.Host = m.URL.Scheme, m.URL.Host
	r := &http.Request{Method: m.Method, URL: address, Host: string(m.host.Text(draw)), Header: http.Header{}}
	for _, f := range m.fields {
		r.Header.Add(f.name, string(f.value.Text(draw)))
	}
	if _, given := r.Header["User-Agent"]; !given {
		r.Header.Set("User-Agent", "") // or net/http would send its own
	}
	if body := m.body.Text(draw); len(body) > 0 {
		// With GetBody, a request that a closing connection has refused goes out on the next.
		r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	return r, nil
}
