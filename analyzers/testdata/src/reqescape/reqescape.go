package reqescape

import (
	"net/http"
	"sync"
	"time"
)

var (
	last    *http.Request
	path    string
	writers = map[string]http.ResponseWriter{}
	table   sync.Map
	jobs    chan job
)

type job struct {
	w    http.ResponseWriter
	done chan bool
}

func audit(*http.Request) {}
func note(string)         {}

func stores(w http.ResponseWriter, r *http.Request) {
	last = r.WithContext(r.Context())                    // want "request outlives its handler in last"
	writers[r.Host] = w                                  // want "writer outlives"
	table.Store(r.Host, r)                               // want "request outlives"
	jobs <- job{w: w}                                    // want "in the channel jobs"
	go audit(r)                                          // want "in a goroutine"
	go func() { r.Body.Close() }()                       // want "request outlives"
	time.AfterFunc(time.Second, func() { w.Write(nil) }) // want "writer outlives"
}

type server struct{ seen []*http.Request }

func (s *server) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	s.seen = append(s.seen, r) // want "in s.seen"
}

func middleware() http.HandlerFunc {
	var current http.ResponseWriter
	return func(w http.ResponseWriter, _ *http.Request) {
		current = w // want "in current"
		current.Write(nil)
	}
}

func copies(_ http.ResponseWriter, r *http.Request) {
	path = r.URL.Path
	last = r.Clone(r.Context())
	go note(r.Host)
	go func() { <-r.Context().Done() }()
	local := struct{ r *http.Request }{}
	local.r = r
}

func waits(w http.ResponseWriter, r *http.Request) {
	j := job{w, make(chan bool)}
	jobs <- j
	<-j.done
}

func joins(w http.ResponseWriter, r *http.Request) {
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Add(1)
	go func() { defer wg.Done(); w.Write(nil) }()
}

func takesItBack(w http.ResponseWriter, r *http.Request) {
	writers[r.Host] = w
	defer delete(writers, r.Host)
}

type call struct{ r *http.Request }

func (c *call) Reset(_ http.ResponseWriter, r *http.Request) { c.r = r }

func waitingDoesNotEmptyIt(w http.ResponseWriter, r *http.Request) {
	last = r // want "request outlives"
	<-r.Context().Done()
}
