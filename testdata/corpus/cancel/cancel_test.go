// want nothing

package cancel

import (
	"slices"
	"testing"
)

func BenchmarkScan(b *testing.B) {
	blocks := slices.Repeat([][]byte{make([]byte, 256)}, 1000)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			Scan(b.Context(), blocks)
		}
	})
}
