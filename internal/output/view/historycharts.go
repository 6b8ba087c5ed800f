package view

import (
	"cmp"
	"math"
	"slices"

	"github.com/contend/contend/internal/output/chart"
	"github.com/contend/contend/internal/output/doc"
	"github.com/contend/contend/internal/run/result"
)

// courseCharts has those that moved first, and folds the others of a large suite.
func (l timeline) courseCharts(series []result.Series) blocks {
	const few = 6
	if len(series) == 0 {
		return nil
	}
	key := aside("The band is the 99% interval, and a small dot is a commit that was measured. " +
		"A large dot is a step: click it for the commit, its files and its cause.")
	steady := where(series, func(s result.Series) bool { return !moved(s) })
	moving := where(series, moved)
	if len(steady) <= few || len(moving) == 0 {
		return blocks{key, doc.Charts(each(append(moving, steady...), l.courseChart))}
	}
	return blocks{key, doc.Charts(each(moving, l.courseChart)), doc.Fold{
		Title: plural(len(steady), "chart") + " without a step", Blocks: blocks{doc.Charts(each(steady, l.courseChart))},
	}}
}

func (l timeline) courseChart(s result.Series) chart.Chart {
	c := chart.Chart{
		Title: costName(s.ID, s.Unit),
		X:     chart.Axis{Spacing: chart.Snug, Ticks: l.ticks()},
		Y:     chart.Axis{Spacing: chart.Change, Include: []float64{-0.05, 0.05}, Format: tickOf(percent)},
	}
	height := func(p result.CoursePoint) float64 { return result.Value(p.Ratio) - 1 }
	_, isRatio := heightOf(s)
	if !isRatio {
		c.Y = chart.Axis{Format: tickIn(s.Unit), Whole: true}
		height = func(p result.CoursePoint) float64 { return result.Value(p.Value) }
	}
	var course, measured, upper, lower []chart.Point
	heights := map[string]float64{}
	for _, p := range s.Points {
		at := chart.Point{X: float64(l.places[p.Commit]), Y: height(p)}
		course, heights[p.Commit] = append(course, at), at.Y
		if !p.Inferred {
			measured = append(measured, at)
		}
		if isRatio {
			upper = append(upper, chart.Point{X: at.X, Y: result.Value(p.High) - 1})
			lower = append(lower, chart.Point{X: at.X, Y: result.Value(p.Low) - 1})
		}
	}
	slices.Reverse(lower)
	c.Series = []chart.Series{
		{Style: chart.Area, Color: firstColor, Points: append(upper, lower...)},
		{Style: chart.Line, Color: firstColor, Points: course},
		{Style: chart.Dots, Color: firstColor, Points: measured},
	}
	for _, step := range s.Steps {
		y, drawn := heights[step.Place()]
		if !drawn {
			y = math.NaN()
		}
		c.Series = append(c.Series, chart.Series{Style: chart.Marks, Color: string(verdictTones[step.Verdict]), Points: []chart.Point{{
			X: float64(l.places[step.Place()]), Y: y,
			Tip: stepTitle(step) + ": " + change(step.Comparison), Link: stepAnchor(step),
		}}})
	}
	return c
}

// ticks name the ends, and then what else has room: every release, or a few commits.
func (l timeline) ticks() (ticks []chart.Label) {
	last := len(l.commits) - 1
	places := []int{0, last}
	for i, c := range l.commits {
		if c.Tag != "" || i == last/2 || i == last/4 || i == 3*last/4 {
			places = append(places, i)
		}
	}
	for _, at := range places {
		if at >= 0 && at <= last {
			ticks = append(ticks, chart.Label{At: float64(at), Text: cmp.Or(l.commits[at].Tag, abbreviated(l.commits[at].Commit))})
		}
	}
	return ticks
}
