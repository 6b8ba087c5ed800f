package flight

import (
	"context"
	"sync"
	"time"
)

// A workContext ends when its call finishes or is abandoned. Its channel also
// wakes the callers, which spares the allocations of context.WithCancel.
type workContext struct {
	values context.Context
	done   chan struct{}

	mu             sync.Mutex
	children       context.Context // made for the first derived context
	cancelChildren context.CancelFunc
}

func (w *workContext) Deadline() (time.Time, bool) { return time.Time{}, false }
func (w *workContext) Done() <-chan struct{}       { return w.done }
func (w *workContext) Value(key any) any           { return context.WithoutCancel(w.values).Value(key) }

func (w *workContext) Err() error {
	select {
	case <-w.done:
		return context.Canceled
	default:
		return nil
	}
}

// AfterFunc lets package context derive from w without a goroutine to watch it.
func (w *workContext) AfterFunc(f func()) (stop func() bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.children == nil {
		w.children, w.cancelChildren = context.WithCancel(context.Background())
		if w.Err() != nil {
			w.cancelChildren()
		}
	}
	return context.AfterFunc(w.children, f)
}

func (w *workContext) end() {
	close(w.done)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.children != nil {
		w.cancelChildren()
	}
}
