package main

import (
	"context"
	"database/sql"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/gomodule/redigo/redis"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"
)

func init() {
	httpCases["sqlpool"] = func(e *env) http.Handler {
		store := &productStore{e.openDB(pick(e, 4, 100), 100)}
		return route(func(w http.ResponseWriter, r *http.Request) {
			p, err := store.Find(r.Context(), 7)
			reply(w, p, err)
		})
	}
	httpCases["semaphore"] = func(e *env) http.Handler {
		q := &quoter{env: e, slots: make(chan struct{}, pick(e, 6, 512))}
		router := chi.NewRouter()
		router.Use(middleware.NoCache, middleware.Timeout(5*time.Second))
		router.Get("/", q.compare)
		return router
	}
	httpCases["pgxpool"] = func(e *env) http.Handler {
		return route(invoices{e.openPostgres(pick(e, 4, 100))}.show)
	}
	httpCases["redigo"] = func(e *env) http.Handler {
		size := pick(e, 3, 100)
		return route(flags{&redis.Pool{
			MaxActive: size, MaxIdle: size, Wait: true,
			Dial: func() (redis.Conn, error) { return redis.Dial("tcp", e.redisAddr) },
		}}.show)
	}
	// The pool is small, but the database so quick that the CPUs run out first.
	httpCases["quickdb"] = func(e *env) http.Handler {
		db := e.openDB(16, 16)
		return route(func(w http.ResponseWriter, r *http.Request) {
			var name string
			err := db.QueryRowContext(r.Context(), "SELECT name FROM products WHERE id = 7").Scan(&name)
			reply(w, product{Name: name}, err)
		})
	}
}

type productStore struct{ db *sql.DB }

func (s *productStore) Find(ctx context.Context, id int) (product, error) {
	p := product{ID: id}
	err := s.db.QueryRowContext(ctx, "SELECT name FROM products WHERE id = $1 -- 5ms", id).Scan(&p.Name)
	return p, err
}

// A quoter asks three carriers at once, and limits its calls in all.
type quoter struct {
	*env
	slots chan struct{}
}

func (q *quoter) compare(w http.ResponseWriter, r *http.Request) {
	quotes := make([]product, 3)
	group, ctx := errgroup.WithContext(r.Context())
	for i := range quotes {
		group.Go(func() (err error) {
			quotes[i], err = q.quote(ctx)
			return err
		})
	}
	reply(w, quotes, group.Wait())
}

func (q *quoter) quote(ctx context.Context) (product, error) {
	select {
	case q.slots <- struct{}{}:
		defer func() { <-q.slots }()
	case <-ctx.Done():
		return product{}, ctx.Err()
	}
	return getJSON(ctx, q.client, q.url(8*time.Millisecond))
}

type invoices struct{ pool *pgxpool.Pool }

func (i invoices) show(w http.ResponseWriter, r *http.Request) {
	var name string
	err := i.pool.QueryRow(r.Context(), "SELECT name FROM invoices -- 1ms").Scan(&name)
	reply(w, name, err)
}

type flags struct{ pool *redis.Pool }

func (f flags) show(w http.ResponseWriter, _ *http.Request) {
	conn := f.pool.Get()
	defer conn.Close()
	value, err := redis.String(conn.Do("GET", "flags:2ms"))
	reply(w, value, err)
}
