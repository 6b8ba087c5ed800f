package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/proc"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/subject/agent/guest"
	"github.com/contend/contend/internal/subject/gobench"
)

// turn is long beside the time that it takes to refill a core's caches.
const turn = 3 * time.Millisecond

// A run is one process of one side.
type run struct {
	program *Program
	side    sampler.Side
	pid     int
	cancel  context.CancelCauseFunc

	wall    time.Duration // of the turns that are over
	resumed time.Time     // when the present turn began; zero between turns
	worker  proc.Worker   // as the last turn ended

	// These are set once done is closed.
	done           chan struct{}
	ended          time.Time
	state          *os.ProcessState
	err            error
	stdout, stderr gobench.Tail
}

// start begins a run, and with it the first turn. What it prints is dropped, unless it is to be kept.
func (p *Program) start(ctx context.Context, side sampler.Side, keepOutput bool, env ...string) *run {
	r := &run{program: p, side: side, done: make(chan struct{})}
	ctx, r.cancel = context.WithCancelCause(ctx)
	cmd := p.Command(side, p.Line, slices.Concat(p.Env, env, []string{guest.PeakVariable + "=" + r.peakFile()})...)
	cmd.Stderr = &r.stderr
	if keepOutput {
		cmd.Stdout = &r.stdout
	}
	started := make(chan int, 1)
	cmd.Started = func(pid int) { started <- pid }
	cmd.Exited = func(state *os.ProcessState) { r.ended, r.state = time.Now(), state }
	_ = os.Remove(r.peakFile())

	r.resumed = time.Now()
	go func() {
		defer close(r.done)
		r.err = runWithInput(ctx, cmd, p.Stdin)
	}()
	select {
	case r.pid = <-started:
	case <-r.done:
	}
	return r
}

func runWithInput(ctx context.Context, cmd proc.Command, path string) error {
	if path != "" {
		input, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = input.Close() }()
		cmd.Stdin = input
	}
	return cmd.Run(ctx)
}

func (r *run) peakFile() string { return r.program.Scratch(r.side, "peak") }

// takeTurn lets the process run until it has had a turn and is at work, and reports whether it ended.
func (r *run) takeTurn() (ended bool) {
	for !r.endsWithin(turn) {
		if r.wall+time.Since(r.resumed) > r.program.Timeout {
			r.runOut()
			break
		}
		if worker, working := proc.AtWork(r.pid); working {
			proc.Freeze(r.pid)
			r.worker, r.program.seat = worker, worker.CPU
			r.wall, r.resumed = r.wall+time.Since(r.resumed), time.Time{}
			return false
		}
	}
	return true
}

// runOut lets the process run to its end, or to its timeout.
func (r *run) runOut() {
	used := r.wall
	if !r.resumed.IsZero() {
		used += time.Since(r.resumed)
	}
	if !r.endsWithin(r.program.Timeout - used) {
		r.cancel(proc.ErrHung)
		<-r.done
	}
}

// endsWithin lets the process go on, and waits for its end.
func (r *run) endsWithin(limit time.Duration) bool {
	select {
	case <-r.done: // its id may be another's by now
	default:
		if r.resumed.IsZero() {
			r.resumed = time.Now()
			proc.ThawOn(r.pid, r.worker, r.program.seat)
		}
		select {
		case <-r.done:
		case <-time.After(limit):
			return false
		}
	}
	if !r.resumed.IsZero() {
		r.wall, r.resumed = r.wall+max(r.ended.Sub(r.resumed), 0), time.Time{}
	}
	return true
}

// finish waits for the end, and says what went wrong.
func (r *run) finish() error {
	r.runOut()
	r.cancel(nil)
	p := r.program
	_, exited := errors.AsType[*exec.ExitError](r.err)
	var what string
	switch {
	case errors.Is(r.err, proc.ErrHung):
		what = fmt.Sprintf("did not end within %v (--timeout)", p.Timeout)
	case r.err != nil && !exited:
		return r.err
	case r.state.ExitCode() == p.ExitCode:
		return nil
	case r.state.Exited():
		what = fmt.Sprintf("exited with status %d, not %d (--expect-exit)", r.state.ExitCode(), p.ExitCode)
	default:
		what = fmt.Sprintf("was ended (%v)", r.state)
	}
	return p.Programs[r.side].Failure(what, &r.stdout, &r.stderr)
}

func (r *run) cpu() time.Duration { return r.state.UserTime() + r.state.SystemTime() }

// sample is what a run that worked has cost.
func (r *run) sample() sampler.Sample {
	s := sampler.Sample{N: 1, Wall: r.wall, Timed: r.wall, Readings: []sampler.Reading{
		{Unit: result.UnitTime, Value: float64(r.wall)}, {Unit: result.UnitCPU, Value: float64(r.cpu())},
	}}
	reported, _ := os.ReadFile(r.peakFile())
	kibibytes, _ := strconv.ParseInt(string(reported), 10, 64)
	if peak := cmp.Or(kibibytes<<10, proc.PeakMemory(r.state)); peak > 0 {
		s.Readings = append(s.Readings, sampler.Reading{Unit: result.UnitPeak, Value: float64(peak)})
	}
	return s
}
