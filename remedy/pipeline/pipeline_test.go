package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/time/rate"

	"github.com/contend/contend/remedy/pipeline"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func Example() {
	ctx := context.Background()
	opts := pipeline.Options{Overflow: pipeline.Block, Limiter: rate.NewLimiter(1000, 100), Workers: 1, BatchSize: 2, BatchAge: time.Minute}
	p, err := pipeline.New(opts,
		func(_ context.Context, line string) (string, error) { return strings.ToUpper(line), nil },
		func(_ context.Context, lines []string) error { _, err := fmt.Println(lines); return err })
	if err != nil {
		log.Fatal(err)
	}
	for _, line := range []string{"a", "b", "c"} {
		if err := p.Submit(ctx, line); err != nil {
			log.Fatal(err)
		}
	}
	if err := p.Close(ctx); err != nil {
		log.Fatal(err)
	}
	// Output:
	// [A B]
	// [C]
}

type rig struct {
	*testing.T
	*pipeline.Pipeline[int]
	output []int
}

// withPipeline's workers fail on negative items, and its output on a batch that holds 13.
func withPipeline(t *testing.T, opts pipeline.Options, takes time.Duration, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t}
		var err error
		r.Pipeline, err = pipeline.New(opts, func(ctx context.Context, v int) (int, error) {
			select {
			case <-time.After(takes):
			case <-ctx.Done():
			}
			return v, map[bool]error{true: io.EOF}[v < 0]
		}, func(_ context.Context, results []int) error {
			if slices.Contains(results, 13) {
				return io.ErrShortWrite
			}
			r.output = append(r.output, results...)
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		test(r)
	})
}

func (r *rig) submit(want error, items ...int) {
	r.Helper()
	for _, v := range items {
		if err := r.Submit(r.Context(), v); !errors.Is(err, want) {
			r.Errorf("item %d: got %v, want %v", v, err, want)
		}
		synctest.Wait()
	}
}

func (r *rig) ends(wantErr error, want pipeline.Stats, wantOutput ...int) {
	r.Helper()
	if err := r.Close(r.Context()); !errors.Is(err, wantErr) || r.Stats() != want || !slices.Equal(r.output, wantOutput) {
		r.Errorf("got %v, %+v, %v\nwant %v, %+v, %v", err, r.Stats(), r.output, wantErr, want, wantOutput)
	}
}

func TestBadOptions(t *testing.T) {
	const block = pipeline.Block
	for _, opts := range []pipeline.Options{{}, {Overflow: 9}, {Overflow: block, Capacity: -1}, {Overflow: block, Workers: -1}, {Overflow: block, BatchAge: -1}} {
		_, err := pipeline.New(opts, func(context.Context, int) (int, error) { return 0, nil }, func(context.Context, []int) error { return nil })
		if err == nil {
			t.Errorf("%+v was taken", opts)
		}
	}
}

func TestAFullQueue(t *testing.T) {
	withPipeline(t, pipeline.Options{Overflow: pipeline.Block, Capacity: 2, Workers: 1}, time.Second, func(r *rig) {
		r.submit(nil, 1, 2, 3, 4, 5)
		r.ends(nil, pipeline.Stats{Accepted: 5, Delivered: 5, Blocked: 2 * time.Second}, 1, 2, 3, 4, 5)
		r.submit(pipeline.ErrClosed, 6)
	})
	withPipeline(t, pipeline.Options{Overflow: pipeline.Drop, Capacity: 2, Workers: 1}, time.Second, func(r *rig) {
		r.submit(nil, 1, 2, 3)
		r.submit(pipeline.ErrDropped, 4, 5)
		r.ends(nil, pipeline.Stats{Accepted: 3, Delivered: 3, Dropped: 2}, 1, 2, 3)
		r.submit(pipeline.ErrClosed, 6)
	})
}

func TestTheLimiter(t *testing.T) {
	withPipeline(t, pipeline.Options{Overflow: pipeline.Block, Limiter: rate.NewLimiter(1, 2)}, 0, func(r *rig) {
		r.submit(nil, 1, 2, 3, 4)
		waiting := make(chan error)
		go func() { waiting <- r.Submit(r.Context(), 5) }()
		synctest.Wait()
		_ = r.Close(r.Context())
		if err := <-waiting; !errors.Is(err, pipeline.ErrClosed) {
			r.Errorf("got %v", err)
		}
		r.ends(nil, pipeline.Stats{Accepted: 4, Delivered: 4, Blocked: 2 * time.Second}, 1, 2, 3, 4)
	})
	withPipeline(t, pipeline.Options{Overflow: pipeline.Drop, Limiter: rate.NewLimiter(1, 2)}, 0, func(r *rig) {
		r.submit(nil, 1, 2)
		r.submit(pipeline.ErrDropped, 3)
		r.ends(nil, pipeline.Stats{Accepted: 2, Delivered: 2, Dropped: 1}, 1, 2)
	})
}

func TestFailuresAreCountedAndTheRestGoOn(t *testing.T) {
	told := make(chan error, 3)
	withPipeline(t, pipeline.Options{Overflow: pipeline.Block, Workers: 1, BatchSize: 2, OnError: func(err error) { told <- err }}, 0, func(r *rig) {
		r.submit(nil, -1, 12, 13, 14)
		r.ends(io.EOF, pipeline.Stats{Accepted: 4, Delivered: 1, Failed: 3}, 14)
	})
	if len(told) != 2 {
		t.Errorf("told of %d errors", len(told))
	}
}

func TestCloseCanGiveUp(t *testing.T) {
	withPipeline(t, pipeline.Options{Overflow: pipeline.Block, Workers: 1}, time.Second, func(r *rig) {
		r.submit(nil, 1, 2, 3, 4)
		ctx, cancel := context.WithTimeout(r.Context(), 1500*time.Millisecond)
		defer cancel()
		if err := r.Close(ctx); !errors.Is(err, context.DeadlineExceeded) {
			r.Errorf("got %v", err)
		}
		r.ends(nil, pipeline.Stats{Accepted: 4, Delivered: 1, Abandoned: 3}, 1)
	})
}

func TestNoItemIsLostOrDoubled(t *testing.T) {
	withPipeline(t, pipeline.Options{Overflow: pipeline.Block, Capacity: 5, Workers: 4, BatchSize: 7}, time.Millisecond, func(r *rig) {
		var accepted [16][]int
		var wg sync.WaitGroup
		for producer := range accepted {
			wg.Go(func() {
				var err error
				for v := 100 + producer; !errors.Is(err, pipeline.ErrClosed); v += len(accepted) {
					ctx, cancel := context.WithTimeout(r.Context(), 2*time.Millisecond)
					if err = r.Submit(ctx, v); err == nil {
						accepted[producer] = append(accepted[producer], v)
					}
					cancel()
				}
			})
		}
		time.Sleep(time.Second)
		err := r.Close(r.Context())
		wg.Wait()
		slices.Sort(r.output)
		if want := slices.Sorted(slices.Values(slices.Concat(accepted[:]...))); err != nil || len(want) < 4000 || !slices.Equal(r.output, want) {
			r.Errorf("%d accepted, %d output, %v", len(want), len(r.output), err)
		}
	})
}
