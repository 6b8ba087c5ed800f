package judge

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/contend/contend/internal/measure/stats"
)

// A Pair is one reading of each side, taken back to back.
type Pair struct{ Old, New float64 }

// middleOf averages the pairs that are left when a share of them is trimmed from each end of
// their ratios. Both sides are averaged over the same pairs, so a busy moment weighs on both.
func middleOf(pairs []Pair, trim float64) Pair {
	pairs = slices.SortedFunc(slices.Values(pairs), func(a, b Pair) int { return cmp.Compare(a.New/a.Old, b.New/b.Old) })
	cut := int(trim * float64(len(pairs)))
	pairs = pairs[cut : len(pairs)-cut]
	return Pair{
		Old: stat.GeometricMean(stats.Map(pairs, func(p Pair) float64 { return p.Old }), nil),
		New: stat.GeometricMean(stats.Map(pairs, func(p Pair) float64 { return p.New }), nil),
	}
}

// A Block sums up the pairs taken under one code layout. Pairs within a block
// share that layout's luck, so only blocks count as independent samples.
type Block struct {
	Old, New float64

	logRatios []float64 // nil unless every reading is positive
	diffs     []float64

	// These are known only for turns. The variances are of the median log ratio, given the layout.
	sessions            int
	variance, turnNoise float64
}

// NewBlock makes a block of at least one pair, in the order they were taken.
//
// A reading is also set against the other side's in the pairs just before and
// after. That costs no time, and often finds a partner that met the same noise.
func NewBlock(pairs []Pair) Block { return newBlock(pairs, 1) }

// NewJointBlock makes a block of pairs whose sides ran intertwined, and so have no better partner than each other.
func NewJointBlock(pairs []Pair) Block { return newBlock(pairs, 0) }

// newBlock sets each reading against the other side's in the pairs up to reach places away.
func newBlock(pairs []Pair, reach int) Block {
	block := Block{
		Old: stats.Median(stats.Map(pairs, func(p Pair) float64 { return p.Old })),
		New: stats.Median(stats.Map(pairs, func(p Pair) float64 { return p.New })),
	}
	positive := !slices.ContainsFunc(pairs, func(p Pair) bool { return p.Old <= 0 || p.New <= 0 })
	for i, p := range pairs {
		block.diffs = append(block.diffs, p.New-p.Old)
		if !positive {
			continue
		}
		for _, near := range pairs[max(i-reach, 0):min(i+reach+1, len(pairs))] {
			block.logRatios = append(block.logRatios, math.Log(near.New/p.Old))
		}
	}
	return block
}

// Evidence is all that was measured for one unit of one benchmark.
type Evidence struct {
	// Short slices cancel drift, but miss costs that fall rarely and overstate
	// costs that fall once. Long slices keep them honest.
	Short, Long []Block

	// Resident says that the blocks are turns of resident processes. For times,
	// Stretches then take the place of long slices.
	Resident  bool
	Stretches []Stretch
	// Timed says that the unit is the time, or a rate that is made from it.
	Timed bool
	// Cold is the share of a turn that goes to warming the caches.
	Cold float64
	// FewLayouts says that set-up is so dear that the first look comes early.
	FewLayouts bool

	// LongEnough says that the short slices need no such check.
	LongEnough bool

	// Unrounded is the difference per operation before truncation, if known.
	Unrounded *float64
	// Counted is the number of operations behind Unrounded.
	Counted int
}

func (ev Evidence) firstLook() int {
	if ev.FewLayouts {
		return FirstLook / 2
	}
	return FirstLook
}

// firstLookAt is firstLook, or earlier if turns have shown a blatant slowdown.
func (ev Evidence) firstLookAt(typical look) int {
	if typical.blatant {
		return min(ev.firstLook(), blatantLook)
	}
	return ev.firstLook()
}

// A scale is the axis on which effects are averaged: log ratios where the
// readings allow, and differences otherwise.
type scale struct {
	logarithmic bool
	base        float64 // the old center, which turns a difference into a change
}

func newScale(ev Evidence, rule Rule) scale {
	undefined := func(b Block) bool { return b.logRatios == nil }
	return scale{
		logarithmic: !rule.truncated() && !slices.ContainsFunc(ev.Short, undefined) && !slices.ContainsFunc(ev.Long, undefined),
		base:        math.Abs(oldCenter(ev.level())),
	}
}

// level is the series that says how large the readings are. Short slices read
// high, since a process starts cold.
func (ev Evidence) level() []Block {
	if len(ev.Long) > 0 {
		return ev.Long
	}
	return ev.Short
}

func (s scale) effects(blocks []Block) [][]float64 {
	clusters := make([][]float64, len(blocks))
	for i, b := range blocks {
		if clusters[i] = b.diffs; s.logarithmic {
			clusters[i] = b.logRatios
		}
	}
	return clusters
}

func (s scale) estimate(blocks []Block) stats.Estimate {
	if s.logarithmic {
		return stats.Clustered(s.effects(blocks))
	}
	// Counts are full of ties, which deep trimming would take for certainty.
	return stats.TrimmedMean(stats.Map(s.effects(blocks), stats.Median))
}

func (s scale) change(effect float64) float64 {
	switch {
	case s.logarithmic:
		return math.Expm1(effect)
	case effect == 0:
		return 0
	}
	return effect / s.base
}

func (s scale) effect(change float64) float64 {
	if s.logarithmic {
		return math.Log1p(change)
	}
	return change * s.base
}

func (s scale) interval(est stats.Estimate, alpha float64) Interval {
	margin := est.Margin(alpha)
	if math.IsInf(margin, 0) {
		return Interval{s.change(est.Value), math.NaN(), math.NaN()}
	}
	return Interval{s.change(est.Value), s.change(est.Value - margin), s.change(est.Value + margin)}
}

func oldCenter(blocks []Block) float64 {
	return stats.Median(stats.Map(blocks, func(b Block) float64 { return b.Old }))
}

func newCenter(blocks []Block) float64 {
	return stats.Median(stats.Map(blocks, func(b Block) float64 { return b.New }))
}
