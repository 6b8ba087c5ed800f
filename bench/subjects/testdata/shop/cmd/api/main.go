// Api serves pages of items as JSON, from a database that takes a moment.
package main

import (
	"encoding/json"
	"flag"
	"io"
	"log"
	"net/http"
	"strconv"
	"time"

	"example.com/shop/catalog"
)

const (
	pageSize = 100
	poolSize = 64
)

type server struct {
	items []catalog.Item
	pool  chan struct{}
}

func (s *server) page(w http.ResponseWriter, r *http.Request) {
	id, _ := strconv.Atoi(r.PathValue("id"))
	page := s.items[id%pageSize:][:pageSize]
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(page)
}

// checksum is the work that a slower revision adds.
func checksum(page []catalog.Item, rounds int) (sum uint32) {
	for range rounds {
		for _, item := range page {
			sum = sum*31 + uint32(item.Cents)
		}
	}
	return sum
}

var lastSum uint32

func (s *server) stock(w http.ResponseWriter, r *http.Request) {
	s.pool <- struct{}{}
	time.Sleep(time.Millisecond) // the query
	<-s.pool
	_, _ = io.WriteString(w, `{"in_stock": true}`)
}

func main() {
	addr := flag.String("addr", "localhost:8080", "where to listen")
	flag.Parse()
	s := &server{items: catalog.Items(10 * pageSize), pool: make(chan struct{}, poolSize)}
	http.HandleFunc("GET /items/{id}", s.page)
	http.HandleFunc("GET /stock/{id}", s.stock)
	http.HandleFunc("GET /about", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, catalog.Describe(s.items))
	})
	log.Fatal(http.ListenAndServe(*addr, nil))
}
