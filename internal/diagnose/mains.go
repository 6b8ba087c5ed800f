package diagnose

import (
	"context"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/diagnose/rules"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/source/syntax"
	"github.com/contend/contend/internal/subject/agent"
	"github.com/contend/contend/internal/subject/gobench"
)

// A Growth is a time for each request or run. Its zero value is one that did not grow.
type Growth struct {
	Before float64 // in nanoseconds
	Ratio  float64 // of the new time to that
}

func (g Growth) grew() bool     { return g.Ratio > 1 }
func (g Growth) added() float64 { return g.Before * (g.Ratio - 1) }

// A Loss is what got worse in a service or a program.
type Loss struct {
	// Time is what a caller waits, and CPU what the process spends.
	Time, CPU Growth
	Memory    bool
}

// LossIn reads the rows of a service or a program, and reports whether any is worse.
func LossIn(rows []result.Comparison) (loss Loss, worse bool) {
	var latency float64
	for _, c := range rows {
		unit, _, _ := strings.Cut(c.Unit, " ") // a target may follow
		if c.Unit == result.UnitP50 {
			latency = 1e6 * c.Old.Center
		}
		if c.Verdict != result.Worse {
			continue
		}
		worse = true
		switch g := (Growth{c.Old.Center, 1 + result.Value(c.Change)}); {
		case result.IsMemoryUnit(unit):
			loss.Memory = true
		case !(g.Ratio > 0):
		case unit == result.UnitCPU || unit == result.UnitRequestCPU:
			loss.CPU = g
		case loss.Time.grew(): // the broadest unit comes first
		case unit == result.UnitTime:
			loss.Time = g
		case unit == result.UnitThroughput:
			loss.Time.Ratio = 1 / g.Ratio
		case unit == result.UnitP50 || unit == result.UnitP99:
			loss.Time = Growth{1e6 * g.Before, g.Ratio}
		}
	}
	if loss.Time.grew() && loss.Time.Before == 0 {
		loss.Time.Before = latency
	}
	return loss, worse
}

// The usual reasons why no cause is named.
const (
	OnlyFailures = "profiles do not say why requests fail"
	NothingGrew  = "nothing in the profiles grew by more than their noise"
)

// ShowsInProfiles is false if only errors or stalls got worse.
func (l Loss) ShowsInProfiles() bool { return l.Time.grew() || l.CPU.grew() || l.Memory }

// A MainRegression is a service or a program that compare found to be worse.
type MainRegression struct {
	result.ID
	Loss
	Folder   string // of the run
	Redactor store.Redactor
}

// isWaiting reports whether the time grew by far more than the work did.
func (r MainRegression) isWaiting() bool {
	if !r.Time.grew() || !r.CPU.grew() {
		return r.Time.grew()
	}
	// A request can be held up by the added work of all that are under way, and by no more. A service
	// that waits more also spends more CPU time on falling asleep, which may be a large part of a little.
	tooLittleWork := r.Connections > 0 && float64(r.Connections)*r.CPU.added() < r.Time.added()/2
	return tooLittleWork || math.Log(r.CPU.Ratio) < math.Log(r.Time.Ratio)/2
}

// A mainSide is what is known of one revision.
type mainSide struct {
	Subject
	rules.Case
	scope evidence.Scope
}

func (r MainRegression) sides(ctx context.Context, programs [2]*gobench.Program) (sides [2]*mainSide) {
	for _, side := range sampler.Sides {
		p := programs[side]
		s := Subject{ID: r.ID, Target: gobench.Target{Program: p}, Folder: r.Folder, Side: side.String(), Redactor: r.Redactor}
		sides[side] = &mainSide{
			Subject: s, Case: rules.Case{Evidence: &evidence.Evidence{}, Source: s.source(ctx), Modules: p.Package.Modules},
			scope: evidence.Scope{Root: filepath.ToSlash(p.Tree().Root), GOROOT: filepath.ToSlash(p.Toolchain.GOROOT)},
		}
	}
	return sides
}

func (s *mainSide) folder() string { return filepath.Join(s.Folder, s.profiles()) }

// A view is the part of a side's evidence that bears on one question.
type view func(rules.Case) rules.Case

// explain returns the causes that grew: of the waiting if that is what got worse, and otherwise of the work.
func (r MainRegression) explain(sides [2]*mainSide, waiting view) (findings []result.Finding, settled bool) {
	old, fresh := sides[sampler.Old], sides[sampler.New]
	changes := syntax.Diff(old.Source, fresh.Source)
	compare := func(g Growth, onWallClock bool, view view) {
		regression := rules.Regression{
			Old: view(old.Case), New: view(fresh.Case), Changes: changes, Ratio: max(g.Ratio, 1), Memory: r.Memory,
			OnWallClock: onWallClock,
		}
		regression.Old.NsPerOp, regression.New.NsPerOp = g.Before, g.Before*regression.Ratio
		found := regression.Explain()
		findings, settled = fresh.present(regression.New, found, changes), rules.Settled(found)
	}
	if r.isWaiting() {
		compare(r.Time, true, waiting)
	}
	if len(findings) == 0 && (r.CPU.grew() || r.Memory) {
		compare(r.CPU, false, workOnly)
	}
	if len(findings) == 0 && r.Time.grew() && !r.isWaiting() && fresh.Serves() {
		compare(r.Time, true, waiting)
	}
	return findings, settled
}

func whole(c rules.Case) rules.Case {
	c.Evidence = new(*c.Evidence)
	return c
}

// waitsOnly is for a service. Its CPU profile lacks the waiting, so every function in it would seem to have grown.
func waitsOnly(c rules.Case) rules.Case {
	c = whole(c)
	c.CPU = nil
	return c
}

// workOnly leaves out the waiting, which costs no CPU time.
func workOnly(c rules.Case) rules.Case {
	c.Evidence = &evidence.Evidence{Procs: c.Procs, CPU: c.CPU, Allocs: c.Allocs}
	return c
}

// dropGuest takes our own code out of the profiles.
func (s *mainSide) dropGuest() {
	isOurs := func(f evidence.Frame) bool { return strings.Contains(f.Func, "/"+agent.GuestFolder+".") }
	for _, p := range []*evidence.Profile{s.CPU, s.Allocs, s.Mutex, s.Block} {
		if p != nil {
			p.Samples = slices.DeleteFunc(p.Samples, func(s evidence.Sample) bool {
				return slices.ContainsFunc(s.Stack, isOurs)
			})
		}
	}
}
