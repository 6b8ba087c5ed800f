package traffic

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const emptyReply = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"

// serveRaw gives each connection to talk, and then closes it.
func serveRaw(t *testing.T, talk func(conn *net.TCPConn, in *bufio.Reader)) string {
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
				talk(conn.(*net.TCPConn), bufio.NewReader(conn))
			}()
		}
	}()
	return "http://" + listener.Addr().String()
}

func readHeader(in *bufio.Reader) (header string, ok bool) {
	for !strings.HasSuffix(header, "\r\n\r\n") {
		line, err := in.ReadString('\n')
		if err != nil {
			return "", false
		}
		header += line
	}
	return header, true
}

func TestHeaderNamesKeepTheirCase(t *testing.T) {
	var got inbox
	address := serveRaw(t, func(conn *net.TCPConn, in *bufio.Reader) {
		header, _ := readHeader(in)
		got.add(header)
		_, _ = io.WriteString(conn, emptyReply)
	})
	file := writeFile(t, "targets", "POST /a\nSOAPAction: x\nhost: shop\nuser-agent: me\ncontent-length: 9\n")
	send(t, Spec{Targets: file, Header: http.Header{"Soapaction": {"y"}, "X_ID": {"5"}}}, address, 1)
	const want = "POST /a HTTP/1.1\r\nHost: shop\r\nSOAPAction: x\r\nX_ID: 5\r\nuser-agent: me\r\nContent-Length: 0\r\n\r\n"
	if lines := got.take(); len(lines) != 1 || lines[0] != want {
		t.Errorf("got %q", lines)
	}
}

func TestAKeptConnectionThatWasClosedIsNoError(t *testing.T) {
	closed := make(chan struct{})
	address := serveRaw(t, func(conn *net.TCPConn, in *bufio.Reader) {
		if _, ok := readHeader(in); ok {
			_, _ = io.WriteString(conn, emptyReply)
			_ = conn.Close()
			closed <- struct{}{}
		}
	})
	for _, idle := range []time.Duration{time.Hour, -time.Hour} { // it is looked at first, or not
		if idle < 0 && runtime.GOOS != "linux" {
			continue
		}
		client := open(t, Spec{Method: http.MethodPost}, address).Dial().(*http1)
		for i := range 3 {
			if o := client.Do(t.Context(), Request{}, time.Now().Add(time.Minute)); o.Failure != "" {
				t.Fatalf("request %d after %v: %+v", i, idle, o)
			}
			<-closed
			client.conns[0].idleSince = time.Now().Add(-idle)
		}
		client.Close()
	}
}

func TestARequestThatWasReadAndDroppedIsAnErrorAndNotSentAgain(t *testing.T) {
	for name, drop := range map[string]func(*net.TCPConn){
		"close":       func(*net.TCPConn) {},
		"reset":       func(conn *net.TCPConn) { _ = conn.SetLinger(0) },
		"close, then": func(conn *net.TCPConn) { _, _ = conn.SetLinger(0), conn.CloseWrite() },
	} {
		var received atomic.Int64
		address := serveRaw(t, func(conn *net.TCPConn, in *bufio.Reader) {
			for _, ok := readHeader(in); ok; _, ok = readHeader(in) {
				if received.Add(1)%4 == 0 {
					drop(conn)
					return
				}
				_, _ = io.WriteString(conn, emptyReply)
			}
		})
		if s := send(t, Spec{}, address, 20); s.OK != 15 || s.Failures[Reset] != 5 || received.Load() != 20 {
			t.Errorf("%s: %d ok and %v, of %d received", name, s.OK, s.Failures, received.Load())
		}
	}
}

func TestARequestThatCrossesAnUnannouncedCloseIsNoError(t *testing.T) {
	for _, answers := range []int{1, 5} {
		var got inbox
		var first sync.Once
		address := serveRaw(t, func(conn *net.TCPConn, in *bufio.Reader) {
			for range answers {
				header, ok := readHeader(in)
				if !ok {
					return
				}
				got.add(strings.Fields(header)[1])
				_, _ = io.WriteString(conn, emptyReply)
			}
			// The first connection closes only once the next request has arrived.
			first.Do(func() { _, _ = conn.Read(make([]byte, 1)) })
		})
		g := open(t, Spec{Method: http.MethodPost, Template: true}, address+"/{{seq}}")
		g.Dial().(*http1).origins[0].habit.wait = time.Minute // however slow the machine is
		s := g.Run(t.Context(), Plan{Connections: 1, Requests: 20})
		seen := got.take()
		slices.Sort(seen)
		if s.OK != 20 || s.Requests != 20 || len(seen) != 20 || len(slices.Compact(seen)) != 20 {
			t.Errorf("after %d answers: %d ok and %v, and the server saw %q", answers, s.OK, s.Failures, seen)
		}
	}
}

func TestAnAnswerBeforeTheUploadEndsIsAnAnswer(t *testing.T) {
	spec := Spec{Bodies: []string{strings.Repeat("x", 16<<20)}}
	for reply, hangsUp := range map[string]bool{
		"HTTP/1.1 413 Too Large\r\nConnection: close\r\nContent-Length: 0\r\n\r\n": true,
		"HTTP/1.0 413 Too Large\r\n\r\nno":                                         true,
		"HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n":                      false,
	} {
		address := serveRaw(t, func(conn *net.TCPConn, in *bufio.Reader) {
			readHeader(in)
			_, _ = io.WriteString(conn, reply)
			if !hangsUp {
				<-t.Context().Done()
			}
		})
		if s := send(t, spec, address, 2); s.Failures["status-413"] != 2 {
			t.Errorf("%q: got %v", reply, s.Failures)
		}
	}
	spec.HTTP2 = true
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusRequestEntityTooLarge) })
	if s := send(t, spec, address, 2); s.Failures["status-413"] != 2 {
		t.Errorf("HTTP/2: got %v", s.Failures)
	}
}

func TestTheFirstByteIsTimedApart(t *testing.T) {
	const pause = 20 * time.Millisecond
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_ = http.NewResponseController(w).Flush()
		time.Sleep(pause)
	})
	for _, http2 := range []bool{false, true} {
		s := send(t, Spec{HTTP2: http2}, address, 5)
		first, whole := s.FirstByte.Quantile(0.2), s.Latency.Quantile(0.2)
		if s.FirstByte.Count() != 5 || whole < pause || first >= whole {
			t.Errorf("HTTP/2 %v: the first byte took %v, and all %v", http2, first, whole)
		}
	}
}

func serveTLS(t *testing.T, config *tls.Config, handler http.Handler) *httptest.Server {
	t.Helper()
	server := httptest.NewUnstartedServer(handler)
	server.TLS, server.Config.ErrorLog = config, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

func TestHTTP2NeverFallsBack(t *testing.T) {
	var got inbox
	for _, offered := range [][]string{{}, {"http/1.1"}} {
		address := serveTLS(t, &tls.Config{NextProtos: offered}, &got).URL
		s := send(t, Spec{HTTP2: true, TLS: TLSOptions{Insecure: true}}, address, 2)
		if lines := got.take(); s.Failures[NoHTTP2] != 2 || len(lines) > 0 {
			t.Errorf("offered %q: got %v, and the server %q", offered, s.Failures, lines)
		}
	}
}

func TestAClientCertificateIsShown(t *testing.T) {
	config := &tls.Config{ClientAuth: tls.RequireAnyClientCert, NextProtos: []string{"h2", "http/1.1"}}
	server := serveTLS(t, config, &inbox{})
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	certText := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	keyText := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	cert := writeFile(t, "cert.pem", certText)
	for options, want := range map[TLSOptions]int64{
		{CACert: cert}: 0,
		{CACert: cert, Cert: cert, Key: writeFile(t, "key.pem", keyText)}: 2,
		{CACert: cert, Cert: writeFile(t, "both.pem", keyText+certText)}:  2,
	} {
		for _, http2 := range []bool{false, true} {
			if s := send(t, Spec{TLS: options, HTTP2: http2}, server.URL, 2); s.OK != want {
				t.Errorf("%+v, HTTP/2 %v: got %v", options, http2, s.Failures)
			}
		}
	}
}
