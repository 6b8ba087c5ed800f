package await

import (
	"context"
	"time"
)

func call(reply chan<- int) {
	time.Sleep(300 * time.Microsecond)
	reply <- 1
}

// Fetch asks a slow backend, and gives up at the deadline.
func Fetch(deadline time.Time) (int, error) {
	reply := make(chan int, 1)
	go call(reply)
	for {
		select {
		case v := <-reply:
			return v, nil
		default:
			if time.Now().After(deadline) {
				return 0, context.DeadlineExceeded
			}
		}
	}
}
