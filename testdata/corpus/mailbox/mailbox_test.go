// want busy-wait (*Mailbox).Deliver (held out)

package mailbox

import (
	"crypto/sha256"
	"testing"
)

func BenchmarkPost(b *testing.B) {
	m, done, text := new(Mailbox), make(chan int), make([]byte, 64<<10)
	go func() { done <- m.Deliver() }()
	for range b.N {
		m.Post(sha256.Sum256(text))
	}
	m.Close()
	<-done
}
