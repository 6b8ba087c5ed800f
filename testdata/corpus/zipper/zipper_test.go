// want nothing

package zipper

import (
	"bytes"
	"io"
	"testing"
)

func BenchmarkCompress(b *testing.B) {
	data := bytes.Repeat([]byte("some text that repeats "), 200)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			Compress(io.Discard, data)
		}
	})
}
