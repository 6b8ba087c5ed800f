// Services is a corpus of small services whose fault is known, each with a healthy twin. cases.txt lists them.
//
//	services -backend                       serves what they call, and prints its addresses
//	services -case NAME [-healthy] ADDRS…   serves one case, and prints its own and its pprof's address
//
// Both end when their standard input does.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	_ "net/http/pprof"
	"os"
	"runtime"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"services/backend"
)

// A case returns an http.Handler, or a gRPC service.
var (
	httpCases = map[string]func(*env) http.Handler{}
	grpcCases = map[string]func(*env) grpc_health_v1.HealthServer{}
)

func main() {
	isBackend := flag.Bool("backend", false, "serve what the cases call")
	name := flag.String("case", "", "the case to serve")
	healthy := flag.Bool("healthy", false, "serve its healthy twin")
	flag.Parse()
	if *isBackend {
		fmt.Println(backend.Start())
	} else {
		dir := must(os.MkdirTemp("", "services-"))
		defer os.RemoveAll(dir)
		serve(*name, newEnv(*healthy, dir, flag.Args()))
	}
	io.Copy(io.Discard, os.Stdin)
}

func serve(name string, e *env) {
	runtime.SetMutexProfileFraction(100)
	runtime.SetBlockProfileRate(1_000_000)
	slog.SetDefault(slog.New(slog.NewJSONHandler(e.create("access.log", 0), nil)))
	public, admin := must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("tcp", "127.0.0.1:0"))
	switch {
	case httpCases[name] != nil:
		server := &http.Server{Handler: recovering(logging(identifying(httpCases[name](e)))), Protocols: new(http.Protocols)}
		server.Protocols.SetHTTP1(true)
		server.Protocols.SetUnencryptedHTTP2(true)
		go server.Serve(public)
	case grpcCases[name] != nil:
		service := grpcCases[name](e)
		server := grpc.NewServer(append(e.grpcOptions, grpc.UnaryInterceptor(logCall))...)
		grpc_health_v1.RegisterHealthServer(server, service)
		reflection.Register(server)
		go server.Serve(public)
	default:
		log.Fatalf("there is no case %q", name)
	}
	http.Handle("/metrics", promhttp.Handler())
	go http.Serve(admin, nil)
	fmt.Println(public.Addr(), admin.Addr())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
