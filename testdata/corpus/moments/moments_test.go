// want cache-contention (*partial).add Moments (held out)

package moments

import (
	"runtime"
	"testing"
)

func BenchmarkMoments(b *testing.B) {
	values := make([]float64, 1<<21)
	for b.Loop() {
		Moments(values, runtime.GOMAXPROCS(0))
	}
}
