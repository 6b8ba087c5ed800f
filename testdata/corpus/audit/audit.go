package audit

import (
	"bufio"
	"encoding/json"
	"io"
	"sync"
)

// A Trail writes events as JSON, one to a line.
type Trail struct {
	mu  sync.Mutex
	out *bufio.Writer
}

func New(w io.Writer) *Trail { return &Trail{out: bufio.NewWriter(w)} }

func (t *Trail) locked(do func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	do()
}

func (t *Trail) Record(user string, amounts []float64) {
	t.locked(func() {
		line, _ := json.Marshal(amounts)
		t.out.WriteString(user)
		t.out.Write(line)
	})
}
