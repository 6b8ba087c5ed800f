package main

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"
	"google.golang.org/grpc"
	pb "google.golang.org/grpc/health/grpc_health_v1"
)

func init() {
	httpCases["connlimit"] = func(e *env) http.Handler {
		transport := &http.Transport{MaxConnsPerHost: pick(e, 5, 0), MaxIdleConnsPerHost: 200}
		g := &geocoder{url: e.url(6 * time.Millisecond), client: &http.Client{Transport: signing{transport}}}
		return route(func(w http.ResponseWriter, r *http.Request) {
			place, err := g.Locate(r.Context())
			reply(w, place, err)
		})
	}
	grpcCases["redispool"] = func(e *env) pb.HealthServer { return &quota{rdb: e.openRedis(pick(e, 3, 100))} }
	httpCases["redial"] = func(e *env) http.Handler {
		shared := must(grpc.NewClient(e.rpcAddr, plaintext))
		return route(func(w http.ResponseWriter, r *http.Request) {
			if e.healthy {
				reply(w, "allowed", ask(r.Context(), shared, "2ms"))
				return
			}
			reply(w, "allowed", authorize(r.Context(), e.rpcAddr))
		})
	}
	grpcCases["recommend"] = func(e *env) pb.HealthServer {
		return &recommender{ranker: must(grpc.NewClient(e.rpcAddr, plaintext)), atOnce: e.healthy}
	}
	httpCases["enrich"] = func(e *env) http.Handler {
		router := chi.NewRouter()
		router.Get("/", func(w http.ResponseWriter, r *http.Request) {
			feed := make([]product, 9)
			reply(w, feed, pick(e, addAuthors, addAuthorsAtOnce)(r.Context(), e, feed))
		})
		return router
	}
	httpCases["token"] = func(e *env) http.Handler {
		source := &tokenSource{env: e}
		source.current.Store(&token{})
		get := pick(e, source.Token, source.SharedToken)
		return route(func(w http.ResponseWriter, r *http.Request) {
			_, err := get(r.Context())
			if err == nil {
				_, err = getJSON(r.Context(), e.client, e.url(time.Millisecond))
			}
			reply(w, "charged", err)
		})
	}
}

type signing struct{ next http.RoundTripper }

func (s signing) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("X-Client", "shop")
	return s.next.RoundTrip(r)
}

type geocoder struct {
	url    string
	client *http.Client
}

func (g *geocoder) Locate(ctx context.Context) (int, error) {
	resp, err := g.client.Do(must(http.NewRequestWithContext(ctx, http.MethodHead, g.url, nil)))
	if err != nil {
		return 0, err
	}
	return resp.StatusCode, resp.Body.Close()
}

type quota struct {
	pb.UnimplementedHealthServer
	rdb *redis.Client
}

func (q *quota) Check(ctx context.Context, _ *pb.HealthCheckRequest) (*pb.HealthCheckResponse, error) {
	return &pb.HealthCheckResponse{}, q.remaining(ctx)
}

func (q *quota) remaining(ctx context.Context) error { return q.rdb.Get(ctx, "quota:3ms").Err() }

func ask(ctx context.Context, conn *grpc.ClientConn, takes string) error {
	_, err := pb.NewHealthClient(conn).Check(ctx, &pb.HealthCheckRequest{Service: takes})
	return err
}

func authorize(ctx context.Context, addr string) error {
	conn, err := grpc.NewClient(addr, plaintext)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = pb.NewHealthClient(conn).Check(ctx, &pb.HealthCheckRequest{Service: "2ms"})
	return err
}

type recommender struct {
	pb.UnimplementedHealthServer
	ranker *grpc.ClientConn
	atOnce bool
}

func (r *recommender) Check(ctx context.Context, _ *pb.HealthCheckRequest) (*pb.HealthCheckResponse, error) {
	candidates := strings.Fields("kettle pot pan whisk ladle sieve grater")
	if r.atOnce {
		return &pb.HealthCheckResponse{}, ask(ctx, r.ranker, strings.Join(candidates, ",")+" 3ms")
	}
	return &pb.HealthCheckResponse{}, r.scoreAll(ctx, candidates)
}

func (r *recommender) scoreAll(ctx context.Context, candidates []string) error {
	for _, name := range candidates {
		if err := ask(ctx, r.ranker, name+" 2ms"); err != nil {
			return err
		}
	}
	return nil
}

func addAuthors(ctx context.Context, e *env, feed []product) (err error) {
	for i := 0; i < len(feed) && err == nil; i++ {
		feed[i], err = getJSON(ctx, e.client, e.url(2*time.Millisecond))
	}
	return err
}

func addAuthorsAtOnce(ctx context.Context, e *env, feed []product) error {
	group, ctx := errgroup.WithContext(ctx)
	for i := range feed {
		group.Go(func() (err error) {
			feed[i], err = getJSON(ctx, e.client, e.url(2*time.Millisecond))
			return err
		})
	}
	return group.Wait()
}

type token struct {
	value   string
	expires time.Time
}

type tokenSource struct {
	*env
	current atomic.Pointer[token]
	flights singleflight.Group
}

func (s *tokenSource) Token(ctx context.Context) (*token, error) {
	t := s.current.Load()
	if time.Now().After(t.expires) {
		return s.renew(ctx)
	}
	return t, nil
}

func (s *tokenSource) SharedToken(context.Context) (*token, error) {
	t, err, _ := s.flights.Do("", func() (any, error) { return s.Token(context.Background()) })
	return t.(*token), err
}

func (s *tokenSource) renew(ctx context.Context) (*token, error) {
	p, err := getJSON(ctx, s.client, s.url(80*time.Millisecond))
	t := &token{p.Name, time.Now().Add(500 * time.Millisecond)}
	s.current.Store(t)
	return t, err
}
