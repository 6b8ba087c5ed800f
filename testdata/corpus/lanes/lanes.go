package lanes

import "sync/atomic"

// Lanes gives each worker a counter of its own.
type Lanes struct{ counts [64]uint64 }

func (l *Lanes) Count(worker int, values []int) {
	for _, v := range values {
		if v%3 != 0 {
			atomic.AddUint64(&l.counts[worker], 1)
		}
	}
}
