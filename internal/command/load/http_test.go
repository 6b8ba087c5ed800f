package load

import (
	"bufio"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/subject/traffic"
)

// A counter is a server's own account of what it received.
type counter struct {
	mu   sync.Mutex
	seen map[string]int64
}

func (c *counter) add(what string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.seen == nil {
		c.seen = map[string]int64{}
	}
	c.seen[what]++
}

func (c *counter) want(t *testing.T, want map[string]int64) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if !maps.Equal(c.seen, want) {
		t.Errorf("the server received %v, want %v", c.seen, want)
	}
}

func (c *counter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	c.add(fmt.Sprintf("%s %s %s %s %s", r.Proto, r.Method, r.Host, r.URL.Path, body))
	_, _ = io.WriteString(w, "ok")
}

func try(ctx context.Context, t *testing.T, opts Options) (*result.Load, error) {
	t.Helper()
	opts.Store = (store.Store{Dir: t.TempDir()})
	if opts.Timeout == 0 {
		opts.Timeout = time.Minute
	}
	return Run(ctx, opts)
}

func run(t *testing.T, opts Options) *result.Load {
	t.Helper()
	res, err := try(t.Context(), t, opts)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEveryProtocolSendsExactlyWhatIsAsked(t *testing.T) {
	for _, secure := range []bool{false, true} {
		for _, proto := range []string{"HTTP/1.1", "HTTP/2.0"} {
			for _, rate := range []float64{0, 5000} {
				c := &counter{}
				server := httptest.NewUnstartedServer(c)
				opts := Options{
					Requests: 100, Rate: rate, Spec: traffic.Spec{
						Bodies: []string{"hello"}, HTTP2: proto == "HTTP/2.0", Header: http.Header{"Host": {"example.com"}},
					},
				}
				if secure {
					server.EnableHTTP2 = opts.HTTP2
					server.StartTLS()
					opts.TLS.CACert = write(t, "ca.pem",
						string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
				} else {
					server.Config.Protocols = new(http.Protocols)
					server.Config.Protocols.SetHTTP1(true)
					server.Config.Protocols.SetUnencryptedHTTP2(true)
					server.Start()
				}
				opts.URLs = []string{server.URL + "/a"}
				if step := run(t, opts).Steps[0]; step.Requests != 100 || step.OK != 100 ||
					step.Statuses["200"] != 100 {
					t.Errorf("%s %s at rate %v: %+v", server.URL, proto, rate, step)
				}
				server.Close()
				c.want(t, map[string]int64{proto + " POST example.com /a hello": 100})
			}
		}
	}
}

// rawServer answers each request with whatever reply writes, and hangs up if that returns false.
func rawServer(t *testing.T, reply func(io.Writer) bool) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer func() { _ = conn.Close() }()
				for in := bufio.NewReader(conn); ; {
					if _, err := http.ReadRequest(in); err != nil || !reply(conn) {
						return
					}
				}
			}()
		}
	}()
	return "http://" + listener.Addr().String()
}

func says(text string, stays bool) func(io.Writer) bool {
	return func(w io.Writer) bool { _, err := io.WriteString(w, text); return stays && err == nil }
}

func TestRepliesAreCountedByKind(t *testing.T) {
	const ok = "HTTP/1.1 200 OK\r\n"
	endless := func(w io.Writer) bool {
		for more := says(ok+"Transfer-Encoding: chunked\r\n\r\n", true)(w); more; {
			more = says("400\r\n"+strings.Repeat("x", 1024)+"\r\n", true)(w)
		}
		return false
	}
	for name, c := range map[string]struct {
		reply func(io.Writer) bool
		kind  string
	}{
		"chunks and a trailer": {says(ok+"Transfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\nA: b\r\n\r\n", true), ""},
		"until it closes":      {says("HTTP/1.0 200 OK\r\n\r\nok", false), ""},
		"early hints":          {says("HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n", true), ""},
		"a large header":       {says(ok+"A: "+strings.Repeat("x", 40_000)+"\r\nContent-Length: 0\r\n\r\n", true), ""},
		"a redirect": {
			says("HTTP/1.1 302 Found\r\nLocation: /elsewhere\r\nContent-Length: 0\r\n\r\n", true), "",
		},
		"overloaded":      {says("HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n", true), "status-503"},
		"hangs up":        {says("", false), "reset"},
		"a cut header":    {says(ok+"Conte", false), "reset"},
		"a cut body":      {says(ok+"Content-Length: 10\r\n\r\nok", false), "reset"},
		"not HTTP":        {says("+PONG\r\n", true), "malformed"},
		"a bad length":    {says(ok+"Content-Length: many\r\n\r\n", true), "malformed"},
		"a bad chunk":     {says(ok+"Transfer-Encoding: chunked\r\n\r\nzz\r\n", true), "malformed"},
		"a huge body":     {says(ok+"Content-Length: 99999999999\r\n\r\n", true), "body-too-large"},
		"an endless body": {endless, "body-too-large"},
	} {
		res := run(t, Options{
			URLs: []string{rawServer(t, c.reply)}, Requests: 6, Connections: []int{2},
			Spec: traffic.Spec{MaxBody: 100_000},
		})
		step := res.Steps[0]
		if c.kind == "" && step.OK != 6 ||
			c.kind != "" && (step.Errors[c.kind] != 6 || step.Throughput != 0 || res.Outcome() != result.NotDone) {
			t.Errorf("%s: %d ok, errors %v", name, step.OK, step.Errors)
		}
	}
}

func TestFailuresToConnect(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(&counter{})
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.EnableHTTP2 = true
	untrusted.StartTLS()
	defer untrusted.Close()
	gone := httptest.NewServer(&counter{})
	gone.Close()
	for kind, address := range map[string]string{"tls": untrusted.URL, "refused": gone.URL} {
		for _, http2 := range []bool{false, true} {
			if res := run(t, Options{
				URLs: []string{address}, Requests: 3, Spec: traffic.Spec{HTTP2: http2},
			}); res.Steps[0].Errors[kind] != 3 || len(res.Failures) != 1 {
				t.Errorf("want %s: %v, %v", kind, res.Steps[0].Errors, res.Failures)
			}
		}
	}
}

func TestTimeoutsStayInTheTail(t *testing.T) {
	slo, _ := ParseSLO("p99=10ms,errors=100%")
	step := run(t, Options{
		URLs: []string{rawServer(t, says("", true))}, Requests: 4, SLO: slo,
		Spec: traffic.Spec{Timeout: 50 * time.Millisecond},
	}).Steps[0]
	if step.Errors["timeout"] != 4 || step.Latency.P50 < 50 || len(step.Broken) != 1 {
		t.Errorf("got %+v", step)
	}
}

func TestAnInterruptKeepsWhatWasMeasured(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	answers := 0
	address := rawServer(t, func(w io.Writer) bool {
		answers++
		if answers > 5 {
			interrupt()
			return true
		}
		return says("HTTP/1.1 204 No Content\r\n\r\n", true)(w)
	})
	res, err := try(ctx, t, Options{URLs: []string{address}, Connections: []int{1}, Requests: 100})
	if err != nil {
		t.Fatal(err)
	}
	saved, err := store.Store{}.Open(res.Folder)
	if err != nil {
		t.Fatal(err)
	}
	if step := saved.Load.Steps[0]; !saved.Load.Incomplete || step.OK != 5 || step.Errors["unfinished"] != 1 ||
		step.Requests != 6 {
		t.Errorf("got %+v", step)
	}
}

func TestWeightedTargets(t *testing.T) {
	body := write(t, "body", "new")
	for format, text := range map[string]string{
		"http": "# weight: 9\nGET URL/read\n\nPUT URL/write\nHost: b\n@" + body + "\n",
		"json": `{"method": "GET", "url": "URL/read", "weight": 9}` + "\n" +
			`{"method": "PUT", "url": "URL/write", "body": "bmV3", "header": {"Host": ["b"]}}`,
	} {
		c := &counter{}
		server := httptest.NewServer(c)
		file := write(t, "targets", "\ufeff"+strings.NewReplacer("URL", server.URL, "\n", "\r\n").Replace(text))
		spec := traffic.Spec{Targets: file, Header: http.Header{"Host": {"a"}}}
		step := run(t, Options{Spec: spec, Requests: 100}).Steps[0]
		server.Close()
		c.want(t, map[string]int64{"HTTP/1.1 GET a /read ": 90, "HTTP/1.1 PUT b /write new": 10})
		if len(step.Targets) != 2 || step.Targets[0].OK != 90 || step.Targets[1].OK != 10 {
			t.Errorf("%s: %+v", format, step.Targets)
		}
	}
}

func TestBadInputSendsNothing(t *testing.T) {
	c := &counter{}
	server := httptest.NewServer(c)
	defer server.Close()
	good := "GET " + server.URL + "\n"
	for want, opts := range map[string]Options{
		"there is no default":         {},
		"one of the schemes":          {URLs: []string{server.Listener.Addr().String()}},
		"is not from 1 to 65535":      {URLs: []string{server.URL, "http://127.0.0.1:99999"}},
		"is not a method":             {URLs: []string{server.URL}, Spec: traffic.Spec{Method: "GET /"}},
		"are for gRPC":                {URLs: []string{server.URL}, Spec: callOf("a.B/C")},
		"line 2: the URL needs":       {Spec: traffic.Spec{Targets: write(t, "t", good+"GET /path\n")}},
		"line 2: the header":          {Spec: traffic.Spec{Targets: write(t, "t", good+"=\n")}},
		"line 2: open":                {Spec: traffic.Spec{Targets: write(t, "t", good+"@missing\n")}},
		`line 2: json: unknown field`: {Spec: traffic.Spec{Targets: write(t, "t", good+`{"uri": "x"}`)}},
		"has no target after it":      {Spec: traffic.Spec{Targets: write(t, "t", good+"# weight: 2\n")}},
	} {
		if len(opts.URLs) < 2 {
			opts.Requests = 1
		}
		if _, err := try(t.Context(), t, opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	c.want(t, nil)
}

func TestALargeBodyArrivesWhole(t *testing.T) {
	c, body := &counter{}, strings.Repeat("0123456789", 2000)
	server := httptest.NewServer(c)
	spec := traffic.Spec{Bodies: []string{body}, Header: http.Header{"Host": {"a"}}}
	run(t, Options{URLs: []string{server.URL + "/a"}, Requests: 5, Spec: spec})
	server.Close()
	c.want(t, map[string]int64{"HTTP/1.1 POST a /a " + body: 5})
}
