package main

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/singleflight"
)

func init() {
	httpCases["bestsellers"] = func(e *env) http.Handler {
		b := &bestsellers{db: e.openDB(100, 100)}
		top := pick(e, b.Top, b.SharedTop)
		return route(func(w http.ResponseWriter, r *http.Request) {
			list, err := top(r.Context())
			reply(w, list, err)
		})
	}
	httpCases["exchange"] = func(e *env) http.Handler {
		x := &exchange{env: e, rdb: e.openRedis(100)}
		return route(pick(e, x.serveRate, x.serveSharedRate))
	}
}

type bestsellers struct {
	db      *sql.DB
	flights singleflight.Group

	mu      sync.RWMutex
	list    string
	expires time.Time
}

func (b *bestsellers) cached() (string, bool) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.list, time.Now().Before(b.expires)
}

func (b *bestsellers) Top(ctx context.Context) (string, error) {
	if list, ok := b.cached(); ok {
		return list, nil
	}
	return b.refresh(ctx)
}

func (b *bestsellers) SharedTop(ctx context.Context) (string, error) {
	if list, ok := b.cached(); ok {
		return list, nil
	}
	list, err, _ := b.flights.Do("top", func() (any, error) { return b.refresh(context.WithoutCancel(ctx)) })
	return list.(string), err
}

func (b *bestsellers) refresh(ctx context.Context) (list string, err error) {
	if err := b.db.QueryRowContext(ctx, "SELECT name FROM sales ORDER BY sum(n) -- 40ms").Scan(&list); err != nil {
		return "", err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.list, b.expires = list, time.Now().Add(300*time.Millisecond)
	return list, nil
}

type exchange struct {
	*env
	rdb     *redis.Client
	flights singleflight.Group
}

func (x *exchange) serveRate(w http.ResponseWriter, r *http.Request) {
	rate, err := x.rdb.Get(r.Context(), "cache:rate").Result()
	if errors.Is(err, redis.Nil) {
		rate, err = x.fetchRate(r.Context())
	}
	reply(w, rate, err)
}

func (x *exchange) serveSharedRate(w http.ResponseWriter, r *http.Request) {
	rate, err := x.rdb.Get(r.Context(), "cache:rate").Result()
	if errors.Is(err, redis.Nil) {
		got := <-x.flights.DoChan("rate", func() (any, error) { return x.fetchRate(context.Background()) })
		rate, err = got.Val.(string), got.Err
	}
	reply(w, rate, err)
}

func (x *exchange) fetchRate(ctx context.Context) (string, error) {
	p, err := getJSON(ctx, x.client, x.url(60*time.Millisecond))
	if err != nil {
		return "", err
	}
	return p.Name, x.rdb.Set(ctx, "cache:rate", p.Name, 350*time.Millisecond).Err()
}
