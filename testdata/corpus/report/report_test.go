// want gc-pressure Render

package report

import (
	"slices"
	"testing"
)

func BenchmarkRender(b *testing.B) {
	items := slices.Repeat([]string{"a line of an ordinary length"}, 300)
	for b.Loop() {
		Render(items)
	}
}
