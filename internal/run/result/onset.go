package result

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// An Axis is what a sweep varies.
type Axis string

// The axes.
const (
	ByProcs       Axis = ""
	ByConnections Axis = "connections"
	ByRate        Axis = "rate"
)

// On returns where an ID lies on an axis, and the ID without that.
func (id ID) On(axis Axis) (at float64, rest ID) {
	switch rest = id; axis {
	case ByConnections:
		at, rest.Connections = float64(id.Connections), 0
	case ByRate:
		at, rest.Rate = id.Rate, 0
	default:
		at, rest.Procs = float64(id.Procs), 0
	}
	return at, rest
}

// An Onset is the lowest GOMAXPROCS of a sweep at which a benchmark is slower, or the lowest load for a service.
type Onset struct {
	ID
	Axis Axis `json:"axis,omitempty"`
	// Below is the next lower one that was measured, if there is one.
	Below        float64 `json:"below,omitempty"`
	BelowVerdict Verdict `json:"below_verdict,omitempty"`
	// BelowAlike says that the change below, though it is judged the same, is not clearly smaller.
	BelowAlike bool `json:"below_alike,omitempty"`
}

// Onsets says, of each subject that got slower in a sweep, where that begins.
func Onsets(comparisons []Comparison) (all []Onset) {
	for _, axis := range []Axis{ByProcs, ByConnections, ByRate} {
		var subjects []ID
		sweeps := map[ID]map[float64][]Comparison{}
		for _, c := range comparisons {
			at, subject := c.On(axis)
			if sweeps[subject] == nil {
				subjects, sweeps[subject] = append(subjects, subject), map[float64][]Comparison{}
			}
			if c.isOfSpeed() {
				sweeps[subject][at] = append(sweeps[subject][at], c)
			}
		}
		for _, subject := range subjects {
			if onset, ok := onsetIn(sweeps[subject]); ok {
				onset.Axis = axis
				all = append(all, onset)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Onset) int { return cmp.Compare(a.Procs, b.Procs) })
	return all
}

// isOfSpeed is true of a benchmark's time, and of all but the memory of anything else.
func (c Comparison) isOfSpeed() bool {
	return c.Unit == UnitTime || (c.Kind != "" || c.Connections > 0 || c.Rate > 0) && !IsMemoryUnit(c.Unit)
}

func onsetIn(sweep map[float64][]Comparison) (Onset, bool) {
	points := slices.Sorted(maps.Keys(sweep))
	first := slices.IndexFunc(points, func(at float64) bool { return slices.ContainsFunc(sweep[at], Comparison.isWorse) })
	if len(points) < 2 || first < 0 {
		return Onset{}, false
	}
	worse := slices.DeleteFunc(slices.Clone(sweep[points[first]]), func(c Comparison) bool { return !c.isWorse() })
	onset := Onset{ID: worse[0].ID}
	if first > 0 {
		onset.Below = points[first-1]
		below := sweep[onset.Below]
		onset.BelowVerdict = verdictBelow(below, worse)
		onset.BelowAlike = onset.BelowVerdict == Same &&
			!slices.ContainsFunc(worse, func(above Comparison) bool { return above.standsOutFrom(below) })
	}
	return onset, true
}

func (c Comparison) isWorse() bool { return c.Verdict == Worse }

// standsOutFrom reports whether a change differs from that of its unit at another point, by more than both are in doubt.
// Two verdicts can differ though the changes hardly do, on either side of a threshold.
func (c Comparison) standsOutFrom(point []Comparison) bool {
	at := slices.IndexFunc(point, func(other Comparison) bool { return other.Unit == c.Unit })
	if at < 0 || !c.hasInterval() || !point[at].hasInterval() {
		return true
	}
	larger, smaller := c, point[at]
	if *larger.Change < *smaller.Change {
		larger, smaller = smaller, larger
	}
	return *larger.Change-*smaller.Change > math.Hypot(*larger.Change-*larger.Low, *smaller.High-*smaller.Change)
}

func (c Comparison) hasInterval() bool { return c.Change != nil && c.Low != nil && c.High != nil }

// verdictBelow speaks for the point below an onset, in the units that got worse above it.
// An undecided tail counts only if the regression is in the tail alone.
func verdictBelow(below, worse []Comparison) Verdict {
	verdict := Same
	onlyTail := !slices.ContainsFunc(worse, func(c Comparison) bool { return !IsTailUnit(c.Unit) })
	for _, above := range worse {
		at := slices.IndexFunc(below, func(c Comparison) bool { return c.Unit == above.Unit })
		switch {
		case at < 0: // errors and stalls have a row only where there are any
		case below[at].Verdict == Inconclusive && (onlyTail || !IsTailUnit(above.Unit)):
			return Inconclusive
		case below[at].Verdict == Better:
			verdict = Better
		}
	}
	return verdict
}
