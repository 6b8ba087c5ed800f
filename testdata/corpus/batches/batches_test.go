// want nothing (held out)

package batches

import (
	"slices"
	"testing"
)

func BenchmarkSum(b *testing.B) {
	values := slices.Repeat([]float64{2}, 1<<20)
	for b.Loop() {
		Sum(values)
	}
}
