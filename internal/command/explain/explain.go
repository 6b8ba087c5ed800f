// Package explain names the cause of a cost at a line of code: in a benchmark,
// in saved profiles, or in a live service.
package explain

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/contend/contend/internal/diagnose"
	"github.com/contend/contend/internal/diagnose/collect"
	"github.com/contend/contend/internal/diagnose/rules"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/subject/gobench"
	"github.com/contend/contend/internal/subject/gobench/suite"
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
	store.Destination
	CPU      []int
	Duration time.Duration // of the CPU profile; the default if zero
	Total    time.Duration
	Header   http.Header
	// Keep saves a run of files even without Out.
	Keep     bool
	Warnings []string
	Progress func(result.Event)
}

// A job is one run of explain.
type job struct {
	Options
	res *result.Explain
	log *store.Log
}

// Run explains what the options name. If ctx ends, it returns what was found until then.
func Run(ctx context.Context, opts Options) (*result.Explain, error) {
	j := &job{Options: opts, res: result.NewExplain(result.NewHeader("explain"))}
	j.log = store.NewLog(opts.Destination, &j.res.Header, opts.Settings.Args, opts.Progress)
	j.log.Record.Explain = j.res
	j.log.Warn(opts.Warnings...)
	run, err := j.choose()
	if err == nil {
		err = opts.CheckFree()
	}
	if err != nil {
		return nil, err
	}
	if err := run(ctx); err != nil && (ctx.Err() == nil || len(j.res.Subjects) == 0) {
		return nil, err
	}
	j.res.Incomplete = ctx.Err() != nil
	return j.res, j.log.Save()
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
		j.log.Warn("another contend run is under way; each is noise to the other")
	}
	report := func(doing string) { j.log.Report(doing, 0) }
	for found, err := range s.Packages(ctx, (*gobench.Builder).CompileProbed, report) {
		if err != nil {
			return err
		}
		found = j.atEachCPU(found)
		for i, b := range found {
			j.log.Report("profiling "+b.Benchmark,
				time.Duration(len(found)-i)*4*cmp.Or(j.Duration, collect.DefaultLength))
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
	j.log.CPUName, j.log.Record.Go = s.CPUName, s.Go
	j.res.Failures, j.res.Unmeasured = j.log.Failures(s.Failures), j.log.Unmeasured(s.Unmeasured)
}

func (j *job) benchmark(ctx context.Context, s *suite.Suite, b suite.Benchmark) error {
	folder, err := j.log.Folder()
	if err != nil {
		return err
	}
	subject := diagnose.Subject{ID: b.ID, Name: b.Name, Target: b.Target, Folder: folder.Dir, Length: j.Duration}
	subject.Redactor = j.log.Redactor
	d, err := subject.Diagnose(ctx)
	failure, failed := errors.AsType[*gobench.RunError](err)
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
		return j.log.Save()
	}
	return nil
}

// add keeps each subject's findings in their order, and the subject with the costliest first. So too with leads.
func (j *job) add(d diagnose.Diagnosis) {
	j.log.Warn(d.Warnings...)
	j.res.Subjects = append(j.res.Subjects, d.Subject)
	j.res.Findings = insertSubject(j.res.Findings, j.log.Findings(d.Findings))
	j.res.Leads = insertSubject(j.res.Leads, j.log.Findings(d.Leads))
}

// insertSubject puts one subject's findings before those of the first subject that costs less.
func insertSubject(all, added []result.Finding) []result.Finding {
	if len(added) == 0 {
		return all
	}
	at := len(all)
	for i, f := range slices.Backward(all) {
		if first := i == 0 || all[i-1].Subject() != f.Subject(); first && weight(f) < weight(added[0]) {
			at = i
		}
	}
	return slices.Insert(all, at, added...)
}

func weight(f result.Finding) float64 {
	switch {
	case rules.RuleFor(f.Cause).Unbounded:
		return 1
	case f.Gain != nil:
		return (f.Gain.Low + f.Gain.High) / 2
	}
	return f.Share
}
