package settings

import "sync"

// Settings are read all the time, and almost never written.
type Settings struct {
	mu    sync.RWMutex
	limit int
}

func (s *Settings) Limit() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.limit
}
