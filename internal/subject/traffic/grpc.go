package traffic

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"
)

// maxChannels bounds the connections. Further callers share them, as gRPC's clients do.
const maxChannels = 64

// A Schema says where gRPC methods are described: in the files given, or else
// through the server's reflection.
type Schema struct{ Protos, Protosets, Includes []string }

// A Channels holds the connections of a gRPC target.
type Channels struct {
	conns    []*grpc.ClientConn
	dialed   int
	methods  []string
	requests [][]byte
	header   metadata.MD
	options  []grpc.CallOption
	// dialErr is why connecting last failed; gRPC reports only "unavailable".
	dialErr atomic.Pointer[error]
}

// GRPC checks a call and its JSON body against the method's description.
func (t Transport) GRPC(ctx context.Context, targets []Target, from Schema) (c *Channels, err error) {
	target := targets[0]
	c = &Channels{header: metadata.MD{}}
	c.options = []grpc.CallOption{grpc.ForceCodec(rawCodec{}), grpc.MaxCallRecvMsgSize(int(t.MaxBody))}
	security := insecure.NewCredentials()
	if target.URL.Scheme == "grpcs" {
		security = credentials.NewTLS(t.TLS)
	}
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(security), grpc.WithDisableRetry(), grpc.WithContextDialer(c.dial),
		grpc.WithUserAgent("contend"),
	}
	for name, values := range target.Header {
		if name == "Host" {
			options = append(options, grpc.WithAuthority(values[0]))
		} else {
			c.header.Append(name, values...)
		}
	}
	// A channel connects only once it is used.
	for range maxChannels {
		conn, err := grpc.NewClient("passthrough:///"+target.URL.Host, options...)
		if err != nil {
			c.Close()
			return nil, err
		}
		c.conns = append(c.conns, conn)
	}
	for _, t := range targets {
		if err := c.prepare(metadata.NewOutgoingContext(ctx, c.header), from, t); err != nil {
			c.Close()
			return nil, err
		}
	}
	return c, nil
}

func (c *Channels) dial(ctx context.Context, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	c.dialErr.Store(&err)
	return conn, err
}

func (c *Channels) prepare(ctx context.Context, from Schema, t Target) error {
	body := t.Body
	method, files, err := from.describe(ctx, c.conns[0], t.URL.Path)
	if err != nil {
		return err
	}
	message := dynamicpb.NewMessage(method.Input())
	if len(body) > 0 {
		decoder := protojson.UnmarshalOptions{Resolver: dynamicpb.NewTypes(files)}
		if err := decoder.Unmarshal(body, message); err != nil {
			return fmt.Errorf("--body is not a %s: %w", method.Input().FullName(), err)
		}
	}
	c.methods = append(c.methods, fmt.Sprintf("/%s/%s", method.Parent().FullName(), method.Name()))
	request, err := proto.Marshal(message)
	c.requests = append(c.requests, request)
	return err
}

// Dial returns the next client.
func (c *Channels) Dial() Client {
	c.dialed++
	return &caller{c, c.conns[(c.dialed-1)%len(c.conns)]}
}

// Close ends the connections.
func (c *Channels) Close() {
	for _, conn := range c.conns {
		_ = conn.Close()
	}
}

type caller struct {
	channels *Channels
	conn     *grpc.ClientConn
}

func (c *caller) Connect(ctx context.Context) {
	c.conn.Connect()
	for state := c.conn.GetState(); state < connectivity.Ready && c.conn.WaitForStateChange(ctx, state); {
		state = c.conn.GetState()
	}
}

// Close has nothing to do: a call ends with its context.
func (*caller) Close() {}

func (c *caller) Do(ctx context.Context, target int, deadline time.Time) Outcome {
	ctx, cancel := context.WithDeadline(metadata.NewOutgoingContext(ctx, c.channels.header), deadline)
	defer cancel()
	err := c.conn.Invoke(ctx, c.channels.methods[target], c.channels.requests[target], nil, c.channels.options...)
	switch code, dialErr := status.Code(err), c.channels.dialErr.Load(); {
	case code == codes.OK:
		return Outcome{Status: code.String()}
	case code == codes.DeadlineExceeded || !time.Now().Before(deadline):
		return Outcome{Failure: Timeout}
	case code == codes.Unavailable && dialErr != nil && *dialErr != nil:
		return failed(*dialErr)
	case code == codes.Unavailable && strings.Contains(err.Error(), "handshake"):
		return Outcome{Failure: TLS}
	case code == codes.ResourceExhausted && strings.Contains(err.Error(), "received message larger"):
		return Outcome{Failure: BodyTooLarge}
	default:
		return Outcome{Status: code.String(), Failure: "grpc-" + code.String()}
	}
}

// A rawCodec sends bytes that were encoded once, and does not decode replies.
type rawCodec struct{}

func (rawCodec) Marshal(v any) ([]byte, error) { return v.([]byte), nil }
func (rawCodec) Unmarshal([]byte, any) error   { return nil }
func (rawCodec) Name() string                  { return "proto" }
