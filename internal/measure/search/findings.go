package search

import (
	"math"
	"slices"

	"github.com/contend/contend/internal/run/result"
)

// A Step is a change that a verdict has confirmed. If its commits are not
// neighbours, those between them are broken, and any could have made it.
type Step struct {
	Pair
	// Observation is the place of the verdict in Seen.
	Observation int
}

// A Stretch is a run of commits with its change.
type Stretch struct {
	Pair
	Estimate
}

// A Level is a commit's cost, relative to the first that was compared.
type Level struct {
	Commit int
	Estimate
}

// Steps lists the confirmed steps in the direction that is looked for, in order.
func (s *State) Steps() (steps []Step) {
	for _, g := range s.gaps {
		if g.step >= 0 && (s.wantsCourse() || s.Seen[g.step].Verdict == result.Worse) {
			steps = append(steps, Step{g.Pair, g.step})
		}
	}
	return steps
}

// Levels has one for each commit that was compared, and that comparisons tie to the first.
func (s *State) Levels() (levels []Level) {
	for i, commit := range s.nodes {
		if level := s.stated(s.between(0, i)); level.Error < unknownError {
			levels = append(levels, Level{commit, level})
		}
	}
	return levels
}

// stated takes out the error that exact comparisons were only lent.
func (s *State) stated(e Estimate) Estimate {
	if s.exact && e.Error < unknownError {
		const digits = 1e6 // the ridge has moved those beyond
		return Estimate{Change: math.Round(e.Change*digits) / digits}
	}
	return e
}

// Unsettled lists the gaps that likely hold a step which is not confirmed.
func (s *State) Unsettled() (open []Stretch) {
	for _, g := range s.gaps {
		if s.isUnsettled(g) {
			open = append(open, Stretch{g.Pair, s.stated(g.size)})
		}
	}
	return open
}

// isUnsettled is false of a gap whose own verdict is that it changed little or not at all.
func (s *State) isUnsettled(g gap) bool {
	if at := s.latestVerdict(g.Pair); at >= 0 {
		if o := s.Seen[at]; o.Verdict == result.Same || o.Verdict.IsChange() && math.Abs(o.Change) <= s.leastVerdict() {
			return false
		}
	}
	return s.isOpen(g) && g.chance >= 0.5
}

// Unseen is the most relevant commits in a row whose changes are known only as a sum.
func (s *State) Unseen() (longest int) {
	for _, g := range s.gaps {
		if _, divisible := s.cut(g.Pair); divisible {
			longest = max(longest, s.CountRelevant(g.Pair))
		}
	}
	return longest
}

// Creeps lists the runs of commits that change the cost together, though none does so alone.
func (s *State) Creeps() []Stretch {
	return slices.DeleteFunc(s.suspectedCreeps(), func(creep Stretch) bool { return !s.isBorneOut(creep) })
}

func (s *State) suspectedCreeps() (creeps []Stretch) {
	for _, run := range s.runsBetweenSteps() {
		creeps = append(creeps, s.creepsWithin(run.From, run.To)...)
	}
	return slices.DeleteFunc(creeps, func(c Stretch) bool { return c.Change < 0 && !s.wantsCourse() })
}

// isBorneOut reports whether a verdict on about the same commits found about the same change.
func (s *State) isBorneOut(creep Stretch) bool {
	return slices.ContainsFunc(s.Seen, func(o Observation) bool {
		overlaps, ratio := o.From < creep.To && creep.From < o.To, o.Change/creep.Change
		holdsStep := slices.ContainsFunc(s.gaps, func(g gap) bool { return g.step >= 0 && o.From <= g.From && g.To <= o.To })
		return o.Verdict.IsChange() && overlaps && !holdsStep && ratio > 0.5 && ratio < 2
	})
}

// runsBetweenSteps are pairs of nodes, not of commits. A gap that is unsettled parts them too.
func (s *State) runsBetweenSteps() (runs []Pair) {
	from := 0
	for to := range len(s.gaps) + 1 {
		if to < len(s.gaps) && s.gaps[to].step < 0 && !s.isUnsettled(s.gaps[to]) {
			continue
		}
		if from < to {
			runs = append(runs, Pair{from, to})
		}
		from = to + 1
	}
	return runs
}

func (s *State) commitsOf(nodes Pair) Pair { return Pair{s.nodes[nodes.From], s.nodes[nodes.To]} }

// creepsWithin finds the run of nodes that changes most for sure, and then looks to either side of it.
func (s *State) creepsWithin(first, last int) []Stretch {
	// The best of many runs is taken, so it must lie far from chance.
	const creepZ = 4
	// Of runs that change alike, the one with the fewest gaps wins.
	const perGap = 1e-3
	var from, to int
	var most float64
	for i := first; i < last; i++ {
		for j := i + 2; j <= last; j++ {
			run := s.between(i, j)
			size := math.Abs(run.Change)
			if score := size - run.Error - perGap*float64(j-i); score > most && size > max(s.Least, creepZ*run.Error) {
				from, to, most = i, j, score
			}
		}
	}
	if most == 0 {
		return nil
	}
	var creep []Stretch
	if run := s.between(from, to); s.isSpread(from, to, run.Change) {
		creep = []Stretch{{s.commitsOf(Pair{from, to}), s.stated(run)}}
	}
	return slices.Concat(s.creepsWithin(first, from), creep, s.creepsWithin(to, last))
}

// isSpread reports that no gap holds most of a run's change.
func (s *State) isSpread(from, to int, change float64) bool {
	for i := from; i < to; i++ {
		if s.between(i, i+1).Change/change > 0.6 {
			return false
		}
	}
	return true
}
