// want chan-contention naturals SumOdd (held out)

package sieve

import "testing"

func BenchmarkSumOdd(b *testing.B) {
	for b.Loop() {
		SumOdd(b.Context(), 1000)
	}
}
