// want goroutine-leak (*Lease).renew (held out)

package heartbeat

import "testing"

func BenchmarkProcess(b *testing.B) {
	record := make([]byte, 32<<10)
	for i := range b.N {
		Process(i, record)
	}
}
