package service

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/proc"
	"github.com/contend/contend/internal/subject/agent/guest"
	"github.com/contend/contend/internal/subject/gobench"
	"github.com/contend/contend/internal/subject/traffic"
)

// A server is one process of one side. It is stopped by a signal except while it is used.
type server struct {
	program   *gobench.Program
	pid       int
	cancel    context.CancelFunc
	meter     *meter
	generator *traffic.Generator
	routes    []string
	warm      bool // it has had the load that the user asked for

	// These are set once exited is closed.
	exited         chan struct{}
	exit           error
	stdout, stderr gobench.Tail
}

// start returns a server that is ready, or else leaves none.
func (s *Service) start(ctx context.Context, side sampler.Side, address string, env ...string) (*server, error) {
	v := &server{program: s.Programs[side], exited: make(chan struct{})}
	var err error
	if v.meter, err = newMeter(); err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(address)
	line := s.Replace(strings.NewReplacer("{addr}", address, "{port}", port))
	own := []string{"PORT=" + port, guest.MeterVariable + "=" + v.meter.address()}
	v.launch(ctx, s.Command(side, line, slices.Concat(s.Env, env, own)...))

	if err = s.awaitReady(ctx, v, address); err == nil {
		v.generator, err = s.Workload.Open(ctx, s.url(s.Workload, address))
	}
	if err != nil {
		v.stop()
		return nil, err
	}
	v.routes = v.generator.Mix.Routes
	proc.Freeze(v.pid)
	return v, nil
}

func (s *Service) url(w *traffic.Workload, address string) string {
	if s.TLS {
		return strings.Replace(w.Address(address), "://", "s://", 1)
	}
	return w.Address(address)
}

func (v *server) launch(ctx context.Context, cmd proc.Command) {
	ctx, v.cancel = context.WithCancel(ctx)
	started := make(chan int, 1)
	cmd.Stdout, cmd.Stderr, cmd.Started = &v.stdout, &v.stderr, func(pid int) { started <- pid }
	go func() {
		defer close(v.exited)
		v.exit = cmd.Run(ctx)
	}()
	select {
	case v.pid = <-started:
	case <-v.exited:
	}
}

func (s *Service) awaitReady(ctx context.Context, v *server, address string) error {
	const leastPause, longestPause = 2 * time.Millisecond, 50 * time.Millisecond
	start := time.Now()
	waiting, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	var why string
	for {
		unready, err := s.probe(waiting, address)
		switch {
		case v.hasExited(0):
			return v.fail(v.death() + " before it was ready")
		case err != nil || unready == "":
			return err
		case waiting.Err() != nil && why != "":
			return v.fail(fmt.Sprintf("was not ready within %v (--timeout): %s", s.Timeout, why))
		}
		why = unready
		v.hasExited(min(leastPause+time.Since(start)/20, longestPause))
	}
}

// probe says why a server is not ready, if it is not.
func (s *Service) probe(ctx context.Context, address string) (unready string, err error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return "nothing listens on its port, which it gets as {addr}, {port} or $PORT", nil
	}
	_ = conn.Close()
	if s.Probe == nil {
		return "", nil
	}
	g, err := s.Probe.Open(ctx, s.url(s.Probe, address))
	if err != nil {
		return "", fmt.Errorf("--ready: %w", err)
	}
	defer g.Close()
	if stats := g.Run(ctx, traffic.Plan{Connections: 1, Requests: 1}); stats.OK == 0 {
		return "--ready got " + failuresIn(stats), nil
	}
	return "", nil
}

func failuresIn(stats *traffic.Stats) string {
	return strings.Join(slices.Sorted(maps.Keys(stats.Failures)), ", ")
}

// hasExited waits a while for the process to end.
func (v *server) hasExited(patience time.Duration) bool {
	select {
	case <-v.exited:
		return true
	default:
		if patience == 0 {
			return false
		}
	}
	select {
	case <-v.exited:
		return true
	case <-time.After(patience):
		return false
	}
}

// death says how a process that has exited did so.
func (v *server) death() string {
	if v.exit == nil {
		return "exited (exit status 0)"
	}
	return fmt.Sprintf("exited (%v)", v.exit)
}

// fail ends the server, and says what it did.
func (v *server) fail(what string) error {
	v.stop()
	return v.program.Failure(what, &v.stdout, &v.stderr)
}

// stop may be called again.
func (v *server) stop() {
	if v.generator != nil {
		v.generator.Close()
		v.generator = nil
	}
	v.cancel()
	<-v.exited
	v.meter.close()
}

// awake lets the server run during a job.
func (v *server) awake(job func()) {
	proc.Thaw(v.pid)
	job()
	if !v.hasExited(0) {
		proc.Freeze(v.pid)
	}
}
