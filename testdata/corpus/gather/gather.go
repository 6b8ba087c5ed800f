package gather

import (
	"context"
	"time"
)

// Gather asks a few backends at once, and waits for them all.
func Gather(ctx context.Context, backends int) (n int) {
	answers := make(chan int, backends)
	for range backends {
		go func() {
			select {
			case <-time.After(time.Millisecond):
				answers <- 1
			case <-ctx.Done():
				answers <- 0
			}
		}()
	}
	for range backends {
		n += <-answers
	}
	return n
}
