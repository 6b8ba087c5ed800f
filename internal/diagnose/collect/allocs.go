package collect

import (
	"math"
	"slices"

	"github.com/google/pprof/profile"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/subject/agent/profiler"
)

// addAllocs keeps only what the benchmark allocated.
func (s *session) addAllocs(report profiler.ContendReport, rate int) error {
	p, err := s.load(profiler.ContendAllocsFile)
	if err != nil {
		return err
	}
	p.Period = int64(rate)
	w := window(report)
	w.Ops = float64(report.Watched)
	labelAllocators(p, report.Allocators)
	// The runtime's counts cover what the profile does only if the run was whole, and had no pauses.
	counted, runs := report.N > 0 && !report.Labelled, w.Ops/float64(max(report.N, 1))
	if counted && rate > 1 {
		scaleToTotal(p, "alloc_space", report.Bytes*runs)
		scaleToTotal(p, "alloc_objects", report.Objects*runs)
	}
	if counted {
		addTinyObjects(p, report.TinyObjects*runs)
	}
	p.Sample = slices.DeleteFunc(p.Sample, func(sample *profile.Sample) bool {
		return s.scope.Stack(sample.Location).Has(runtimeHousekeeping...)
	})
	return s.addLoaded(p, profiler.ContendAllocsFile, w)
}

// runtimeHousekeeping allocates threads and workers, more of them on a busy machine.
var runtimeHousekeeping = []string{
	"runtime.allocm", "runtime.gcBgMark", "runtime.bgscavenge", "runtime.bgsweep", "runtime.procresize",
}

// scaleToTotal removes the sampling error from the total of a profile's column, which the runtime counts exactly.
func scaleToTotal(p *profile.Profile, name string, exact float64) {
	// A wider gap is no sampling error: the count and the profile covered different work.
	const maxSamplingError = 0.05
	column, err := p.SampleIndexByName(name)
	if err != nil {
		return
	}
	var sampled float64
	for _, sample := range p.Sample {
		sampled += float64(sample.Value[column])
	}
	if ratio := exact / sampled; math.Abs(ratio-1) < maxSamplingError {
		for _, sample := range p.Sample {
			sample.Value[column] = int64(math.Round(ratio * float64(sample.Value[column])))
		}
	}
}

func labelAllocators(p *profile.Profile, allocators []profiler.ContendAllocator) {
	type key struct {
		address uint64
		size    int64
	}
	funcs := map[key][]string{}
	for _, a := range allocators {
		funcs[key{a.Address, a.Size}] = a.Funcs
	}
	for _, s := range p.Sample {
		if len(s.Location) == 0 {
			continue
		}
		if found := funcs[key{s.Location[0].Address, evidence.ObjectSize(s)}]; len(found) > 0 {
			s.Label = map[string][]string{evidence.AllocatorLabel: found}
		}
	}
}

// addTinyObjects makes a profile count objects as allocs/op does. The profile has only the first
// object of each tiny block, so the others are shared among the stacks that began such blocks.
func addTinyObjects(p *profile.Profile, count float64) {
	column, err := p.SampleIndexByName("alloc_objects")
	if err != nil {
		return
	}
	blocks := slices.DeleteFunc(slices.Clone(p.Sample), func(s *profile.Sample) bool {
		// A boxed string has the size of a block, but holds a pointer.
		return evidence.ObjectSize(s) != evidence.TinyBlock ||
			slices.Contains(s.Label[evidence.AllocatorLabel], "runtime.convTstring")
	})
	var total float64
	for _, s := range blocks {
		total += float64(s.Value[column])
	}
	for _, s := range blocks {
		s.Value[column] += int64(math.Round(count * float64(s.Value[column]) / max(total, 1)))
	}
}
