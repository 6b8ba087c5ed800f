package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/redis/go-redis/v9"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	_ "services/linedb"
)

// An env is what a case is given.
type env struct {
	healthy                               bool
	dir                                   string
	httpAddr, sqlAddr, redisAddr, rpcAddr string
	postgresAddr                          string
	client                                *http.Client
	grpcOptions                           []grpc.ServerOption
}

func newEnv(healthy bool, dir string, addrs []string) *env {
	return &env{
		healthy: healthy, dir: dir, httpAddr: addrs[0], sqlAddr: addrs[1], redisAddr: addrs[2], rpcAddr: addrs[3],
		postgresAddr: addrs[4], client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 512}},
	}
}

// pick returns the faulty choice, or the twin's.
func pick[T any](e *env, faulty, healthy T) T {
	if e.healthy {
		return healthy
	}
	return faulty
}

func (e *env) create(name string, flags int) *os.File {
	return must(os.OpenFile(filepath.Join(e.dir, name), os.O_CREATE|os.O_WRONLY|os.O_APPEND|flags, 0o666))
}

// url is a page of the upstream service that takes so long to answer.
func (e *env) url(takes time.Duration) string {
	return fmt.Sprintf("http://%s/?takes=%v", e.httpAddr, takes)
}

func (e *env) openDB(maxOpen, maxIdle int) *sql.DB {
	db := must(sql.Open("linedb", e.sqlAddr))
	db.SetMaxOpenConns(maxOpen)
	db.SetMaxIdleConns(maxIdle)
	prometheus.MustRegister(collectors.NewDBStatsCollector(db, "shop"))
	return db
}

func (e *env) openPostgres(maxConns int) *pgxpool.Pool {
	const address = "postgres://shop@%s/shop?sslmode=disable&default_query_exec_mode=simple_protocol&pool_max_conns=%d"
	return must(pgxpool.New(context.Background(), fmt.Sprintf(address, e.postgresAddr, maxConns)))
}

func (e *env) openRedis(poolSize int) *redis.Client {
	return redis.NewClient(&redis.Options{Addr: e.redisAddr, PoolSize: poolSize, Protocol: 2, DisableIdentity: true})
}

var plaintext = grpc.WithTransportCredentials(insecure.NewCredentials())

type product struct {
	ID    int      `json:"id"`
	Name  string   `json:"name"`
	Price float64  `json:"price"`
	Tags  []string `json:"tags"`
}

func getJSON(ctx context.Context, client *http.Client, url string) (p product, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return p, err
	}
	resp, err := client.Do(req)
	if err != nil {
		return p, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return p, err
	}
	return p, json.Unmarshal(data, &p)
}

func reply(w http.ResponseWriter, value any, err error) {
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	json.NewEncoder(w).Encode(value)
}

func route(handler http.HandlerFunc) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /", handler)
	return mux
}
