// Package chart turns series of numbers into the geometry of a plot.
//
// Positions are relative to the plot's box, so that it fits any width while
// its text keeps its size. A value that has no place on its axis, such as NaN,
// is not drawn, and breaks a line.
package chart

import (
	"fmt"
	"strings"
)

// Side is the width and height of the square that paths are drawn in.
const Side = 1000

// A Style is a way of drawing a series.
type Style string

// The styles.
const (
	Line    Style = "line"
	Dashed  Style = "dashed"
	Dots    Style = "dots"    // small, for samples
	Marks   Style = "marks"   // large, each with its tip
	Hollow  Style = "hollow"  // marks that do not count
	Whisker Style = "whisker" // a stroke between each two points
	Band    Style = "band"    // the box between two corners
	Area    Style = "area"    // the shape that the points enclose
)

// A Chart is what to draw.
type Chart struct {
	Title  string
	X, Y   Axis
	Series []Series
	// Rules are upright lines at values of X.
	Rules []Label
}

// A Series is points in one style. It is in the legend if it has a name.
type Series struct {
	Name   string
	Style  Style
	Color  string // a class of the style sheet
	Points []Point
}

// A Point is a pair of values.
type Point struct {
	X, Y float64
	Tip  string
	// Link is the anchor on the page that a mark leads to.
	Link string
}

// A Plot is a chart, laid out.
type Plot struct {
	Title, XTitle         string
	XTicks, YTicks, Rules []Spot
	Layers                []Layer
}

// A Spot is text at a position, in percent from the top left.
type Spot struct {
	X, Y       float64
	Text, Link string
}

// A Layer is a series as SVG path data, or for marks as spots.
type Layer struct {
	Name, Color string
	Style       Style
	Path        string
	Spots       []Spot
}

// The least distances between ticks, as parts of the axis, that a phone has room for.
const (
	xGap      = 0.13
	changeGap = 0.2 // its labels are longer, and its plots smaller
	yGap      = 0.09
)

const logNote = " (log scale)"

// Plot lays the chart out.
func (c Chart) Plot() *Plot {
	var xs, ys []float64
	for _, s := range c.Series {
		for _, p := range s.Points {
			xs, ys = append(xs, p.X), append(ys, p.Y)
		}
	}
	for _, rule := range c.Rules {
		xs = append(xs, rule.At)
	}
	f := frame{c.X.fit(xs), c.Y.fit(ys)}
	plot := &Plot{Title: c.Title, XTitle: c.X.Title}
	if c.Y.Spacing == Log && c.Y.Title == "" {
		plot.Title += logNote
	} else if c.Y.Spacing == Log {
		plot.Title += " (" + c.Y.Title + " on a log scale)"
	}
	if c.X.Spacing == Log {
		plot.XTitle += logNote
	}
	gap := xGap
	if c.X.Spacing == Change {
		gap = changeGap
	}
	for _, tick := range f.x.ticks(gap) {
		plot.XTicks = append(plot.XTicks, Spot{X: 100 * f.x.place(tick.At), Text: tick.Text})
	}
	for _, tick := range f.y.ticks(yGap) {
		plot.YTicks = append(plot.YTicks, Spot{Y: 100 - 100*f.y.place(tick.At), Text: tick.Text})
	}
	for _, rule := range c.Rules {
		if x := f.x.place(rule.At); finite(x) {
			plot.Rules = append(plot.Rules, Spot{X: 100 * x, Text: rule.Text})
		}
	}
	for _, s := range c.Series {
		if layer := f.layer(s); layer.Path != "" || len(layer.Spots) > 0 {
			plot.Layers = append(plot.Layers, layer)
		}
	}
	return plot
}

type frame struct{ x, y ruler }

func (f frame) layer(s Series) Layer {
	layer := Layer{Name: s.Name, Color: s.Color, Style: s.Style}
	var path strings.Builder
	drawing := false // from the point before
	for i, p := range s.Points {
		x, y := f.x.place(p.X), 1-f.y.place(p.Y)
		if !finite(x) || !finite(y) {
			drawing = false
			continue
		}
		px, py := Side*x, Side*y
		switch ends := i%2 == 1; {
		case s.Style == Marks || s.Style == Hollow:
			layer.Spots = append(layer.Spots, Spot{100 * x, 100 * y, p.Tip, p.Link})
		case s.Style == Band && ends && drawing:
			fmt.Fprintf(&path, "H%.0fV%.0fH%.0fZ", px, py, Side*f.x.place(s.Points[i-1].X))
		case drawing && (s.Style == Line || s.Style == Dashed || s.Style == Area || s.Style == Whisker && ends):
			fmt.Fprintf(&path, "L%.0f %.0f", px, py)
		default:
			// With round caps, a stroke of almost no length is a dot.
			fmt.Fprintf(&path, "M%.0f %.0fh.1", px, py)
		}
		drawing = true
	}
	layer.Path = path.String()
	return layer
}
