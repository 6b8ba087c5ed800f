package evidence

import (
	"slices"
	"strings"
)

// This file holds what is known of net/http, gRPC and database/sql by name. The rest is read from behavior.

const (
	grpcPackage = "google.golang.org/grpc."
	http1Loop   = "net/http.(*conn).serve"
	grpcWorker  = grpcPackage + "(*Server).serverWorker"
	bodyReader  = "net/http.(*persistConn).readLoop"
)

// http2Names gives one name to the functions of HTTP/2, whose code has had three homes.
var http2Names = strings.NewReplacer(
	"net/http.(*http2", "http2.(*", "net/http.http2", "http2.",
	"golang.org/x/net/http2.", "http2.", "net/http/internal/http2.", "http2.",
)

// find is like Index, with HTTP/2's functions named as in package http2.
func (s Stack) find(prefixes ...string) int {
	return slices.IndexFunc(s, func(f Frame) bool {
		if strings.Contains(f.Func, "http2") {
			f.Func = http2Names.Replace(f.Func)
		}
		return HasPrefix(f.Func, prefixes...)
	})
}

// A phase says where a stack stands in a server's loop.
type phase uint8

const (
	unknownPhase phase = iota
	// betweenRequests and inRequest are those of a goroutine that serves one request after another.
	betweenRequests
	inRequest
	// wholeRequest is that of a goroutine that lives for one request.
	wholeRequest
)

func (s Stack) phase() phase {
	entry := s[max(len(s)-1, 0):]
	switch {
	case entry.find("http2.(*serverConn).runHandler", grpcPackage+"(*Server).serveStreams.") >= 0:
		return wholeRequest
	case entry.Entry().Func == grpcWorker && s.Caller() == len(s)-1:
		return betweenRequests
	case entry.Entry().Func == grpcWorker:
		return inRequest
	case entry.Entry().Func != http1Loop || len(s) == 1:
		return unknownPhase
	}
	switch step := s[len(s)-2].Func; {
	case HasPrefix(step, "net/http.serverHandler.ServeHTTP", "net/http.(*connReader).startBackgroundRead"):
		return inRequest
	case step == "net/http.(*response).finishRequest" && s.Has("bufio.(*Writer).Flush"):
		return inRequest
	case HasPrefix(step, "bufio.(*Reader).Peek", "net/http.(*conn).readRequest", "crypto/tls.", http1Loop+".func"),
		s.Has("net/http.(*connReader).abortPendingRead"):
		return betweenRequests
	}
	return unknownPhase
}

// InHandler reports whether the stack is that of a server's goroutine while it handles a request.
func (s Stack) InHandler() bool {
	phase := s.phase()
	return (phase == inRequest || phase == wholeRequest) && !s.isSideRequest()
}

// ReadsRequest reports whether the stack is that of net/http parsing a request.
func (s Stack) ReadsRequest() bool {
	return s.Has("net/http.(*conn).readRequest") && !s.Has("net/http.newBufio")
}

// isSideRequest is true of monitoring, and of a handler that has taken the connection over for good.
func (s Stack) isSideRequest() bool {
	return s.find("net/http/pprof.", "expvar.", "github.com/prometheus/client_golang/prometheus/promhttp.HandlerFor",
		"net/http.(*response).Hijack", "http2.(*serverConn).serve", "google.golang.org/grpc/reflection") >= 0
}

// KeepsConnection reports whether the stack is that of a goroutine which a library keeps for each open
// connection. Those come and go with the connections, however many requests there are.
func (s Stack) KeepsConnection() bool {
	if s.InHandler() || s.AwaitsBody() {
		return false
	}
	return s.find(http1Loop, "net/http.(*connReader).backgroundRead", "net/http.(*persistConn).readLoop",
		"net/http.(*persistConn).writeLoop", "http2.(*serverConn).", "http2.(*ClientConn).readLoop",
		"google.golang.org/grpc/internal/transport.(*http2Server).", grpcWorker,
		"google.golang.org/grpc/internal/transport.NewServerTransport") >= 0
}

// AwaitsBody reports whether the stack is that of net/http waiting for its caller to finish a response's body.
func (s Stack) AwaitsBody() bool {
	caller := s.Caller()
	return caller >= 0 && s[caller].Func == bodyReader
}

// inDialer reports whether the stack is that of a goroutine which a client library started in order to connect.
func (s Stack) inDialer() bool {
	entry := s[max(len(s)-1, 0):]
	return entry.Has("net/http.(*Transport).", grpcPackage, "github.com/jackc/puddle", "github.com/redis/go-redis") &&
		s.phase() == unknownPhase
}

// opensDriver reports whether database/sql is having its driver make a connection.
func (s Stack) opensDriver() bool {
	at := s.Index("database/sql.(*DB).conn")
	return at > 0 && strings.HasSuffix(s[at-1].Func, ".Connect")
}

// The frames that say which way a wait for the network goes.
var (
	toClient = []string{
		"net/http.(*connReader).", "net/http.checkConnErrorWriter.", "net/http.(*response).ReadFrom",
		"http2.(*responseWriter", "http2.(*requestBody).", grpcPackage + "(*serverStream).",
		grpcPackage + "(*Server).sendResponse", "google.golang.org/grpc/internal/transport.(*ServerStream).",
	}
	toDownstream = []string{
		"net/http.(*persistConn).", "net/http.(*Transport).", "net/http.(*bodyEOFSignal).", "http2.(*ClientConn).",
		"http2.(*Transport).", "http2.transportResponseBody.", grpcPackage + "(*clientStream).",
		grpcPackage + "(*csAttempt).", grpcPackage + "newClientStream", "database/sql.", "net/rpc.(*Client).",
		"net.(*Dialer).", "net.(*Resolver).", "os/exec.", "os.(*Process).Wait",
	}
)

// peer returns InClient or InDownstream if a library's frames say whom the stack waits for, and else InOther.
func (s Stack) peer() Part {
	client, downstream := s.find(toClient...), s.find(toDownstream...)
	switch {
	case downstream >= 0 && (client < 0 || downstream < client):
		return InDownstream
	case client >= 0 || s.Has(grpcPackage+"recvAndDecompress"):
		return InClient
	}
	return InOther
}

// A Pool is a kind of bounded resource.
type Pool string

// The pools that are known by name.
const (
	SQLPool   Pool = "database/sql"
	PgxPool   Pool = "pgxpool"
	RedisPool Pool = "Redis"
	HTTPPool  Pool = "net/http"
	Semaphore Pool = "semaphore"
)

// Pool names the library in whose queue the stack waits, or is empty. One in HTTPPool may instead be dialling.
func (s Stack) Pool() Pool {
	caller := s.Caller()
	if caller < 0 {
		return ""
	}
	switch name := s[caller].Func; {
	case name == "database/sql.(*DB).conn":
		return SQLPool
	case name == "net/http.(*Transport).getConn":
		return HTTPPool
	case strings.Contains(name, "redis") && slices.ContainsFunc(s, func(f Frame) bool {
		return strings.HasSuffix(f.Func, "Pool).waitTurn") || strings.HasSuffix(f.Func, "Pool).waitVacantConn")
	}):
		return RedisPool
	case name != "golang.org/x/sync/semaphore.(*Weighted).Acquire":
		return ""
	case s.Has("github.com/jackc/puddle"):
		return PgxPool
	}
	return Semaphore
}

// Calling cuts a stack down to the user's call: it starts at the innermost line of theirs outside any client.
// A driver, a RoundTripper or generated code may be theirs too, but is the same for every call.
func (s Stack) Calling() Stack {
	outside := s
	for i, f := range s {
		if HasPrefix(f.Func, "database/sql.", "net/http.(*Client).", grpcPackage+"(*ClientConn).Invoke") ||
			strings.HasSuffix(f.File, ".pb.go") && strings.Contains(f.Func, "Client).") {
			outside = s[i+1:]
		}
	}
	if at := outside.SiteIndex(); at >= 0 {
		return outside[at:]
	}
	return s[max(s.SiteIndex(), 0):]
}

// HasOwn reports whether any frame is the user's.
func (s Stack) HasOwn() bool {
	return slices.ContainsFunc(s, func(f Frame) bool { return f.Origin == Own })
}

// handlers lists the user's functions that a router or a server called, the outermost first.
// All but the last are middleware.
func (s Stack) handlers() (all []Frame) {
	for i := len(s) - 2; i >= 0; i-- {
		if s[i].Origin == Own && !strings.HasSuffix(s[i].File, ".pb.go") && dispatches(s[i+1]) {
			all = append(all, s[i])
		}
	}
	return all
}

func dispatches(f Frame) bool {
	return f.Origin != Own && strings.HasSuffix(f.Func, ".ServeHTTP") ||
		HasPrefix(f.Func, "github.com/gin-gonic/gin.(*Context).Next", "github.com/labstack/echo") ||
		strings.HasSuffix(f.File, ".pb.go") && strings.Contains(f.Func, "_Handler") ||
		HasPrefix(f.Func, grpcPackage+"(*Server).process")
}
