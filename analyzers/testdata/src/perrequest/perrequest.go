package perrequest

import (
	"context"
	"database/sql"
	"net/http"
	"sync"

	"github.com/redis/go-redis/v9"
	"google.golang.org/grpc"
)

func direct(w http.ResponseWriter, r *http.Request) {
	client := &http.Client{Transport: &http.Transport{}} // want "builds a transport for each request"
	client.Do(r)
	db, _ := sql.Open("", "") // want "database pool"
	defer db.Close()
	connect().Ping()
}

func connect() *redis.Client { return redis.NewClient(nil) } // want "Redis client"

type UnimplementedShopServer struct{}

func (UnimplementedShopServer) Buy(context.Context, *int) (*int, error) { return nil, nil }

type shop struct {
	UnimplementedShopServer
	once  sync.Once
	db    *sql.DB
	conns map[string]*grpc.ClientConn
}

func (s *shop) Buy(context.Context, *int) (*int, error) {
	conn, err := grpc.NewClient("stock") // want "gRPC client"
	defer conn.Close()
	return nil, err
}

func (s *shop) start() { grpc.NewClient("stock") }

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.once.Do(func() { redis.NewClient(nil) })
	if s.db == nil {
		s.open()
	}
	if s.conns[r.Host] == nil || r.Close {
		conn, _ := dial(r.Host)
		s.conns[r.Host] = conn
	}
	(&http.Client{}).Do(r)
	(&http.Transport{DisableKeepAlives: true}).RoundTrip(r)
}

func (s *shop) open()                            { s.db, _ = sql.Open("", "") }
func dial(host string) (*grpc.ClientConn, error) { return grpc.NewClient(host) }

func newHandler() http.HandlerFunc {
	transport := &http.Transport{}
	return func(_ http.ResponseWriter, r *http.Request) { transport.RoundTrip(r) }
}
