package sessions

import "sync"

// A Table counts the requests of each session.
type Table struct {
	mu   sync.Mutex
	hits map[string]int
}

func New() *Table { return &Table{hits: map[string]int{}} }

func (t *Table) Touch(id string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.hits[id]++
	return t.hits[id]
}
