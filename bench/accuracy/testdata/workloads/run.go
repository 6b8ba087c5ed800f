package workloads

import "time"

// Operation repeats a kernel.
func Operation(kernel Kernel, repeats int) {
	for range repeats {
		kernel()
	}
}

// A Flusher adds a cost that falls rarely: 140 ms after each 200 ms of work.
type Flusher struct{ last time.Time }

// Tick is called between operations.
func (f *Flusher) Tick() {
	now := time.Now()
	if f.last.IsZero() {
		f.last = now
	}
	if Flushes && now.Sub(f.last) >= 200*time.Millisecond {
		for time.Since(now) < 140*time.Millisecond {
		}
		f.last = time.Now()
	}
}
