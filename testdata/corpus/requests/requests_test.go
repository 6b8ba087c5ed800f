// want pool-miss acquire (held out)

package requests

import "testing"

func BenchmarkServe(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			Serve("GET /a/b/c HTTP/1.1")
		}
	})
}
