package rules_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/diagnose/rules"
	"github.com/contend/contend/internal/source/syntax"
	"github.com/contend/contend/internal/testutil/corpus"
)

func caseOf(t *testing.T, name string) rules.Case {
	t.Helper()
	if *record {
		t.Skip("only the corpus is recorded")
	}
	return recorded(t, corpus.Program{Name: name}, false)
}

func causes(findings []rules.Finding) (all []rules.Cause) {
	for _, f := range findings {
		all = append(all, f.Cause)
	}
	return all
}

func TestEveryRuleIsWhole(t *testing.T) {
	table := readDoc(t, "explain.md") + readDoc(t, "services.md")
	for i, rule := range rules.All {
		if rule.Title == "" || rule.Compare == nil || (rule.Find == nil) != (rule.Needs == "") {
			t.Errorf("%s needs a Title, a Compare, and Needs beside a Find", rule.Cause)
		}
		if rules.RuleFor(string(rule.Cause)) != rule {
			t.Errorf("%s is listed twice", rule.Cause)
		}
		for _, symptom := range rule.Symptoms {
			if !slices.Contains(rules.All[i+1:], rules.RuleFor(string(symptom))) {
				t.Errorf("%s must be listed before its symptom %s", rule.Cause, symptom)
			}
		}
		if !strings.Contains(table, "| `"+string(rule.Cause)+"` |") {
			t.Errorf("%s has no row in explain.md or services.md", rule.Cause)
		}
	}
}

func TestRootCauseRanksAboveItsSymptom(t *testing.T) {
	found := rules.Diagnose(caseOf(t, "frames"))
	if !slices.Equal(causes(found), []rules.Cause{rules.PoolMiss, rules.GCPressure}) ||
		found[1].SymptomOf != rules.PoolMiss {
		t.Errorf("got %+v", found)
	}
}

func TestChainEndsAtTheSlowStage(t *testing.T) {
	found := rules.Diagnose(caseOf(t, "ingest"))
	if len(found) == 0 || len(found[0].Chain) != 3 {
		t.Fatalf("got %+v", found)
	}
	for i, want := range []string{"parse", "check", "store"} {
		if got := found[0].Chain[i]; got[:len(want)] != want {
			t.Errorf("link %d is %q, want %s", i, got, want)
		}
	}
}

func TestFaultOnBothSidesDidNotCauseTheRegression(t *testing.T) {
	for _, name := range []string{
		"sessions", "exprtree", "frames", "replicas", "tally", "ingest", "meter", "future", "hashall",
	} {
		c := caseOf(t, name)
		if found := (rules.Regression{
			Old: c, New: c, Changes: syntax.Diff(c.Source, c.Source), Ratio: 1.02, Memory: true,
		}).Explain(); len(found) > 0 {
			t.Errorf("%s: got %+v", name, found)
		}
	}
}

func TestAPreemptedHolderIsNotContention(t *testing.T) {
	c := caseOf(t, "shards")
	c.Trace = nil
	stack := evidence.Stack{
		{Func: "sync.(*Mutex).Unlock", Origin: evidence.Machinery}, {Func: "corpus/shards.(*Map).Put"},
	}
	c.Mutex = &evidence.Profile{
		Window:  evidence.Window{Wall: time.Second, CPU: time.Second, Denied: 500 * time.Millisecond},
		Samples: []evidence.Sample{{Stack: stack, Count: 120, Value: 500e6}},
	}
	if found := rules.Diagnose(c); len(found) > 0 {
		t.Errorf("beside a neighbour: %+v", found)
	}
	c.Mutex.Denied = 0
	if found := rules.Diagnose(c); !slices.Equal(causes(found), []rules.Cause{rules.LockContention}) {
		t.Errorf("alone: %+v", found)
	}
}

func TestLeaksNeedGrowth(t *testing.T) {
	stack := evidence.Stack{{Func: "runtime.chanrecv", Origin: evidence.Machinery}, {Func: "app.worker"}}
	for name, c := range map[string]struct {
		ops, counts []int
		want        string
	}{
		"in step with the run":      {[]int{100, 1000, 5000}, []int{10, 100, 500}, "firm"},
		"a pool that fills up":      {[]int{10, 1000, 5000}, []int{10, 256, 256}, "none"},
		"a fixed pool":              {[]int{100, 1000, 5000}, []int{500, 500, 500}, "none"},
		"dumps that grow steadily":  {make([]int, 5), []int{10, 20, 30, 40, 50}, "firm"},
		"dumps that go up and down": {make([]int, 5), []int{10, 60, 30, 40, 50}, "none"},
		"two dumps":                 {make([]int, 2), []int{10, 50}, "weak"},
		"one dump with many":        {make([]int, 1), []int{900}, "weak"},
		"one dump with a few":       {make([]int, 1), []int{64}, "none"},
	} {
		ev := &evidence.Evidence{}
		for i, count := range c.counts {
			ev.Snapshots = append(ev.Snapshots, evidence.GoroutineSnapshot{
				Ops:    float64(c.ops[i]),
				Groups: []evidence.StackGroup{{Stack: stack, State: evidence.Receiving, Count: count}},
			})
		}
		got := "none"
		if found := rules.Diagnose(rules.Case{Evidence: ev, Source: syntax.Near(t.TempDir())}); len(found) > 0 {
			got = "weak"
			if found[0].Doubt == "" {
				got = "firm"
			}
		}
		if got != c.want {
			t.Errorf("%s: the finding is %s, want %s", name, got, c.want)
		}
	}
}

// Evidence comes in any combination when it is read from files.
func TestHealthyCodeHasNoFirmFindingOnPartOfItsEvidence(t *testing.T) {
	programs, err := corpus.Read(corpusDir)
	check(t, err)
	for _, p := range slices.DeleteFunc(programs, func(p corpus.Program) bool { return p.Cause != "" }) {
		name, whole := p.Name, caseOf(t, p.Name)
		for _, ev := range []evidence.Evidence{
			{CPU: whole.CPU}, {Allocs: whole.Allocs}, {Mutex: whole.Mutex}, {Block: whole.Block},
			{Trace: whole.Trace, Procs: whole.Procs},
			{CPU: whole.CPU, Allocs: whole.Allocs, Mutex: whole.Mutex},
		} {
			for _, f := range rules.Diagnose(rules.Case{Evidence: &ev, Source: whole.Source}) {
				if f.Doubt == "" {
					t.Errorf("%s: %+v", name, f)
				}
			}
		}
	}
}

func TestOneFileIsEnoughForItsOwnCauses(t *testing.T) {
	cpu := func(c rules.Case) evidence.Evidence { return evidence.Evidence{CPU: c.CPU} }
	trace := func(c rules.Case) evidence.Evidence { return evidence.Evidence{Trace: c.Trace, Procs: c.Procs} }
	mutex := func(c rules.Case) evidence.Evidence {
		return evidence.Evidence{Mutex: &evidence.Profile{Samples: c.Mutex.Samples}}
	}
	for _, c := range []struct {
		name string
		part func(rules.Case) evidence.Evidence
		want rules.Cause
	}{
		{"dispatcher", cpu, rules.BusyWait}, {"wordcount", cpu, rules.ChanContention},
		{"exprtree", cpu, rules.GCPressure},
		{"future", trace, rules.BusyWait}, {"ingest", trace, rules.SlowConsumer},
		{"hashall", trace, rules.GoroutineFlood},
		{"sessions", trace, rules.LockContention}, {"sessions", mutex, rules.LockContention},
		{"rates", mutex, rules.LockContention},
	} {
		whole := caseOf(t, c.name)
		if got := causes(rules.Diagnose(rules.Case{
			Evidence: new(c.part(whole)), Source: whole.Source,
		})); len(got) == 0 || got[0] != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}

func TestCostsBeforeAndAfterAreOfOneMeasure(t *testing.T) {
	old, fresh := caseOf(t, "shards"), caseOf(t, "sessions")
	found := rules.Regression{Old: old, New: fresh, Changes: syntax.Diff(old.Source, fresh.Source), Ratio: 2}.Explain()
	if len(found) == 0 || found[0].Cause != rules.LockContention {
		t.Fatalf("got %+v", found)
	}
	if f := found[0]; f.Figures["ns_per_op"] != f.Share*2*old.NsPerOp || f.Figures["ns_per_op_before"] != 0 ||
		f.Gain > 0.5 {
		t.Errorf("got %+v", f)
	}
}

func TestAShardedLockIsNotToBeSharded(t *testing.T) {
	c := caseOf(t, "shards")
	var put evidence.Frame
	for _, s := range c.CPU.Samples {
		if at, _ := s.Stack.Site(); at.Short() == "(*Map).Put" && at.Line > put.Line {
			put = at
		}
	}
	c.Trace, c.Mutex = nil, &evidence.Profile{
		Window: evidence.Window{Wall: time.Second, CPU: time.Second},
		Samples: []evidence.Sample{{
			Stack: evidence.Stack{{Func: "sync.(*Mutex).Unlock", Origin: evidence.Machinery}, put},
			Count: 1e4, Value: 800e6,
		}},
	}
	if found := rules.Diagnose(c); len(found) == 0 ||
		!strings.Contains(found[0].Remedy, "shards, so goroutines still meet") {
		t.Errorf("got %+v", found)
	}
}

func TestPlainComputationGetsNoLead(t *testing.T) {
	for _, name := range []string{"brighten", "padded", "resident", "stretch", "checked", "heavier"} {
		if leads := rules.Leads(caseOf(t, name), nil); len(leads) > 0 {
			t.Errorf("%s: got %+v", name, leads)
		}
	}
}
