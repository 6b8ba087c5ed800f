package rules_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/diagnose/rules"
	"github.com/contend/contend/internal/source/syntax"
)

func sourceOf(t *testing.T, code string) *syntax.Library {
	t.Helper()
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "a.go"), []byte(code), 0o666))
	return syntax.Near(dir)
}

// Both f and g are edited, but only g gets slower. h is as it was.
func TestASmallChangeIsFoundAndNeverMisplaced(t *testing.T) {
	const code = "package a\nfunc f() { _ = 1 }\nfunc g() { _ = 1 }\nfunc h() {}\n"
	old, fresh := sourceOf(t, code), sourceOf(t, strings.ReplaceAll(code, "1", "2"))
	rng := rand.New(rand.NewPCG(1, 1))
	const samples, runs = 3000, 200 // as four rounds give
	draw := func(source *syntax.Library, ofG float64) rules.Case {
		p := &evidence.Profile{Window: evidence.Window{Wall: time.Second, CPU: time.Second}}
		for i, name := range []string{"a.f", "a.g", "a.h"} {
			stack := evidence.Stack{{Func: name, File: "a.go", Line: 2 + i}}
			p.Samples = append(p.Samples, evidence.Sample{Stack: stack})
		}
		for range samples {
			s := &p.Samples[1]
			if x := rng.Float64() * (0.7 + ofG); x < 0.3 {
				s = &p.Samples[0]
			} else if x < 0.7 {
				s = &p.Samples[2]
			}
			s.Count, s.Value = s.Count+1, s.Value+1e9/samples
		}
		return rules.Case{Evidence: &evidence.Evidence{CPU: p, NsPerOp: 100}, Source: source}
	}
	var firm, wrong int
	for range runs {
		found := rules.Regression{
			Old: draw(old, 0.3), New: draw(fresh, 0.35), Changes: syntax.Diff(old, fresh), Ratio: 1.05,
		}.Explain()
		switch {
		case len(found) > 0 && found[0].At.Func != "a.g":
			wrong++
		case rules.Settled(found):
			firm++
		}
	}
	if firm < 0.9*runs || wrong > 0.02*runs {
		t.Errorf("of %d runs, %d name g without a doubt, and %d name another function", runs, firm, wrong)
	}
}

// Most bytes are h's, so a sampled profile has few of f's and g's. Only g's objects grow.
func TestSamplingErrorIsNoGrowthInAllocations(t *testing.T) {
	const code = "package a\nfunc f() {}\nfunc g() {}\nfunc h() {}\n"
	source := sourceOf(t, code)
	rng := rand.New(rand.NewPCG(1, 1))
	const ops, rate, runs = 60_000, 15_000, 200
	draw := func(sizeOfG float64) rules.Case {
		p := &evidence.Profile{Window: evidence.Window{Ops: ops}, Rate: rate}
		for i, size := range []float64{16, sizeOfG, 1400} {
			chance := -math.Expm1(-size / rate)
			seen := 5 * ops * chance
			count := (seen + math.Sqrt(seen*(1-chance))*rng.NormFloat64()) / chance
			stack := evidence.Stack{{Func: "a." + "fgh"[i:i+1], File: "a.go", Line: 2 + i}}
			p.Samples = append(p.Samples, evidence.Sample{Stack: stack, Count: count, Value: count * size, Size: size})
		}
		return rules.Case{Evidence: &evidence.Evidence{Allocs: p, NsPerOp: 100}, Source: source}
	}
	named := map[string]int{}
	for range runs {
		r := rules.Regression{Old: draw(64), New: draw(80), Changes: syntax.Diff(source, source), Ratio: 1, Memory: true}
		for _, f := range r.Explain() {
			named[f.At.Func]++
		}
	}
	if named["a.g"] < 0.9*runs || named["a.f"]+named["a.h"] > 0 {
		t.Errorf("of %d runs, these functions were named: %v", runs, named)
	}
}

// The objects of f grow in size, and their number stays. g allocates a few times in a whole run.
func TestWhatARunAllocatesOnceIsNoGrowth(t *testing.T) {
	source := sourceOf(t, "package a\nfunc f() {}\nfunc g() {}\n")
	const ops = 2000
	exact := func(sizeOfF, countOfG float64) rules.Case {
		p := &evidence.Profile{Window: evidence.Window{Ops: ops}, Rate: 1, Samples: []evidence.Sample{
			{Stack: evidence.Stack{{Func: "a.f", File: "a.go", Line: 2}}, Count: 5 * ops, Value: 5 * ops * sizeOfF, Size: sizeOfF},
			{Stack: evidence.Stack{{Func: "a.g", File: "a.go", Line: 3}}, Count: countOfG, Value: 64 * countOfG, Size: 64},
		}}
		return rules.Case{Evidence: &evidence.Evidence{Allocs: p, NsPerOp: 100}, Source: source}
	}
	r := rules.Regression{Old: exact(64, 2), New: exact(80, 9), Changes: syntax.Diff(source, source), Ratio: 1, Memory: true}
	if found := r.Explain(); len(found) != 1 || found[0].At.Func != "a.f" {
		t.Errorf("got %+v", found)
	}
}

// The objects of f grow in size. g and h share tiny blocks, and it is chance which of them begins more.
func TestAShiftAmongTinyBlocksIsNoGrowth(t *testing.T) {
	source := sourceOf(t, "package a\nfunc f() {}\nfunc g() {}\nfunc h() {}\n")
	const ops = 2000
	at := func(function string, line int, count, size float64) evidence.Sample {
		stack := evidence.Stack{{Func: function, File: "a.go", Line: line}}
		return evidence.Sample{Stack: stack, Count: count * ops, Value: count * ops * size, Size: size}
	}
	named := func(sizeOfF, blocksOfG, blocksOfH float64) (functions []string) {
		exact := func(samples ...evidence.Sample) rules.Case {
			p := &evidence.Profile{Window: evidence.Window{Ops: ops}, Rate: 1, Samples: samples}
			return rules.Case{Evidence: &evidence.Evidence{Allocs: p, NsPerOp: 100}, Source: source}
		}
		r := rules.Regression{
			Old:     exact(at("a.f", 2, 2, 128), at("a.g", 3, 1.5, 16), at("a.h", 4, 2, 16)),
			New:     exact(at("a.f", 2, 2, sizeOfF), at("a.g", 3, blocksOfG, 16), at("a.h", 4, blocksOfH, 16)),
			Changes: syntax.Diff(source, source), Ratio: 1, Memory: true,
		}
		for _, f := range r.Explain() {
			functions = append(functions, f.At.Func)
		}
		return functions
	}
	if got := named(144, 2, 1.6); !slices.Equal(got, []string{"a.f"}) {
		t.Errorf("after a shift, it named %v", got)
	}
	if got := named(128, 2.5, 2); !slices.Equal(got, []string{"a.g"}) {
		t.Errorf("for more tiny blocks, it named %v", got)
	}
}

func TestStuckGoroutines(t *testing.T) {
	source := sourceOf(t, `package a
func get() { mu.Lock() }
func put() {
	mu.Lock()
	defer mu.Unlock()
	out <- 1
}
`)
	waiters := func(function string, line int, state evidence.State, count, minutes int) evidence.StackGroup {
		return evidence.StackGroup{
			Stack: evidence.Stack{{Func: function, File: "a.go", Line: line}},
			State: state, Count: count, Minutes: minutes,
		}
	}
	type groups = []evidence.StackGroup
	for want, dump := range map[string]evidence.GoroutineSnapshot{
		"deadlock in get":                 {Groups: groups{waiters("a.get", 2, evidence.Locking, 1, 37)}},
		"possibly deadlock in get":        {Groups: groups{waiters("a.get", 2, evidence.Locking, 50, 1)}},
		"possibly lock-contention in get": {Groups: groups{waiters("a.get", 2, evidence.Locking, 50, 0)}},
		"deadlock in put": {Groups: groups{
			waiters("a.get", 2, evidence.Locking, 50, 9), waiters("a.put", 6, evidence.Sending, 1, 9),
		}},
		"deadlock in take": {Deadlocked: true, Groups: groups{
			waiters("a.take", 9, evidence.Receiving, 1, 0),
		}},
		"goroutine-leak in put":          {Groups: groups{waiters("a.put", 6, evidence.Sending, 30, 9)}},
		"possibly goroutine-leak in put": {Groups: groups{waiters("a.put", 6, evidence.Sending, 2, 9)}},
		"":                               {Groups: groups{waiters("a.idle", 9, evidence.Receiving, 64, 600)}},
	} {
		got := ""
		ev := &evidence.Evidence{Snapshots: []evidence.GoroutineSnapshot{dump}}
		if found := rules.Diagnose(rules.Case{Evidence: ev, Source: source}); len(found) > 0 {
			checkFigures(t, found[0])
			if got = string(found[0].Cause) + " in " + found[0].At.Short(); found[0].Doubt != "" {
				got = "possibly " + got
			}
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// Every function gets 2% slower, as when the collector runs more often. None of them is the cause.
func TestOfManyFunctionsNoneIsNamedByChance(t *testing.T) {
	const functions, samples, runs = 100, 3000, 200
	code := "package a\n"
	for i := range functions {
		code += fmt.Sprintf("func f%d() { _ = `old` }\n", i)
	}
	old := sourceOf(t, code)
	rng := rand.New(rand.NewPCG(1, 1))
	draw := func(source *syntax.Library) rules.Case {
		p := &evidence.Profile{Window: evidence.Window{Wall: time.Second, CPU: time.Second}}
		for i := range functions {
			stack := evidence.Stack{{Func: fmt.Sprint("a.f", i), File: "a.go", Line: 2 + i}}
			p.Samples = append(p.Samples, evidence.Sample{Stack: stack})
		}
		for range samples {
			s := &p.Samples[rng.IntN(functions)]
			s.Count, s.Value = s.Count+1, s.Value+1e9/samples
		}
		return rules.Case{Evidence: &evidence.Evidence{CPU: p, NsPerOp: 100}, Source: source}
	}
	for name, fresh := range map[string]*syntax.Library{
		"none is edited": old, "all are edited": sourceOf(t, strings.ReplaceAll(code, "old", "new")),
	} {
		named, changes := 0, syntax.Diff(old, fresh)
		for range runs {
			if rules.Settled(rules.Regression{Old: draw(old), New: draw(fresh), Changes: changes, Ratio: 1.02}.Explain()) {
				named++
			}
		}
		if t.Log(name, named); named > 0.04*runs {
			t.Errorf("%s: a cause was named in %d of %d runs", name, named, runs)
		}
	}
}
