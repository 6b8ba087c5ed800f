package chanleak

import (
	"context"
	"log"
	"sync/atomic"
	"time"
)

func work() error { return nil }

func timesOut(ctx context.Context) error {
	ch := make(chan error)
	go func() { ch <- work() }() // want "leaves first at line 18"
	select {
	case err := <-ch:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func produce(out chan<- error) { out <- work() } // want "blocks for ever"

func throughAFunction() {
	ch := make(chan error, 0)
	go produce(ch)
	select {
	case <-ch:
	case <-time.After(time.Second):
	}
}

func returnsEarly() error {
	ch := make(chan error)
	go func() { ch <- work() }() // want "blocks for ever"
	if err := work(); err != nil {
		return err
	}
	return <-ch
}

func takesTheFirst(n int) error {
	ch := make(chan error)
	try := func() { ch <- work() } // want "blocks for ever"
	for range n {
		go try()
	}
	return <-ch
}

func stopsAtAnError(n int) error {
	ch := make(chan error)
	for range n {
		go func() { ch <- work() }() // want "blocks for ever"
	}
	for range n {
		if err := <-ch; err != nil {
			return err
		}
	}
	return nil
}

func buffered(ctx context.Context) {
	ch := make(chan error, 1)
	go func() { ch <- work() }()
	select {
	case <-ch:
	case <-ctx.Done():
	}
}

func senderHasAWayOut(ctx context.Context) {
	ch := make(chan error)
	go func() {
		select {
		case ch <- work():
		case <-ctx.Done():
		}
	}()
	select {
	case <-ch:
	case <-ctx.Done():
	}
}

func waitsAnyway(ctx context.Context) {
	ch := make(chan error)
	go func() { ch <- work() }()
	select {
	case <-ch:
	case <-ctx.Done():
		<-ch
	}
}

func drainsLater(ctx context.Context) {
	ch := make(chan error)
	go func() { ch <- work() }()
	select {
	case <-ch:
	case <-ctx.Done():
		go func() { <-ch }()
	}
}

func eitherResult() {
	values, errs := make(chan int), make(chan error)
	go func() {
		if err := work(); err != nil {
			errs <- err
			return
		}
		values <- 1
	}()
	select {
	case <-values:
	case <-errs:
	}
}

func reportsProgress(tick chan int) {
	ch := make(chan error)
	go func() { ch <- work() }()
	for {
		select {
		case <-ch:
			return
		case <-tick:
		case <-time.After(time.Hour):
			log.Fatal("stuck")
		}
	}
}

func collectsAll(n int) {
	ch := make(chan error)
	for range n {
		go func() { ch <- work() }()
	}
	for range n {
		<-ch
	}
}

func handsItOn() chan error {
	ch := make(chan error)
	go func() { ch <- work() }()
	return ch
}

func callsItself() {
	ch := make(chan error)
	var again func()
	again = func() { ch <- work(); again() }
	again()
	<-ch
}

func onlyTheLastSends(n int32) {
	var finished atomic.Int32
	done := make(chan bool)
	for range n {
		go func() {
			if finished.Add(1) == n {
				done <- true
			}
		}()
	}
	<-done
}
