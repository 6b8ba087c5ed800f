package main

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"
)

// These handlers time each of their steps. /timed, beside pprof, gives the shares that an account should show.

func init() {
	httpCases["timed-steps"] = func(e *env) http.Handler {
		file := e.create("journal", 0)
		return route(func(w http.ResponseWriter, r *http.Request) {
			timed("running", func() { compute(time.Millisecond) })
			timed("sleep", func() { time.Sleep(3 * time.Millisecond) })
			timed("downstream", func() { getJSON(r.Context(), e.client, e.url(4*time.Millisecond)) })
			timed("files", func() { file.WriteString("entry\n"); file.Sync() })
			reply(w, "done", nil)
		})
	}
	httpCases["timed-fanout"] = func(e *env) http.Handler {
		db, rdb := e.openDB(100, 100), e.openRedis(100)
		return http.TimeoutHandler(route(func(w http.ResponseWriter, r *http.Request) {
			timed("downstream", func() {
				var group errgroup.Group
				group.Go(func() error { return db.QueryRow("SELECT 1 -- 6ms").Scan(new(string)) })
				group.Go(func() error { return rdb.Get(r.Context(), "key:4ms").Err() })
				group.Go(func() error { time.Sleep(time.Millisecond); return nil })
				group.Wait()
			})
			timed("running", func() {
				done := make(chan struct{})
				go func() { compute(2 * time.Millisecond); close(done) }()
				<-done
			})
			timed("sleep", func() { <-time.After(3 * time.Millisecond) })
			reply(w, "done", nil)
		}), 5*time.Second, "")
	}
	httpCases["timed-queues"] = func(e *env) http.Handler {
		var mu sync.Mutex
		slots := make(chan struct{}, 6)
		return route(func(w http.ResponseWriter, r *http.Request) {
			timed("pools", func() { slots <- struct{}{} })
			timed("locks", mu.Lock)
			timed("sleep", func() { time.Sleep(2 * time.Millisecond) })
			mu.Unlock()
			timed("downstream", func() { getJSON(r.Context(), e.client, e.url(4*time.Millisecond)) })
			<-slots
			reply(w, "done", nil)
		})
	}
	grpcCases["timed-grpc"] = func(e *env) grpc_health_v1.HealthServer {
		return timedRelay{next: grpc_health_v1.NewHealthClient(must(grpc.NewClient(e.rpcAddr, plaintext)))}
	}
	grpcCases["timed-workers"] = func(e *env) grpc_health_v1.HealthServer {
		e.grpcOptions = append(e.grpcOptions, grpc.NumStreamWorkers(8))
		return grpcCases["timed-grpc"](e)
	}
	http.HandleFunc("/timed", func(w http.ResponseWriter, _ *http.Request) {
		timedMu.Lock()
		defer timedMu.Unlock()
		var total time.Duration
		for _, spent := range timedParts {
			total += spent
		}
		shares := map[string]float64{}
		for part, spent := range timedParts {
			shares[part] = float64(spent) / float64(total)
		}
		json.NewEncoder(w).Encode(shares)
	})
}

var (
	timedMu    sync.Mutex
	timedParts = map[string]time.Duration{}
)

func timed(part string, step func()) {
	start := time.Now()
	step()
	spent := time.Since(start)
	timedMu.Lock()
	defer timedMu.Unlock()
	timedParts[part] += spent
}

func compute(d time.Duration) {
	for start := time.Now(); time.Since(start) < d; {
	}
}

type timedRelay struct {
	grpc_health_v1.UnimplementedHealthServer
	next grpc_health_v1.HealthClient
}

func (t timedRelay) Check(ctx context.Context, _ *grpc_health_v1.HealthCheckRequest) (resp *grpc_health_v1.HealthCheckResponse, err error) {
	timed("running", func() { compute(1500 * time.Microsecond) })
	timed("downstream", func() { resp, err = t.next.Check(ctx, &grpc_health_v1.HealthCheckRequest{Service: "5ms"}) })
	timed("sleep", func() { time.Sleep(2 * time.Millisecond) })
	return resp, err
}
