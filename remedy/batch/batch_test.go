package batch_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/contend/contend/remedy/batch"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var threeOrASecond = batch.Options{MaxSize: 3, MaxAge: time.Second}

func newBatcher(t *testing.T, flush func(context.Context, []int) error) *batch.Batcher[int] {
	t.Helper()
	b, err := batch.New(threeOrASecond, flush)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func add(t *testing.T, b *batch.Batcher[int], items ...int) {
	t.Helper()
	for _, v := range items {
		if err := b.Add(t.Context(), v); err != nil {
			t.Fatal(err)
		}
	}
}

func within(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

func TestBadOptions(t *testing.T) {
	for _, opts := range []batch.Options{{}, {MaxSize: 1}, {MaxAge: 1}, {MaxSize: -1, MaxAge: 1}} {
		_, err := batch.New(opts, func(context.Context, []int) error { return nil })
		_, loaderErr := batch.NewLoader(opts, func(context.Context, []int) (map[int]int, error) { return nil, nil })
		if err == nil || loaderErr == nil {
			t.Errorf("%+v: got %v and %v", opts, err, loaderErr)
		}
	}
	if _, err := batch.New[int](threeOrASecond, nil); err == nil {
		t.Error("a nil function was taken")
	}
}

func TestFlushesBySizeAgeAndClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got []string
		start := time.Now()
		b := newBatcher(t, func(_ context.Context, items []int) error {
			got = append(got, fmt.Sprint(time.Since(start), items))
			time.Sleep(300 * time.Millisecond)
			return map[int]error{4: io.EOF, 6: io.ErrClosedPipe}[items[0]]
		})
		add(t, b, 1, 2, 3, 4) // 4 ages while the others are flushed
		time.Sleep(900 * time.Millisecond)
		add(t, b, 5)
		time.Sleep(9100 * time.Millisecond)
		add(t, b, 6)
		if err := b.Close(t.Context()); !errors.Is(err, io.EOF) {
			t.Errorf("got %v, want the first error", err)
		}
		if want := []string{"0s [1 2 3]", "1s [4 5]", "10s [6]"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		if err := b.Add(t.Context(), 7); !errors.Is(err, batch.ErrClosed) || b.Stats() != (batch.Stats{Items: 6, Batches: 3, Full: 1, Failed: 2}) {
			t.Errorf("got %v, %+v", err, b.Stats())
		}
	})
}

func TestAStuckFlushHoldsNobodyForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got []int
		b := newBatcher(t, func(ctx context.Context, items []int) error {
			<-ctx.Done()
			got = append(got, items...)
			return nil
		})
		add(t, b, 1, 2, 3, 4, 5, 6)
		if err := b.Add(within(t, time.Minute), 7); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Add: %v", err)
		}
		waiting := make(chan error)
		go func() { waiting <- b.Add(t.Context(), 8) }()
		synctest.Wait()
		if err := b.Close(within(t, time.Minute)); !errors.Is(err, context.DeadlineExceeded) || !errors.Is(<-waiting, batch.ErrClosed) {
			t.Errorf("Close: %v", err)
		}
		if err := b.Close(t.Context()); err != nil || !slices.Equal(got, []int{1, 2, 3, 4, 5, 6}) {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func TestWhatWasAcceptedIsFlushedOnce(t *testing.T) {
	for range 20 {
		var flushed []int
		enough := make(chan struct{})
		signal := sync.OnceFunc(func() { close(enough) })
		b := newBatcher(t, func(_ context.Context, items []int) error {
			if flushed = append(flushed, items...); len(flushed) > 300 {
				signal()
			}
			return nil
		})
		var accepted [8][]int
		var wg sync.WaitGroup
		for adder := range accepted {
			wg.Go(func() {
				for v := adder; b.Add(t.Context(), v) == nil; v += len(accepted) {
					accepted[adder] = append(accepted[adder], v)
				}
			})
		}
		<-enough
		err := b.Close(t.Context())
		wg.Wait()
		slices.Sort(flushed)
		if want := slices.Sorted(slices.Values(slices.Concat(accepted[:]...))); err != nil || !slices.Equal(flushed, want) {
			t.Fatalf("%d accepted, %d flushed, %v", len(want), len(flushed), err)
		}
	}
}
