// want goroutine-flood Sort (held out)

package msort

import (
	"math/rand"
	"testing"
)

func BenchmarkSort(b *testing.B) {
	input := rand.Perm(20_000)
	values, scratch := make([]int, len(input)), make([]int, len(input))
	for b.Loop() {
		copy(values, input)
		Sort(values, scratch)
	}
}
