package diagnose

import (
	"context"
	"errors"
	"math"
	"net/url"
	"time"

	"github.com/contend/contend/internal/diagnose/collect"
	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/subject/service"
)

// serviceProfile is how long each side is profiled. A small change in CPU time gets twice that.
const serviceProfile = 2 * time.Second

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
	for _, side := range sampler.Sides {
		s := sides[side]
		var collectErr error
		pace, err := probed.Watch(ctx, side, func(pprof *url.URL) {
			collectErr = s.collectFrom(ctx, collect.Service{URL: pprof, Duration: length})
		})
		if err = errors.Join(err, collectErr); err == nil {
			err = s.setPace(pace)
		}
		if err != nil {
			return nil, err
		}
	}
	findings, _ := r.explain(sides)
	return findings, nil
}

func (s *mainSide) collectFrom(ctx context.Context, live collect.Service) error {
	live.Dir, live.Scope = s.folder(), s.scope
	collected, err := live.Collect(ctx)
	if err == nil && collected.CPU == nil && len(collected.Warnings) > 0 {
		err = errors.New(collected.Warnings[0])
	}
	s.Evidence = collected.Evidence
	return err
}

// setPace says how many requests each profile covers, and saves them with that.
func (s *mainSide) setPace(pace service.Pace) error {
	s.dropGuest()
	for _, p := range []*evidence.Profile{s.CPU, s.Allocs, s.Mutex, s.Block} {
		if p != nil {
			p.Ops, p.CPU = math.Round(pace.Throughput*p.Wall.Seconds()), time.Duration(pace.CPUs*float64(p.Wall))
		}
	}
	return s.Save(s.folder())
}
