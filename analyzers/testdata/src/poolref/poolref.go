package poolref

import (
	"context"
	"net/http"
	"sync"
)

var pool sync.Pool

type state struct {
	ctx context.Context
	out struct{ w http.ResponseWriter }
	r   *http.Request
}

func (s *state) reset()               { s.ctx, s.out.w, s.r = nil, nil, nil }
func (s *state) bind(r *http.Request) { s.r = r }
func (s *state) serve()               {}
func (s *state) wipe()                { *s = state{} }

func direct(w http.ResponseWriter, r *http.Request) {
	s := pool.Get().(*state)
	s.ctx, s.out.w, s.r = r.Context(), w, r
	s.r = nil
	pool.Put(s) // want `holding s.ctx, s.out.w, which`
}

func resetTooEarly(r *http.Request) {
	s := pool.Get().(*state)
	defer pool.Put(s) // want `holding s.r, which`
	s.reset()
	s.bind(r)
}

func release(s *state) {
	s.ctx, s.out.w = nil, nil
	pool.Put(s) // want `holding s.r, which`
}

func inALiteral(ctx context.Context) {
	s := pool.Get().(*state)
	defer func() { pool.Put(s) }() // want `holding s.ctx, which`
	*s = state{ctx: ctx}
}

func clearedByAHelper(r *http.Request) {
	s := pool.Get().(*state)
	defer func() {
		s.reset()
		pool.Put(s)
	}()
	s.bind(r)
}

func clearedByALaterDefer(r *http.Request) {
	s := pool.Get().(*state)
	defer pool.Put(s)
	defer s.wipe()
	s.bind(r)
}

func clearedByItsCaller(s *state) { pool.Put(s) }

func caller(r *http.Request) {
	s := pool.Get().(*state)
	s.bind(r)
	s.ctx, s.out.w = context.Background(), nil
	s.bind(nil)
	clearedByItsCaller(s)
}

type neverSet struct{ ctx context.Context }

func harmless(n *neverSet) { pool.Put(n) }

func leavesItAsItWas() {
	s := pool.Get().(*state)
	s.serve()
	pool.Put(s)
}
