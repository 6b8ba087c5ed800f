// want lock-contention Handle (held out)

package tracelog

import "testing"

func BenchmarkHandle(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			Handle("/v1/accounts/42/transactions")
		}
	})
}
