package diagnose

import (
	"context"
	"errors"
	"math"
	"net/url"
	"time"

	"github.com/contend/contend/internal/diagnose/collect"
	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/diagnose/rules"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/source/syntax"
	"github.com/contend/contend/internal/subject/service"
)

// serviceProfile is how long each side is profiled. A small change in CPU time gets twice that.
const serviceProfile = 2 * time.Second

// A Pace is what a server did while it was profiled.
type Pace = service.Pace

// A Watch keeps one side under load while its /debug/pprof is read.
type Watch func(ctx context.Context, side sampler.Side, read func(collect.Service)) (Pace, error)

// ExplainService profiles each side under the load at which it got worse, and returns the causes that grew.
func (r MainRegression) ExplainService(ctx context.Context, measured *service.Level) ([]result.Finding, error) {
	probed, err := measured.Probed(ctx)
	if err != nil {
		return nil, err
	}
	defer probed.Close()
	length := serviceProfile
	if !r.isWaiting() && r.CPU.grew() && r.CPU.Ratio < smallChange && hasTime(ctx) {
		length *= 2
	}
	sides := r.sides(ctx, probed.Programs)
	err = profileServices(ctx, sides, length,
		func(ctx context.Context, side sampler.Side, read func(collect.Service)) (Pace, error) {
			return probed.Watch(ctx, side, func(pprof *url.URL) { read(collect.Service{URL: pprof}) })
		})
	if err != nil {
		return nil, err
	}
	findings, _ := r.explain(sides, waitsOnly)
	return findings, nil
}

// ExplainRunning does the same for two services that run already. Their source is looked for near dir.
func (r MainRegression) ExplainRunning(ctx context.Context, dir string, watch Watch) ([]result.Finding, error) {
	var sides [2]*mainSide
	source := syntax.Near(dir) // only one revision is at hand, so no line counts as changed
	for _, side := range sampler.Sides {
		subject := Subject{ID: r.ID, Folder: r.Folder, Side: side.String(), Redactor: r.Redactor}
		sides[side] = &mainSide{Subject: subject, Case: rules.Case{Source: source}}
	}
	if err := profileServices(ctx, sides, 2*serviceProfile, watch); err != nil {
		return nil, err
	}
	if findings, _ := r.explain(sides, waitsOnly); len(findings) > 0 {
		return findings, nil
	}
	// Their CPU time is known only from these profiles, so its growth must fit what was measured.
	before, after := sides[sampler.Old].cpuPerRequest(), sides[sampler.New].cpuPerRequest()
	if r.CPU = (Growth{before, after / before}); before == 0 || r.isWaiting() {
		return nil, nil
	}
	findings, _ := r.explain(sides, waitsOnly)
	return findings, nil
}

func profileServices(ctx context.Context, sides [2]*mainSide, length time.Duration, watch Watch) error {
	for _, side := range sampler.Sides {
		s := sides[side]
		var collectErr error
		pace, err := watch(ctx, side, func(live collect.Service) { collectErr = s.collectFrom(ctx, live, length) })
		if err = errors.Join(err, collectErr); err == nil {
			err = s.setPace(pace)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *mainSide) collectFrom(ctx context.Context, live collect.Service, length time.Duration) error {
	live.Dir, live.Scope, live.Duration = s.folder(), s.scope, length
	collected, err := live.Collect(ctx)
	if err == nil && collected.CPU == nil && len(collected.Warnings) > 0 {
		err = errors.New(collected.Warnings[0])
	}
	s.Evidence = collected.Evidence
	return err
}

// setPace says how many requests each profile covers, and saves them with that.
func (s *mainSide) setPace(pace Pace) error {
	s.dropGuest()
	if _, sampled := s.CPU.Total(); pace.CPUs == 0 && sampled > 0 {
		pace.CPUs = sampled / float64(s.CPU.Wall)
	}
	for _, p := range []*evidence.Profile{s.CPU, s.Allocs, s.Mutex, s.Block} {
		if p != nil {
			p.Ops, p.CPU = math.Round(pace.Throughput*p.Wall.Seconds()), time.Duration(pace.CPUs*float64(p.Wall))
		}
	}
	return s.Save(s.folder())
}

func (s *mainSide) cpuPerRequest() float64 {
	if s.CPU == nil || s.CPU.Ops == 0 {
		return 0
	}
	return float64(s.CPU.CPU) / s.CPU.Ops
}
