package tally

// A Tally owns its counts, and takes updates over a channel.
type Tally struct {
	events chan int
	counts [256]int
}

func Start() *Tally {
	t := &Tally{events: make(chan int)}
	go t.run()
	return t
}

func (t *Tally) run() {
	for kind := range t.events {
		t.counts[kind]++
	}
}

func (t *Tally) Record(kind int) { t.events <- kind }
func (t *Tally) Stop()           { close(t.events) }
