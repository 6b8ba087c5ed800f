// Package backend stands in for what the services call: an HTTP API, two databases, Redis and a gRPC service.
// Each call says how long it is to take.
package backend

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"
)

const body = `{"id": 7, "name": "kettle", "price": 24.5, "tags": ["kitchen", "steel"]}`

// Start returns the addresses of the five.
func Start() string {
	var addrs []string
	listen := func() net.Listener {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			panic(err)
		}
		addrs = append(addrs, l.Addr().String())
		return l
	}
	go http.Serve(listen(), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		take(r.FormValue("takes"))
		if r.FormValue("missing") != "" {
			w.WriteHeader(http.StatusNotFound)
		}
		io.WriteString(w, body)
	}))
	go accept(listen(), serveSQL)
	go accept(listen(), serveRedis)
	server := grpc.NewServer()
	grpc_health_v1.RegisterHealthServer(server, checker{})
	go server.Serve(listen())
	go accept(listen(), servePostgres)
	return strings.Join(addrs, " ")
}

// take sleeps for the duration with which a text ends, if it does.
func take(text string) {
	d, _ := time.ParseDuration(text[strings.LastIndexAny(text, " :")+1:])
	time.Sleep(d)
}

func accept(l net.Listener, serve func(*bufio.Reader, io.Writer)) {
	for {
		conn, err := l.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			serve(bufio.NewReader(conn), conn)
		}()
	}
}

func serveSQL(in *bufio.Reader, out io.Writer) {
	for lines := bufio.NewScanner(in); lines.Scan(); {
		take(lines.Text())
		io.WriteString(out, "kettle\n")
	}
}

var (
	mu      sync.Mutex
	expires = map[string]time.Time{}
)

// serveRedis has every key but those that begin with "cache:", which must be set, with PX.
func serveRedis(in *bufio.Reader, out io.Writer) {
	const value = "$6\r\nkettle\r\n"
	for lines := bufio.NewScanner(in); lines.Scan(); {
		count, _ := strconv.Atoi(lines.Text()[1:])
		var args []string
		for range count {
			lines.Scan()
			lines.Scan()
			args = append(args, lines.Text())
		}
		answer := "-ERR unknown command\r\n"
		switch strings.ToLower(args[0]) {
		case "get":
			take(args[1])
			mu.Lock()
			if answer = value; strings.HasPrefix(args[1], "cache:") && time.Now().After(expires[args[1]]) {
				answer = "$-1\r\n"
			}
			mu.Unlock()
		case "mget":
			take(args[1])
			answer = fmt.Sprintf("*%d\r\n%s", count-1, strings.Repeat(value, count-1))
		case "set":
			millis, _ := strconv.Atoi(args[len(args)-1])
			mu.Lock()
			expires[args[1]], answer = time.Now().Add(time.Duration(millis)*time.Millisecond), "+OK\r\n"
			mu.Unlock()
		}
		io.WriteString(out, answer)
	}
}

type checker struct {
	grpc_health_v1.UnimplementedHealthServer
}

func (checker) Check(_ context.Context, req *grpc_health_v1.HealthCheckRequest) (*grpc_health_v1.HealthCheckResponse, error) {
	take(req.Service)
	return &grpc_health_v1.HealthCheckResponse{Status: grpc_health_v1.HealthCheckResponse_SERVING}, nil
}
