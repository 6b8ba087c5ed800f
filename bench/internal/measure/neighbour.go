package measure

import (
	"context"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"time"
)

const neighbourArg = "be-neighbour"

// StartNeighbour starts two processes that each switch at random, every 0.2
// to 6 s, between idling and copying a 32 MB buffer.
func StartNeighbour(ctx context.Context) (stop func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var running []*exec.Cmd
	stop = func() {
		cancel()
		for _, cmd := range running {
			_ = cmd.Wait()
		}
	}
	for range 2 {
		cmd := exec.CommandContext(ctx, self, neighbourArg)
		if _, err = cmd.StdinPipe(); err == nil {
			err = cmd.Start()
		}
		if err != nil {
			stop()
			return nil, err
		}
		running = append(running, cmd)
	}
	return stop, nil
}

// BeNeighbour never returns in a process that StartNeighbour started.
func BeNeighbour() {
	if len(os.Args) != 2 || os.Args[1] != neighbourArg {
		return
	}
	go func() { // the pipe closes however the study ends
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	from, to := make([]byte, 32<<20), make([]byte, 32<<20)
	for i := range from {
		from[i] = byte(i) // untouched pages would all be one page of zeros
	}
	for busy := rand.IntN(2) == 0; ; busy = !busy {
		until := time.Now().Add(200*time.Millisecond + rand.N(5800*time.Millisecond))
		for busy && time.Now().Before(until) {
			copy(to, from)
		}
		time.Sleep(time.Until(until))
	}
}
