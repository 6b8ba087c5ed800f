package timerloop

import (
	"context"
	"time"
)

func work(int) {}

func idleTimeout(ch chan int) {
	for {
		select {
		case v, ok := <-ch:
			if !ok {
				return
			}
			work(v)
		case <-time.After(time.Minute): // want "for every message"
			return
		}
	}
}

func throughAVariable(ch chan int, n int) {
	for range n {
		limit := time.After(time.Second) // want "for every message"
		select {
		case v := <-ch:
			work(v)
		case <-limit:
		}
	}
}

func forwards(in, out chan int) {
	for v := range in {
		select {
		case out <- v:
		case <-time.After(time.Second): // want "for every message"
		}
	}
}

func sleepsUnlessWoken(wake chan int) {
	for {
		select {
		case <-wake:
		case <-time.After(time.Minute):
		}
		work(1)
	}
}

func armedNowAndThen(ch chan int) {
	var retry <-chan time.Time
	for {
		select {
		case v := <-ch:
			if v < 0 {
				retry = time.After(time.Second)
			}
		case <-retry:
			work(1)
		}
	}
}

func once(ch chan int) {
	select {
	case <-ch:
	case <-time.After(time.Second):
	}
}

func oneDeadline(ch chan int) {
	limit := time.After(time.Second)
	for {
		select {
		case <-ch:
		case <-limit:
			return
		}
	}
}

func backsOff(ctx context.Context, result chan int) {
	for {
		select {
		case <-ctx.Done():
		case v := <-result:
			work(v)
			return
		case <-time.After(time.Second):
		}
	}
}

func inAGoroutineOfItsOwn(all []chan int) {
	for _, ch := range all {
		go func() {
			select {
			case <-ch:
			case <-time.After(time.Second):
			}
		}()
	}
}
