package diagnose

import (
	"testing"
	"time"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/diagnose/rules"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/source/syntax"
)

func row(unit string, before, change float64, verdict result.Verdict) result.Comparison {
	return result.Comparison{Unit: unit, Old: &result.Summary{Center: before}, Change: &change, Verdict: verdict}
}

func TestALossIsOfWaitingOrOfWork(t *testing.T) {
	halved, latency := row(result.UnitThroughput, 1000, -0.5, result.Worse), row(result.UnitP50, 2, 1, result.Worse)
	for name, c := range map[string]struct {
		rows            []result.Comparison
		waiting, showed bool
	}{
		"no more work":       {[]result.Comparison{halved, latency, row(result.UnitRequestCPU, 5e4, 0, result.Same)}, true, true},
		"a little more work": {[]result.Comparison{halved, latency, row(result.UnitRequestCPU, 5e4, 0.1, result.Worse)}, true, true},
		"twice the work":     {[]result.Comparison{halved, latency, row(result.UnitRequestCPU, 1e5, 1, result.Worse)}, false, true},
		"much of a little":   {[]result.Comparison{halved, latency, row(result.UnitRequestCPU, 3e4, 0.5, result.Worse)}, true, true},
		"only errors":        {[]result.Comparison{row(result.UnitErrors, 1, 4, result.Worse)}, false, false},
	} {
		loss, worse := LossIn(c.rows)
		regression := MainRegression{ID: result.ID{Connections: 32}, Loss: loss}
		if !worse || regression.isWaiting() != c.waiting || loss.ShowsInProfiles() != c.showed {
			t.Errorf("%s: got %+v", name, loss)
		}
	}
}

// A service's time is mostly waiting, which must not be spread over the functions of its CPU profile.
func TestMoreWaitingIsNotBlamedOnTheCPU(t *testing.T) {
	handler := evidence.Stack{{Func: "example.com/shop.handle", File: "shop.go", Line: 7, Origin: evidence.Own}}
	var sides [2]*mainSide
	for i := range sides {
		cpu := &evidence.Profile{Samples: []evidence.Sample{{Stack: handler, Count: 200, Value: 2e9}}}
		cpu.Ops, cpu.Wall, cpu.CPU = 4e4, 4e9, 2e9
		sides[i] = &mainSide{Case: rules.Case{Evidence: &evidence.Evidence{Procs: 2, CPU: cpu}, Source: syntax.Near(t.TempDir())}}
	}
	regression := MainRegression{Loss: Loss{Time: Growth{Before: 2e6, Ratio: 3}}}
	if findings, _ := regression.explain(sides, waitsOnly); len(findings) > 0 {
		t.Errorf("got %+v", findings)
	}
}

// A program's own profile cannot show its child processes, whose time must not be spread over its functions.
func TestTheTimeOfChildProcessesIsChargedToWhereTheyStart(t *testing.T) {
	crunch := evidence.Stack{{Func: "main.crunch", File: "main.go", Line: 7}}
	start := evidence.Stack{
		{Func: "os.StartProcess", Origin: evidence.Library}, {Func: "os/exec.(*Cmd).Run", Origin: evidence.Library},
		{Func: "main.version", File: "main.go", Line: 20},
	}
	for want, allocated := range map[string]evidence.Stack{"main.version": start, "": crunch} {
		var sides [2]*mainSide
		for i, children := range []time.Duration{0, time.Second} {
			sides[i] = &mainSide{Case: rules.Case{Source: syntax.Near(t.TempDir()), Evidence: &evidence.Evidence{
				CPU:    &evidence.Profile{Samples: []evidence.Sample{{Stack: crunch, Count: 500}}},
				Allocs: &evidence.Profile{Samples: []evidence.Sample{{Stack: allocated, Count: 1, Value: 64}}},
			}}}
			runs := evidence.Window{Wall: 2*time.Second + children, CPU: 2*time.Second + children, Ops: 10}
			// It is called again after each round of profiles.
			sides[i].weighSamples(runs, children)
			sides[i].weighSamples(runs, children)
		}
		grown := Growth{Before: 2e8, Ratio: 1.5}
		findings, _ := MainRegression{Loss: Loss{Time: grown, CPU: grown}}.explain(sides, whole)
		if got := append(findings, result.Finding{})[0].Function; got != want || len(findings) > 1 {
			t.Errorf("got %+v, want a finding in %q", findings, want)
		}
	}
}
