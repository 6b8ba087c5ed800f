package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	pb "google.golang.org/grpc/health/grpc_health_v1"
)

func init() {
	httpCases["receipts"] = func(e *env) http.Handler {
		unsaved := make(chan product, 1)
		go func() {
			for p := range unsaved {
				saveReceipt(e.dir, p)
				time.Sleep(100 * time.Millisecond)
			}
		}()
		return route(func(w http.ResponseWriter, r *http.Request) {
			p := product{ID: int(requestID(r.Context()))}
			if !e.healthy {
				reply(w, p, saveReceipt(e.dir, p))
				return
			}
			select {
			case unsaved <- p:
			default:
			}
			reply(w, p, nil)
		})
	}
	httpCases["labels"] = func(e *env) http.Handler {
		opts := prometheus.HistogramOpts{Name: "request_seconds", Buckets: prometheus.ExponentialBuckets(1e-4, 1.2, 60)}
		m := &meter{prometheus.NewHistogramVec(opts, []string{"path"})}
		return route(func(w http.ResponseWriter, r *http.Request) {
			defer m.observe(pick(e, fmt.Sprint("/orders/", requestID(r.Context())), "/orders/{id}"), time.Now())
			reply(w, "shipped", nil)
		})
	}
	grpcCases["memo"] = func(e *env) pb.HealthServer { return &renderer{keys: pick(e, int64(1<<62), 20)} }
	httpCases["scheduler"] = func(e *env) http.Handler {
		s := &scheduler{due: make(chan struct{})}
		go s.run(context.Background(), pick(e, 2*time.Millisecond, time.Minute))
		return route(func(w http.ResponseWriter, _ *http.Request) { reply(w, "scheduled", nil) })
	}
	grpcCases["watchers"] = func(e *env) pb.HealthServer { return &leases{releases: e.healthy} }
	httpCases["settings"] = func(e *env) http.Handler {
		s := &settings{db: e.openDB(100, 100)}
		reload := pick(e, s.Reload, s.ReloadOutside)
		return route(func(w http.ResponseWriter, r *http.Request) {
			if requestID(r.Context())%10 == 0 {
				reload(r.Context())
			}
			s.mu.RLock()
			theme := s.theme
			s.mu.RUnlock()
			reply(w, theme, nil)
		})
	}
}

func saveReceipt(dir string, p product) error {
	file, err := os.CreateTemp(dir, "receipt")
	if err != nil {
		return err
	}
	err = errors.Join(json.NewEncoder(file).Encode(p), file.Sync(), file.Close())
	return errors.Join(err, os.Rename(file.Name(), dir+"/latest.json"))
}

type meter struct{ seconds *prometheus.HistogramVec }

func (m *meter) observe(path string, start time.Time) {
	m.seconds.WithLabelValues(path).Observe(time.Since(start).Seconds())
}

type renderer struct {
	pb.UnimplementedHealthServer
	pages sync.Map
	keys  int64
}

func (r *renderer) Check(ctx context.Context, _ *pb.HealthCheckRequest) (*pb.HealthCheckResponse, error) {
	key := strconv.FormatInt(requestID(ctx)%r.keys, 10)
	if _, known := r.pages.Load(key); !known {
		r.pages.Store(key, render(key))
	}
	return &pb.HealthCheckResponse{}, nil
}

func render(key string) string { return strings.Repeat("<li>"+key+"</li>", 600) }

type scheduler struct {
	due  chan struct{}
	jobs sync.Map
}

func (s *scheduler) run(ctx context.Context, every time.Duration) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.due:
		case <-time.After(every):
		}
		s.jobs.Range(func(_, job any) bool { go job.(func())(); return true })
	}
}

type leases struct {
	pb.UnimplementedHealthServer
	releases bool
}

func (l *leases) Check(context.Context, *pb.HealthCheckRequest) (*pb.HealthCheckResponse, error) {
	ctx, release := context.WithCancel(context.Background())
	go keepAlive(ctx)
	if l.releases {
		defer release()
	}
	return &pb.HealthCheckResponse{}, nil
}

func keepAlive(ctx context.Context) {
	renew := time.NewTicker(30 * time.Second)
	defer renew.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-renew.C:
		}
	}
}

type settings struct {
	db    *sql.DB
	mu    sync.RWMutex
	theme string
}

const themeQuery = "SELECT theme FROM settings -- 5ms"

func (s *settings) Reload(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.db.QueryRowContext(ctx, themeQuery).Scan(&s.theme)
}

func (s *settings) ReloadOutside(ctx context.Context) {
	var theme string
	s.db.QueryRowContext(ctx, themeQuery).Scan(&theme)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.theme = theme
}
