package traffic

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func tryOpen(t *testing.T, spec Spec, address string) (*Generator, error) {
	t.Helper()
	spec.Timeout = time.Minute
	w, err := spec.Prepare(1)
	if err != nil {
		return nil, err
	}
	g, err := w.Open(t.Context(), address)
	if err == nil {
		t.Cleanup(g.Close)
	}
	return g, err
}

func open(t *testing.T, spec Spec, address string) *Generator {
	t.Helper()
	g, err := tryOpen(t, spec, address)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// send sends requests one after the other.
func send(t *testing.T, spec Spec, address string, requests int64) *Stats {
	t.Helper()
	return open(t, spec, address).Run(t.Context(), Plan{Connections: 1, Requests: requests})
}

// serve speaks HTTP/1.1, and HTTP/2 in the clear.
func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewUnstartedServer(handler)
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}

// An inbox is a server's own account of what it received.
type inbox struct {
	mu    sync.Mutex
	lines []string
}

func (b *inbox) add(line string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lines = append(b.lines, line)
}

func (b *inbox) take() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	lines := b.lines
	b.lines = nil
	return lines
}

func (b *inbox) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	b.add(fmt.Sprintf("%s|%s|%s|%s", r.URL.Path, r.URL.Query().Get("q"), r.Header.Get("X-User"), body))
}

func TestTemplatesReachTheServerAsWritten(t *testing.T) {
	var got inbox
	address := serve(t, got.ServeHTTP) + "/u/{{csv name}}?q={{csv name}}&n={{rand 1 5}}"
	for _, http2 := range []bool{false, true} {
		stats := send(t, Spec{
			HTTP2: http2, CSV: writeFile(t, "users.csv", "name\nann\n\"b?&/\"\"é\"\n"),
			Header: http.Header{"x-user": {"{{csv name}}"}}, Bodies: []string{`{"n":{{seq 9}},"name":"{{csv name}}"}`},
		}, address, 3)
		want := []string{
			`/u/ann|ann|ann|{"n":9,"name":"ann"}`,
			`/u/b?&/"é|b?&/"é|b?&/"é|{"n":10,"name":"b?&/\"é"}`,
			`/u/ann|ann|ann|{"n":11,"name":"ann"}`,
		}
		if lines := got.take(); !slices.Equal(lines, want) || stats.OK != 3 {
			t.Errorf("HTTP/2 %v: got %q", http2, lines)
		}
	}
}

func TestShardsAndStepsShareNoNumber(t *testing.T) {
	var got inbox
	address := serve(t, got.ServeHTTP) + "/{{seq}}?q={{uuid}}"
	send(t, Spec{Template: true}, address, 60)
	whole := got.take()
	for part := range int64(3) {
		g := open(t, Spec{Template: true}, address)
		g.Run(t.Context(), Plan{Connections: 4, Requests: 10, Part: part, Parts: 3})
		g.Run(t.Context(), Plan{Connections: 4, Requests: 10, Rate: 10_000, Part: part, Parts: 3})
	}
	parts := got.take()
	slices.Sort(whole)
	slices.Sort(parts)
	if !slices.Equal(parts, whole) || len(slices.Compact(parts)) != 60 {
		t.Errorf("the shards sent %q, and one generator %q", parts, whole)
	}
}

func TestEachTargetGetsEveryRow(t *testing.T) {
	var got inbox
	spec := Spec{Paths: []string{"/a/{{csv id}}", "b/{{csv id}}"}, CSV: writeFile(t, "ids.csv", "id\n1\n2\n")}
	send(t, spec, serve(t, got.ServeHTTP), 4)
	if lines := got.take(); !slices.Equal(lines, []string{"/a/1|||", "/b/1|||", "/a/2|||", "/b/2|||"}) {
		t.Errorf("got %q", lines)
	}
}

func TestWithoutTheFlagAPlaceholderIsTextAndAWarning(t *testing.T) {
	var got inbox
	w, err := Spec{Bodies: []string{"{{seq}}"}}.Prepare(1)
	if err != nil {
		t.Fatal(err)
	}
	g, err := w.Open(t.Context(), serve(t, got.ServeHTTP))
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	g.Run(t.Context(), Plan{Connections: 1, Requests: 1})
	if lines := got.take(); !slices.Equal(lines, []string{"/|||{{seq}}"}) || len(w.Warnings()) != 1 {
		t.Errorf("got %q, and the warnings %q", lines, w.Warnings())
	}
}

func TestFaultsAreFoundWithoutAServer(t *testing.T) {
	body := writeFile(t, "order.json", "\ufeff{\r\n\"id\": {{sek}}}")
	targets := func(text string) Spec { return Spec{Template: true, Targets: writeFile(t, "targets", text)} }
	for want, spec := range map[string]Spec{
		"order.json: line 2: {{sek}}":       targets("POST /a\n@" + body),
		"targets: line 2: {{rand 1}}":       targets("GET /a\nGET /{{rand 1}}"),
		"targets: line 3: a {{ has no }}":   targets("GET /a\nA: b\nC: {{seq"),
		"line 1: a placeholder can stand":   targets("GET http://{{seq}}/"),
		"--path: a {{ has no }}":            {Template: true, Paths: []string{"/{{seq"}},
		"--body: line 1 is not UTF-8":       {Template: true, Bodies: []string{"caf\xe9 {{seq}}"}},
		"the header A: {{csv a}}: there":    {Template: true, Header: http.Header{"A": {"{{csv a}}"}}},
		"3 bodies do not pair up":           {Calls: []string{"a.B/C", "a.B/D"}, Bodies: []string{"1", "2", "3"}},
		`--expect-status: "20" is not`:      {Checks: Checks{Statuses: []string{"200,20"}}},
		"--reject-body #2: error parsing":   {Checks: Checks{Reject: []string{"a", "("}}},
		"--expect-body is empty":            {Checks: Checks{Expect: []string{""}}},
		"--key needs its certificate":       {TLS: TLSOptions{Key: body}},
		"order.json holds no private key; ": {TLS: TLSOptions{Cert: body}},
	} {
		if _, err := spec.Prepare(1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
