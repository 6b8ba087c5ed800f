package traffic

import (
	"context"
	"errors"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	_ "google.golang.org/grpc/encoding/gzip" // for the servers that compress their replies
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/contend/contend/internal/subject/traffic/template"
)

const (
	// maxChannels bounds the connections. Further callers share them, as gRPC's clients do.
	maxChannels = 64
	// A server that is told our deadline may round it down by this much.
	deadlineRounding = 2 * time.Millisecond
)

// channels holds the connections to a gRPC server.
type channels struct {
	transport
	conns  []*grpc.ClientConn
	dialed int
	calls  []call
	// dialErr is why connecting last failed; gRPC reports only "unavailable".
	dialErr atomic.Pointer[error]
}

// grpc makes channels, which connect only once they are used.
func (t transport) grpc(messages []message) (*channels, error) {
	first := &messages[0]
	for i := range messages {
		if m := &messages[i]; m.URL.Host != first.URL.Host || m.URL.Scheme != first.URL.Scheme || m.URL.Port() == "" {
			return nil, errors.New("gRPC takes one server, with its port, as in grpc://localhost:9090")
		} else if m.host.Varies() || string(m.host.Text(template.Draw{})) != string(first.host.Text(template.Draw{})) {
			return nil, errors.New("gRPC takes one Host header for all calls")
		}
	}
	c := &channels{transport: t}
	security := insecure.NewCredentials()
	if first.URL.Scheme == "grpcs" {
		security = credentials.NewTLS(t.tls)
	}
	agent, given := lookUp(first.Header, "User-Agent")
	if !given {
		agent = "contend"
	}
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(security), grpc.WithDisableRetry(), grpc.WithContextDialer(c.dialTCP),
		grpc.WithUserAgent(agent), grpc.WithAuthority(string(first.host.Text(template.Draw{}))),
	}
	for range maxChannels {
		conn, err := grpc.NewClient("passthrough:///"+first.URL.Host, options...)
		if err != nil {
			c.close()
			return nil, err
		}
		c.conns = append(c.conns, conn)
	}
	return c, nil
}

func (c *channels) dialTCP(ctx context.Context, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	c.dialErr.Store(&err)
	return conn, err
}

// dial returns the next client.
func (c *channels) dial() Client {
	next := &caller{channels: c, conn: c.conns[c.dialed%len(c.conns)]}
	next.options = []grpc.CallOption{
		grpc.ForceCodec(rawCodec{}), grpc.MaxCallRecvMsgSize(int(c.maxBody)), grpc.Trailer(&next.trailer),
	}
	c.dialed++
	return next
}

func (c *channels) close() {
	for _, conn := range c.conns {
		_ = conn.Close()
	}
}

type caller struct {
	*channels
	conn    *grpc.ClientConn
	options []grpc.CallOption

	// Of the last reply:
	reply   []byte
	trailer metadata.MD
}

func (c *caller) Connect(ctx context.Context) {
	c.conn.Connect()
	for state := c.conn.GetState(); state < connectivity.Ready && c.conn.WaitForStateChange(ctx, state); {
		state = c.conn.GetState()
	}
}

// Close has nothing to do: a call ends with its context.
func (*caller) Close() {}

func (c *caller) Do(ctx context.Context, r Request, deadline time.Time) Outcome {
	call := &c.calls[r.Target]
	header, request, err := call.request(ctx, r.Draw)
	if err != nil {
		return Outcome{Failure: BadRequest}
	}
	calling, cancel := context.WithDeadline(metadata.NewOutgoingContext(ctx, header), deadline)
	defer cancel()
	c.reply, c.trailer = nil, nil
	err = c.conn.Invoke(calling, call.method.Path, request, &c.reply, c.options...)
	o := c.outcome(status.Convert(err), deadline)
	o.Ended = time.Now()
	switch {
	case !c.checks.needsBody(o):
		return o
	case err != nil:
		return c.checks.body(o, []byte(status.Convert(err).Message()), nil)
	}
	text, err := call.method.Decode(ctx, c.reply)
	return c.checks.body(o, text, err)
}

// outcome tells the server's own statuses from those that gRPC makes up on our
// side. The words may be the same, since a gateway passes on those of its own calls.
func (c *caller) outcome(s *status.Status, deadline time.Time) Outcome {
	code, left := s.Code(), time.Until(deadline)
	unanswered := code == codes.Unavailable && len(c.trailer) == 0
	switch dialErr := c.dialErr.Load(); {
	case code == codes.OK:
		return c.checks.status(Outcome{Status: code.String()})
	case left <= 0 || code == codes.DeadlineExceeded && left < deadlineRounding:
		return Outcome{Failure: Timeout}
	case unanswered && dialErr != nil && *dialErr != nil:
		return failed(*dialErr)
	case unanswered && (strings.Contains(s.Message(), "handshake") || strings.Contains(s.Message(), "tls: ")):
		return Outcome{Failure: TLS}
	case unanswered && strings.Contains(s.Message(), "error reading"):
		return Outcome{Failure: Reset}
	case code == codes.ResourceExhausted && c.exceedsOurLimit(s.Message()):
		return Outcome{Failure: BodyTooLarge}
	}
	return c.checks.status(Outcome{Status: code.String(), Failure: "grpc-" + code.String()})
}

// exceedsOurLimit is false of a request that was too large for the server, which is worded alike.
func (c *caller) exceedsOurLimit(message string) bool {
	return strings.Contains(message, "larger than max") &&
		strings.HasSuffix(strings.TrimSuffix(message, ")"), " "+strconv.FormatInt(c.maxBody, 10))
}

// A rawCodec leaves messages as their bytes.
type rawCodec struct{}

func (rawCodec) Marshal(v any) ([]byte, error) { return v.([]byte), nil }
func (rawCodec) Name() string                  { return "proto" }

func (rawCodec) Unmarshal(data []byte, v any) error {
	*v.(*[]byte) = data
	return nil
}
