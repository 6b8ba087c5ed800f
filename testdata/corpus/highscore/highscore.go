package highscore

import (
	"sync"
	"sync/atomic"
)

// A Board takes its lock only after the work, and for a moment.
type Board struct {
	mu   sync.Mutex
	best uint64
	seen atomic.Uint64
}

func (b *Board) Play(seed uint64) {
	for range 20_000 {
		seed = seed*6364136223846793005 + 1442695040888963407
	}
	for {
		if old := b.seen.Load(); b.seen.CompareAndSwap(old, old|seed) {
			break
		}
	}
	b.mu.Lock()
	b.best = max(b.best, seed)
	b.mu.Unlock()
}
