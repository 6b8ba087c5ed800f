package main

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
)

type idKey struct{}

var lastID atomic.Int64

func requestID(ctx context.Context) int64 { return ctx.Value(idKey{}).(int64) }

func identifying(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id := lastID.Add(1)
		w.Header().Set("X-Request-Id", strconv.FormatInt(id, 10))
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), idKey{}, id)))
	})
}

func logging(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		next.ServeHTTP(w, r)
		slog.Info("served", "method", r.Method, "path", r.URL.Path, "took", time.Since(start))
	})
}

func recovering(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			if p := recover(); p != nil {
				http.Error(w, "internal error", http.StatusInternalServerError)
			}
		}()
		next.ServeHTTP(w, r)
	})
}

func logCall(ctx context.Context, req any, info *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
	start := time.Now()
	resp, err := next(context.WithValue(ctx, idKey{}, lastID.Add(1)), req)
	slog.Info("served", "method", info.FullMethod, "took", time.Since(start))
	return resp, err
}
