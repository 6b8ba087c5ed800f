package main

import (
	"context"
	"io"
	"net/http"
	"time"
)

func init() {
	httpCases["avatar"] = func(e *env) http.Handler {
		has := pick(e, hasAvatar, hasAvatarAndCloses)
		return route(func(w http.ResponseWriter, r *http.Request) {
			p, err := getJSON(r.Context(), e.client, e.url(time.Millisecond))
			if err == nil && has(e) {
				p.Tags = append(p.Tags, "avatar")
			}
			reply(w, p, err)
		})
	}
	httpCases["webhook"] = func(e *env) http.Handler {
		return route(func(w http.ResponseWriter, r *http.Request) { reply(w, "sent", notify(r.Context(), e)) })
	}
	httpCases["hedged"] = func(e *env) http.Handler {
		return route(func(w http.ResponseWriter, _ *http.Request) {
			reply(w, firstReplica(e, pick(e, 0, 2)), nil)
		})
	}
	// Its work goes on after the reply. Under this load it falls behind, and catches up afterwards.
	httpCases["backlog"] = func(e *env) http.Handler {
		slots := make(chan struct{}, 4)
		return route(func(w http.ResponseWriter, _ *http.Request) {
			go func() {
				slots <- struct{}{}
				defer func() { <-slots }()
				getJSON(context.Background(), e.client, e.url(10*time.Millisecond))
			}()
			reply(w, "accepted", nil)
		})
	}
}

func hasAvatar(e *env) bool {
	resp, err := e.client.Get(e.url(time.Millisecond) + "&missing=1")
	if err != nil || resp.StatusCode != http.StatusOK {
		return false
	}
	defer resp.Body.Close()
	return true
}

func hasAvatarAndCloses(e *env) bool {
	resp, err := e.client.Get(e.url(time.Millisecond) + "&missing=1")
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	io.Copy(io.Discard, resp.Body)
	return resp.StatusCode == http.StatusOK
}

func firstReplica(e *env, room int) product {
	answers := make(chan product, room)
	for _, takes := range []time.Duration{2 * time.Millisecond, 4 * time.Millisecond} {
		go func() {
			p, _ := getJSON(context.Background(), e.client, e.url(takes))
			answers <- p
		}()
	}
	return <-answers
}

// notify passes its context on, so what it leaves open goes when the request ends.
func notify(ctx context.Context, e *env) error {
	resp, err := e.client.Do(must(http.NewRequestWithContext(ctx, http.MethodPost, e.url(2*time.Millisecond), nil)))
	if err == nil && e.healthy {
		io.Copy(io.Discard, resp.Body)
		resp.Body.Close()
	}
	return err
}
