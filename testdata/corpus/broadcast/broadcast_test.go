// want goroutine-flood (*Hub).Publish

package broadcast

import "testing"

func BenchmarkPublish(b *testing.B) {
	var h Hub
	message := make([]byte, 2048)
	for range b.N {
		h.Publish(message)
	}
	h.Flush()
}
