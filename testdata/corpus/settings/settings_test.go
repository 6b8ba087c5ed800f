// want cache-contention (*Settings).Limit (held out)

package settings

import "testing"

func BenchmarkLimit(b *testing.B) {
	s := new(Settings)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			s.Limit()
		}
	})
}
