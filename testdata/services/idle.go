package main

import (
	"net/http"
	"sync"
	"time"
)

func init() {
	httpCases["flusher"] = func(e *env) http.Handler {
		c := &counters{}
		go c.flushEvery(pick(e, time.Millisecond, 250*time.Millisecond))
		return route(func(w http.ResponseWriter, _ *http.Request) {
			c.mu.Lock()
			c.pending++
			c.mu.Unlock()
			reply(w, "counted", nil)
		})
	}
	httpCases["mailer"] = func(e *env) http.Handler {
		m := &mailer{outbox: make(chan string, 1024)}
		for range 8 {
			go pick(e, m.poll, m.receive)()
		}
		return route(func(w http.ResponseWriter, _ *http.Request) {
			m.outbox <- "welcome"
			reply(w, "queued", nil)
		})
	}
}

type counters struct {
	mu               sync.Mutex
	pending, flushed int
}

func (c *counters) flushEvery(period time.Duration) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for range ticker.C {
		c.mu.Lock()
		c.flushed, c.pending = c.flushed+c.pending, 0
		c.mu.Unlock()
	}
}

type mailer struct {
	outbox chan string
	sent   sync.Map
}

func (m *mailer) poll() {
	for {
		select {
		case mail := <-m.outbox:
			m.sent.Store(mail, true)
		default:
			time.Sleep(10 * time.Millisecond)
		}
	}
}

func (m *mailer) receive() {
	for mail := range m.outbox {
		m.sent.Store(mail, true)
	}
}
