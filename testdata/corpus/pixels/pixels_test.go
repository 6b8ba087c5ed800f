// want goroutine-flood Draw (held out)

package pixels

import "testing"

func BenchmarkDraw(b *testing.B) {
	for b.Loop() {
		Draw(150)
	}
}
