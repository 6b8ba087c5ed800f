package main

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// The freezing server stands still for a fifth of its time, so a tenth of all
// requests wait for half a freeze or more.
const (
	freezeEvery = 2500 * time.Millisecond
	freezeFor   = 500 * time.Millisecond
)

// A server on loopback whose behavior is known by construction.
type server struct {
	*httptest.Server
	requests atomic.Int64
	started  time.Time

	mu   sync.Mutex
	free time.Time // when the queue will have been served
}

func startServer() *server {
	s := &server{started: time.Now()}
	s.Server = httptest.NewServer(s)
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	switch r.URL.Path {
	case "/freeze":
		time.Sleep(freezeFor - time.Since(s.started)%freezeEvery)
	case "/queue":
		capacity, _ := strconv.Atoi(r.URL.Query().Get("capacity"))
		time.Sleep(s.enqueue(time.Second / time.Duration(max(capacity, 1))))
	}
	_, _ = w.Write([]byte("ok"))
}

// enqueue keeps the queue on paper, so that late timers cannot lower its capacity.
func (s *server) enqueue(service time.Duration) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	wait := max(time.Until(s.free), 0) + service
	s.free = time.Now().Add(wait)
	return wait
}
