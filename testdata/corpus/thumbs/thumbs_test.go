// want slow-consumer sharpen

package thumbs

import "testing"

func BenchmarkProcess(b *testing.B) {
	images := make([][]byte, 100)
	for i := range images {
		images[i] = make([]byte, 8192)
	}
	for b.Loop() {
		Process(b.Context(), images)
	}
}
