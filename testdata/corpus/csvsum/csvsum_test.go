// want gc-pressure fields (held out)

package csvsum

import (
	"slices"
	"testing"
)

func BenchmarkTotal(b *testing.B) {
	lines := slices.Repeat([][]byte{[]byte("id=7,shop=north,amount=120,tax=9")}, 2000)
	for b.Loop() {
		Total(lines)
	}
}
