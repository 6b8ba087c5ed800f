// Package explain names the cause of a cost at a line of code: in a benchmark,
// in saved profiles, in a live service, or between two revisions.
package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/contend/contend/internal/collect"
	"github.com/contend/contend/internal/gosrc"
	"github.com/contend/contend/internal/result"
	"github.com/contend/contend/internal/rules"
	"github.com/contend/contend/internal/runstore"
	"github.com/contend/contend/internal/suite"
	"github.com/contend/contend/internal/testbin"
)

// Defaults for the time limits.
const (
	DefaultTotal           = 5 * time.Minute
	DefaultServiceDuration = 10 * time.Second
)

var errOutOfTime = errors.New("--total ran out")

// Options describe one run. Its Patterns may be files or an address instead.
type Options struct {
	suite.Options
	runstore.Destination
	CPU      []int
	Duration time.Duration // of the CPU profile; the default if zero
	Total    time.Duration
	Header   http.Header
	Warnings []string
	Progress func(result.Event)
}

// A job is one run of explain.
type job struct {
	Options
	res      *result.Explain
	started  time.Time
	redactor runstore.Redactor
	folder   *runstore.Folder
	cpuName  string
}

// Run explains what the options name. If ctx ends, it returns what was found until then.
func Run(ctx context.Context, opts Options) (*result.Explain, error) {
	j := &job{
		Options: opts, started: time.Now(), redactor: runstore.NewRedactor(os.Environ(), opts.Settings.Args),
		res: &result.Explain{Header: result.NewHeader("explain"), Findings: []result.Finding{}, Subjects: []result.Subject{}, Unmeasured: []result.Unmeasured{}},
	}
	j.warn(opts.Warnings...)
	run, err := j.choose()
	if err == nil && opts.Out != "" {
		err = runstore.CheckFree(opts.Out)
	}
	if err != nil {
		return nil, err
	}
	if err := run(ctx); err != nil && (ctx.Err() == nil || j.folder == nil) {
		return nil, err
	}
	j.res.Incomplete = ctx.Err() != nil
	return j.res, j.save()
}

func (j *job) warn(warnings ...string) {
	for _, warning := range warnings {
		if warning = j.redactor.Output(warning); !slices.Contains(j.res.Warnings, warning) {
			j.res.Warnings = append(j.res.Warnings, warning)
		}
	}
}

func (j *job) report(doing string, left time.Duration) {
	if j.Progress != nil {
		j.Progress(result.Event{Doing: doing, Elapsed: time.Since(j.started), Left: left})
	}
}

// open claims the run's folder, once there is something to put in it.
func (j *job) open() (err error) {
	if j.folder == nil {
		j.folder, err = j.Store.Create(j.Out, j.started)
	}
	return err
}

func (j *job) save() error {
	j.res.Seconds = float64(time.Since(j.started).Milliseconds()) / 1000
	if j.folder == nil {
		return nil
	}
	record := j.Record.Stamped(j.started, j.cpuName, j.redactor)
	record.Explain, j.res.Folder = j.res, ""
	err := errors.Join(j.folder.Save(&record), j.Store.MarkLatest(j.folder))
	if j.res.Folder = j.folder.Dir; err != nil {
		return fmt.Errorf("saving the run: %w", err)
	}
	return nil
}

func (j *job) benchmarks(ctx context.Context) error {
	if slices.ContainsFunc(j.CPU, func(procs int) bool { return procs < 1 }) {
		return errors.New("--cpu takes numbers from 1 up, as in --cpu 1,2,4")
	}
	ctx, cancel := context.WithTimeoutCause(ctx, cmp.Or(j.Total, DefaultTotal), errOutOfTime)
	defer cancel()
	s, err := suite.Open(ctx, j.Store.Scratch(), j.Options.Options)
	if err != nil {
		return err
	}
	defer s.Close()
	if s.Shared {
		j.warn("another contend run is under way; each is noise to the other")
	}
	for found, err := range s.Packages(ctx, (*testbin.Builder).CompileProbed, func(doing string) { j.report(doing, 0) }) {
		if err != nil {
			return err
		}
		found = j.atEachCPU(found)
		for i, b := range found {
			j.report("profiling "+b.Benchmark, time.Duration(len(found)-i)*4*cmp.Or(j.Duration, collect.DefaultLength))
			if err := j.benchmark(ctx, s, b); err != nil {
				return err
			}
		}
	}
	j.takeLists(s)
	if len(j.res.Subjects)+len(s.Failures)+len(s.Unmeasured) == 0 {
		return s.NothingMatches()
	}
	return nil
}

func (j *job) atEachCPU(found []suite.Benchmark) (all []suite.Benchmark) {
	if len(j.CPU) == 0 {
		return found
	}
	for _, b := range found {
		for _, procs := range j.CPU {
			b.ID.Procs, b.Target.Procs = procs, procs
			all = append(all, b)
		}
	}
	return all
}

func (j *job) takeLists(s *suite.Suite) {
	j.cpuName, j.res.Failures, j.res.Unmeasured = s.CPUName, j.redactor.Failures(s.Failures), j.redactor.Unmeasured(s.Unmeasured)
}

func (j *job) benchmark(ctx context.Context, s *suite.Suite, b suite.Benchmark) error {
	if err := j.open(); err != nil {
		return err
	}
	subject := Subject{ID: b.ID, Name: b.Name, Target: b.Target, Folder: j.folder.Dir, Length: j.Duration}
	d, err := subject.Diagnose(ctx)
	failure, failed := errors.AsType[*testbin.RunError](err)
	switch {
	case failed:
		s.Fail(b.ID, failure.Error())
	case err != nil && ctx.Err() != nil:
		s.LeaveOut(b.ID, result.OutOfTime, "")
	case err != nil:
		return err
	default:
		j.add(d)
		// Until the run ends, the folder holds what a kill would leave.
		j.takeLists(s)
		j.res.Incomplete = true
		return j.save()
	}
	return nil
}

// add keeps each subject's findings in their order, and the subject with the costliest first.
func (j *job) add(d Diagnosis) {
	j.warn(d.Warnings...)
	j.res.Subjects = append(j.res.Subjects, d.Subject)
	if len(d.Findings) == 0 {
		return
	}
	at := len(j.res.Findings)
	for i, f := range slices.Backward(j.res.Findings) {
		if leads := i == 0 || j.res.Findings[i-1].Subject() != f.Subject(); leads && weight(f) < weight(d.Findings[0]) {
			at = i
		}
	}
	j.res.Findings = slices.Insert(j.res.Findings, at, j.redactor.Findings(d.Findings)...)
}

func weight(f result.Finding) float64 {
	if f.Cause == string(rules.GoroutineLeak) {
		return 1
	}
	return f.Share
}

// A Subject is a benchmark to profile, built with the agent.
type Subject struct {
	result.ID
	Name   string // in full
	Target testbin.Target
	Folder string        // of the run
	Side   string        // of a comparison, if it is one
	Length time.Duration // of the CPU profile; the default if zero
}

// A Diagnosis is what there is to say of one subject.
type Diagnosis struct {
	Subject  result.Subject
	Findings []result.Finding
	Warnings []string
}

// Diagnose profiles a benchmark, and applies the rules.
func (s Subject) Diagnose(ctx context.Context) (Diagnosis, error) {
	c, warnings, err := s.collect(ctx, false)
	if err != nil {
		return Diagnosis{}, err
	}
	d := Diagnosis{Subject: overview(c, s.ID), Warnings: warnings, Findings: s.present(ctx, c, rules.Diagnose(c), nil)}
	d.Subject.Profiles = s.profiles()
	return d, nil
}

func (s Subject) profiles() string { return path.Join(runstore.ProfilesFolder(s.ID), s.Side) }

func (s Subject) collect(ctx context.Context, memoryOnly bool) (rules.Case, []string, error) {
	harvest, err := collect.Benchmark{
		Target: s.Target, Name: s.Name, Dir: filepath.Join(s.Folder, s.profiles()),
		Length: cmp.Or(s.Length, collect.DefaultLength), MemoryOnly: memoryOnly,
	}.Collect(ctx)
	source := gosrc.New(func(name string) string {
		if filepath.IsAbs(name) {
			return name
		}
		return s.Target.Tree().Path(name)
	})
	return rules.Case{Evidence: harvest.Evidence, Source: source}, harvest.Warnings, err
}
