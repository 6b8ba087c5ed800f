// want goroutine-flood Sums

package hashall

import (
	"slices"
	"testing"
)

func BenchmarkSums(b *testing.B) {
	blocks := slices.Repeat([][]byte{make([]byte, 8192)}, 5000)
	for b.Loop() {
		Sums(blocks)
	}
}
