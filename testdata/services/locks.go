package main

import (
	"context"
	"crypto/sha256"
	"net/http"
	"sync"
	"time"
)

func init() {
	httpCases["stock"] = func(e *env) http.Handler {
		s := &stock{env: e}
		reserve := pick(e, s.Reserve, s.ReserveOutside)
		return route(func(w http.ResponseWriter, r *http.Request) { reply(w, "reserved", reserve(r.Context())) })
	}
	httpCases["signer"] = func(e *env) http.Handler {
		shared := &signer{}
		return route(func(w http.ResponseWriter, _ *http.Request) { reply(w, pick(e, shared, &signer{}).Sign(), nil) })
	}
	// Requests hand their work to a few goroutines, and wait for it.
	httpCases["thumbnails"] = func(e *env) http.Handler {
		jobs := make(chan chan error, 256)
		for range pick(e, 1, 128) {
			go resize(e, jobs)
		}
		return route(func(w http.ResponseWriter, _ *http.Request) {
			done := make(chan error)
			jobs <- done
			reply(w, "resized", <-done)
		})
	}
}

type stock struct {
	*env
	mu       sync.Mutex
	reserved float64
}

func (s *stock) Reserve(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	p, err := getJSON(ctx, s.client, s.url(2*time.Millisecond))
	s.reserved += p.Price
	return err
}

func (s *stock) ReserveOutside(ctx context.Context) error {
	p, err := getJSON(ctx, s.client, s.url(2*time.Millisecond))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reserved += p.Price
	return err
}

type signer struct {
	mu  sync.Mutex
	sum [sha256.Size]byte
}

func (s *signer) Sign() byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	for range 4000 {
		s.sum = sha256.Sum256(s.sum[:])
	}
	return s.sum[0]
}

func resize(e *env, jobs <-chan chan error) {
	for done := range jobs {
		_, err := getJSON(context.Background(), e.client, e.url(4*time.Millisecond))
		done <- err
	}
}
