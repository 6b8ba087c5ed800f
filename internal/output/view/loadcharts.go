package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/contend/contend/internal/output/chart"
	"github.com/contend/contend/internal/output/doc"
	"github.com/contend/contend/internal/run/result"
)

// maxMoments of a timeline are drawn.
const maxMoments = 300

var latencyAxis = chart.Axis{Spacing: chart.Log, Format: tickOf(ms)}

func (v *view) stepCharts(res *result.Load) blocks {
	switch {
	case v.Medium != Page || !anySucceeded(res):
		return nil
	case len(res.Steps) == 1 || isPair(res):
		var charts doc.Charts
		for steps := range slices.Chunk(res.Steps, len(sideNames)) {
			c := percentileChart(steps)
			if len(res.Steps) > len(sideNames) {
				c.Title += " " + setting(steps[0], res.Steps)
			}
			charts = append(charts, c)
		}
		return blocks{charts}
	}
	steps := byLoad(onCurve(res))
	throughput := func(s result.Step) float64 { return s.Throughput }
	okAxis := chart.Axis{Title: "successes a second", Format: tickOf(rate)}
	latency := chart.Chart{Title: "Latency against throughput", X: okAxis, Y: latencyAxis, Series: slices.Concat(
		stepSeries(steps, "p50", firstColor, throughput, func(s result.Step) float64 { return s.Latency.P50 }),
		stepSeries(steps, "p99", secondColor, throughput, func(s result.Step) float64 { return s.Latency.P99 }),
	)}
	latency.Y.Title = "latency"
	asked := func(s result.Step) float64 { return cmp.Or(s.Rate, float64(s.Connections)) }
	served := chart.Chart{
		Title: "Successes a second, against load", Series: stepSeries(steps, "measured", firstColor, asked, throughput),
		X: chart.Axis{Title: "requests a second, asked for", Format: tickOf(rate)}, Y: okAxis,
	}
	if steps[0].Rate == 0 {
		served.X.Title, served.X.Whole = "connections", true
	}
	if k := res.Knee; k != nil {
		name := "knee, at least"
		if k.Limit == result.LimitServer || k.Limit == result.LimitSLO {
			name = "knee"
		}
		latency.Rules = []chart.Label{{At: k.Throughput, Text: name}}
		served.Rules = []chart.Label{{At: k.Rate, Text: name}}
	}
	return blocks{doc.Charts{latency, served}}
}

// stepSeries joins the steps that were sustained. The others stand alone:
// their latency grows for as long as the step lasts.
func stepSeries(steps []result.Step, name, color string, x, y func(result.Step) float64) []chart.Series {
	var kept, lost []chart.Point
	for _, s := range steps {
		tip := fmt.Sprintf("%s: p50 %s, p99 %s", stepName(s), ms(s.Latency.P50), ms(s.Latency.P99))
		p := chart.Point{X: x(s), Y: y(s), Tip: tip}
		if s.Sustained != nil && !*s.Sustained {
			lost = append(lost, p)
		} else {
			kept = append(kept, p)
		}
	}
	return []chart.Series{
		{Style: chart.Line, Color: color, Points: kept}, {Name: name, Style: chart.Marks, Color: color, Points: kept},
		{Name: name + ", not sustained", Style: chart.Hollow, Color: color, Points: lost},
	}
}

// percentileChart takes one step, or an old and a new one.
func percentileChart(steps []result.Step) chart.Chart {
	out := chart.Chart{Title: "Latency by percentile", X: chart.Axis{Spacing: chart.Snug}, Y: latencyAxis}
	for i, text := range []string{"p50", "p90", "p99", "p99.9", "max"} {
		out.X.Ticks = append(out.X.Ticks, chart.Label{At: float64(i), Text: text})
	}
	for side, s := range steps {
		line := chart.Series{Style: chart.Line, Color: []string{firstColor, secondColor}[side]}
		for i, latency := range []float64{s.Latency.P50, s.Latency.P90, s.Latency.P99, s.Latency.P999, s.Latency.Max} {
			tip := out.X.Ticks[i].Text + " " + ms(latency)
			line.Points = append(line.Points, chart.Point{X: float64(i), Y: latency, Tip: tip})
		}
		marks := chart.Series{Style: chart.Marks, Color: line.Color, Points: line.Points}
		if len(steps) > 1 {
			marks.Name = sideNames[side]
		}
		out.Series = append(out.Series, line, marks)
	}
	return out
}

// A gauge is one line of a timeline.
type gauge struct {
	name, color string
	read        func(result.Moment) float64
	// worst picks the value that stands for a stretch of a long run.
	worst func(a, b float64) float64
}

func timelineCharts(timeline []result.Moment) (charts doc.Charts) {
	stretch := (len(timeline) + maxMoments - 1) / maxMoments
	seconds := chart.Axis{Title: "second", Spacing: chart.Snug, Format: count, Whole: true}
	if stretch > 1 {
		seconds.Title = fmt.Sprintf("second; each point is the worst of %d", stretch)
	}
	add := func(title string, y chart.Axis, gauges ...gauge) {
		c := chart.Chart{Title: title, X: seconds, Y: y}
		for _, g := range gauges {
			line := g.series(timeline, stretch)
			if slices.ContainsFunc(line.Points, func(p chart.Point) bool { return p.Y > 0 }) {
				c.Series = append(c.Series, line)
			}
		}
		if len(c.Series) > 0 {
			charts = append(charts, c)
		}
	}
	add("Latency", latencyAxis,
		gauge{"p50", firstColor, func(m result.Moment) float64 { return m.P50 }, math.Max},
		gauge{"p99", secondColor, func(m result.Moment) float64 { return m.P99 }, math.Max})
	counts := chart.Axis{Format: tickOf(rate), Whole: true}
	bytes := chart.Axis{Format: tickIn(result.UnitBytes), Binary: true}
	add("Requests a second", counts,
		gauge{"successes", firstColor, func(m result.Moment) float64 { return float64(m.OK) }, math.Min},
		gauge{"errors", string(doc.Bad), func(m result.Moment) float64 { return float64(m.Errors) }, math.Max})
	ofServer := func(title string, y chart.Axis, field func(result.Moment) *float64) {
		read := func(m result.Moment) float64 { return result.Value(field(m)) }
		add("The server's "+title, y, gauge{"", firstColor, read, math.Max})
	}
	ofServer("goroutines", counts, func(m result.Moment) *float64 { return m.Goroutines })
	ofServer("heap", bytes, func(m result.Moment) *float64 { return m.HeapBytes })
	ofServer("GC pauses, in each second", chart.Axis{Format: tickOf(ms)},
		func(m result.Moment) *float64 { return m.GCPause })
	ofServer("busy CPUs", chart.Axis{Format: count}, func(m result.Moment) *float64 { return m.CPUs })
	return charts
}

func (g gauge) series(timeline []result.Moment, stretch int) chart.Series {
	line := chart.Series{Name: g.name, Style: chart.Line, Color: g.color}
	for moments := range slices.Chunk(timeline, stretch) {
		p := chart.Point{X: float64(moments[0].Second), Y: math.NaN()}
		for _, m := range moments {
			if value := g.read(m); math.IsNaN(p.Y) {
				p.Y = value
			} else if !math.IsNaN(value) {
				p.Y = g.worst(p.Y, value)
			}
		}
		line.Points = append(line.Points, p)
	}
	return line
}
