package rules_test

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/contend/contend/internal/diagnose/account"
	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/diagnose/rules"
	"github.com/contend/contend/internal/source/syntax"
	"github.com/contend/contend/internal/testutil/corpus"
)

const servicesDir = "../../../testdata/services"

func serviceFile(name string) string { return filepath.Join("testdata", "services", name+".json.gz") }

func serviceCase(t *testing.T, name string) rules.Case {
	t.Helper()
	if *record {
		t.Skip("only the corpus is recorded")
	}
	return rules.Case{Evidence: loadService(t, serviceFile(name)).Evidence, Source: syntax.Near(servicesDir)}
}

func TestServices(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads many recordings, and starts no goroutine")
	}
	services, err := corpus.ReadServices(servicesDir)
	if err != nil || len(services) == 0 {
		t.Fatalf("reading the corpus: %d services, %v", len(services), err)
	}
	var program string
	if *record {
		program, err = corpus.BuildServices(t.Context(), servicesDir, t.TempDir())
		check(t, err)
	}
	for _, s := range services {
		if s.Extra {
			continue
		}
		t.Run(s.Name, func(t *testing.T) {
			// A closed loop on a healthy service takes all the CPUs.
			if !*record || s.Connections == 0 {
				t.Parallel()
			}
			if *record {
				saveService(t, serviceFile(s.Name), recordService(t, s, program))
			}
			recording := loadService(t, serviceFile(s.Name))
			if s.Timed {
				checkAccount(t, recording)
				return
			}
			findings := rules.Diagnose(rules.Case{Evidence: recording.Evidence, Source: syntax.Near(servicesDir)})
			for _, f := range findings {
				t.Logf("%s %s:%d (%.2f) %s %s %s", f.Cause, f.At.Short(), f.At.Line, f.Share, f.Evidence, f.Remedy, f.Doubt)
				checkFigures(t, f)
			}
			first := append(findings, rules.Finding{})[0]
			if !s.Accepts(string(first.Cause), first.Mechanism, first.At.Func) || first.Doubt != "" {
				t.Errorf("got %s in %q, want %s in %v", first.Cause, first.At.Func, s.Cause, s.Functions)
			}
		})
	}
}

// checkAccount wants each part within 10 points of what the handler timed.
func checkAccount(t *testing.T, r serviceRecording) {
	t.Helper()
	a := account.Of(r.Evidence)
	if a == nil || len(r.Timed) == 0 {
		t.Fatalf("the account is %v, and the handler timed %v", a, r.Timed)
	}
	var total float64
	for part := range evidence.Part(evidence.PartCount) {
		got, want := a.All.Part(part.String()), r.Timed[part.String()]
		if total += got.Ns; math.Abs(got.Share-want) > 0.1 {
			t.Errorf("%s takes %.2f, and the handler timed %.2f", part, got.Share, want)
		}
	}
	if mean := float64(r.Evidence.Trace.Requests.Finished.Mean()); math.Abs(total-mean) > evidence.PartCount {
		t.Errorf("the parts add up to %v ns, and the mean is %v", total, mean)
	}
}

func TestAQueueIsNotALeak(t *testing.T) {
	for _, name := range []string{"sqlpool", "semaphore", "connlimit"} {
		c := serviceCase(t, name)
		c.Drained = nil // as for explain, which cannot end the load
		for _, f := range rules.Diagnose(c) {
			if f.Cause == rules.GoroutineLeak {
				t.Errorf("%s: %+v", name, f)
			}
		}
	}
}

func TestALockAroundAWriteIsItsSymptom(t *testing.T) {
	found := rules.Diagnose(serviceCase(t, "audit"))
	if len(found) == 0 || found[0].Cause != rules.BlockingIO {
		t.Fatalf("got %+v", found)
	}
	for _, f := range found[1:] {
		if f.Cause == rules.LockContention && f.SymptomOf != rules.BlockingIO {
			t.Errorf("the lock stands alone: %+v", f)
		}
	}
}
