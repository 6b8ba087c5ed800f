package ring_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"go.uber.org/goleak"

	"github.com/contend/contend/remedy/ring"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestCapacityMustBePositive(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	ring.New[int](0)
}

func TestBatchesWrapAround(t *testing.T) {
	r, next := ring.New[int](5), 0
	for range 10 {
		want := []int{next, next + 1, next + 2}
		next += len(want)
		if n, err := r.PushBatch(t.Context(), want); n != 3 || err != nil {
			t.Fatalf("pushed %d, %v", n, err)
		}
		got := make([]int, 8)
		if n, err := r.PopBatch(t.Context(), got); !slices.Equal(got[:n], want) || err != nil {
			t.Fatalf("got %v, %v; want %v", got[:n], err, want)
		}
	}
	if n, err := r.PopBatch(t.Context(), nil); n != 0 || err != nil {
		t.Errorf("an empty slice gave %d, %v", n, err)
	}
	if got := r.Stats(); got != (ring.Stats{Cap: 5, Pushed: 30, Popped: 30}) {
		t.Errorf("got %+v", got)
	}
}

func TestWaitersParkUntilTheirDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, start := ring.New[int](3), time.Now()
		within := func() context.Context {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			t.Cleanup(cancel)
			return ctx
		}
		_, popErr := r.Pop(within())
		n, batchErr := r.PushBatch(within(), []int{1, 2, 3, 4})
		ended := within()
		for _, err := range []error{popErr, batchErr, r.Push(ended, 5)} {
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v", err)
			}
		}
		if _, err := r.Pop(ended); err == nil {
			t.Error("an ended context took an item")
		}
		want := ring.Stats{Len: 3, Cap: 3, Pushed: 3, PushWaits: 2, PopWaits: 1}
		if got := r.Stats(); n != 3 || got != want || time.Since(start) != 3*time.Second {
			t.Errorf("%d of the batch, %+v, after %v", n, got, time.Since(start))
		}
	})
}

func TestCloseReleasesWaitersAndKeepsItems(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		full, empty := ring.New[int](1), ring.New[int](1)
		full.TryPush(7)
		var wg sync.WaitGroup
		closed := func(err error) {
			if !errors.Is(err, ring.ErrClosed) {
				t.Errorf("got %v", err)
			}
		}
		for range 50 {
			wg.Go(func() { closed(full.Push(t.Context(), 1)) })
			wg.Go(func() { _, err := empty.Pop(context.Background()); closed(err) })
		}
		synctest.Wait()
		full.Close()
		empty.Close()
		empty.Close()
		wg.Wait()
		if v, err := full.Pop(t.Context()); v != 7 || err != nil || full.TryPush(1) {
			t.Errorf("got %d, %v", v, err)
		}
		_, err := full.PopBatch(t.Context(), make([]int, 2))
		closed(err)
	})
}

func TestOneBatchWakesEveryConsumerThatItFeeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := ring.New[int](8)
		impatient, cancel := context.WithCancel(t.Context())
		for _, ctx := range []context.Context{impatient, t.Context(), t.Context(), t.Context()} {
			go func() { _, _ = r.Pop(ctx) }()
			synctest.Wait()
		}
		// The first in line is woken as it leaves, and has to pass that on.
		cancel()
		_, _ = r.PushBatch(t.Context(), []int{1, 2, 3})
		synctest.Wait()
		if got := r.Stats(); got.Len != 0 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestPoppedItemsCanBeCollected(t *testing.T) {
	r := ring.New[*[64]byte](4)
	var pushed []weak.Pointer[[64]byte]
	for range 2 {
		for range 3 {
			item := new([64]byte)
			pushed = append(pushed, weak.Make(item))
			r.TryPush(item)
		}
		_, _ = r.PopBatch(t.Context(), make([]*[64]byte, 2))
		r.TryPop()
	}
	runtime.GC()
	for i, p := range pushed {
		if p.Value() != nil {
			t.Errorf("item %d is still held", i)
		}
	}
	runtime.KeepAlive(r)
}
