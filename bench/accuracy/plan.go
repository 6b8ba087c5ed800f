package main

import (
	"fmt"
	"slices"
)

var kinds = []string{"Arithmetic", "JSON", "Channel", "Sort", "Map", "Alloc", "Regexp", "Parallel"}

const (
	baseRepeats = 100

	// contend corrects for suites of more than four benchmarks. Up to four can
	// share the links of one run, and each be judged as it would be alone.
	groupSize = 4

	suiteSize    = 150
	suiteRepeats = 120
)

// A scenario is one true change.
type scenario struct {
	name, title string
	repeats     int  // of the kernel on the new side
	flushes     bool // the new side has the rare cost
	rounds      int  // over all kinds
	peerRounds  int  // of those, how many benchstat runs too
}

var scenarios = []scenario{
	{name: "none", title: "No change", repeats: baseRepeats, rounds: 13, peerRounds: 2},
	{name: "plus5", title: "+5%", repeats: 105, rounds: 3, peerRounds: 1},
	{name: "plus2", title: "+2%", repeats: 102, rounds: 3, peerRounds: 1},
	{name: "double", title: "Twice as slow", repeats: 200, rounds: 2, peerRounds: 1},
	{name: "rare", title: "+70% once in 200 ms", repeats: baseRepeats, flushes: true, rounds: 1, peerRounds: 1},
}

// A workload is one benchmark of a step.
type workload struct {
	name, kind string
	repeats    int // on the new side
}

// A step is one run of contend, and of benchstat if peers is set.
type step struct {
	scenario  string
	id        string
	index     int
	workloads []workload
	flushes   bool
	peers     bool
}

// plan takes the scenarios in turns, so that a slow hour falls on all alike.
func plan() []step {
	var steps []step
	for round := range scenarios[0].rounds {
		for _, sc := range scenarios {
			if round >= sc.rounds {
				continue
			}
			for group := range slices.Chunk(kinds, groupSize) {
				s := step{scenario: sc.name, index: len(steps), flushes: sc.flushes, peers: round < sc.peerRounds}
				s.id = fmt.Sprintf("%s/%d/%s", sc.name, round, group[0])
				for _, kind := range group {
					s.workloads = append(s.workloads, workload{kind, kind, sc.repeats})
				}
				steps = append(steps, s)
			}
		}
		if round == 0 {
			steps = append(steps, suiteStep(len(steps)))
		}
	}
	return steps
}

// suiteStep hides three regressions in kinds that do not allocate, so that
// only time can give them away.
func suiteStep(index int) step {
	s := step{scenario: "suite", id: "suite", index: index}
	for i := range suiteSize {
		w := workload{kind: kinds[i%len(kinds)], repeats: baseRepeats}
		if w.name = fmt.Sprintf("%s%03d", w.kind, i); i == 19 || i == 74 || i == 140 {
			w.repeats = suiteRepeats
		}
		s.workloads = append(s.workloads, w)
	}
	return s
}
