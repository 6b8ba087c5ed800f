package rates

import (
	"sync"
	"time"
)

// A Book caches exchange rates, and refreshes them when they are stale.
type Book struct {
	mu    sync.RWMutex
	rates map[int]float64
}

func New() *Book { return &Book{rates: map[int]float64{}} }

func (b *Book) Rate(currency int) float64 {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.rates[currency]
}

func (b *Book) Refresh(currency int) {
	b.mu.Lock()
	b.rates[currency] = fetch(currency)
	b.mu.Unlock()
}

func fetch(currency int) float64 {
	time.Sleep(time.Millisecond)
	return 1 / float64(currency+1)
}
