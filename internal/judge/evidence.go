package judge

import (
	"math"
	"slices"

	"github.com/contend/contend/internal/stats"
)

// A Pair is one reading of each side, taken back to back.
type Pair struct{ Old, New float64 }

// A Block sums up the pairs taken under one code layout. Pairs within a block
// share that layout's luck, so only blocks count as independent samples.
type Block struct {
	Old, New float64

	logRatio float64 // NaN unless every reading is positive
	diff     float64
	scatter  float64 // of single pairs' log ratios
}

// NewBlock reduces at least one pair to a block.
func NewBlock(pairs []Pair) Block {
	block := Block{
		Old:      stats.Median(stats.Map(pairs, func(p Pair) float64 { return p.Old })),
		New:      stats.Median(stats.Map(pairs, func(p Pair) float64 { return p.New })),
		diff:     stats.Median(stats.Map(pairs, func(p Pair) float64 { return p.New - p.Old })),
		logRatio: math.NaN(),
	}
	if !slices.ContainsFunc(pairs, func(p Pair) bool { return p.Old <= 0 || p.New <= 0 }) {
		ratios := stats.Map(pairs, func(p Pair) float64 { return math.Log(p.New / p.Old) })
		block.logRatio, block.scatter = stats.Median(ratios), stats.Spread(ratios)
	}
	return block
}

// Evidence is all that was measured for one unit of one benchmark.
type Evidence struct {
	// Short slices cancel drift, but miss costs that fall rarely and overstate
	// costs that fall once. Long slices keep them honest.
	Short, Long []Block

	// LongEnough says that the short slices need no such check.
	LongEnough bool

	// Unrounded is the difference per operation before truncation, if known.
	Unrounded *float64
}

// A scale is the axis on which effects are averaged: log ratios where the
// readings allow, and differences otherwise.
type scale struct {
	logarithmic bool
	base        float64 // the old center, which turns a difference into a change
}

func newScale(ev Evidence, rule Rule, basis []Block) scale {
	undefined := func(b Block) bool { return math.IsNaN(b.logRatio) }
	return scale{
		logarithmic: !rule.truncated() && !slices.ContainsFunc(ev.Short, undefined) && !slices.ContainsFunc(ev.Long, undefined),
		base:        math.Abs(oldCenter(basis)),
	}
}

func (s scale) estimate(blocks []Block) stats.Estimate {
	return stats.TrimmedMean(stats.Map(blocks, func(b Block) float64 {
		if s.logarithmic {
			return b.logRatio
		}
		return b.diff
	}))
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
