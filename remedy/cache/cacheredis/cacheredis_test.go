package cacheredis_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/contend/contend/remedy/cache"
	"github.com/contend/contend/remedy/cache/cacheredis"
)

func Example() {
	// This Redis cannot be reached, so the process loads for itself.
	client := redis.NewClient(&redis.Options{Dialer: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("no route")
	}})
	shared, err := cacheredis.New(client, cacheredis.Options[string]{Prefix: "user:", TTL: time.Hour},
		func(_ context.Context, id string) (string, error) { return "user " + id, nil })
	if err != nil {
		log.Fatal(err)
	}
	names, err := cache.New(cache.Options{MaxSize: 10_000, TTL: time.Minute}, shared.Load)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(names.Get(context.Background(), "7"))
	names.Close()
	_ = client.Close()
	// Output: user 7 <nil>
}

type options = cacheredis.Options[string]

var patient = options{Prefix: "p:", TTL: time.Hour, LockTTL: time.Hour, Timeout: time.Minute}

func newLayer(t *testing.T, client redis.Cmdable, opts options, load func() (string, error)) *cacheredis.Layer[string] {
	t.Helper()
	l, err := cacheredis.New(client, opts, func(context.Context, string) (string, error) { return load() })
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func giving(v string) func() (string, error) { return func() (string, error) { return v, nil } }

func loads(t *testing.T, l *cacheredis.Layer[string], want string) {
	t.Helper()
	if got, err := l.Load(t.Context(), "k"); got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestBadOptions(t *testing.T) {
	client := connect(t, listen(t).Addr().String())
	for _, opts := range []options{
		{TTL: time.Hour}, {Prefix: "p"}, {Prefix: "p", TTL: time.Hour, LockTTL: 3}, {Prefix: "p", TTL: time.Hour, Timeout: -1},
		{Prefix: "p", TTL: time.Hour, Decode: func([]byte) (string, error) { return "", nil }},
	} {
		if _, err := cacheredis.New(client, opts, func(context.Context, string) (string, error) { return "", nil }); err == nil {
			t.Errorf("%+v was taken", opts)
		}
	}
}

func TestValuesAreSharedUntilDeleted(t *testing.T) {
	s := startRedis(t)
	first, second := newLayer(t, s, patient, giving("lock:first")), newLayer(t, s, patient, giving("second"))
	loads(t, first, "lock:first")
	loads(t, second, "lock:first")
	if ttl := s.TTL(t.Context(), "p:k").Val(); ttl < 50*time.Minute || ttl > time.Hour {
		t.Errorf("the TTL is %v", ttl)
	}
	if err := first.Delete(t.Context(), "k"); err != nil {
		t.Fatal(err)
	}
	loads(t, second, "second")
	if got := second.Stats(); got != (cacheredis.Stats{Hits: 1, Loads: 1}) {
		t.Errorf("got %+v", got)
	}
}

func TestAFailedLoadReleasesTheLock(t *testing.T) {
	s := startRedis(t)
	for _, load := range []func() (string, error){func() (string, error) { return "", io.EOF }, func() (string, error) { panic(io.EOF) }} {
		if _, err := newLayer(t, s, patient, load).Load(t.Context(), "k"); !errors.Is(err, io.EOF) || s.Exists(t.Context(), "p:k").Val() != 0 {
			t.Errorf("got %v, and left %q", err, s.Get(t.Context(), "p:k").Val())
		}
	}
}

func TestALostLockIsNeitherReleasedNorOverwritten(t *testing.T) {
	s := startRedis(t)
	for _, result := range []error{nil, io.EOF} {
		s.Del(t.Context(), "p:k")
		_, _ = newLayer(t, s, patient, func() (string, error) {
			s.Set(t.Context(), "p:k", "lock:another's", 0)
			return "late", result
		}).Load(t.Context(), "k")
		if got := s.Get(t.Context(), "p:k").Val(); got != "lock:another's" {
			t.Errorf("the key holds %q", got)
		}
	}
}

func TestTheLockIsRenewedDuringALongLoad(t *testing.T) {
	s := startRedis(t)
	opts := patient
	opts.LockTTL = 3 * time.Second
	loads(t, newLayer(t, s, opts, func() (string, error) {
		s.Persist(t.Context(), "p:k") // until a renewal gives it a TTL again
		until(func() bool { return s.PTTL(t.Context(), "p:k").Val() > 0 })
		return "long", nil
	}), "long")
	loads(t, newLayer(t, s, opts, giving("other")), "long")
}

func TestAWaiterLeavesOnItsOwnContext(t *testing.T) {
	s := startRedis(t)
	s.Set(t.Context(), "p:k", "lock:another's", 0)
	l := newLayer(t, s, patient, giving("own"))
	ctx, cancel := context.WithCancel(t.Context())
	go func() { until(func() bool { return l.Stats().Waits > 0 }); cancel() }()
	if _, err := l.Load(ctx, "k"); !errors.Is(err, context.Canceled) || l.Stats().Loads != 0 {
		t.Errorf("got %v, %+v", err, l.Stats())
	}
}

func TestUnreadableValuesAreLoadedLocally(t *testing.T) {
	s := startRedis(t)
	l := newLayer(t, s, patient, giving("own"))
	for _, content := range []string{"value:{", "something else"} {
		s.Set(t.Context(), "p:k", content, 0)
		loads(t, l, "own")
	}
	if got := l.Stats(); got != (cacheredis.Stats{Loads: 2, Fallbacks: 2, Errors: 2}) {
		t.Errorf("got %+v", got)
	}
}

func TestRedisDiesDuringAWait(t *testing.T) {
	s := startRedis(t)
	s.Set(t.Context(), "p:k", "lock:another's", 0)
	l := newLayer(t, s, patient, giving("own"))
	done := make(chan struct{})
	go func() { defer close(done); loads(t, l, "own") }()
	until(func() bool { return l.Stats().Waits > 0 })
	kill(s.process)
	<-done
}

func TestRedisNeverAnswers(t *testing.T) {
	opts := patient
	opts.Timeout = 10 * time.Millisecond
	var told error
	opts.OnError = func(err error) { told = err }
	loads(t, newLayer(t, connect(t, listen(t).Addr().String()), opts, giving("own")), "own")
	if !errors.Is(told, context.DeadlineExceeded) {
		t.Errorf("OnError got %v", told)
	}
}
