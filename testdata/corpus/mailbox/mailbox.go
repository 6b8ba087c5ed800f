package mailbox

import "sync"

// A Mailbox is a queue under a lock.
type Mailbox struct {
	mu     sync.Mutex
	queue  [][32]byte
	closed bool
}

func (m *Mailbox) Post(letter [32]byte) {
	m.mu.Lock()
	m.queue = append(m.queue, letter)
	m.mu.Unlock()
}

func (m *Mailbox) Close() {
	m.mu.Lock()
	m.closed = true
	m.mu.Unlock()
}

// Deliver counts letters until the box is closed.
func (m *Mailbox) Deliver() (n int) {
	for {
		m.mu.Lock()
		if len(m.queue) > 0 {
			n += len(m.queue)
			m.queue = m.queue[:0]
		} else if m.closed {
			m.mu.Unlock()
			return n
		}
		m.mu.Unlock()
	}
}
