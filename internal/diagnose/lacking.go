package diagnose

import (
	"slices"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/diagnose/rules"
	"github.com/contend/contend/internal/run/result"
)

const benchmarkAdvice = "a benchmark that contend can run: contend explain --bench NAME"

// How to provide each kind of evidence.
var (
	fileAdvice = map[evidence.Kind]string{
		evidence.CPUProfile: "a CPU profile with a second or more of work: " +
			"go test -cpuprofile, or /debug/pprof/profile",
		evidence.AllocProfile:  "an allocation profile: go test -memprofile, or /debug/pprof/allocs",
		evidence.MutexProfile:  "a mutex profile: go test -mutexprofile, or /debug/pprof/mutex",
		evidence.Trace:         "an execution trace: go test -trace, or /debug/pprof/trace",
		evidence.GoroutineDump: "goroutine dumps, best two taken a while apart: /debug/pprof/goroutine?debug=2",
		evidence.HeapProfiles:  "two or three heap profiles, taken a while apart: /debug/pprof/heap?gc=1",
		rules.OneCPURun:        benchmarkAdvice,
	}
	serviceAdvice = map[evidence.Kind]string{
		evidence.CPUProfile:   "more CPU samples: put the service under load, or raise --duration",
		evidence.AllocProfile: "an allocation profile: serve /debug/pprof/allocs",
		evidence.MutexProfile: "the mutex profile, which is off: " +
			"call runtime.SetMutexProfileFraction(100) in the service",
		evidence.Trace:        "an execution trace: serve /debug/pprof/trace",
		evidence.HeapProfiles: "heap profiles: serve /debug/pprof/heap",
		rules.OneCPURun:       benchmarkAdvice,
	}
)

// lacking lists the rules that did not have the evidence that serves them best.
func lacking(c rules.Case, advice map[evidence.Kind]string) (lacks []result.Lack) {
	for _, rule := range rules.All {
		if rule.Find == nil || c.Has(rule.Needs) {
			continue
		}
		at := slices.IndexFunc(lacks, func(l result.Lack) bool { return l.Provide == advice[rule.Needs] })
		if at < 0 {
			at, lacks = len(lacks), append(lacks, result.Lack{Provide: advice[rule.Needs]})
		}
		lacks[at].Causes = append(lacks[at].Causes, string(rule.Cause))
	}
	return lacks
}
