// Package pipeline runs items through a rate limiter, a bounded queue, a fixed
// set of workers, and an output that takes batches.
//
// It replaces a goroutine for each item. Memory is bounded, a slow output holds
// up the workers and then the producers, and every accepted item is accounted for.
//
// Do not use it where a caller needs its item's result, or where several workers
// must keep the order. Items are in memory alone, and a crash loses them. For a
// fixed list of jobs, errgroup with SetLimit is simpler.
package pipeline

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/contend/contend/remedy/batch"
	"github.com/contend/contend/remedy/ring"
)

// The errors of Submit.
var (
	ErrDropped = errors.New("pipeline: dropped")
	ErrClosed  = errors.New("pipeline: closed")
)

// A Pipeline takes items of type T. It is made by [New], and must be closed.
type Pipeline[T any] struct {
	opts  Options
	queue *ring.Ring[T]

	intake     context.Context // ends when Close is called
	stopIntake context.CancelFunc
	work       context.Context // ends when Close gives up
	abort      context.CancelFunc
	done       chan struct{}

	firstErr                              atomic.Pointer[error]
	dropped, delivered, failed, abandoned atomic.Uint64
	blocked                               atomic.Int64
}

// New starts a Pipeline. Workers call process for each item, and one goroutine
// calls output with their results; it may keep the slice. What fails is not
// tried again. Both get a context that is canceled only if Close gives up.
func New[T, R any](opts Options, process func(context.Context, T) (R, error), output func(context.Context, []R) error) (*Pipeline[T], error) {
	if process == nil || output == nil {
		return nil, errors.New("pipeline: the process and output functions are required")
	}
	if err := opts.complete(); err != nil {
		return nil, err
	}
	p := &Pipeline[T]{opts: opts, queue: ring.New[T](opts.Capacity), done: make(chan struct{})}
	batches, err := batch.New(batch.Options{MaxSize: opts.BatchSize, MaxAge: opts.BatchAge}, func(_ context.Context, results []R) error {
		if p.attempt(len(results), func() error { return output(p.work, results) }) {
			p.delivered.Add(uint64(len(results)))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	p.intake, p.stopIntake = context.WithCancel(context.Background())
	p.work, p.abort = context.WithCancel(context.Background())

	var workers sync.WaitGroup
	for range opts.Workers {
		workers.Go(func() { serve(p, process, batches) })
	}
	go func() {
		defer close(p.done)
		workers.Wait()
		_ = batches.Close(context.Background()) // its flush never fails
	}()
	return p, nil
}

// serve goes on after an abort, to count what is left.
func serve[T, R any](p *Pipeline[T], process func(context.Context, T) (R, error), batches *batch.Batcher[R]) {
	for {
		item, err := p.queue.Pop(context.Background())
		if err != nil {
			return
		}
		var result R
		processed := p.attempt(1, func() (err error) { result, err = process(p.work, item); return err })
		if processed && batches.Add(p.work, result) != nil {
			p.abandoned.Add(1)
		}
	}
}

// attempt runs a stage, and counts its items if they get no further.
func (p *Pipeline[T]) attempt(items int, stage func() error) (ok bool) {
	if p.work.Err() != nil {
		p.abandoned.Add(uint64(items))
		return false
	}
	if err := stage(); err != nil {
		p.fail(items, err)
		return false
	}
	return true
}

func (p *Pipeline[T]) fail(items int, err error) {
	p.failed.Add(uint64(items))
	p.firstErr.CompareAndSwap(nil, &err)
	if p.opts.OnError != nil {
		p.opts.OnError(err)
	}
}

// Submit offers an item, which is accepted unless there is an error:
// [ErrDropped], [ErrClosed], ctx's or the limiter's.
func (p *Pipeline[T]) Submit(ctx context.Context, item T) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	admitted := p.intake.Err() == nil && (p.opts.Limiter == nil || p.opts.Limiter.Allow())
	switch {
	case admitted && p.queue.TryPush(item):
		return nil
	case p.intake.Err() != nil:
		return ErrClosed
	case p.opts.Overflow == Drop:
		p.dropped.Add(1)
		return ErrDropped
	}
	start := time.Now()
	err := p.wait(ctx, item, admitted)
	p.blocked.Add(int64(time.Since(start)))
	if err != nil && p.intake.Err() != nil {
		return ErrClosed
	}
	return err
}

func (p *Pipeline[T]) wait(ctx context.Context, item T, admitted bool) error {
	if !admitted {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(p.intake, cancel)()
		if err := p.opts.Limiter.Wait(ctx); err != nil {
			return err
		}
	}
	return p.queue.Push(ctx, item)
}

// Close refuses further items, and waits until the accepted ones have been
// output. It returns the first error that process or output ever gave.
//
// If ctx ends first, Close cancels their context, abandons the remaining items,
// and returns ctx's error. A second Close waits for the calls still running.
func (p *Pipeline[T]) Close(ctx context.Context) error {
	defer p.abort()
	p.stopIntake()
	p.queue.Close()
	select {
	case <-p.done:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := p.firstErr.Load(); err != nil {
		return *err
	}
	return nil
}

// Stats are a Pipeline's counts so far. Once it has ended, Accepted is the sum
// of Delivered, Failed and Abandoned.
type Stats struct {
	Queued    int           `gauge:"Items waiting for a worker."`
	Accepted  uint64        `counter:"Items that Submit took."`
	Dropped   uint64        `counter:"Items refused by the Drop policy."`
	Delivered uint64        `counter:"Items whose results were output."`
	Failed    uint64        `counter:"Items for which process or output failed."`
	Abandoned uint64        `counter:"Items left when Close gave up."`
	Blocked   time.Duration `counter:"Time that Submit has waited, summed over its callers."`
}

// Stats returns the counts so far.
func (p *Pipeline[T]) Stats() Stats {
	s := Stats{
		Dropped: p.dropped.Load(), Delivered: p.delivered.Load(), Failed: p.failed.Load(),
		Abandoned: p.abandoned.Load(), Blocked: time.Duration(p.blocked.Load()),
	}
	queue := p.queue.Stats()
	s.Queued, s.Accepted = queue.Len, queue.Pushed
	return s
}
