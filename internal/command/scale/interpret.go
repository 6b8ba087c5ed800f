package scale

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/contend/contend/internal/diagnose"
	"github.com/contend/contend/internal/run/result"
)

// interpret adds a sweep's curves to the result, with what only profiling can tell.
func (s *session) interpret(ctx context.Context, sw *sweep) error {
	folder, err := s.log.Folder()
	if err != nil {
		return err
	}
	s.log.Report("reading the CPU use of "+sw.benchmark, 0)
	// The figures stand without this, so a failure is only a warning.
	probed, err := s.runners[sw.points[0]].Target.Probed(ctx)
	subject := func(p *point) diagnose.Subject {
		r := s.runners[p]
		subject := diagnose.Subject{
			ID: r.ID, Name: r.Name, Target: r.Target, Folder: folder.Dir, Redactor: s.log.Redactor,
		}
		subject.Procs, subject.Target.Program = p.procs, probed
		return subject
	}
	if err == nil {
		defer probed.Close()
		err = s.readCPUUse(ctx, sw, subject)
	}
	if len(s.factors) > 0 {
		s.res.Curves = append(s.res.Curves, s.effects(sw)...)
	} else {
		c := s.curve(sw)
		poor := c.FailsGate || c.Shape == result.Sublinear || c.Shape == result.Flat || c.Shape == result.Slower
		if err == nil && !s.NoExplain && poor {
			s.log.Report("explaining "+sw.benchmark, 0)
			var d diagnose.Diagnosis
			d, err = subject(sw.worst()).Diagnose(ctx)
			s.log.Warn(d.Warnings...)
			if err == nil {
				c.Profiled = &d.Subject
			}
			c.Findings = s.log.Findings(d.Findings)
			if err == nil && len(d.Findings) == 0 {
				c.Reading += " No known cause stands out at " + sw.at(sw.worst()) + "."
			}
		}
		s.res.Curves = append(s.res.Curves, c)
	}
	if err != nil && ctx.Err() == nil {
		headline, _, _ := strings.Cut(err.Error(), "\n")
		s.log.Warn(sw.benchmark + " could not be profiled: " + headline)
	}
	return nil
}

// readCPUUse reads each point's use of the CPUs, and whether the benchmark is serial.
func (s *session) readCPUUse(ctx context.Context, sw *sweep, subject func(*point) diagnose.Subject) error {
	for _, p := range sw.points {
		use, err := subject(p).CPUUse(ctx)
		if err != nil {
			return err
		}
		wall := float64(max(use.Wall, 1))
		p.cpus = new(math.Round(100*float64(use.CPU)/wall) / 100)
		if sw.axis != cpuAxis {
			p.ceiling = ceiling(p.x, float64(use.CPU+use.Denied)/wall, min(p.procs, s.Cores))
		}
		if float64(use.Denied) > 0.3*wall && p.procs > 1 && !p.oversubscribed {
			s.log.Warn("other programs are using the cores, which makes scaling look worse than it is")
		}
	}
	if sw.axis != cpuAxis || s.runners[sw.points[0]].Traits.Parallel {
		return nil
	}
	var err error
	sw.serial, err = subject(sw.points[len(sw.points)-1]).Serial(ctx)
	return err
}

// worst is the usable point with the least throughput for its ideal.
func (s *sweep) worst() *point {
	points := s.usable()
	shortfall := func(p *point) float64 { return s.estimate(p).Value - math.Log(ideal(points[0], p)) }
	return slices.MinFunc(points, func(a, b *point) int {
		return int(math.Copysign(1, shortfall(a)-shortfall(b)))
	})
}

// ceiling is the speed-up at which workers that keep some CPUs busy would fill all the cores.
// Beyond one CPU for each worker, the use is taken for spinning, which more workers may remove.
func ceiling(workers, cpus float64, cores int) float64 {
	if cpus <= 0 || workers <= 0 {
		return 0
	}
	return max(float64(cores)/min(cpus, workers), 1)
}
