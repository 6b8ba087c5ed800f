package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"net"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
)

func init() {
	httpCases["newclient"] = func(e *env) http.Handler {
		price := pick(e, priceWithOwnClient, priceWithSharedClient)
		return route(func(w http.ResponseWriter, r *http.Request) {
			p, err := price(r.Context(), e)
			reply(w, p, err)
		})
	}
	// Two idle connections are what a Transport keeps unless it is told otherwise.
	httpCases["twoidle"] = func(e *env) http.Handler {
		dialer := &net.Dialer{Timeout: time.Second}
		client := &http.Client{Transport: &http.Transport{
			MaxIdleConnsPerHost: pick(e, 0, 100),
			DialContext: func(ctx context.Context, network, addr string) (net.Conn, error) {
				return dialer.DialContext(ctx, network, addr)
			},
		}}
		return route(func(w http.ResponseWriter, r *http.Request) {
			p, err := getJSON(r.Context(), client, e.url(time.Millisecond))
			reply(w, p, err)
		})
	}
	httpCases["noidle"] = func(e *env) http.Handler {
		users := &userRepo{e.openDB(100, pick(e, -1, 100))}
		server := echo.New()
		server.GET("/", func(c echo.Context) error {
			name, err := users.Name(c.Request().Context(), 7)
			if err != nil {
				return err
			}
			return c.JSON(http.StatusOK, name)
		})
		return server
	}
}

func priceWithOwnClient(_ context.Context, e *env) (p product, err error) {
	client := &http.Client{Timeout: time.Second, Transport: &http.Transport{IdleConnTimeout: 5 * time.Second}}
	resp, err := client.Get(e.url(3 * time.Millisecond))
	if err != nil {
		return p, err
	}
	defer resp.Body.Close()
	return p, json.NewDecoder(resp.Body).Decode(&p)
}

func priceWithSharedClient(ctx context.Context, e *env) (product, error) {
	return getJSON(ctx, e.client, e.url(3*time.Millisecond))
}

type userRepo struct{ db *sql.DB }

func (u *userRepo) Name(ctx context.Context, id int) (name string, err error) {
	err = u.db.QueryRowContext(ctx, "SELECT name FROM users WHERE id = $1 -- 2ms", id).Scan(&name)
	return name, err
}
