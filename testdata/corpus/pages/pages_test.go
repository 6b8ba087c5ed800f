// want pool-miss Write

package pages

import (
	"io"
	"slices"
	"testing"
)

func BenchmarkWrite(b *testing.B) {
	rows := slices.Repeat([][]byte{make([]byte, 200)}, 100)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			Write(io.Discard, rows)
		}
	})
}
