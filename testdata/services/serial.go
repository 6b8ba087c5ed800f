package main

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"

	"github.com/redis/go-redis/v9"
)

func init() {
	httpCases["orders"] = func(e *env) http.Handler {
		o := &orderBook{e.openDB(100, 100)}
		list := pick(e, o.listEach, o.listJoined)
		return route(func(w http.ResponseWriter, r *http.Request) {
			orders, err := list(r.Context())
			reply(w, orders, err)
		})
	}
	httpCases["cart"] = func(e *env) http.Handler {
		c := &cart{rdb: e.openRedis(100)}
		for id := range 30 {
			c.keys = append(c.keys, fmt.Sprint("item:", id))
		}
		return route(pick(e, c.showEach, c.showAll))
	}
}

type orderBook struct{ db *sql.DB }

func (o *orderBook) listEach(ctx context.Context) (orders []product, err error) {
	var first string
	if err := o.db.QueryRowContext(ctx, "SELECT id FROM orders LIMIT 12 -- 2ms").Scan(&first); err != nil {
		return nil, err
	}
	for id := range 12 {
		name, err := o.customer(ctx, id)
		if err != nil {
			return nil, err
		}
		orders = append(orders, product{ID: id, Name: name})
	}
	return orders, nil
}

func (o *orderBook) customer(ctx context.Context, id int) (name string, err error) {
	err = o.db.QueryRowContext(ctx, "SELECT name FROM customers WHERE id = $1 -- 1ms", id).Scan(&name)
	return name, err
}

func (o *orderBook) listJoined(ctx context.Context) ([]product, error) {
	var first, names string
	if err := o.db.QueryRowContext(ctx, "SELECT id FROM orders LIMIT 12 -- 2ms").Scan(&first); err != nil {
		return nil, err
	}
	err := o.db.QueryRowContext(ctx, "SELECT name FROM customers WHERE id = ANY($1) -- 2ms").Scan(&names)
	return []product{{Name: names}}, err
}

type cart struct {
	rdb  *redis.Client
	keys []string
}

func (c *cart) showEach(w http.ResponseWriter, r *http.Request) {
	var names []string
	for _, key := range c.keys {
		name, err := c.rdb.Get(r.Context(), key).Result()
		if err != nil {
			reply(w, nil, err)
			return
		}
		names = append(names, name)
	}
	reply(w, names, nil)
}

func (c *cart) showAll(w http.ResponseWriter, r *http.Request) {
	names, err := c.rdb.MGet(r.Context(), c.keys...).Result()
	reply(w, names, err)
}
