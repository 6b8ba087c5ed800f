// want nothing (held out)

package gather

import "testing"

func BenchmarkGather(b *testing.B) {
	for b.Loop() {
		Gather(b.Context(), 12)
	}
}
