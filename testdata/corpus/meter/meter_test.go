// want cache-contention (*Meter).Observe

package meter

import "testing"

func BenchmarkObserve(b *testing.B) {
	var m Meter
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			m.Observe(100)
		}
	})
}
