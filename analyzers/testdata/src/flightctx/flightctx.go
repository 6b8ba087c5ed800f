package flightctx

import (
	"context"
	"net/http"
	"time"

	"golang.org/x/sync/singleflight"
)

var group singleflight.Group

func fetch(context.Context) (any, error)     { return nil, nil }
func note(context.Context)                   {}
func detach(context.Context) context.Context { return context.Background() }

func passes(ctx context.Context) {
	group.Do("", func() (any, error) { return fetch(ctx) }) // want "first caller's context"
}

func watches(parent context.Context) {
	ctx, cancel := context.WithTimeout(parent, time.Second)
	defer cancel()
	load := func() (any, error) {
		<-ctx.Done() // want "first caller's context"
		return nil, nil
	}
	group.DoChan("", load)
}

func derives(r *http.Request) {
	group.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(r.Context(), time.Second)
		defer cancel()
		return fetch(ctx) // want "first caller's context"
	})
}

func detaches(ctx context.Context) {
	group.Do("", func() (any, error) {
		note(ctx)
		ctx.Value("user")
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		return fetch(ctx)
	})
	own := detach(ctx)
	group.Do("", func() (any, error) { return fetch(own) })
	ctx = context.WithoutCancel(ctx)
	group.Do("", func() (any, error) { return fetch(ctx) })
}

type service struct{ ctx context.Context }

func (s *service) usesItsOwn(ctx context.Context) {
	select {
	case <-group.DoChan("", func() (any, error) { return fetch(s.ctx) }):
	case <-ctx.Done():
	}
}

func (s *service) load(ctx context.Context) {
	group.Do("", func() (any, error) { return fetch(ctx) })
}

func (s *service) Refresh() { s.load(s.ctx) }
