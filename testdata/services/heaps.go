package main

import (
	"bytes"
	"net/http"
	"sync"
	"time"
)

func init() {
	httpCases["sessions"] = func(e *env) http.Handler {
		s := &sessions{byID: map[int64]*session{}}
		return route(func(w http.ResponseWriter, r *http.Request) {
			id := requestID(r.Context())
			s.Open(pick(e, id, id%100))
			reply(w, id, nil)
		})
	}
	httpCases["recorder"] = func(e *env) http.Handler {
		rec := &recorder{keep: pick(e, 1<<30, 50)}
		return rec.wrap(route(func(w http.ResponseWriter, r *http.Request) {
			p, err := getJSON(r.Context(), e.client, e.url(2*time.Millisecond))
			reply(w, p, err)
		}))
	}
}

type session struct {
	opened time.Time
	state  []byte
}

type sessions struct {
	mu   sync.Mutex
	byID map[int64]*session
}

func (s *sessions) Open(id int64) {
	fresh := &session{opened: time.Now(), state: make([]byte, 1<<10)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byID[id] = fresh
}

// A recorder keeps requests for a page that shows the latest.
type recorder struct {
	mu    sync.Mutex
	dumps [][]byte
	keep  int
}

func (rec *recorder) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rec.remember(r)
		next.ServeHTTP(w, r)
	})
}

func (rec *recorder) remember(r *http.Request) {
	dump := bytes.NewBuffer(make([]byte, 0, 8<<10))
	r.Header.Write(dump)
	rec.mu.Lock()
	defer rec.mu.Unlock()
	rec.dumps = append(rec.dumps[max(len(rec.dumps)-rec.keep, 0):], dump.Bytes())
}
