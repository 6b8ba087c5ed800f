package future

import (
	"runtime"
	"sync/atomic"
)

// A Future is a value that is being computed.
type Future struct {
	done  atomic.Bool
	value uint64
}

func Compute(n int) *Future {
	f := new(Future)
	go func() {
		sum := uint64(1)
		for i := range n {
			sum = sum*31 + uint64(i)
		}
		f.value = sum
		f.done.Store(true)
	}()
	return f
}

func (f *Future) Get() uint64 {
	for !f.done.Load() {
		runtime.Gosched()
	}
	return f.value
}
