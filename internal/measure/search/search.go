package search

import (
	"math"
	"slices"

	"github.com/contend/contend/internal/run/result"
)

// A Pair is two commits, by their places on the line. From comes before To.
type Pair struct{ From, To int }

// An Observation is one comparison.
type Observation struct {
	Pair
	// Error is the standard error of Change. It is zero for an exact one, and infinite if the comparison failed.
	Change, Error float64
	// Verdict is set if the pair was judged in full, and empty after a mere look.
	Verdict result.Verdict
}

func (o Observation) informs() bool { return !math.IsInf(o.Error, 1) }

// A Line is a row of commits, and what is known of one cost along it.
type Line struct {
	// Weights say how likely each commit is to have changed the cost, from above 0 to 1. The first is not used.
	Weights []float64
	// Broken are the commits at which it could not be measured.
	Broken map[int]bool
	// Hints are commits that are known to have changed other costs.
	Hints []int
	Seen  []Observation
}

// Relevant is the weight from which a commit counts as touching the code.
const Relevant = 0.5

// A Goal says what to look for.
type Goal struct {
	// Least is the smallest change that matters.
	Least float64
	// Points is zero to find what made the last commit worse than the first. Otherwise the search
	// follows the cost up and down, at about that many of the relevant commits or more.
	Points int
	// Hurried says that time may run out. One step that is named is then worth more than several that are narrowed.
	Hurried bool
}

func (g Goal) wantsCourse() bool { return g.Points > 0 }

// An Estimate is a change with its standard error.
type Estimate struct{ Change, Error float64 }

// A State is all that follows from a line.
type State struct {
	Line
	Goal
	*fit
	gaps []gap
	// floor is the smallest step that is worth locating now.
	floor float64
}

// A gap is the commits between two neighbours among those that were compared.
type gap struct {
	Pair
	belief
	// own is its change by the fit alone.
	own Estimate
	// step is the observation that confirmed a step in it, or -1.
	step int
}

// Assess weighs what was seen.
func Assess(line Line, goal Goal) *State {
	s := &State{Line: line, Goal: goal, fit: newFit(line.Seen)}
	var priors []float64
	whole := s.weight(Pair{0, s.last()})
	for i := 1; i < len(s.nodes); i++ {
		g := gap{Pair: Pair{s.nodes[i-1], s.nodes[i]}, step: -1}
		s.gaps, priors = append(s.gaps, g), append(priors, expectedSteps*s.weight(g.Pair)/whole)
	}
	for i, b := range believe(s.fit, priors) {
		s.gaps[i].belief, s.gaps[i].own = b, s.between(i, i+1)
	}
	s.confirmSteps()
	return s
}

// confirmSteps takes the verdicts from the largest down, for as long as they stand out from what is left.
func (s *State) confirmSteps() {
	for {
		s.floor = s.findFloor()
		best, verdict, largest := -1, -1, s.leastVerdict()
		for i, g := range s.gaps {
			if at := s.confirmation(g); g.step < 0 && at >= 0 && math.Abs(s.Seen[at].Change) > largest {
				best, verdict, largest = i, at, math.Abs(s.Seen[at].Change)
			}
		}
		if best < 0 {
			return
		}
		s.gaps[best].step = verdict
	}
}

// leastVerdict is the smallest change by which a verdict stands out. Unless more is unexplained, any does.
func (s *State) leastVerdict() float64 {
	if s.floor > s.Least {
		return s.floor
	}
	return 0
}

// confirmation finds the verdict that names a gap. The rest of the evidence must not speak against it.
func (s *State) confirmation(g gap) int {
	at := s.latestVerdict(g.Pair)
	if at < 0 || !s.Seen[at].Verdict.IsChange() || g.chance < 0.5 {
		return -1
	}
	if _, divisible := s.cut(g.Pair); divisible {
		return -1
	}
	return at
}

// latestVerdict is the place in Seen of a pair's last verdict, or -1.
func (s *State) latestVerdict(p Pair) int {
	for i, o := range slices.Backward(s.Seen) {
		if o.Pair == p && o.Verdict != "" {
			return i
		}
	}
	return -1
}

// findFloor keeps the search from taking a creep apart commit by commit. A step must be a fair part of the
// change that is still unexplained, so the floor falls as large steps are found.
func (s *State) findFloor() float64 {
	const (
		fairPart = 1.0 / 8
		// Noise makes small steps of a creep, so those must be a larger part.
		small, partIfSmall = 0.018, 1.0 / 4
		// A step of 5% is located whatever surrounds it.
		highest = 0.04
	)
	rest := math.Abs(s.unexplained().Change)
	return max(s.Least, min(fairPart*rest, highest), min(partIfSmall*rest, small))
}

// unexplained is the change from end to end, less the confirmed steps.
func (s *State) unexplained() Estimate {
	shares := make([]float64, len(s.gaps))
	for i, g := range s.gaps {
		if g.step < 0 {
			shares[i] = 1
		}
	}
	return s.combine(shares)
}

func (l Line) last() int { return len(l.Weights) - 1 }

// weight sums the commits after p.From, up to p.To.
func (l Line) weight(p Pair) (sum float64) {
	for _, w := range l.Weights[p.From+1 : p.To+1] {
		sum += w
	}
	return sum
}

// CountRelevant counts the commits after p.From, up to p.To, that touch the code.
func (l Line) CountRelevant(p Pair) (n int) {
	for _, w := range l.Weights[p.From+1 : p.To+1] {
		if w >= Relevant {
			n++
		}
	}
	return n
}

// tries counts a pair's comparisons: all, those that were judged, and those that failed.
func (l Line) tries(p Pair) (all, judged, failed int) {
	for _, o := range l.Seen {
		if o.Pair != p {
			continue
		}
		all++
		if o.Verdict != "" {
			judged++
		}
		if !o.informs() {
			failed++
		}
	}
	return all, judged, failed
}

func (l Line) tried(p Pair) bool {
	all, _, _ := l.tries(p)
	return all > 0
}
