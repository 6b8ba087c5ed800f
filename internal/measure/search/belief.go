package search

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// expectedSteps is how many steps a line is thought to hold before anything is measured.
	expectedSteps = 1.5
	// usualStep is the scale of their sizes, which follow a Cauchy distribution: a doubling is no great surprise.
	usualStep = 0.05
)

// A belief is about one gap.
type belief struct {
	// chance is that of its holding a step.
	chance float64
	// size is that of the step, if it does.
	size Estimate
}

// An explanation is a regression on the gaps that are taken to hold a step. The others are held at zero.
type explanation struct {
	table
	in     []bool
	priors []float64 // the odds of a step in each gap
}

func believe(f *fit, priors []float64) []belief {
	e := &explanation{table: f.normal.clone(), in: make([]bool, len(priors)), priors: priors}
	for g := range priors {
		if own := f.between(g, g+1); math.Abs(own.Change) > disputeZ*own.Error {
			e.toggle(g)
		}
	}
	e.improve()

	beliefs, strongest := make([]belief, len(priors)), make([]float64, len(priors))
	placeOneStep := func() {
		for g, chance := range e.chances() {
			beliefs[g].chance += chance * (1 - beliefs[g].chance)
			if !e.in[g] && chance >= strongest[g] {
				beliefs[g].size, strongest[g] = e.sizeIfAdded(g), chance
			}
		}
	}
	placeOneStep()
	for _, g := range e.steps() {
		e.toggle(g)
		placeOneStep()
		e.toggle(g)
	}
	return beliefs
}

func (e *explanation) toggle(g int) {
	e.sweep(g)
	e.in[g] = !e.in[g]
}

func (e *explanation) steps() (gaps []int) {
	for g, in := range e.in {
		if in {
			gaps = append(gaps, g)
		}
	}
	return gaps
}

// improve moves, drops and adds steps for as long as that makes the explanation likelier.
func (e *explanation) improve() {
	for range len(e.in) {
		before := slices.Clone(e.in)
		for _, g := range e.steps() {
			e.toggle(g)
			e.addLikeliest()
		}
		e.addLikeliest()
		if slices.Equal(before, e.in) {
			return
		}
	}
}

func (e *explanation) addLikeliest() {
	if best := floats.MaxIdx(e.logOdds()); best < len(e.in) {
		e.toggle(best)
	}
}

// chances says where one more step would lie. They sum to less than 1, since there may be none.
func (e *explanation) chances() []float64 {
	odds := e.logOdds()
	total := floats.LogSumExp(odds)
	chances := make([]float64, len(e.in))
	for g := range chances {
		chances[g] = math.Exp(odds[g] - total)
	}
	return chances
}

// logOdds weighs one more step in each gap against none. None comes last, with odds of 1.
func (e *explanation) logOdds() []float64 {
	odds := make([]float64, len(e.in)+1)
	for g, in := range e.in {
		if in {
			odds[g] = math.Inf(-1)
			continue
		}
		size := e.sizeIfAdded(g)
		z, scale := size.Change/size.Error, usualStep+size.Error
		density := scale / (math.Pi * (scale*scale + size.Change*size.Change))
		odds[g] = z*z/2 + math.Log(e.priors[g]*density*size.Error*math.Sqrt(2*math.Pi))
	}
	return odds
}

func (e *explanation) sizeIfAdded(g int) Estimate {
	precision := max(e.table[g][g], ridge) // rounding may have eaten some
	return Estimate{e.table[g][len(e.in)] / precision, 1 / math.Sqrt(precision)}
}
