package spin

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
)

func work(int) {}

func empty(ch chan int) {
	for {
		select { // want "spins"
		case v := <-ch:
			work(v)
		default:
		}
	}
}

func yields(ctx context.Context, ch chan int) {
	for ctx.Err() == nil {
		select { // want "spins"
		case ch <- 1:
			return
		default:
			runtime.Gosched()
		}
	}
}

func breaksOnlyTheSelect(ch chan int) {
	for {
		select { // want "spins"
		case <-ch:
		default:
			break
		}
	}
}

func continuesPastTheWork(ch chan int) {
	for {
		var v int
		select { // want "spins"
		case v = <-ch:
		default:
			continue
		}
		work(v)
	}
}

func untilADeadline(ch chan int, stop *atomic.Bool, deadline time.Time) {
	for !stop.Load() {
		select { // want "spins"
		case <-ch:
		default:
			if time.Now().After(deadline) {
				return
			}
			time.Sleep(time.Nanosecond)
		}
	}
}

func worksOnlyOnAMessage(ch chan *int) {
	for {
		var m *int
		select { // want "spins"
		case m = <-ch:
		default:
		}
		if m != nil {
			work(*m)
		}
	}
}

func oneShot(ch chan int) {
	select {
	case ch <- 1:
	default:
	}
}

func drains(ch chan int) {
outer:
	for {
		select {
		case <-ch:
		default:
			break outer
		}
	}
	for more := true; more; {
		select {
		case <-ch:
		default:
			more = false
		}
	}
	for len(ch) > 0 {
		select {
		case <-ch:
		default:
		}
	}
	for {
		select {
		case <-ch:
			continue
		default:
		}
		break
	}
	for {
		select {
		case <-ch:
		default:
			return
		}
	}
}

func worksOrSleeps(done chan int, next func() int) {
	for {
		select {
		case <-done:
			return
		default:
			work(1)
		}
	}
	for {
		select {
		case <-done:
			return
		default:
		}
		work(1)
	}
	for {
		select {
		case <-done:
		default:
			time.Sleep(time.Millisecond)
		}
	}
	for {
		select {
		case done <- next():
		default:
		}
	}
}

func prefersOne(urgent, normal chan int) {
	for {
		select {
		case <-urgent:
		default:
		}
		select {
		case <-urgent:
		case <-normal:
		}
	}
}

func dropsTheOldest(ch chan int) {
	for {
		select {
		case ch <- 1:
			return
		default:
		}
		select {
		case <-ch:
		default:
		}
	}
}

func bounded(ch chan int) {
	for i := 0; i < 10; i++ {
		select {
		case ch <- i:
		default:
		}
	}
}

func silenced(ch chan int) {
	for {
		//contend:ignore timerloop,spin the wait is nanoseconds
		select {
		case <-ch:
		default:
		}
	}
	for {
		select { //contend:ignore spin the wait is nanoseconds
		case <-ch:
		default:
		}
	}
	for {
		//contend:ignore spin
		select { // want "needs a reason"
		case <-ch:
		default:
		}
	}
	for { //contend:ignore spin this belongs to its own line
		select { // want "spins"
		case <-ch:
		default:
		}
	}
}

var open atomic.Int32

func stillOpen() int32 {
	if n := open.Load(); n > 0 {
		return n
	}
	return 0
}

func pollsThroughAHelper(done chan int) {
	for stillOpen() > 0 {
		select { // want "spins"
		case <-done:
			return
		default:
		}
	}
}
