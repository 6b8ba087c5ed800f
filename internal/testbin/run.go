package testbin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/contend/contend/internal/benchname"
	"github.com/contend/contend/internal/proc"
	"github.com/contend/contend/internal/sampler"
)

// A Target is a program under given conditions.
type Target struct {
	*Program
	Procs   int           // GOMAXPROCS; the runtime's choice if zero
	Timeout time.Duration // without progress
	Env     []string      // beyond the builder's
}

// A RunError is a benchmark that did not work.
type RunError struct {
	What   string // as in "panicked"
	Output string

	hung, silent, cutShort bool
}

// Silent reports that the process ended well, but without a result.
func (e *RunError) Silent() bool { return e.silent }

func (e *RunError) Error() string { return strings.TrimSpace(e.What + "\n" + e.Output) }

// An execution is one finished process.
type execution struct {
	stdout, stderr stream
	wall           time.Duration
	exit           error
}

// execute runs the binary. onLine reports whether a line shows progress, which
// restarts the timeout: -test.timeout does not cover benchmarks.
func (t Target) execute(ctx context.Context, flags []string, onLine func([]byte) bool) (*execution, error) {
	b := t.builder
	if err := b.Tree.Activate(); err != nil {
		return nil, err
	}
	args := append([]string{"-test.paniconexit0", "-test.run=^$", "-test.benchmem"}, flags...)
	path := "PATH=" + filepath.Join(t.Toolchain.GOROOT, "bin") + string(filepath.ListSeparator) + os.Getenv("PATH")
	env := slices.Concat(b.environ(t.Package.runDir), []string{path}, b.Env, t.Env)
	if t.Procs > 0 {
		// One value per process: with a list, b.Loop's first sample runs at the wrong one.
		args = append(args, "-test.cpu="+strconv.Itoa(t.Procs))
		env = append(env, "GOMAXPROCS="+strconv.Itoa(t.Procs))
	}

	run, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(t.Timeout, func() { cancel(proc.ErrHung) })
	defer watchdog.Stop()
	e := &execution{}
	e.stdout.onLine = func(line []byte) {
		if onLine(line) {
			watchdog.Reset(t.Timeout)
		}
	}
	start := time.Now()
	e.exit = proc.Command{
		Path: t.binary, Args: append(args, b.Args...), Dir: t.Package.runDir, Env: env, Pin: b.Pin,
		Stdout: &e.stdout, Stderr: &e.stderr,
	}.Run(run)
	e.wall = time.Since(start)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return e, nil
}

// failure explains an execution that went wrong, given its relevant output.
func (t Target) failure(e *execution, stdout []byte) *RunError {
	stderr := string(e.stderr.tail)
	f := &RunError{What: "failed", Output: t.builder.Tree.Workspace.AsUserSees(excerpt(string(stdout), stderr))}
	switch {
	case errors.Is(e.exit, proc.ErrHung):
		f.What, f.hung = fmt.Sprintf("hung for %v (--timeout)", t.Timeout), true
	case crashStart.MatchString(stderr):
		f.What = "panicked"
	case e.exit == nil:
		f.What, f.silent = "gave no result", true
		f.cutShort = noOperations.Match(e.stdout.tail)
	case !bytes.Contains(e.stdout.tail, []byte("--- FAIL")):
		f.What = fmt.Sprintf("failed (%v)", e.exit)
	}
	return f
}

// Run takes one slice of one benchmark in a fresh process. It does not pass
// -test.v, which benchmarks can see and act on.
func (t Target) Run(ctx context.Context, name string, slice sampler.Slice) (sample sampler.Sample, err error) {
	// On a busy machine the testing package can exit before a panic is printed.
	const attempts = 4
	for range attempts {
		sample, err = t.runOnce(ctx, name, slice)
		if failure, ok := errors.AsType[*RunError](err); !ok || !failure.cutShort {
			break
		}
	}
	return sample, err
}

// noOperations is the result line of a benchmark whose goroutine ended early.
var noOperations = regexp.MustCompile(`\s0\t +NaN ns/op`)

func (t Target) runOnce(ctx context.Context, name string, slice sampler.Slice) (sampler.Sample, error) {
	n, length := slice.N, strconv.Itoa(slice.N)+"x"
	if slice.Time > 0 {
		// RunParallel sizes its grain from the previous run, which a fixed count skips.
		n, length = 0, strconv.FormatInt(slice.Time.Nanoseconds(), 10)+"ns"
	}
	pattern := benchname.Exact(name)
	flags := []string{"-test.benchtime=" + length, "-test.skip=" + pattern + "/"}
	if slice.CountAllocs {
		pattern += "|" + benchname.Exact(probeName)
	}

	var sample sampler.Sample
	var allocs uint64
	e, err := t.execute(ctx, append(flags, "-test.bench="+pattern), func(line []byte) bool {
		if parsed, ok := parseResult(line, n); ok {
			sample = parsed
		} else if count, ok := bytes.CutPrefix(line, []byte(probeMarker)); ok {
			allocs, _ = strconv.ParseUint(string(count), 10, 64)
		}
		return false
	})
	if err != nil {
		return sampler.Sample{}, err
	}
	if e.exit != nil || sample.N == 0 {
		return sampler.Sample{Wall: e.wall}, t.failure(e, e.stdout.tail)
	}
	sample.Allocs = allocs
	return withWall(sample, e.wall), nil
}
