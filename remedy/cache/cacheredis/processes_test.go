package cacheredis_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/contend/contend/remedy/cache"
	"github.com/contend/contend/remedy/cache/cacheredis"
)

const (
	childAddr, childLockTTL = "CACHEREDIS_TEST_ADDR", "CACHEREDIS_TEST_LOCK_TTL"
	callersEach             = 334
)

func TestMain(m *testing.M) {
	if addr := os.Getenv(childAddr); addr != "" {
		lockTTL, _ := time.ParseDuration(os.Getenv(childLockTTL))
		beChild(redis.NewClient(&redis.Options{Addr: addr}), lockTTL)
		return
	}
	m.Run()
}

// beChild sends a crowd at one key. Its load lasts until its input is closed.
func beChild(client *redis.Client, lockTTL time.Duration) {
	opts := cacheredis.Options[string]{Prefix: "p:", TTL: time.Hour, LockTTL: lockTTL, Timeout: time.Minute}
	layer, err := cacheredis.New(client, opts, func(ctx context.Context, _ string) (string, error) {
		err := client.Incr(ctx, "loads").Err()
		fmt.Println("state: loading")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return "loaded", err
	})
	if err != nil {
		log.Fatal(err)
	}
	local, err := cache.New(cache.Options{MaxSize: 1, TTL: time.Hour, Timeout: time.Hour}, layer.Load)
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		until(func() bool { return layer.Stats().Waits > 0 })
		fmt.Println("state: waiting")
	}()
	var wg sync.WaitGroup
	for range callersEach {
		wg.Go(func() {
			if v, err := local.Get(context.Background(), "cold"); v != "loaded" || err != nil {
				log.Fatalf("got %q, %v", v, err)
			}
		})
	}
	wg.Wait()
	fmt.Println("all served")
}

func until(done func() bool) {
	for !done() {
		time.Sleep(time.Millisecond)
	}
}

type child struct {
	process *exec.Cmd
	in      io.Closer
	out     *bufio.Scanner
}

// startThree returns the child that holds the lock, and two that wait for it.
func startThree(t *testing.T, s server, lockTTL time.Duration) (holder child, waiters []child) {
	t.Helper()
	children := make([]child, 3)
	for i := range children {
		c := &children[i]
		c.process = exec.Command(os.Args[0])
		c.process.Env = append(os.Environ(), childAddr+"="+s.Options().Addr, childLockTTL+"="+lockTTL.String())
		c.process.Stderr = os.Stderr
		c.in, _ = c.process.StdinPipe()
		c.out = start(t, c.process)
	}
	for _, c := range children {
		if awaitLine(c.out, "state: ") == "state: loading" {
			holder = c
		} else {
			waiters = append(waiters, c)
		}
	}
	if len(waiters) != 2 {
		t.Fatalf("%d processes wait, want 2", len(waiters))
	}
	return holder, waiters
}

func finish(t *testing.T, s server, wantLoads string, children ...child) {
	t.Helper()
	for _, c := range children {
		_ = c.in.Close()
	}
	for _, c := range children {
		if awaitLine(c.out, "all served") == "" {
			t.Error("a process's callers were not served")
		}
	}
	if got := s.Get(t.Context(), "loads").Val(); got != wantLoads {
		t.Errorf("%s loads, want %s", got, wantLoads)
	}
}

func TestThreeProcessesCauseOneLoad(t *testing.T) {
	s := startRedis(t)
	holder, waiters := startThree(t, s, time.Hour)
	finish(t, s, "1", append(waiters, holder)...)
}

func TestKillingTheHolderStrandsNobody(t *testing.T) {
	s := startRedis(t)
	holder, waiters := startThree(t, s, 3*time.Second)
	kill(holder.process)
	finish(t, s, "2", waiters...)
}
