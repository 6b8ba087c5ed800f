package evidence

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/pprof/profile"
)

// A Kind is a sort of evidence that a file can hold.
type Kind string

// The kinds.
const (
	CPUProfile    Kind = "CPU profile"
	AllocProfile  Kind = "allocation profile"
	HeapProfiles  Kind = "series of heap profiles"
	MutexProfile  Kind = "mutex profile"
	BlockProfile  Kind = "block profile"
	EmptyProfile  Kind = "empty mutex or block profile"
	GoroutineDump Kind = "goroutine dump"
	Trace         Kind = "execution trace"
)

// kindOf goes by content. Mutex and block profiles have the same columns, and
// differ only in where their stacks end.
func kindOf(p *profile.Profile) (kind Kind, count, value int, err error) {
	column := func(name string) int {
		return slices.IndexFunc(p.SampleType, func(t *profile.ValueType) bool { return t.Type == name })
	}
	for _, k := range []struct {
		kind         Kind
		count, value string
	}{
		{CPUProfile, "samples", "cpu"},
		{AllocProfile, "alloc_objects", "alloc_space"},
		{BlockProfile, "contentions", "delay"},
		{GoroutineDump, "goroutine", "goroutine"},
		{GoroutineDump, "goroutineleak", "goroutineleak"},
	} {
		count, value = column(k.count), column(k.value)
		if count >= 0 && value >= 0 {
			if k.kind == BlockProfile {
				return contentionKind(p), count, value, nil
			}
			return k.kind, count, value, nil
		}
	}
	var names []string
	for _, t := range p.SampleType {
		names = append(names, t.Type)
	}
	return "", 0, 0, fmt.Errorf("it is a profile of %q, which no rule reads", strings.Join(names, ", "))
}

func contentionKind(p *profile.Profile) Kind {
	if len(p.Sample) == 0 {
		return EmptyProfile
	}
	for _, s := range p.Sample {
		if stack := (Scope{}).Stack(s.Location[:min(len(s.Location), 1)]); len(stack) > 0 {
			if name := stack[0].Func; strings.HasSuffix(strings.ToLower(name), "unlock") ||
				name == "runtime._LostContendedRuntimeLock" {
				return MutexProfile
			}
		}
	}
	return BlockProfile
}

// Stack converts the locations of a sample.
func (sc Scope) Stack(locations []*profile.Location) Stack {
	var stack Stack
	for _, location := range locations {
		for _, line := range location.Line {
			if line.Function != nil {
				stack = stack.push(sc.Frame(line.Function.Name, line.Function.Filename, int(line.Line)))
			}
		}
	}
	return stack
}

var errNoNames = errors.New("the profile names no functions; save it in the binary form, without ?debug=1")

// AddProfile adds a profile to the evidence. Its window is the profile's own
// duration, unless one is given.
func (ev *Evidence) AddProfile(p *profile.Profile, sc Scope, window Window) (Kind, error) {
	kind, count, value, err := kindOf(p)
	if err != nil {
		return "", err
	}
	if len(p.Sample) > 0 && len(p.Function) == 0 {
		return "", errNoNames
	}
	if window.Wall == 0 {
		window.Wall = time.Duration(max(p.DurationNanos, 0))
	}
	samples := sc.samples(p, count, value)
	switch kind {
	case CPUProfile:
		ev.CPU = ev.CPU.with(window, samples)
	case AllocProfile:
		ev.Allocs = ev.Allocs.with(window, samples)
		ev.Allocs.Rate = float64(p.Period)
	case MutexProfile:
		ev.Mutex = ev.Mutex.with(window, samples)
	case BlockProfile:
		ev.Block = ev.Block.with(window, samples)
	case GoroutineDump:
		snapshot := GoroutineSnapshot{Ops: window.Ops, Leaked: p.SampleType[value].Type == "goroutineleak"}
		for _, s := range samples {
			snapshot.Groups = append(snapshot.Groups, StackGroup{
				Stack: s.Stack, State: snapshotState(s.Stack), Count: int(s.Count),
			})
		}
		ev.Snapshots = append(ev.Snapshots, snapshot)
	}
	return kind, nil
}

// AllocatorLabel holds a [Sample.Allocator] in a saved profile, one value for each frame.
const AllocatorLabel = "allocator"

// TinyBlock is the size of the blocks into which the runtime packs smaller objects that hold no pointer.
const TinyBlock = 16

// ObjectSize is the size of the objects in a sample of an allocation profile, and zero in any other.
func ObjectSize(s *profile.Sample) int64 {
	if sizes := s.NumLabel["bytes"]; len(sizes) > 0 {
		return sizes[0]
	}
	return 0
}

// samples reads two columns of a profile, and leaves out the work of measuring.
func (sc Scope) samples(p *profile.Profile, count, value int) (samples []Sample) {
	for _, s := range p.Sample {
		if stack := sc.Stack(s.Location); s.Value[value] > 0 && len(stack) > 0 && !stack.Instrument() {
			sample := Sample{Stack: stack, Count: float64(s.Value[count]), Value: float64(s.Value[value])}
			sample.Size = float64(ObjectSize(s))
			for _, function := range s.Label[AllocatorLabel] {
				sample.Allocator = append(sample.Allocator, Frame{Func: function, Origin: Machinery})
			}
			samples = append(samples, sample)
		}
	}
	return samples
}

// with takes a second profile of one kind for more of the same run.
func (p *Profile) with(window Window, samples []Sample) *Profile {
	if p != nil {
		window.Wall += p.Wall
	}
	return &Profile{Window: window, Samples: append(p.All(), samples...)}
}
