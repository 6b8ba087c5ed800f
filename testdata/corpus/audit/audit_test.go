// want lock-contention (*Trail).locked (*Trail).Record (held out)

package audit

import (
	"io"
	"sync"
	"testing"
)

func BenchmarkRecord(b *testing.B) {
	t, amounts := New(io.Discard), []float64{1.5, 2.25, 1e9, 17.125, 0.001, 42, 3.14159, 2.71828}
	for b.Loop() {
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				for range 200 {
					t.Record("someone", amounts)
				}
			})
		}
		wg.Wait()
	}
}
