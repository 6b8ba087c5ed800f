// want nothing (held out)

package brighten

import (
	"slices"
	"testing"
)

func BenchmarkBrighten(b *testing.B) {
	image := slices.Repeat([]uint64{1}, 16<<20)
	for b.Loop() {
		Brighten(image)
	}
}
