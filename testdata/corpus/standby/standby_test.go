// want nothing

package standby

import (
	"context"
	"testing"
)

func BenchmarkCall(b *testing.B) {
	s, body := Start(context.Background()), make([]byte, 128<<10)
	b.ResetTimer()
	for range b.N {
		s.Call(body)
	}
}
