// want nothing

package padded

import (
	"runtime"
	"sync/atomic"
	"testing"
)

func BenchmarkInc(b *testing.B) {
	counters := make([]Counter, runtime.GOMAXPROCS(0))
	var next atomic.Int64
	b.RunParallel(func(pb *testing.PB) {
		own := &counters[next.Add(1)-1]
		for pb.Next() {
			own.Inc()
		}
	})
}
