// want gc-pressure Forward (held out)

package relay

import (
	"io"
	"testing"
)

var discard = io.Discard

type endless struct{}

func (endless) Read([]byte) (int, error) { return 200, nil }

var source io.Reader = endless{}

func BenchmarkForward(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			Forward(discard, source)
		}
	})
}
