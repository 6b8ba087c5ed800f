package broadcast

import (
	"crypto/sha256"
	"fmt"
	"sync"
)

type Hub struct {
	mu        sync.Mutex
	delivered int
	pending   sync.WaitGroup
}

// Publish delivers a message in the background.
func (h *Hub) Publish(message []byte) {
	h.pending.Go(func() {
		text := fmt.Sprintf("%x", sha256.Sum256(message))
		h.mu.Lock()
		h.delivered += len(text)
		h.mu.Unlock()
	})
}

func (h *Hub) Flush() { h.pending.Wait() }
