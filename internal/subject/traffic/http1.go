package traffic

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httputil"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/valyala/fasthttp"
	"golang.org/x/net/http/httpguts"

	"github.com/contend/contend/internal/subject/traffic/template"
)

const (
	maxHeader = 1 << 20
	// smallBody is the largest body that is copied behind its header, to be sent in one write.
	smallBody = 16 << 10
)

// An http1Request is a message as HTTP/1.1 writes it.
type http1Request struct {
	header template.Template // without its length and its blank line
	body   template.Template
	origin int
	// statesLength is set for the methods that servers expect a body with, if only an empty one.
	head, closes, statesLength bool
}

// http1 returns clients that write prepared bytes to raw connections, which
// takes half the CPU time that net/http does.
func (t transport) http1(messages []message) (func() Client, error) {
	var origins []*origin
	index := map[endpoint]int{}
	requests := make([]http1Request, len(messages))
	for i := range messages {
		m := &messages[i]
		header, err := wireHeader(m)
		if err != nil {
			return nil, err
		}
		to := endpointOf(m)
		if _, known := index[to]; !known {
			index[to] = len(origins)
			origins = append(origins, &origin{endpoint: to, tls: t.tls, habit: closingHabit{wait: closeWait}})
		}
		connection, _ := lookUp(m.Header, "Connection")
		requests[i] = http1Request{
			header: header, body: m.body, origin: index[to], head: m.Method == http.MethodHead,
			closes:       httpguts.HeaderValuesContainsToken([]string{connection}, "close"),
			statesLength: m.Method == http.MethodPost || m.Method == http.MethodPut || m.Method == http.MethodPatch,
		}
	}
	return func() Client {
		return &http1{
			checks: t.checks, origins: origins, requests: requests,
			reply: replyBody{limit: t.maxBody}, conns: make([]*conn, len(origins)),
		}
	}, nil
}

func endpointOf(m *message) endpoint {
	to, port := endpoint{secure: m.URL.Scheme == "https"}, "80"
	if to.secure {
		to.name, port = m.serverName(), "443"
	}
	to.address = net.JoinHostPort(m.URL.Hostname(), cmp.Or(m.URL.Port(), port))
	return to
}

func wireHeader(m *message) (template.Template, error) {
	text := func(s string) template.Template { return template.Fixed([]byte(s)) }
	host := m.host
	if !host.Varies() {
		name, err := httpguts.PunycodeHostPort(string(host.Text(template.Draw{})))
		if err != nil {
			return host, err
		}
		// The zone of an IPv6 address means something only here.
		if zone, end := strings.Index(name, "%"), strings.Index(name, "]"); zone >= 0 && zone < end {
			name = name[:zone] + name[end:]
		}
		host = text(name)
	}
	parts := []template.Template{text(m.Method + " "), m.uri, text(" HTTP/1.1\r\nHost: "), host, text("\r\n")}
	for _, f := range m.fields {
		parts = append(parts, text(f.name+": "), f.value, text("\r\n"))
	}
	return template.Join(parts...), nil
}

type http1 struct {
	checks   checker
	origins  []*origin
	requests []http1Request

	start, body []byte // room for a request
	header      fasthttp.ResponseHeader
	reply       replyBody

	mu    sync.Mutex // guards conns against Close
	conns []*conn
}

func (h *http1) Connect(ctx context.Context) {
	deadline, _ := ctx.Deadline()
	_, _ = h.open(ctx, 0, deadline) // the first request will fail likewise
}

func (h *http1) Close() {
	for o := range h.origins {
		h.set(o, nil)
	}
}

func (h *http1) set(o int, c *conn) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if old := h.conns[o]; old != nil {
		_ = old.Close()
	}
	h.conns[o] = c
}

func (h *http1) open(ctx context.Context, o int, deadline time.Time) (*conn, error) {
	h.mu.Lock()
	c := h.conns[o]
	h.mu.Unlock()
	if c != nil && c.usable() {
		return c, nil
	}
	c, err := h.origins[o].dial(ctx, deadline)
	h.set(o, c)
	return c, cmp.Or(err, ctx.Err())
}

// write lays out a request: its header with a small body, and apart from them a large one.
func (h *http1) write(request *http1Request, draw template.Draw) (start, large []byte) {
	var body []byte
	if request.body.Varies() {
		h.body = request.body.Append(h.body[:0], draw)
		body = h.body
	} else {
		body = request.body.Text(draw)
	}
	start = request.header.Append(h.start[:0], draw)
	if len(body) > 0 || request.statesLength {
		start = strconv.AppendInt(append(start, "Content-Length: "...), int64(len(body)), 10)
		start = append(start, "\r\n"...)
	}
	start = append(start, "\r\n"...)
	if len(body) <= smallBody {
		start, body = append(start, body...), nil
	}
	h.start = start
	return start, body
}

func (h *http1) Do(ctx context.Context, r Request, deadline time.Time) Outcome {
	request := &h.requests[r.Target]
	start, large := h.write(request, r.Draw)
	for {
		c, err := h.open(ctx, request.origin, deadline)
		if err == nil {
			err = c.SetDeadline(deadline)
		}
		if err != nil {
			return failed(err)
		}
		c.send(start, large)
		outcome, keep, err := h.readReply(c, request.head)
		var again bool
		var doubt *doubt
		if err != nil && outcome.FirstByte.IsZero() && ctx.Err() == nil {
			again, doubt = c.wasClosed(err)
		}
		if keep = c.finish(keep && !request.closes, outcome.Ended); !keep {
			h.set(request.origin, nil)
		}
		c.awaitUpload()
		switch {
		case again: // the server cannot have seen it
		case err != nil:
			return Outcome{Failure: kindOf(err), doubt: doubt}
		case h.checks.needsBody(outcome):
			text, err := h.reply.decode(string(h.header.ContentEncoding()))
			return h.checks.body(outcome, text, err)
		default:
			return outcome
		}
	}
}

// readReply also says whether the connection can take another request.
func (h *http1) readReply(c *conn, head bool) (o Outcome, keep bool, err error) {
	if _, err := c.in.Peek(1); err != nil {
		return o, false, err
	}
	o.FirstByte = time.Now()
	if err := h.readHeader(c); err != nil {
		return o, false, err
	}
	status, firstByte := h.header.StatusCode(), o.FirstByte
	o = h.checks.status(answered(status))
	h.reply.reset()

	const chunked, untilClosed = -1, -2
	keep = !h.header.ConnectionClose() && status != http.StatusSwitchingProtocols
	switch length, hold := h.header.ContentLength(), h.checks.needsBody(o); {
	case head || status < http.StatusOK || status == http.StatusNoContent || status == http.StatusNotModified:
	case length == chunked:
		if err = h.reply.read(httputil.NewChunkedReader(c.in), hold); err == nil {
			err = skipTrailer(c.in)
		}
	case length == untilClosed:
		keep, err = false, h.reply.read(c.in, hold)
		// A server that closes in the middle of an upload can only do so with a reset.
		if err != nil && c.upload != nil && kindOf(err) == Reset {
			err = nil
		}
	case int64(length) > h.reply.limit:
		err = errBodyTooLarge
	case hold:
		err = h.reply.readExactly(c.in, length)
	default:
		_, err = c.in.Discard(length)
	}
	o.FirstByte, o.Ended = firstByte, time.Now()
	// Bytes beyond the reply would be taken for the next one.
	return o, keep && err == nil && c.in.Buffered() == 0, err
}

// readHeader passes over interim replies.
func (h *http1) readHeader(c *conn) error {
	for status := 0; status < http.StatusOK && status != http.StatusSwitchingProtocols; status = h.header.StatusCode() {
		// The parser would wait for the end of a header that is none.
		if start, err := c.in.Peek(len("HTTP/")); err != nil {
			return err
		} else if string(start) != "HTTP/" {
			return errors.New("the reply is not HTTP")
		}
		err := h.header.Read(c.in)
		// A header must fit the buffer. The old one still holds it, and feeds a larger one.
		for err != nil && is[*fasthttp.ErrSmallBuffer](err) && c.in.Size() < maxHeader {
			c.in = bufio.NewReaderSize(c.in, 4*c.in.Size())
			err = h.header.Read(c.in)
		}
		if err != nil {
			return cmp.Or(c.readErr, err)
		}
	}
	return nil
}

func skipTrailer(in *bufio.Reader) error {
	for {
		if line, err := in.ReadSlice('\n'); err != nil || len(bytes.TrimSpace(line)) == 0 {
			return err
		}
	}
}
