package batch_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/contend/contend/remedy/batch"
)

func newLoader(t *testing.T, fetch func(context.Context, []int) (map[int]int, error)) *batch.Loader[int, int] {
	t.Helper()
	l, err := batch.NewLoader(threeOrASecond, fetch)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// loadAll asks for the keys in order, and says what each caller got and when.
func loadAll(t *testing.T, l *batch.Loader[int, int], keys ...int) []string {
	got, start := make([]string, len(keys)), time.Now()
	var wg sync.WaitGroup
	for i, key := range keys {
		wg.Go(func() {
			v, err := l.Load(t.Context(), key)
			got[i] = fmt.Sprint(time.Since(start), " ", v, " ", err)
		})
		synctest.Wait()
	}
	wg.Wait()
	return got
}

func TestEachCallerGetsItsOwnResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLoader(t, func(_ context.Context, keys []int) (map[int]int, error) {
			if slices.Equal(keys, []int{1, 2, 3}) {
				return map[int]int{1: 10, 3: 30}, nil
			}
			return map[int]int{4: 40}, io.EOF
		})
		want := []string{"0s 10 <nil>", "0s 10 <nil>", "0s 0 batch: key not found", "0s 30 <nil>", "1s 40 <nil>", "1s 0 EOF"}
		if got := loadAll(t, l, 1, 1, 2, 3, 4, 5); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		if got := l.Stats(); got != (batch.Stats{Items: 5, Batches: 2, Full: 1, Failed: 1}) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestABrokenBulkCallReleasesItsCallers(t *testing.T) {
	for want, end := range map[string]func(){"panicked: boom": func() { panic("boom") }, "Goexit": runtime.Goexit} {
		synctest.Test(t, func(t *testing.T) {
			l := newLoader(t, func(context.Context, []int) (map[int]int, error) { end(); return nil, nil })
			for _, got := range loadAll(t, l, 1, 2) {
				if !strings.Contains(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
			}
		})
	}
}

func TestTheBulkCallLivesAsLongAsItsLastCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		canceled := make(chan time.Time, 2)
		l := newLoader(t, func(ctx context.Context, _ []int) (map[int]int, error) {
			<-ctx.Done()
			canceled <- time.Now()
			return nil, ctx.Err()
		})
		leave := func(patience time.Duration) {
			if _, err := l.Load(within(t, patience), 1); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v", err)
			}
		}
		leave(time.Millisecond) // a batch that nobody wants any more is not fetched
		start := time.Now()
		go leave(2 * time.Second)
		synctest.Wait()
		leave(5 * time.Second)
		synctest.Wait()
		if lived := (<-canceled).Sub(start); lived != 5*time.Second || l.Stats().Batches != 1 {
			t.Errorf("canceled after %v; %+v", lived, l.Stats())
		}
	})
}
