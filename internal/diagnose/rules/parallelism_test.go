package rules_test

import (
	"strings"
	"testing"
	"time"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/diagnose/mechanism"
	"github.com/contend/contend/internal/diagnose/rules"
	"github.com/contend/contend/internal/source/syntax"
)

// Each change doubles the time. It is the same work if it keeps half as many CPUs busy.
func TestTheSameWorkOnFewerCPUsIsNotMoreWork(t *testing.T) {
	const code = "package a\nfunc sum() {\n go crunch(1)\n crunch(2)\n}\n"
	side := func(code string, cpus float64) rules.Case {
		busy := time.Duration(cpus * float64(time.Second))
		sample := evidence.Sample{Stack: evidence.Stack{{Func: "a.sum", File: "a.go", Line: 4}}, Count: 250 * cpus, Value: float64(busy)}
		profile := &evidence.Profile{Window: evidence.Window{Wall: time.Second, CPU: busy}, Samples: []evidence.Sample{sample}}
		return rules.Case{Evidence: &evidence.Evidence{CPU: profile, NsPerOp: 1e6}, Source: sourceOf(t, code)}
	}
	for name, c := range map[string]struct {
		edit          string
		cpus          float64
		onWallClock   bool
		lost, doubted bool
	}{
		"no go statement":     {edit: "crunch(1)", cpus: 1, onWallClock: true, lost: true},
		"for no known reason": {edit: "go crunch(3)", cpus: 1, onWallClock: true, lost: true, doubted: true},
		"as many CPUs":        {edit: "go crunch(3)", cpus: 1.9, onWallClock: true},
		"twice the CPU time":  {edit: "crunch(1)", cpus: 1},
	} {
		old, fresh := side(code, 2), side(strings.Replace(code, "go crunch(1)", c.edit, 1), c.cpus)
		found := rules.Regression{
			Old: old, New: fresh, Changes: syntax.Diff(old.Source, fresh.Source), Ratio: 2, OnWallClock: c.onWallClock,
		}.Explain()
		if len(found) != 1 || (found[0].Mechanism == mechanism.LostParallelism) != c.lost || (found[0].Doubt != "") != c.doubted {
			t.Fatalf("%s: got %+v", name, found)
		}
		checkFigures(t, found[0])
	}
}
