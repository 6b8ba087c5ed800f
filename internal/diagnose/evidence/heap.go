package evidence

import (
	"slices"
	"time"

	"github.com/google/pprof/profile"
)

// heapOf reads the live memory from a heap profile. One that covers a stretch of time holds only differences.
func heapOf(p *profile.Profile, sc Scope) (Heap, bool) {
	column := func(name string) int {
		return slices.IndexFunc(p.SampleType, func(t *profile.ValueType) bool { return t.Type == name })
	}
	objects, bytes := column("inuse_objects"), column("inuse_space")
	if objects < 0 || bytes < 0 || p.DurationNanos != 0 || p.TimeNanos == 0 {
		return Heap{}, false
	}
	return Heap{At: time.Unix(0, p.TimeNanos).UTC(), Samples: sc.samples(p, objects, bytes)}, true
}
