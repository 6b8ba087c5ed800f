package ring_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/anishathalye/porcupine"

	"github.com/contend/contend/remedy/ring"
)

// fickle returns a context that may be canceled at any moment.
func fickle(random *rand.Rand) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.Background())
	if random.IntN(4) == 0 {
		go cancel()
	}
	return ctx, cancel
}

const perProducer = 1 << 20 // of the items' numbers

func produce(r *ring.Ring[int], random *rand.Rand, first int) (accepted int) {
	for {
		ctx, cancel := fickle(random)
		next := first + accepted
		var n int
		var err error
		if random.IntN(3) == 0 {
			n, err = r.PushBatch(ctx, []int{next, next + 1, next + 2, next + 3})
		} else if err = r.Push(ctx, next); err == nil {
			n = 1
		}
		cancel()
		if accepted += n; errors.Is(err, ring.ErrClosed) {
			return accepted
		}
	}
}

func consume(r *ring.Ring[int], random *rand.Rand, closeAt uint64) (got []int) {
	for {
		ctx, cancel := fickle(random)
		var items [3]int
		var n int
		var err error
		if random.IntN(3) == 0 {
			n, err = r.PopBatch(ctx, items[:])
		} else if items[0], err = r.Pop(ctx); err == nil {
			n = 1
		}
		cancel()
		if got = append(got, items[:n]...); errors.Is(err, ring.ErrClosed) {
			return got
		}
		if r.Stats().Popped >= closeAt {
			r.Close()
		}
	}
}

// In a bubble, a lost wake-up is a deadlock that is reported at once.
func TestNoItemIsLostOrDoubled(t *testing.T) {
	for seed := range uint64(60) {
		synctest.Test(t, func(t *testing.T) {
			shape := rand.New(rand.NewPCG(seed, 0))
			r := ring.New[int]([]int{1, 2, 7, 64}[seed%4])
			accepted, got := make([]int, 1+shape.IntN(12)), make([][]int, 1+shape.IntN(12))
			var wg sync.WaitGroup
			for i := range accepted {
				random := rand.New(rand.NewPCG(seed, shape.Uint64()))
				wg.Go(func() { accepted[i] = produce(r, random, i*perProducer) })
			}
			for i := range got {
				random := rand.New(rand.NewPCG(seed, shape.Uint64()))
				wg.Go(func() { got[i] = consume(r, random, 2000) })
			}
			wg.Wait()

			var want []int
			for producer, count := range accepted {
				for i := range count {
					want = append(want, producer*perProducer+i)
				}
				for _, items := range got {
					if !slices.IsSorted(slices.DeleteFunc(slices.Clone(items), func(v int) bool { return v/perProducer != producer })) {
						t.Errorf("seed %d: producer %d's items are out of order", seed, producer)
					}
				}
			}
			if all := slices.Sorted(slices.Values(slices.Concat(got...))); !slices.Equal(all, want) {
				t.Errorf("seed %d: %d items were accepted, and %d came out", seed, len(want), len(all))
			}
		})
	}
}

// An event is one operation and its outcome. Items are letters, so that a queue is a string.
type event struct {
	op    string
	items string // pushed or popped
	ok    bool
}

type queue struct {
	items  string
	closed bool
}

func (q queue) step(e event, capacity int) (bool, queue) {
	full := len(q.items) == capacity
	switch {
	case e.op == "close":
		return true, queue{q.items, true}
	case e.ok && strings.HasSuffix(e.op, "push"):
		return !q.closed && !full, queue{q.items + e.items, q.closed}
	case e.ok:
		rest, oldest := strings.CutPrefix(q.items, e.items)
		return oldest && e.items != "", queue{rest, q.closed}
	}
	return map[string]bool{
		"try push": q.closed || full, "push": q.closed,
		"try pop": q.items == "", "pop": q.closed && q.items == "",
	}[e.op], q
}

func randomEvent(r *ring.Ring[byte], random *rand.Rand, item byte) (e event, happened bool) {
	ctx, cancel := context.WithCancel(context.Background())
	go func() { runtime.Gosched(); cancel() }()
	var err error
	switch choice := random.IntN(41); choice / 10 {
	case 0:
		e = event{op: "try push", items: string([]byte{item}), ok: r.TryPush(item)}
	case 1:
		err = r.Push(ctx, item)
		e = event{op: "push", items: string([]byte{item}), ok: err == nil}
	case 2:
		v, ok := r.TryPop()
		e = event{op: "try pop", items: string([]byte{v}), ok: ok}
	case 3:
		into, n := make([]byte, 1+choice%2), 1
		if len(into) == 1 {
			into[0], err = r.Pop(ctx)
		} else {
			n, err = r.PopBatch(ctx, into)
		}
		e = event{op: "pop", items: string(into[:n]), ok: err == nil}
	default:
		r.Close()
		e = event{op: "close"}
	}
	return e, !errors.Is(err, context.Canceled)
}

func TestLinearizable(t *testing.T) {
	const clients, steps = 4, 12
	for seed := range uint64(500) {
		capacity := 1 + int(seed%3)
		r := ring.New[byte](capacity)
		var clock atomic.Int64
		var histories [clients][]porcupine.Operation
		var wg sync.WaitGroup
		for client := range clients {
			wg.Go(func() {
				random := rand.New(rand.NewPCG(seed, uint64(client)))
				for step := range steps {
					call := clock.Add(1)
					if e, happened := randomEvent(r, random, byte(client*steps+step)); happened {
						histories[client] = append(histories[client], porcupine.Operation{ClientId: client, Input: e, Call: call, Return: clock.Add(1)})
					}
				}
			})
		}
		wg.Wait()
		model := porcupine.Model{
			Init: func() any { return queue{} },
			Step: func(state, input, _ any) (bool, any) { return state.(queue).step(input.(event), capacity) },
		}
		if history := slices.Concat(histories[:]...); !porcupine.CheckOperations(model, history) {
			t.Fatalf("seed %d: not linearizable: %+v", seed, history)
		}
	}
}
