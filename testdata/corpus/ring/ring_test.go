// want busy-wait Drain

package ring

import (
	"crypto/sha256"
	"testing"
	"time"
)

func BenchmarkDrain(b *testing.B) {
	r, done := new(Ring), make(chan int)
	go func() { done <- Drain(r, b.N) }()
	data := make([]byte, 4096)
	for range b.N {
		sum := sha256.Sum256(data)
		for !r.TryPush(int(sum[0])) {
			time.Sleep(time.Microsecond)
		}
	}
	<-done
}
