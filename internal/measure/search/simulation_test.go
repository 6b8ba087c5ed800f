package search

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/contend/contend/internal/measure/judge"
)

// A world is a made-up history, and a machine that measures it.
type world struct {
	rng     *rand.Rand
	weights []float64
	changes []float64 // that each commit makes
	reaches []bool    // whether each commit changes code that the benchmark runs
	broken  map[int]bool

	// noise is the standard error of the briefest look. More time can bring it down to a third.
	noise float64
	// wild is the share of looks that are off by up to ten times their error.
	wild float64
}

// newWorld has no change yet. Half of its commits touch the package, and half of those the benchmark's code.
func newWorld(seed uint64, commits int) *world {
	w := &world{
		rng: rand.New(rand.NewPCG(seed, 21)), broken: map[int]bool{}, wild: 0.03,
		weights: make([]float64, commits+1), changes: make([]float64, commits+1), reaches: make([]bool, commits+1),
	}
	w.noise = 0.003 + 0.012*w.rng.Float64()
	for i := range w.weights {
		w.weights[i] = 0.01
		if w.rng.IntN(2) == 0 {
			w.weights[i], w.reaches[i] = 1, w.rng.IntN(2) == 0
		}
	}
	return w
}

func (w *world) step(commit int, change float64) {
	w.changes[commit], w.weights[commit], w.reaches[commit] = math.Log1p(change), 1, true
}

// breakSome breaks about one commit in ten, in runs of up to three. The ends build.
func (w *world) breakSome() {
	for i := 1; i < len(w.weights)-1; i++ {
		if w.rng.IntN(20) == 0 {
			for j := range 1 + w.rng.IntN(3) {
				w.broken[min(i+j, len(w.weights)-2)] = true
			}
		}
	}
}

func (w *world) truth(p Pair) (change float64) {
	for _, c := range w.changes[p.From+1 : p.To+1] {
		change += c
	}
	return change
}

// compare understates its errors as a real interval from few layouts does: they follow Student's t.
func (w *world) compare(r Request) Observation {
	o := Observation{Pair: r.Pair, Error: math.Inf(1)}
	if w.broken[r.From] || w.broken[r.To] {
		return o
	}
	rule := judge.DefaultRule("ns/op")
	if !slices.Contains(w.reaches[r.From+1:r.To+1], true) {
		return Observation{Pair: r.Pair, Verdict: rule.Verdict(judge.Interval{})}
	}
	truth := w.truth(r.Pair)
	margin := r.Margin
	if r.Judged() {
		margin = max(math.Abs(truth)/2, 0.015)
	}
	o.Error = math.Hypot(min(max(margin/2.58, w.noise/3), w.noise), 0.02*truth)
	const df = 10
	squares := 0.0
	for range df {
		squares += math.Pow(w.rng.NormFloat64(), 2)
	}
	o.Change = truth + o.Error*w.rng.NormFloat64()/math.Sqrt(squares/df)
	if r.Judged() {
		reach := 2.58 * o.Error
		o.Verdict = rule.Verdict(judge.Interval{Change: o.Change, Low: o.Change - reach, High: o.Change + reach})
	} else if w.rng.Float64() < w.wild {
		o.Change += o.Error * 10 * (2*w.rng.Float64() - 1)
	}
	return o
}

// search runs to the end, from what was seen before.
func (w *world) search(t *testing.T, goal Goal, seen ...Observation) *State {
	t.Helper()
	line := Line{Weights: w.weights, Broken: map[int]bool{}, Seen: seen}
	for range 1000 {
		s := Assess(line, goal)
		r, ok := s.Next()
		if !ok {
			return s
		}
		line.Seen = append(line.Seen, w.compare(r))
		for _, commit := range []int{r.From, r.To} {
			if w.broken[commit] {
				line.Broken[commit] = true
			}
		}
	}
	t.Fatalf("the search does not end; it last asked for %v", line.Seen[len(line.Seen)-5:])
	return nil
}

// grade reports whether every true step lies in one that was found, and whether one was found that holds none.
func (w *world) grade(t *testing.T, steps []Step) (complete, innocent bool) {
	t.Helper()
	missed := slices.Clone(w.changes)
	for _, step := range steps {
		innocent = innocent || w.truth(step.Pair) == 0
		clear(missed[step.From+1 : step.To+1])
		for commit := step.From + 1; commit < step.To; commit++ {
			if !w.broken[commit] {
				t.Errorf("%v leaves out commit %d, which builds", step, commit)
			}
		}
	}
	return !slices.ContainsFunc(missed, func(change float64) bool { return change != 0 }), innocent
}

var (
	culprits = Goal{Least: 0.01}
	course   = Goal{Least: 0.02, Points: 32}
)

// The figures in docs/bisect.md are this test's log.
func TestAThousandHistories(t *testing.T) {
	const histories = 1000
	var right, blamed, creeps int
	pairs := map[int][]int{}
	for seed := range uint64(histories) {
		w := newWorld(seed, 20+int(seed%181))
		steps := int(seed % 4)
		for _, commit := range w.rng.Perm(len(w.weights) - 1)[:steps] {
			w.step(commit+1, 0.03*math.Pow(33, math.Pow(w.rng.Float64(), 2))) // from 3% to 100%, half below 7%
			if w.rng.IntN(20) == 0 {
				w.weights[commit+1] = 0.01 // its files do not show that it matters
			}
		}
		w.breakSome()
		s := w.search(t, culprits)
		complete, innocent := w.grade(t, s.Steps())
		if complete && !innocent {
			right++
		}
		if innocent {
			blamed++
		}
		creeps += min(len(s.Creeps()), 1)
		pairs[steps] = append(pairs[steps], len(s.Seen))
	}
	t.Logf("right in %d of %d; an innocent commit in %d; a creep in %d", right, histories, blamed, creeps)
	for _, steps := range slices.Sorted(maps.Keys(pairs)) {
		slices.Sort(pairs[steps])
		t.Logf("%d steps: %d pairs at the median, %d at most", steps, pairs[steps][len(pairs[steps])/2], slices.Max(pairs[steps]))
	}
	if right < histories*95/100 || blamed > histories/100 || creeps > histories/100 {
		t.Error("want the right commits in 95%, and an innocent commit or a false creep in 1% at most")
	}
}

func TestOneWildLookIsOutlived(t *testing.T) {
	for seed := range uint64(50) {
		w := newWorld(seed, 100)
		w.wild, w.noise = 0, 0.005
		w.step(80, 0.05)
		ends := w.compare(Request{Pair: Pair{0, 100}})
		wild := Observation{Pair: Pair{0, 50}, Change: ends.Change, Error: 0.005}
		if steps := w.search(t, culprits, ends, wild).Steps(); len(steps) != 1 || steps[0].Pair != (Pair{79, 80}) {
			t.Errorf("seed %d: found %v, want commit 80", seed, steps)
		}
	}
}

func TestACreepIsCalledOne(t *testing.T) {
	const runs = 100
	for _, c := range []struct {
		name     string
		from, to int
		each     float64
		step     int
	}{
		{"slow", 1, 100, 0.001, 0}, {"fast", 1, 100, 0.005, 0}, {"in a part", 41, 70, 0.005, 0}, {"around a step", 1, 100, 0.002, 37},
	} {
		var right, pairs int
		for seed := range uint64(runs) {
			w := newWorld(seed, 100)
			for commit := c.from; commit <= c.to; commit++ {
				w.step(commit, c.each)
			}
			var want []Pair
			if c.step > 0 {
				w.step(c.step, 0.1)
				want = []Pair{{c.step - 1, c.step}}
			}
			s := w.search(t, culprits)
			var found []Pair
			var explained float64
			for _, step := range s.Steps() {
				found, explained = append(found, step.Pair), explained+s.Seen[step.Observation].Change
			}
			for _, creep := range s.Creeps() {
				explained += creep.Change
			}
			if slices.Equal(found, want) && explained > 0.7*w.truth(Pair{0, 100}) {
				right++
			}
			pairs += len(s.Seen)
		}
		t.Logf("%s: right in %d of %d, with %d pairs on average", c.name, right, runs, pairs/runs)
		if right < runs*85/100 {
			t.Errorf("%s: too few", c.name)
		}
	}
}

func TestTheCourseHasStepsBothWaysAndHonestIntervals(t *testing.T) {
	const runs = 100
	var right, blamed, points, covered, pairs int
	for seed := range uint64(runs) {
		w := newWorld(seed, 200)
		up := 1 + w.rng.IntN(150)
		w.step(up, 0.1)
		w.step(up+20+w.rng.IntN(30), 1/1.1-1) // the ends agree
		w.breakSome()
		s := w.search(t, course)
		complete, innocent := w.grade(t, s.Steps())
		if complete {
			right++
		}
		if innocent || len(s.Creeps()) > 0 {
			blamed++
		}
		for _, level := range s.Levels()[1:] {
			if points++; math.Abs(level.Change-w.truth(Pair{0, level.Commit})) <= 2.58*level.Error {
				covered++
			}
		}
		pairs += len(s.Seen)
	}
	t.Logf("both steps in %d of %d, a false one in %d; %d of %d intervals hold; %d pairs on average",
		right, runs, blamed, covered, points, pairs/runs)
	if right < runs*95/100 || blamed > runs*3/100 || covered < points*94/100 {
		t.Error("too many errors")
	}
}

// A nightly run adds one link to a chain each time.
func TestErrorsDoNotPileUp(t *testing.T) {
	w := newWorld(1, 100)
	w.wild, w.noise = 0, 0.005
	var chain []Observation
	for commit := 1; commit <= 100; commit++ {
		w.step(commit, 0)
		chain = append(chain, w.compare(Request{Pair: Pair{commit - 1, commit}, Margin: 1}))
	}
	s := w.search(t, course, chain...)
	for _, level := range s.Levels() {
		if level.Error > 2.1*w.noise {
			t.Errorf("commit %d is known to %.4f; one comparison gives %.4f", level.Commit, level.Error, w.noise)
		}
	}
	if added := len(s.Seen) - len(chain); added > 25 {
		t.Errorf("that took %d more pairs", added)
	}
}

func TestBrokenEnds(t *testing.T) {
	for name, c := range map[string]struct {
		broken func(commit int) bool
		want   Pair
	}{
		"the first":           {func(c int) bool { return c == 0 }, Pair{1, 100}},
		"the last":            {func(c int) bool { return c == 100 }, Pair{0, 99}},
		"both":                {func(c int) bool { return c < 3 || c > 90 }, Pair{3, 90}},
		"written late":        {func(c int) bool { return c < 70 }, Pair{70, 100}},
		"late, and one more":  {func(c int) bool { return c < 20 || c == 50 }, Pair{20, 100}},
		"all but the last":    {func(c int) bool { return c < 100 }, Pair{}},
		"every single commit": {func(int) bool { return true }, Pair{}},
	} {
		w := newWorld(1, 100)
		w.wild = 0
		w.step(80, 0.2)
		for commit := range 101 {
			w.broken[commit] = c.broken(commit)
		}
		s := w.search(t, culprits)
		if covered, _ := s.Covered(); covered != c.want || len(s.Seen) > 40 {
			t.Errorf("%s: covered %v with %d pairs, want %v", name, covered, len(s.Seen), c.want)
		}
		if steps := s.Steps(); c.want != (Pair{}) && (len(steps) != 1 || steps[0].To != 80) {
			t.Errorf("%s: found %v, want commit 80", name, steps)
		}
	}
}

func TestAHintIsTriedFirst(t *testing.T) {
	w := newWorld(1, 100)
	w.wild, w.noise = 0, 0.003
	w.step(80, 0.2)
	line := Line{Weights: w.weights, Hints: []int{80}}
	for r, ok := Assess(line, culprits).Next(); ok; r, ok = Assess(line, culprits).Next() {
		line.Seen = append(line.Seen, w.compare(r))
	}
	if steps := Assess(line, culprits).Steps(); len(line.Seen) > 4 || len(steps) != 1 {
		t.Errorf("found %v with %v", steps, line.Seen)
	}
}

func TestAHurriedSearchNamesAStepSooner(t *testing.T) {
	const histories = 100
	hurried := culprits
	hurried.Hurried = true
	pairsToFirst, right := map[Goal]int{}, map[Goal]int{}
	for seed := range uint64(histories) {
		for _, goal := range []Goal{culprits, hurried} {
			w := newWorld(seed, 300)
			for _, commit := range w.rng.Perm(300)[:3] {
				w.step(commit+1, 0.05)
			}
			s := w.search(t, goal)
			if complete, innocent := w.grade(t, s.Steps()); complete && !innocent {
				right[goal]++
			}
			first := len(s.Seen)
			for _, step := range s.Steps() {
				first = min(first, step.Observation+1)
			}
			pairsToFirst[goal] += first
		}
	}
	t.Logf("pairs to the first step: %v; right: %v", pairsToFirst, right)
	if pairsToFirst[hurried] > pairsToFirst[culprits]*2/3 || right[hurried] < histories*95/100 {
		t.Error("want the first step a third sooner, and the right commits in 95%")
	}
}
