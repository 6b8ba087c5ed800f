package rules_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/diagnose/rules"
	"github.com/contend/contend/internal/source/syntax"
)

// A refactored side is one revision of a file, with what each of its stacks costs.
// A stack lists its functions from the innermost, each by a text that is on its line.
type refactored struct {
	code  string
	costs map[string]float64
}

// stack reads "parse.func1@db.Query run@parse(" as two frames.
func (side refactored) stack(frames string) (stack evidence.Stack) {
	for frame := range strings.FieldsSeq(frames) {
		function, text, _ := strings.Cut(frame, "@")
		above, _, _ := strings.Cut(side.code, text)
		stack = append(stack, evidence.Frame{Func: "a." + function, File: "a.go", Line: strings.Count(above, "\n") + 1})
	}
	return stack
}

// profile has 100 samples for each unit of cost.
func (side refactored) profile() *evidence.Profile {
	p := &evidence.Profile{Window: evidence.Window{Wall: time.Second, CPU: time.Second, Ops: 100}, Rate: 1}
	for frames, cost := range side.costs {
		p.Samples = append(p.Samples, evidence.Sample{Stack: side.stack(frames), Count: 100 * cost, Value: 6400 * cost, Size: 64})
	}
	return p
}

func (side refactored) total() (sum float64) {
	for _, cost := range side.costs {
		sum += cost
	}
	return sum
}

func (side refactored) onCPU() *evidence.Evidence {
	return &evidence.Evidence{CPU: side.profile(), NsPerOp: side.total()}
}

func (side refactored) allocating() *evidence.Evidence {
	return &evidence.Evidence{Allocs: side.profile(), NsPerOp: side.total()}
}

// waiting is a service whose requests wait for other programs, a millisecond for each unit of cost.
func (side refactored) waiting() *evidence.Evidence {
	const count = 1000
	requests := evidence.Tally{Count: count}
	for frames, cost := range side.costs {
		waited := time.Duration(count * cost * float64(time.Millisecond))
		requests.Time += waited
		requests.Costs = append(requests.Costs, evidence.Cost{
			Part: evidence.InDownstream, Stack: side.stack(frames), Time: waited, Count: count, Requests: count, Calls: count,
		})
	}
	trace := &evidence.Schedule{Requests: &evidence.Requests{Finished: requests}}
	trace.Wall = time.Minute
	return &evidence.Evidence{Trace: trace, Procs: 2}
}

func explainChange(t *testing.T, old, fresh refactored, as func(refactored) *evidence.Evidence) []rules.Finding {
	before, after := sourceOf(t, old.code), sourceOf(t, fresh.code)
	return rules.Regression{
		Old: rules.Case{Evidence: as(old), Source: before}, New: rules.Case{Evidence: as(fresh), Source: after},
		Changes: syntax.Diff(before, after), Ratio: fresh.total() / old.total(), Memory: true,
	}.Explain()
}

// Each change moves much work, and adds some to check. Only that is its cause.
func TestWorkThatOnlyMovedIsNoCause(t *testing.T) {
	const (
		lighter = "package a\nfunc check() {\n light()\n}\n"
		heavier = "package a\nfunc check() {\n heavy()\n}\n"
		inOuter = "func outer() {\n work()\n rest()\n inner()\n}\nfunc inner() {\n little()\n}\n"
		inInner = "func outer() {\n rest()\n inner()\n}\nfunc inner() {\n little()\n work()\n}\n"
	)
	outerWorks := map[string]float64{"outer@work(": 40, "outer@rest(": 10, "inner@little( outer@inner(": 5}
	innerWorks := map[string]float64{"inner@work( outer@inner(": 40, "outer@rest(": 10, "inner@little( outer@inner(": 5}
	kinds := map[string]func(refactored) *evidence.Evidence{
		"time": refactored.onCPU, "allocations": refactored.allocating, "waiting": refactored.waiting,
	}
	for name, change := range map[string][2]refactored{
		"into a callee": {{inOuter, outerWorks}, {inInner, innerWorks}},
		"into a caller": {{inInner, innerWorks}, {inOuter, outerWorks}},
		"to another name": {
			{"func (s server) Serve() {\n work()\n}\n", map[string]float64{"server.Serve@work(": 40}},
			{"func (h handler) Serve() {\n work()\n}\n", map[string]float64{"handler.Serve@work(": 40}},
		},
		"to another number": {
			{
				"func routes() {\n on(func() {\n  work()\n })\n on(func() {\n  little()\n })\n}\n",
				map[string]float64{"routes.func1@work(": 5, "routes.func2@little(": 40},
			},
			{
				"func routes() {\n on(func() {})\n on(func() {\n  work()\n })\n on(func() {\n  little()\n })\n}\n",
				map[string]float64{"routes.func2@work(": 5, "routes.func3@little(": 40},
			},
		},
	} {
		with := func(side refactored, code, frames string, cost float64) refactored {
			whole := refactored{code + side.code, map[string]float64{frames: cost}}
			maps.Copy(whole.costs, side.costs)
			return whole
		}
		old, fresh := with(change[0], lighter, "check@light(", 5), with(change[1], heavier, "check@heavy(", 25)
		for kind, as := range kinds {
			t.Run(name+"/"+kind, func(t *testing.T) {
				var named []string
				for _, f := range explainChange(t, old, fresh, as) {
					named = append(named, f.At.Short())
				}
				if !slices.Equal(named, []string{"check"}) {
					t.Errorf("it named %v", named)
				}
			})
		}
	}
}

func TestWorkThatMovedAndGrewIsHeldAgainstItsOldCost(t *testing.T) {
	old := refactored{
		"package a\nfunc outer() {\n work()\n inner()\n}\nfunc inner() {\n little()\n}\n",
		map[string]float64{"outer@work(": 40, "inner@little( outer@inner(": 10},
	}
	fresh := refactored{
		"package a\nfunc outer() {\n inner()\n}\nfunc inner() {\n little()\n work(more)\n}\n",
		map[string]float64{"inner@work( outer@inner(": 70, "inner@little( outer@inner(": 10},
	}
	found := explainChange(t, old, fresh, refactored.onCPU)
	if len(found) != 1 || found[0].At.Line != 7 || !strings.Contains(found[0].Evidence, "from about 50 ns to 80 ns") ||
		!strings.Contains(found[0].Evidence, "The figures include outer") {
		t.Errorf("got %+v", found)
	}
}

func TestACallInAClosureIsNewOnlyIfTheClosureLackedIt(t *testing.T) {
	for name, frame := range map[string]struct{ head, closure, tail string }{
		"in a function":    {"func routes() {\n on(func() {\n  audit()\n })\n on(func() {\n", "routes.func2", " })\n}\n"},
		"at the top level": {"var other = func() {\n audit()\n}\nvar handle = func() {\n", "init.func2", "}\n"},
	} {
		side := func(body, callee string, cost float64) refactored {
			return refactored{
				"package a\n" + frame.head + "  begin()\n" + body + frame.tail,
				map[string]float64{frame.closure + "@begin(": 50, callee + "@none " + frame.closure + "@" + callee + "(1": cost},
			}
		}
		old := side("  log(1)\n", "log", 10)
		for callee, isNew := range map[string]bool{"log": false, "audit": true} {
			found := explainChange(t, old, side("  "+callee+"(1, 2)\n", callee, 60), refactored.onCPU)
			if len(found) != 1 || strings.Contains(found[0].Remedy, "is new") != isNew {
				t.Errorf("%s, %s: got %+v", name, callee, found)
			}
		}
	}
}

func TestANewWrapperIsChargedOnlyWithItsOwnWork(t *testing.T) {
	const (
		handler = "package a\nfunc serve() {\n route()\n}\nfunc route() {\n adapt()\n}\nfunc adapt() {\n call()\n}\n" +
			"func handle() {\n work()\n}\nfunc other() {\n rest()\n}\n"
		wrapper = "func wrap() {\n stamp()\n next()\n}\n"
		server  = " adapt@call( route@adapt( serve@route("
	)
	old := refactored{handler, map[string]float64{"handle@work(" + server: 60, "other@rest(": 10}}
	for name, c := range map[string]struct {
		stamp, rest float64
		want        string
	}{
		"it costs nothing":  {0, 30, "other@rest("},
		"it costs a little": {20, 10, "wrap@stamp("},
	} {
		for _, wrapped := range []string{"handle@work( wrap@next(", "handle@work( adapt@call( wrap@next("} {
			fresh := refactored{handler + wrapper, map[string]float64{
				wrapped + server: 60, "wrap@stamp(" + server: c.stamp, "other@rest(": c.rest,
			}}
			for _, as := range []func(refactored) *evidence.Evidence{refactored.onCPU, refactored.allocating} {
				if found := explainChange(t, old, fresh, as); len(found) != 1 || found[0].At != fresh.stack(c.want)[0] {
					t.Errorf("%s, as %s: got %+v", name, wrapped, found)
				}
			}
		}
	}
}

// With few samples, the growth of inner from nothing is sure, and the loss of outer is not.
func TestAnUnsureLossStillCastsDoubt(t *testing.T) {
	old := refactored{
		"package a\nfunc outer() {\n work()\n rest()\n}\nfunc inner() {}\n",
		map[string]float64{"outer@work(": 0.2, "outer@rest(": 1, "other@none": 2.8},
	}
	fresh := refactored{
		"package a\nfunc outer() {\n inner()\n rest()\n}\nfunc inner() {\n work()\n}\n",
		map[string]float64{"inner@work( outer@inner(": 0.2, "outer@rest(": 1, "other@none": 2.9},
	}
	if found := explainChange(t, old, fresh, refactored.onCPU); rules.Settled(found) {
		t.Errorf("got %+v", found)
	}
}

// Two edited helpers of outer lose a little each to inner, which neither calls.
func TestAGrowthThatItsCallerDoesNotShowIsNoCause(t *testing.T) {
	const code = "package a\nfunc outer() {\n first(1)\n second(1)\n inner(1)\n}\nfunc first(int) {\n a(1)\n}\n" +
		"func second(int) {\n b(1)\n}\nfunc inner(int) {\n c(1)\n}\nfunc check() {\n z(1)\n}\n"
	side := func(argument string, helpers, inner, check float64) refactored {
		return refactored{strings.ReplaceAll(code, "1", argument), map[string]float64{
			"first@a( outer@first(": helpers, "second@b( outer@second(": helpers, "inner@c( outer@inner(": inner, "check@z(": check,
		}}
	}
	for _, as := range []func(refactored) *evidence.Evidence{refactored.onCPU, refactored.allocating} {
		found := explainChange(t, side("1", 20, 5, 10), side("2", 5, 35, 30), as)
		if len(found) != 1 || found[0].At.Short() != "check" {
			t.Errorf("got %+v", found)
		}
	}
}
