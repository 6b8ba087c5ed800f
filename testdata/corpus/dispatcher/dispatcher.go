package dispatcher

import "crypto/sha256"

// A Dispatcher hashes jobs on a goroutine of its own.
type Dispatcher struct {
	jobs chan []byte
	sums chan [32]byte
	quit chan struct{}
}

func Start() *Dispatcher {
	d := &Dispatcher{jobs: make(chan []byte, 1), sums: make(chan [32]byte, 1), quit: make(chan struct{})}
	go d.serve()
	return d
}

func (d *Dispatcher) serve() {
	for {
		select {
		case job := <-d.jobs:
			d.sums <- sha256.Sum256(job)
		case <-d.quit:
			return
		default:
		}
	}
}

func (d *Dispatcher) Hash(job []byte) [32]byte {
	d.jobs <- job
	return <-d.sums
}

func (d *Dispatcher) Stop() { close(d.quit) }
