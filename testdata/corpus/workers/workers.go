package workers

import (
	"crypto/sha256"
	"runtime"
	"sync"
)

// A Pool hashes large jobs on one worker for each CPU.
type Pool struct {
	jobs chan []byte
	done sync.WaitGroup
}

func Start() *Pool {
	p := &Pool{jobs: make(chan []byte, 16)}
	for range runtime.GOMAXPROCS(0) {
		p.done.Go(func() {
			for job := range p.jobs {
				sha256.Sum256(job)
			}
		})
	}
	return p
}

func (p *Pool) Submit(job []byte) { p.jobs <- job }

func (p *Pool) Close() {
	close(p.jobs)
	p.done.Wait()
}
