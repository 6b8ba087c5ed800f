// want lock-contention (*Book).Refresh

package rates

import "testing"

func BenchmarkRate(b *testing.B) {
	book := New()
	b.SetParallelism(4)
	b.RunParallel(func(pb *testing.PB) {
		for i := 1; pb.Next(); i++ {
			if book.Rate(i % 50); i%200 == 0 {
				book.Refresh(i % 50)
			}
		}
	})
}
