package pool_test

import (
	"bytes"
	"fmt"
	"log"
	"sync"
	"testing"

	"github.com/contend/contend/remedy/pool"
)

func Example() {
	buffers, err := pool.New(pool.Options[bytes.Buffer]{
		Reset:     (*bytes.Buffer).Reset,
		Oversized: func(b *bytes.Buffer) bool { return b.Cap() > 64<<10 },
	})
	if err != nil {
		log.Fatal(err)
	}

	b := buffers.Get()
	b.Write(make([]byte, 1<<20))
	buffers.Put(b)
	fmt.Printf("%+v\n", buffers.Stats())
	// Output: {Hits:0 Misses:1 Drops:1}
}

func TestResetIsRequired(t *testing.T) {
	if _, err := pool.New(pool.Options[int]{}); err == nil {
		t.Error("no error")
	}
	defer func() {
		if recover() == nil {
			t.Error("a zero Pool works")
		}
	}()
	new(pool.Pool[int]).Get()
}

func TestNoUserSeesAnothersData(t *testing.T) {
	const users, rounds, limit = 8, 1000, 64
	p, err := pool.New(pool.Options[[]int]{
		New:       func() *[]int { return new(make([]int, 0, limit)) },
		Reset:     func(s *[]int) { *s = (*s)[:0] },
		Oversized: func(s *[]int) bool { return cap(*s) > limit },
		CountHits: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	var wg sync.WaitGroup
	for range users {
		wg.Go(func() {
			for i := range rounds {
				p.Put(nil)
				s := p.Get()
				if len(*s) != 0 || cap(*s) != limit {
					t.Errorf("got length %d, capacity %d", len(*s), cap(*s))
				}
				if *s = append(*s, i); i%100 == 0 {
					*s = append(*s, make([]int, limit)...)
				}
				p.Put(s)
			}
		})
	}
	wg.Wait()
	if s := p.Stats(); s.Hits+s.Misses != users*rounds || s.Hits == 0 || s.Drops != users*rounds/100 {
		t.Errorf("got %+v", s)
	}
}
