// want goroutine-leak First

package replicas

import "testing"

func BenchmarkFirst(b *testing.B) {
	for b.Loop() {
		First("user/42", 3)
	}
}
