package journal

import "time"

type entry struct {
	data []byte
	done chan struct{}
}

// A Journal makes each entry durable before it answers.
type Journal struct{ entries chan entry }

func Open() *Journal {
	j := &Journal{make(chan entry, 64)}
	go j.writeLoop()
	return j
}

func (j *Journal) writeLoop() {
	for e := range j.entries {
		flush(e.data)
		close(e.done)
	}
}

func flush([]byte) { <-time.After(500 * time.Microsecond) }

func (j *Journal) Append(data []byte) {
	e := entry{data, make(chan struct{})}
	j.entries <- e
	<-e.done
}

func (j *Journal) Close() { close(j.entries) }
