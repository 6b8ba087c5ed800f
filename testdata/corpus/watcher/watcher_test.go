// want goroutine-leak (*Client).followConfig

package watcher

import "testing"

func BenchmarkCall(b *testing.B) {
	body := make([]byte, 256<<10)
	for range b.N {
		Dial().Call(body)
	}
}
