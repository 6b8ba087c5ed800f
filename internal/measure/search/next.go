package search

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/contend/contend/internal/measure/stats"
	"github.com/contend/contend/internal/run/result"
)

// A Request asks for one comparison.
type Request struct {
	Pair
	// Margin is the half-width of the 99% interval that a look should reach. Zero asks for a full verdict.
	Margin float64
	// Urgency ranks it among the requests of other searches.
	Urgency float64
}

// Judged reports whether it asks for a full verdict.
func (r Request) Judged() bool { return r.Margin == 0 }

const (
	// A gap is looked into from this chance of a step that matters, and taken to hold it from sure.
	possible = 0.1
	sure     = 0.7

	// maxTries bounds the looks at one pair, and maxVerdicts its chances to be blamed.
	maxTries    = 3
	maxVerdicts = 2

	// widestMargin keeps a look for a large step from passing over a small one.
	widestMargin = 0.03

	// The urgency of a gap is about the size of its step. These come before any such, or after.
	ofEnds   = 1000
	ofGrid   = 100
	ofAnchor = 0.001
)

// Next says what to compare. It reports false once the search is over.
func (s *State) Next() (Request, bool) {
	if r, ok := s.reachEnds(); ok || len(s.nodes) == 0 {
		return r, ok
	}
	stages := []func() (Request, bool){s.fillGrid, s.anchor, s.narrow, s.judgeCreep}
	if !s.wantsCourse() {
		stages = []func() (Request, bool){s.judgeEnds, s.anchor, s.narrow, s.judgeCreep, s.checkRest, s.judgeEndsAgain}
		if at := s.Ends(); at >= 0 && s.Seen[at].Verdict != result.Worse {
			return Request{}, false
		}
	}
	var best Request
	for _, stage := range stages {
		if r, ok := stage(); ok && r.Urgency > best.Urgency {
			best = r
		}
		if best.Urgency > ofAnchor {
			break
		}
	}
	return best, best.Urgency > 0
}

// Covered is the first and the last commit that were compared.
func (s *State) Covered() (Pair, bool) {
	if len(s.nodes) == 0 {
		return Pair{}, false
	}
	return Pair{s.nodes[0], s.nodes[len(s.nodes)-1]}, true
}

// Ends is the place in Seen of the verdict on all that is covered, or -1.
func (s *State) Ends() int {
	covered, _ := s.Covered()
	return s.latestVerdict(covered)
}

func (s *State) judgeEnds() (Request, bool) {
	covered, _ := s.Covered()
	_, judged, failed := s.tries(covered)
	return Request{Pair: covered, Urgency: ofEnds}, judged+failed == 0
}

// judgeEndsAgain allows that the ends were a false alarm, when nothing between them bears it out.
func (s *State) judgeEndsAgain() (Request, bool) {
	covered, _ := s.Covered()
	_, judged, failed := s.tries(covered)
	return Request{Pair: covered, Urgency: ofAnchor}, judged+failed < maxVerdicts && len(s.Steps())+len(s.Creeps()) == 0
}

// checkRest compares each run between the steps directly, if a small step could have hidden in the noise of large ones.
func (s *State) checkRest() (Request, bool) {
	couldHide := func(e Estimate) bool { return e.Change+2*e.Error > 2*s.Least }
	if !couldHide(s.unexplained()) || len(s.Creeps()) > 0 {
		return Request{}, false
	}
	for _, run := range s.runsBetweenSteps() {
		p := s.commitsOf(run)
		if couldHide(s.between(run.From, run.To)) && !s.tried(p) {
			return Request{Pair: p, Margin: s.gridMargin(), Urgency: ofAnchor}, true
		}
	}
	return Request{}, false
}

// judgeCreep asks for fresh samples of a run of commits, which was chosen for how its looks came out.
func (s *State) judgeCreep() (Request, bool) {
	for _, creep := range s.suspectedCreeps() {
		if _, judged, failed := s.tries(creep.Pair); judged+failed == 0 && !s.isBorneOut(creep) {
			return Request{Pair: creep.Pair, Urgency: ofAnchor}, true
		}
	}
	return Request{}, false
}

// fillGrid looks within every long gap. One whose ends agree may hold a step up and a step down.
func (s *State) fillGrid() (best Request, found bool) {
	longest := (s.CountRelevant(Pair{0, s.last()}) + s.Points - 1) / s.Points
	// Halving leaves some gaps a little too long, which is not worth more points than were asked for.
	if len(s.gaps) >= s.Points {
		longest += longest / 2
	}
	for _, g := range s.gaps {
		length := s.CountRelevant(g.Pair)
		if urgency := float64(ofGrid + length); length > longest && urgency > best.Urgency {
			if half, ok := s.cut(g.Pair); ok {
				best, found = Request{Pair: half, Margin: s.gridMargin(), Urgency: urgency}, true
			}
		}
	}
	return best, found
}

func (s *State) gridMargin() float64 { return 1.5 * s.Least }

// anchor compares a commit with the first one directly, if errors have piled up along the chain between them.
func (s *State) anchor() (best Request, found bool) {
	limit := float64(unknownError)
	if s.wantsCourse() {
		limit = 2 * max(s.usualError(), s.Least/4)
	}
	for i, commit := range s.nodes[1:] {
		level, p := s.between(0, i+1), Pair{s.nodes[0], commit}
		// A large change is known only to some percent of itself, however it is measured.
		if excess := level.Error - math.Abs(level.Change)/30; excess > limit && !s.tried(p) {
			best, found, limit = Request{Pair: p, Margin: s.gridMargin(), Urgency: ofAnchor}, true, excess
		}
	}
	if limit >= unknownError {
		best.Urgency = ofGrid
	}
	return best, found
}

func (s *State) usualError() float64 {
	var errors []float64
	for _, o := range s.Seen {
		if o.informs() && o.Error > 0 {
			errors = append(errors, o.Error)
		}
	}
	if len(errors) == 0 {
		return 0
	}
	return stats.Median(errors)
}

// narrow goes on with the gap that is likely to hold the largest step.
func (s *State) narrow() (best Request, found bool) {
	for _, g := range s.gaps {
		if r, ok := s.pursue(g); ok && r.Urgency > best.Urgency {
			best, found = r, true
		}
	}
	return best, found
}

// harm is the size of a gap's step, in the direction that is looked for. The belief
// puts a creep down to a few gaps, so a gap is granted little more than its own change.
func (s *State) harm(g gap) float64 {
	sign := 1.0
	if s.wantsCourse() {
		sign = math.Copysign(1, g.size.Change)
	}
	return min(sign*g.size.Change, sign*g.own.Change+g.own.Error)
}

// isOpen reports whether a gap may hold a step that matters and is not confirmed.
func (s *State) isOpen(g gap) bool {
	if g.step >= 0 {
		return false
	}
	if g.chance >= sure {
		return s.harm(g) > s.floor
	}
	return g.chance*distuv.UnitNormal.CDF((s.harm(g)-s.floor)/g.size.Error) >= possible
}

func (s *State) pursue(g gap) (Request, bool) {
	if !s.isOpen(g) {
		return Request{}, false
	}
	size := max(s.harm(g), s.floor)
	look := Request{Pair: g.Pair, Margin: min(max(size/2.5, s.Least/2), widestMargin), Urgency: ofAnchor + g.chance*size}
	// Verdicts wait a little, so that the benchmarks which one commit slowed are judged together.
	judge := Request{Pair: g.Pair, Urgency: ofAnchor + g.chance*size/4}
	if s.Hurried {
		pairsLeft := 1 + math.Log2(float64(max(s.CountRelevant(g.Pair), 1)))
		look.Urgency = ofAnchor + g.chance*size/pairsLeft
		judge.Urgency = look.Urgency
	}
	tries, judged, failed := s.tries(g.Pair)
	half, divisible := s.cut(g.Pair)
	switch {
	case g.chance < sure && tries < maxTries && failed == 0:
		return look, true
	case g.chance < sure/2:
		return Request{}, false
	case !divisible:
		// One more verdict is due only if the first gave none.
		at := s.latestVerdict(g.Pair)
		return judge, failed == 0 && (at < 0 || judged < maxVerdicts && s.Seen[at].Verdict == result.Inconclusive)
	case half.To == half.From+1 && s.weight(half) > 0.9*s.weight(g.Pair):
		judge.Pair = half
		return judge, true
	}
	look.Pair = half
	return look, true
}

// cut divides a gap. It returns the pair that joins the commit in its middle to one of its ends.
func (s *State) cut(p Pair) (Pair, bool) {
	// A commit that failed beside the gap's start may still be compared with its end.
	unusable := func(commit int) bool {
		return s.Broken[commit] || s.tried(Pair{p.From, commit}) && s.tried(Pair{commit, p.To})
	}
	commit, ok := s.hinted(p)
	if !ok || unusable(commit) {
		commit, ok = s.middle(p, unusable)
	}
	if half := (Pair{p.From, commit}); !s.tried(half) {
		return half, ok
	}
	return Pair{commit, p.To}, ok
}

// hinted closes in on a commit that changed another cost: first its parent, and then itself.
func (s *State) hinted(p Pair) (commit int, ok bool) {
	const short = 3 // a gap of so few commits is halved as quickly
	at := slices.IndexFunc(s.Hints, func(hint int) bool { return hint > p.From && hint <= p.To })
	if at < 0 || s.CountRelevant(p) <= short {
		return 0, false
	}
	return max(s.Hints[at]-1, p.From+1), true
}

// middle halves the weight of a gap. Where commits are unusable, it halves the heaviest stretch between them.
func (s *State) middle(p Pair, unusable func(int) bool) (commit int, ok bool) {
	var heaviest Pair
	from := p.From
	for to := from + 1; to <= p.To; to++ {
		if to < p.To && !unusable(to) {
			continue
		}
		if stretch := (Pair{from, to}); to-from > 1 && (!ok || s.weight(stretch) > s.weight(heaviest)) {
			heaviest, ok = stretch, true
		}
		from = to
	}
	// It stops short of a commit that tips the balance: the light ones before it are likely the same code, which is free to show.
	left := 0.55*s.weight(heaviest) - s.Weights[heaviest.From+1]
	for commit = heaviest.From + 1; commit+1 < heaviest.To && s.Weights[commit+1] <= left; commit++ {
		left -= s.Weights[commit+1]
	}
	return commit, ok
}
