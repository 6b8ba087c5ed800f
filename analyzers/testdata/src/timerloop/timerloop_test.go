package timerloop

import (
	"testing"
	"time"
)

func TestWatchdog(t *testing.T) {
	for ch := make(chan int); ; {
		select {
		case <-ch:
		case <-time.After(time.Second):
			t.Fatal("stuck")
		}
	}
}
