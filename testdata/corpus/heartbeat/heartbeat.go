package heartbeat

import (
	"crypto/sha256"
	"errors"
	"sync/atomic"
	"time"
)

type Lease struct {
	renewals atomic.Int64
	stop     chan struct{}
}

func Acquire() *Lease {
	l := &Lease{stop: make(chan struct{})}
	go l.renew()
	return l
}

func (l *Lease) renew() {
	tick := time.NewTicker(time.Minute)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			l.renewals.Add(1)
		case <-l.stop:
			return
		}
	}
}

// Process forgets its lease when a record is rejected.
func Process(id int, record []byte) error {
	l := Acquire()
	if sha256.Sum256(record); id%20 == 0 {
		return errors.New("rejected")
	}
	close(l.stop)
	return nil
}
