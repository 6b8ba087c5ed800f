package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"
)

// A Limiter admits items at some rate. A *rate.Limiter of golang.org/x/time is one.
type Limiter interface {
	Allow() bool
	Wait(context.Context) error
}

// An Overflow says what Submit does if the limiter refuses or the queue is full.
type Overflow int

// The policies for overflow.
const (
	Block Overflow = iota + 1 // wait
	Drop                      // return ErrDropped
)

// Options shape a Pipeline. A field that is zero takes its default.
type Options struct {
	// Overflow has no default: whether to slow the producers or lose items must be chosen.
	Overflow Overflow
	// Limiter comes before the queue. By default there is none.
	Limiter Limiter
	// Capacity is the length of the queue. The default is 1,024.
	Capacity int
	// Workers is the number of goroutines that process items. The default is GOMAXPROCS.
	Workers int
	// BatchSize is the most results in one output. The default is 64.
	BatchSize int
	// BatchAge is the longest that a result waits for others. The default is 10 ms.
	BatchAge time.Duration
	// OnError is told of each error from process and output. Calls of it may overlap.
	OnError func(error)
}

func (o *Options) complete() error {
	o.Capacity = cmp.Or(o.Capacity, 1024)
	o.Workers = cmp.Or(o.Workers, runtime.GOMAXPROCS(0))
	o.BatchSize = cmp.Or(o.BatchSize, 64)
	o.BatchAge = cmp.Or(o.BatchAge, 10*time.Millisecond)
	switch {
	case o.Overflow != Block && o.Overflow != Drop:
		return errors.New("pipeline: Overflow must be Block or Drop")
	case o.Capacity < 0 || o.Workers < 0 || o.BatchSize < 0 || o.BatchAge < 0:
		return fmt.Errorf("pipeline: Capacity, Workers, BatchSize and BatchAge are %d, %d, %d and %v; none can be negative",
			o.Capacity, o.Workers, o.BatchSize, o.BatchAge)
	}
	return nil
}
