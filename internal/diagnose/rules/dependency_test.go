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

// Four functions call the module, so that none has enough of the growth to be named for it.
func TestAGrowthInAnotherVersionOfAModuleNamesIt(t *testing.T) {
	source := sourceOf(t, "package a\nfunc f() {}\nfunc g() {}\nfunc h() {}\nfunc i() {}\nfunc rest() {}\n")
	decode := evidence.Frame{Func: "example.com/yaml%2ev3/parse.Decode", File: "/decode.go", Origin: evidence.Dependency}
	side := func(count float64, modules map[string]string, memory bool) rules.Case {
		p := &evidence.Profile{Window: evidence.Window{Wall: time.Second, CPU: time.Second, Ops: 100}, Rate: 1}
		for i, name := range []string{"a.f", "a.g", "a.h", "a.i", "a.rest"} {
			s := evidence.Sample{Stack: evidence.Stack{decode, {Func: name, File: "a.go", Line: 2 + i}}, Count: count, Size: 64}
			if name == "a.rest" {
				s.Stack, s.Count = s.Stack[1:], 2000
			}
			s.Value = 64 * s.Count
			p.Samples = append(p.Samples, s)
		}
		c := rules.Case{Evidence: &evidence.Evidence{CPU: p, NsPerOp: 100}, Source: source, Modules: modules}
		if memory {
			c.CPU, c.Allocs = nil, p
		}
		return c
	}
	const outer, inner = "example.com/yaml.v3", "example.com/yaml.v3/parse"
	for name, c := range map[string]struct {
		old, fresh map[string]string
		blamed     bool
	}{
		"another version":  {map[string]string{outer: "v3.0.0"}, map[string]string{outer: "v3.1.0"}, true},
		"the same version": {map[string]string{outer: "v3.0.0"}, map[string]string{outer: "v3.0.0"}, false},
		"a nested module that stayed": {
			map[string]string{outer: "v3.0.0", inner: "v1.0.0"}, map[string]string{outer: "v3.1.0", inner: "v1.0.0"}, false,
		},
	} {
		for _, memory := range []bool{false, true} {
			found := rules.Regression{
				Old: side(500, c.old, memory), New: side(1000, c.fresh, memory),
				Changes: syntax.Diff(source, source), Ratio: 1.5, Memory: memory,
			}.Explain()
			named := len(found) == 1 && found[0].Mechanism == mechanism.Dependency &&
				strings.Contains(found[0].Evidence, outer+", which went from v3.0.0 to v3.1.0") &&
				strings.Contains(found[0].Remedy, "Go back to v3.0.0")
			if named != c.blamed || !c.blamed && len(found) > 0 {
				t.Errorf("%s: got %+v", name, found)
			}
		}
	}
}
