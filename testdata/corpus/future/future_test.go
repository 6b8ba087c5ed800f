// want busy-wait (*Future).Get

package future

import "testing"

func BenchmarkGet(b *testing.B) {
	for range b.N {
		Compute(300_000).Get()
	}
}
