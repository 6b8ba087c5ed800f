package traffic

import (
	"bytes"
	"compress/flate"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/valyala/fasthttp"
)

func TestBodiesAreCheckedHoweverTheyAreSent(t *testing.T) {
	// The telling word comes late, and across the edge of a buffer or a chunk.
	text := []byte(strings.Repeat(" ", 2*readBuffer-3) + `{"error": "expired"}`)
	var bare bytes.Buffer
	deflater, _ := flate.NewWriter(&bare, flate.BestSpeed)
	_, _ = deflater.Write(text)
	_ = deflater.Close()
	bodies := map[string][]byte{
		"": text, "identity": text, "gzip": fasthttp.AppendGzipBytes(nil, text),
		"deflate": fasthttp.AppendDeflateBytes(nil, text), "Deflate": bare.Bytes(),
		"br": fasthttp.AppendBrotliBytes(nil, text), "zstd": fasthttp.AppendZstdBytes(nil, text),
		"gzip, br": fasthttp.AppendBrotliBytes(nil, fasthttp.AppendGzipBytes(nil, text)),
	}
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body := bodies[r.Header.Get("Coding")]
		w.Header().Set("Content-Encoding", r.Header.Get("Coding"))
		if r.URL.Path == "/whole" {
			w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		}
		_, _ = w.Write(body[:len(body)-15])
		_ = http.NewResponseController(w).Flush()
		_, _ = w.Write(body[len(body)-15:])
	})
	for coding := range bodies {
		for _, http2 := range []bool{false, true} {
			spec := Spec{Paths: []string{"/whole", "/chunks"}, HTTP2: http2, Header: http.Header{"Coding": {coding}}}
			spec.Checks = Checks{Expect: []string{`^ +\{"error": "expired"\}$`}}
			if s := send(t, spec, address, 4); s.OK != 4 {
				t.Errorf("%q, HTTP/2 %v: %v, %v", coding, http2, s.Failures, s.Checks)
			}
			spec.Checks = Checks{Reject: []string{"nothing", `"error"`}}
			if s := send(t, spec, address, 2); s.Failures[Check] != 2 || s.Checks["--reject-body #2"] != 2 ||
				s.Statuses["200"] != 2 || s.Latency.Count() != 0 {
				t.Errorf("%q, HTTP/2 %v: %v, %v", coding, http2, s.Failures, s.Checks)
			}
		}
	}
}

func TestABodyThatCannotBeReadDoesNotPass(t *testing.T) {
	bomb := fasthttp.AppendGzipBytes(nil, make([]byte, 1<<20))
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", r.URL.Path[1:])
		_, _ = w.Write(bomb)
	})
	spec := Spec{Paths: []string{"/gzip", "/zstd", "/lzma"}, MaxBody: 100_000, Checks: Checks{Reject: []string{"x"}}}
	if s := send(t, spec, address, 3); s.Failures[BodyTooLarge] != 1 || s.Checks[checkDecoding] != 2 {
		t.Errorf("got %v, %v", s.Failures, s.Checks)
	}
}

func TestExpectedStatusesReplaceTheUsualOnes(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Path[1:])
		w.WriteHeader(status)
	})
	paths := []string{"/200", "/302", "/404", "/503"}
	for _, test := range []struct {
		checks Checks
		want   map[string]int64
	}{
		{Checks{Statuses: []string{"200"}}, map[string]int64{Check: 3}},
		{Checks{Statuses: []string{"2xx, 404", "500-503"}}, map[string]int64{Check: 1}},
		{Checks{Expect: []string{"ok"}}, map[string]int64{Check: 2, "status-404": 1, "status-503": 1}},
	} {
		for _, http2 := range []bool{false, true} {
			s := send(t, Spec{Paths: paths, Checks: test.checks, HTTP2: http2}, address, 4)
			if !maps.Equal(s.Failures, test.want) || len(s.Statuses) != 4 {
				t.Errorf("%+v: got %v, %v", test.checks, s.Failures, s.Statuses)
			}
		}
	}
	if _, err := tryOpen(t, Spec{Checks: Checks{Statuses: []string{"OK"}}}, address); err == nil {
		t.Error("a gRPC code was taken for HTTP")
	}
}
