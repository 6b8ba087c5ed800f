package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/contend/contend/internal/diagnose/collect"
	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/diagnose/rules"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/source/syntax"
	"github.com/contend/contend/internal/subject/traffic"
)

// Files explains evidence that was read from the named inputs, and looks for its source near dir.
func Files(ev *evidence.Evidence, dir string, inputs []string) Diagnosis {
	return diagnose(ev, dir, inputs, fileAdvice)
}

// Service explains a live service, saves its profiles in a run's folder, and
// looks for its source near dir. An error may come beside what could be read.
func Service(ctx context.Context, service collect.Service, folder, dir string) (Diagnosis, error) {
	profiles, name := path.Join(store.ProfilesFolder(result.ID{}), service.Name), traffic.Shown(service.URL)
	service.Dir = filepath.Join(folder, profiles)
	collected, err := service.Collect(ctx)
	if len(collected.Snapshots) == 0 {
		return Diagnosis{}, cmp.Or(err, fmt.Errorf("%s gave no goroutines", name))
	}
	advice := serviceAdvice
	if service.LoadEnded != nil {
		advice = maps.Clone(advice)
		advice[evidence.CPUProfile] = "more CPU samples: the service uses little CPU time, so give it a longer run"
	}
	d := diagnose(collected.Evidence, dir, []string{name}, advice)
	d.Subject.Profiles = profiles
	d.Warnings = slices.Concat(collected.Warnings, metricWarnings(collected.Runtime, collected.Drained != nil))
	if err == nil && collected.CPU == nil && collected.Trace == nil && collected.Allocs == nil {
		err = fmt.Errorf("%s gave its goroutines, but no profile and no trace", name)
	}
	return d, err
}

// diagnose applies the rules to evidence that was collected elsewhere.
func diagnose(ev *evidence.Evidence, dir string, inputs []string, advice map[evidence.Kind]string) Diagnosis {
	c := rules.Case{Evidence: ev, Source: syntax.Near(dir)}
	d := Diagnosis{Subject: overview(c, result.ID{})}
	d.Subject.Inputs, d.Subject.Lacking = inputs, lacking(c, advice)
	findings := rules.Diagnose(c)
	for _, f := range findings {
		d.Findings = append(d.Findings, Subject{}.finding(c, f))
	}
	for _, f := range rules.Leads(c, findings) {
		d.Leads = append(d.Leads, Subject{}.finding(c, f))
	}
	return d
}

// slowToSchedule is a 99th percentile that a service's callers will notice.
const slowToSchedule = 10 * time.Millisecond

// metricWarnings says nothing of goroutines if they were counted again after the load, which tells more.
func metricWarnings(r *evidence.Runtime, drained bool) (warnings []string) {
	if r == nil {
		return nil
	}
	if rules.Grows(r.Goroutines) && !drained {
		warnings = append(warnings, fmt.Sprintf("/metrics shows sustained goroutine growth: from %.0f to %.0f in %v",
			r.Goroutines[0], r.Goroutines[len(r.Goroutines)-1], r.Wall.Round(time.Second)))
	}
	if p99 := r.Latency.AtLeast(0.99); p99 >= slowToSchedule {
		warnings = append(warnings, fmt.Sprintf("/metrics shows high scheduling latency: "+
			"p99 is over %v, so there is more work than CPU", p99.Round(time.Millisecond)))
	}
	return warnings
}
