// Package proc runs a child process so that nothing it starts outlives it.
package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// ErrHung is the cause of a canceled context that asks the child for a
// goroutine dump before it is ended.
var ErrHung = errors.New("no progress")

// grace is how long a dump, or a pipe held by an escaped process, is waited for.
const grace = time.Second

// A Command describes a child process.
type Command struct {
	Path string
	Args []string
	Dir  string
	Env  []string // the whole environment; the caller's if nil
	Pin  []int    // CPUs to bind it to

	// Contain says that even the daemons that it starts must end with contend.
	Contain bool

	Stdin          io.Reader // empty if nil
	Stdout, Stderr io.Writer
	ExtraFiles     []*os.File

	// Started, if set, is told the child's process ID.
	Started func(pid int)
	// Exited, if set, is called as soon as the child has ended, on another goroutine.
	Exited func(*os.ProcessState)
}

// Run waits for the command, then ends whatever it left running. If ctx ended
// the command, the error is the context's cause.
func (c Command) Run(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	cmd := exec.Command(c.Path, c.Args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = c.Dir, c.Env, groupAttr()
	cmd.Stdin, cmd.ExtraFiles, cmd.WaitDelay = c.Stdin, c.ExtraFiles, grace
	if c.Contain {
		cmd.Env = append(cmd.Environ(), descendantMark())
	}

	// With pipes of our own, Wait returns when the child exits, not when the
	// last grandchild closes its copy of them.
	var out pipes
	defer out.drain()
	var err error
	if cmd.Stdout, err = out.open(c.Stdout); err != nil {
		return err
	}
	if cmd.Stderr, err = out.open(c.Stderr); err != nil {
		return err
	}
	startReaper()
	if err := start(cmd, c.Pin); err != nil {
		return err
	}
	tellReaper(cmd.Process.Pid)
	defer tellReaper(-cmd.Process.Pid)
	if c.Started != nil {
		c.Started(cmd.Process.Pid)
	}

	exited := make(chan error, 1)
	go func() {
		err := cmd.Wait()
		if c.Exited != nil && cmd.ProcessState != nil {
			c.Exited(cmd.ProcessState)
		}
		exited <- err
	}()
	select {
	case err := <-exited:
		endStragglers(cmd.Process)
		return err
	case <-ctx.Done():
	}
	if errors.Is(context.Cause(ctx), ErrHung) && requestDump(cmd.Process) {
		select {
		case err := <-exited:
			exited <- err
		case <-time.After(grace):
		}
	}
	endGroup(cmd.Process)
	<-exited // the cause says more than "killed"
	return context.Cause(ctx)
}

// Output runs the command and returns its standard output. A failure's error
// is an *ExitError that holds its standard error.
func (c Command) Output(ctx context.Context) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	c.Stdout, c.Stderr = &stdout, &stderr
	err := c.Run(ctx)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = &ExitError{Stderr: strings.TrimSpace(stderr.String()), Err: exit}
	}
	return stdout.Bytes(), err
}

// An ExitError is a command's own account of why it failed.
type ExitError struct {
	Stderr string
	Err    *exec.ExitError
}

func (e *ExitError) Error() string {
	if e.Stderr == "" {
		return e.Err.Error()
	}
	return e.Stderr
}

func (e *ExitError) Unwrap() error { return e.Err }

type pipes struct {
	readers, writers []*os.File
	copying          sync.WaitGroup
}

func (p *pipes) open(dst io.Writer) (io.Writer, error) {
	if dst == nil {
		return nil, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("connecting to a child process: %w", err)
	}
	p.readers, p.writers = append(p.readers, r), append(p.writers, w)
	p.copying.Go(func() { _, _ = io.Copy(dst, r) })
	return w, nil
}

func (p *pipes) drain() {
	closeAll(p.writers)
	giveUp := time.AfterFunc(grace, func() { closeAll(p.readers) })
	p.copying.Wait()
	if giveUp.Stop() {
		closeAll(p.readers)
	}
}

func closeAll(files []*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
