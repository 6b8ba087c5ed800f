// Package collect gathers evidence: by running a benchmark under each of Go's
// collectors in turn, or by asking a live service.
package collect

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/google/pprof/profile"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/subject/agent/profiler"
	"github.com/contend/contend/internal/subject/gobench"
)

// DefaultLength is how long the CPU profile runs. The other passes are shorter.
const DefaultLength = 1500 * time.Millisecond

const (
	calibration = 40 * time.Millisecond
	maxTrace    = 16 << 20
	// maxLeft bounds the goroutines that a leaking benchmark may leave.
	maxLeft = 60_000
	// An allocation profile is exact if minExactOps operations allocate no more than maxRecorded objects.
	// Otherwise it has allocSamples, which split the allocations by site to a percent of the whole.
	minExactOps  = 500
	maxRecorded  = 90_000
	allocSamples = 30_000
	// recordingTime is allowed for each allocation's stack, on a busy machine. A pass that is cut off has no count of operations.
	recordingTime = 40 * time.Microsecond
)

// A Benchmark is one that was built with the agent.
type Benchmark struct {
	Target gobench.Target
	Name   string // in full
	Dir    string // for the profiles
	Length time.Duration
	// MemoryOnly leaves out the passes that only time can be explained by.
	MemoryOnly bool
}

// Collected is evidence, with what its reader should know.
type Collected struct {
	*evidence.Evidence
	Warnings []string
	session  *session
}

func (c *Collected) warn(format, subject string) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, subject))
}

// A session is the passes over one benchmark.
type session struct {
	Benchmark
	Collected
	scope   evidence.Scope
	scratch string

	first profiler.ContendReport // of calibration
	bytes float64                // allocated by one operation
	// leaves are the addresses of the CPU samples, counted from the anchor.
	leaves []int64
	// saved is the CPU profile in the run's folder, which a longer one replaces.
	saved *profile.Profile
}

func (b Benchmark) session() *session {
	w := b.Target.Tree().Workspace
	return &session{
		Benchmark: b, Collected: Collected{Evidence: &evidence.Evidence{}}, scratch: filepath.Join(w.Dir, "pass"),
		scope: evidence.Scope{
			Root: filepath.ToSlash(b.Target.Tree().Root), Home: filepath.ToSlash(b.Target.Package.Home()),
			GOROOT: filepath.ToSlash(b.Target.Toolchain.GOROOT),
		},
	}
}

// CPUUse runs the benchmark briefly, with no collector on.
func (b Benchmark) CPUUse(ctx context.Context) (evidence.Window, error) {
	const length = 120 * time.Millisecond
	plan := profiler.ContendPlan{Pass: profiler.ContendCalibrate, Length: length}
	report, _, err := b.session().run(ctx, b.Target, plan, sampler.Slice{Time: length})
	return window(report), err
}

// TraceOnly takes only a trace, and saves nothing.
func (b Benchmark) TraceOnly(ctx context.Context) (Collected, error) {
	s := b.session()
	s.Dir = s.scratch
	if err := s.calibrate(ctx); err != nil {
		return s.Collected, err
	}
	err := s.trace(ctx)
	return s.Collected, err
}

// Collect runs the benchmark several times. Its error is a *gobench.RunError
// if the benchmark failed.
func (b Benchmark) Collect(ctx context.Context) (Collected, error) {
	s := b.session()
	s.Collected.session = s
	if err := os.MkdirAll(b.Dir, 0o777); err != nil {
		return s.Collected, err
	}
	steps := []func(context.Context) error{s.calibrate, s.profileCPU, s.profileAllocs}
	if !b.MemoryOnly {
		steps = append(steps, s.profileWaits, s.trace, s.control)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return s.Collected, err
		}
	}
	return s.Collected, nil
}

// MoreCPU takes another CPU profile, of so many times the first one's length, and adds it to the evidence.
func (c Collected) MoreCPU(ctx context.Context, lengths float64) error {
	s := c.session
	report, err := s.pass(ctx, s.Target, profiler.ContendPlan{Pass: profiler.ContendCPU}, lengths)
	if err != nil || report.N == 0 || s.CPU == nil {
		return err
	}
	earlier := s.saved
	more, _, err := s.readCPU(report, profiler.ContendCPUFile)
	if err != nil || more == nil {
		return err
	}
	s.CPU.Add(more)
	if s.saved, err = profile.Merge([]*profile.Profile{earlier, s.saved}); err != nil {
		return err
	}
	return s.keep(s.saved, profiler.ContendCPUFile, s.CPU.Ops)
}

// run is one process. A pass that was cut off ends without a result line, and is no failure.
func (s *session) run(
	ctx context.Context, target gobench.Target, plan profiler.ContendPlan, slice sampler.Slice,
) (report profiler.ContendReport, sample sampler.Sample, err error) {
	if err := errors.Join(os.RemoveAll(s.scratch), os.MkdirAll(s.scratch, 0o700)); err != nil {
		return report, sample, err
	}
	plan.Dir, plan.Benchmark = s.scratch, s.Name
	text, err := json.Marshal(plan)
	if err != nil {
		return report, sample, err
	}
	target.Env = append(target.Env, profiler.ContendVariable+"="+string(text))
	sample, err = target.Run(ctx, s.Name, slice)
	data, readErr := os.ReadFile(s.path(profiler.ContendReportFile))
	if readErr == nil {
		readErr = json.Unmarshal(data, &report)
	}
	if failure, ok := errors.AsType[*gobench.RunError](err); ok && failure.Silent() && readErr == nil && report.N == 0 {
		err = nil
	}
	if err == nil && readErr != nil {
		err = &gobench.RunError{What: "could not be profiled: it uses its timer differently from run to run"}
	}
	if report.Problem != "" {
		s.warn("a collector did not work, so some evidence is missing: %s", report.Problem)
	}
	return report, sample, err
}

func (s *session) path(name string) string { return filepath.Join(s.scratch, name) }

func (s *session) calibrate(ctx context.Context) (err error) {
	var sample sampler.Sample
	plan := profiler.ContendPlan{Pass: profiler.ContendCalibrate, Length: calibration}
	if s.first, sample, err = s.run(ctx, s.Target, plan, sampler.Slice{Time: calibration}); err != nil {
		return err
	}
	s.bytes, _ = sample.Value(result.UnitBytes)
	s.Procs, s.NsPerOp = s.first.Procs, float64(max(s.first.Timed, 1))/float64(max(s.first.N, 1))
	return s.addSnapshot(s.first)
}

// opsFor sizes a pass, given as a part of the CPU profile's length.
func (s *session) opsFor(part float64) int {
	perOp := s.NsPerOp + float64(s.first.Paused)/float64(max(s.first.N, 1))
	n := min(float64(s.Length)/perOp, 1e9)
	if s.first.Goroutines > 100 {
		n = min(n, maxLeft*float64(s.first.Ops)/float64(s.first.Goroutines))
	}
	return max(int(n*part), 1)
}

// pass runs a fixed count, so that collectors need not start over with each trial run. The plan's Length is time to spare.
func (s *session) pass(
	ctx context.Context, target gobench.Target, plan profiler.ContendPlan, part float64,
) (profiler.ContendReport, error) {
	plan.N, plan.EveryRun = s.opsFor(part), s.first.Runs == 1
	// The testing package resets once. More than a few resets are in the loop.
	plan.Resets = s.first.Resets
	if plan.Resets > 4 {
		plan.Resets = 2
	}
	plan.Grain = uint64(max(1e5/s.NsPerOp, 1))
	plan.Length += time.Duration((0.3+1.5*part)*float64(s.Length) + 3*s.NsPerOp)
	target.Timeout += plan.Length
	report, _, err := s.run(ctx, target, plan, sampler.Slice{N: plan.N})
	return report, err
}

func window(r profiler.ContendReport) evidence.Window {
	w := evidence.Window{Wall: r.Timed, CPU: r.CPU, Denied: r.Denied, Ops: float64(r.N), Cycles: r.Cycles}
	w.Calls, w.Moved = r.Calls, r.Moved
	if r.Labelled {
		w.Denied = time.Duration(float64(r.Denied) * float64(r.Timed) / float64(r.Timed+r.Paused+1))
	}
	return w
}

func (s *session) profileCPU(ctx context.Context) error {
	report, err := s.pass(ctx, s.Target, profiler.ContendPlan{Pass: profiler.ContendCPU}, 1)
	if err != nil {
		return err
	}
	if report.N > 0 {
		s.NsPerOp = float64(max(report.Timed, 1)) / float64(report.N)
		s.first.Paused = time.Duration(float64(report.Paused) * float64(s.first.N) / float64(report.N))
	}
	if report.Labelled {
		s.warn("%s stops its timer in its loop, so the collector's and the scheduler's time cannot be told "+
			"from that of its set-up, and is left out", s.Name)
	} else {
		s.Runtime = &evidence.Runtime{
			Wall: report.Timed, Cycles: report.Cycles, Forced: report.Forced, Latency: histogram(report.Latency),
			Pauses: histogram(report.Pauses),
		}
	}
	if w := window(report); w.Denied > w.CPU/3 && w.Denied > w.Wall/5 && s.Procs <= usableCPUs(s.Target) {
		s.warn("other programs kept %s from the CPUs for much of the time, which can hide contention; "+
			"try again when the machine is quieter", s.Name)
	}
	if s.CPU, s.leaves, err = s.readCPU(report, profiler.ContendCPUFile); err != nil {
		return err
	}
	return s.addSnapshot(report)
}

func (s *session) profileAllocs(ctx context.Context) error {
	part := 0.2
	n, objects := float64(s.opsFor(part)), s.first.Objects/float64(max(s.first.N, 1))
	plan := profiler.ContendPlan{Pass: profiler.ContendAllocs, AllocRate: 1, Length: maxRecorded * recordingTime}
	switch {
	case n*objects <= maxRecorded:
	case minExactOps*objects <= maxRecorded:
		part *= maxRecorded / (n * objects)
	default:
		plan.AllocRate = int(max(n*s.bytes/allocSamples, 16))
	}
	target := s.Target
	// Without this, what the packages allocate as they start would be in the profile.
	target.Env = []string{"GODEBUG=" + target.Setting("GODEBUG") + ",memprofilerate=0"}
	report, err := s.pass(ctx, target, plan, part)
	if err != nil {
		return err
	}
	return errors.Join(s.addAllocs(report, plan.AllocRate), s.addSnapshot(report))
}

func (s *session) profileWaits(ctx context.Context) error {
	report, err := s.pass(ctx, s.Target, profiler.ContendPlan{Pass: profiler.ContendWaits}, 0.4)
	if err != nil {
		return err
	}
	w := window(report)
	s.Mutex, s.Block = &evidence.Profile{}, &evidence.Profile{}
	err = errors.Join(s.addProfile(profiler.ContendMutexFile, w), s.addProfile(profiler.ContendBlockFile, w),
		s.addSnapshot(report))
	s.Mutex.Window, s.Block.Window = w, w
	return err
}

func (s *session) trace(ctx context.Context) error {
	report, err := s.pass(ctx, s.Target, profiler.ContendPlan{Pass: profiler.ContendTrace, TraceBytes: maxTrace}, 0.3)
	if err != nil || report.Problem != "" {
		return err
	}
	data, err := os.ReadFile(s.path(profiler.ContendTraceFile))
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.Dir, profiler.ContendTraceFile), data, 0o666); err != nil {
		return err
	}
	if _, _, err := s.Read(ctx, bytes.NewReader(data), s.scope); err != nil {
		s.warn("the trace could not be used: %s", err.Error())
		return ctx.Err()
	}
	s.Trace.CPU, s.Trace.Denied = report.CPU, window(report).Denied
	return nil
}
