package main

import (
	"bufio"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"time"

	"google.golang.org/grpc/health/grpc_health_v1"
)

func init() {
	httpCases["audit"] = func(e *env) http.Handler {
		a := &auditLog{file: e.create("audit.log", 0)}
		a.buffer = bufio.NewWriterSize(a.file, 1<<20)
		if e.healthy {
			go a.syncOften()
		}
		record := pick(e, a.Record, a.Buffer)
		return route(func(w http.ResponseWriter, r *http.Request) {
			reply(w, "done", record(fmt.Sprint("request ", requestID(r.Context()))))
		})
	}
	grpcCases["synclog"] = func(e *env) grpc_health_v1.HealthServer {
		file := e.create("events.log", pick(e, os.O_SYNC, 0))
		return &payments{log: slog.New(slog.NewTextHandler(file, nil))}
	}
}

type auditLog struct {
	mu     sync.Mutex
	file   *os.File
	buffer *bufio.Writer
}

func (a *auditLog) Record(event string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, err := fmt.Fprintln(a.file, event); err != nil {
		return err
	}
	return a.file.Sync()
}

func (a *auditLog) Buffer(event string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	_, err := fmt.Fprintln(a.buffer, event)
	return err
}

func (a *auditLog) syncOften() {
	for range time.Tick(100 * time.Millisecond) {
		a.mu.Lock()
		a.buffer.Flush()
		a.mu.Unlock()
		a.file.Sync()
	}
}

type payments struct {
	grpc_health_v1.UnimplementedHealthServer
	log *slog.Logger
}

func (p *payments) Check(ctx context.Context, _ *grpc_health_v1.HealthCheckRequest) (*grpc_health_v1.HealthCheckResponse, error) {
	p.log.InfoContext(ctx, "payment accepted", "id", requestID(ctx), "cents", 2450)
	return &grpc_health_v1.HealthCheckResponse{}, nil
}
