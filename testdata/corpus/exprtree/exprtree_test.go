// want gc-pressure Build

package exprtree

import "testing"

func BenchmarkSum(b *testing.B) {
	for range b.N {
		Build(12).Sum()
	}
}
