package rules

import (
	"slices"

	"github.com/contend/contend/internal/diagnose/evidence"
)

// A change may put a wrapper around old work, or take one away: a middleware, an interceptor, a decorator.
// All of that work then lies below an edited function on one side only, and would be charged to it. So the
// wrapper is cut out of the stacks that merely pass through it. It keeps those of its own work.

// maxAdapters frames may stand between a wrapper and what it wraps, as http.HandlerFunc.ServeHTTP does.
const maxAdapters = 6

// A callPath is a function, its caller, and that one's caller.
type callPath [3]string

// A bypass is the frames of a stack, from inner up to outer, that the other side goes around by a path.
type bypass struct {
	inner, outer int
	path         callPath
}

func (r Regression) withoutWrappers(g growth) growth {
	for {
		fresh, added := r.fresh().unwrap(g.fresh, r.old().costByPath(g.old))
		old, removed := r.old().unwrap(g.old, r.fresh().costByPath(fresh))
		if !added && !removed {
			return g
		}
		g.old, g.fresh = old, fresh
	}
}

func (v revision) costByPath(samples []evidence.Sample) map[callPath]float64 {
	costs := map[callPath]float64{}
	for _, s := range samples {
		names, seen := v.names(s.Stack), map[callPath]bool{}
		for i := range max(len(names)-2, 0) {
			if path := callPath(names[i:]); !seen[path] {
				costs[path], seen[path] = costs[path]+s.Value, true
			}
		}
	}
	return costs
}

func (v revision) names(stack evidence.Stack) []string {
	names := make([]string, len(stack))
	for i, f := range stack {
		names[i] = v.name(f)
	}
	return names
}

// unwrap cuts a wrapper out of each stack whose cost the other side has on the direct path, and this one no longer.
func (v revision) unwrap(samples []evidence.Sample, other map[callPath]float64) (_ []evidence.Sample, changed bool) {
	own := v.costByPath(samples)
	lost := func(path callPath) float64 { return other[path] - own[path] }
	best, wrapped := make([]bypass, len(samples)), map[callPath]float64{}
	for i, s := range samples {
		for _, b := range v.bypasses(s.Stack) {
			if lost(b.path) > lost(best[i].path) {
				best[i] = b
			}
		}
		wrapped[best[i].path] += s.Value
	}
	samples = slices.Clone(samples)
	for i, b := range best {
		if b.inner < b.outer && lost(b.path) > minExplained*wrapped[b.path] {
			samples[i].Stack, changed = slices.Concat(samples[i].Stack[:b.inner], samples[i].Stack[b.outer:]), true
		}
	}
	return samples, changed
}

// bypasses lists the ways around each edited function that unedited code calls.
func (v revision) bypasses(stack evidence.Stack) (all []bypass) {
	isEdited := func(at int) bool {
		edited, _ := v.edit(stack[at])
		return edited
	}
	for outer := 2; outer+1 < len(stack); outer++ {
		if !isEdited(outer-1) || isEdited(outer) {
			continue
		}
		for inner := outer - 1; inner > 0 && inner >= outer-1-maxAdapters; inner-- {
			path := callPath{v.name(stack[inner-1]), v.name(stack[outer]), v.name(stack[outer+1])}
			all = append(all, bypass{inner, outer, path})
		}
	}
	return all
}
