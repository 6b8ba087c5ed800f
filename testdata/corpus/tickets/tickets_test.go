// want chan-contention (*Counter).Next (held out)

package tickets

import "testing"

func BenchmarkNext(b *testing.B) {
	c := New()
	b.SetParallelism(4)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			c.Next()
		}
	})
}
