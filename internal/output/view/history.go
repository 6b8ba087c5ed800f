package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/contend/contend/internal/output/doc"
	"github.com/contend/contend/internal/run/result"
)

// A timeline is the commits of a history, with the place of each.
type timeline struct {
	commits []result.Commit
	places  map[string]int
}

// History lays out the result of history.
func History(res *result.History, opts Options) *doc.Document {
	line := timeline{commits: res.Commits, places: map[string]int{}}
	for i, c := range res.Commits {
		line.places[c.Commit] = i
	}
	steps := line.stepsByCommit(res.Series)
	var creeps []result.Stretch
	for _, s := range res.Series {
		creeps = append(creeps, s.Creeps...)
	}
	answer, tone := historyAnswer(res, steps, creeps)
	v := start(opts, res.Header, res.Outcome(), answer, tone)
	if v.Subject = rangeTitle(res.Search, "commit"); res.Releases {
		v.Subject = rangeTitle(res.Search, "release")
	}

	shown := where(res.Series, func(s result.Series) bool { return len(s.Points) > 0 })
	first := map[result.ID]string{}
	for _, s := range shown {
		first[s.ID] = cmp.Or(first[s.ID], s.Unit)
	}
	shown = where(shown, func(s result.Series) bool { return v.All || s.Unit == first[s.ID] || moved(s) })
	v.Add("Course", append(line.courseTables(shown, v.Medium), v.unseen(res)...)...)
	if v.Medium == Page {
		v.Add("Charts", line.courseCharts(shown)...)
	}
	v.Add("Steps", v.firstFew(3, "step", each(steps, v.stepBlock))...)
	v.Add("Creeps", paragraphs(each(creeps, creepText)...)...)
	v.leftOpen(res.Search)
	return v.finish(res.Header)
}

func moved(s result.Series) bool { return len(s.Steps)+len(s.Creeps) > 0 }

// stepsByCommit groups the steps of all series, the oldest first.
func (l timeline) stepsByCommit(series []result.Series) [][]result.CommitStep {
	var all []result.CommitStep
	for _, s := range series {
		all = append(all, s.Steps...)
	}
	slices.SortStableFunc(all, func(a, b result.CommitStep) int { return l.places[a.Place()] - l.places[b.Place()] })
	return groupBy(all, stepAnchor)
}

func stepAnchor(s result.CommitStep) string { return fmt.Sprintf("step-%.7s-%.12s", s.Base, s.Last()) }

func isWorse(s result.CommitStep) bool { return s.Verdict == result.Worse }

func historyAnswer(res *result.History, steps [][]result.CommitStep, creeps []result.Stretch) (string, doc.Tone) {
	var parts []string
	if n := len(groupBy(res.Series, func(s result.Series) result.ID { return s.ID })); n > 0 {
		parts = append(parts, plural(n, "benchmark"))
	}
	worse := len(where(steps, func(group []result.CommitStep) bool { return slices.ContainsFunc(group, isWorse) }))
	tone := doc.Good
	if worse > 0 {
		parts, tone = append(parts, plural(worse, "step")+" for the worse"), doc.Unsure
	}
	if better := len(steps) - worse; better > 0 {
		parts = append(parts, plural(better, "step")+" for the better")
	}
	if len(parts) == 1 {
		parts = append(parts, "no step")
	}
	if len(creeps) > 0 {
		parts, tone = append(parts, plural(len(creeps), "creep")), doc.Unsure
	}
	if open := unsettledCount(res.Search); open != nil {
		parts, tone = append(parts, open...), doc.Unsure
	}
	return joined(" ", sentence(parts, res.Header, nil), effort(res.Search)), tone
}

// stepBlock shows all that one commit changed. The step that has a cause, or else one for the worse, speaks for it.
func (v *view) stepBlock(group []result.CommitStep) doc.Block {
	weight := func(s result.CommitStep) int { return min(len(s.Findings), 1) - 2*severity(s.Verdict) }
	lead := slices.MaxFunc(group, func(a, b result.CommitStep) int { return weight(a) - weight(b) })
	body := v.stepBlocks(lead, each(group, func(s result.CommitStep) result.Comparison { return s.Comparison }))
	if v.Medium != Page {
		return doc.Card{Title: stepTitle(lead), Tone: verdictTones[lead.Verdict], Blocks: body}
	}
	summary := costName(lead.ID, lead.Unit) + " " + change(lead.Comparison)
	if len(group) > 1 {
		summary += fmt.Sprintf(", and %d more", len(group)-1)
	}
	return doc.Fold{Title: stepTitle(lead) + ": " + summary, Anchor: stepAnchor(lead), Blocks: body}
}

func (l timeline) courseTables(series []result.Series, medium Medium) (tables blocks) {
	for _, group := range groupBy(series, func(s result.Series) string { return s.Package }) {
		t := doc.NewTable("BENCHMARK", "COURSE", ">AT THE END", "SINCE THE START", ">STEPS")
		t.Columns[1].Spare = true
		for i, s := range group {
			last := s.Points[len(s.Points)-1]
			row := t.Add(costName(s.ID, s.Unit), "", optional(last.Value, tickless(s.Unit)), sinceStart(s), stepCount(s))
			if row.Under = i > 0 && group[i-1].ID == s.ID; row.Under {
				row.Cells[0].Text = s.Unit
			}
			row.Cells[3].Tone = toneAtEnd(s)
			if medium != Page {
				row.Cells[1].Text = l.sparkline(s)
			}
		}
		tables = append(tables, doc.Heading(group[0].Package), t.Compact())
	}
	return tables
}

func tickless(unit string) func(float64) string {
	return func(value float64) string { return quantity(value, unit) }
}

func changeAt(p result.CoursePoint) result.Span {
	less1 := func(ratio *float64) *float64 { return result.Number(result.Value(ratio) - 1) }
	return result.Span{Change: less1(p.Ratio), Low: less1(p.Low), High: less1(p.High)}
}

func sinceStart(s result.Series) string {
	return cmp.Or(spanText(changeAt(s.Points[len(s.Points)-1])), "up from zero")
}

// toneAtEnd colors only a change that a step or a creep bears out.
func toneAtEnd(s result.Series) doc.Tone {
	last := s.Points[len(s.Points)-1]
	rose, fell := last.Ratio == nil || result.Value(last.Low) > 1, result.Value(last.High) < 1
	switch {
	case !moved(s) || rose == fell:
		return doc.Plain
	case rose == (s.Better == result.Higher):
		return doc.Good
	}
	return doc.Bad
}

func stepCount(s result.Series) string {
	var steps, creep string
	if len(s.Steps) > 0 {
		steps = fmt.Sprint(len(s.Steps))
	}
	if len(s.Creeps) > 0 {
		creep = "creep"
	}
	return joined(", ", steps, creep)
}

// heightOf is what a chart draws of a point: the logarithm of its ratio, or its value in a series that touches zero.
func heightOf(s result.Series) (height func(result.CoursePoint) float64, isRatio bool) {
	if slices.ContainsFunc(s.Points, func(p result.CoursePoint) bool { return !(result.Value(p.Ratio) > 0) }) {
		return func(p result.CoursePoint) float64 { return result.Value(p.Value) }, false
	}
	return func(p result.CoursePoint) float64 { return math.Log(*p.Ratio) }, true
}

// sparkline draws a course with characters. Each shows the point in its commits that lies farthest from the one before.
func (l timeline) sparkline(s result.Series) string {
	const (
		widest = 20
		// leastRange keeps noise from filling the height.
		leastRange = 0.14
	)
	height, _ := heightOf(s)
	points := where(s.Points, func(p result.CoursePoint) bool { return plottable(height(p)) })
	if len(points) == 0 {
		return ""
	}
	heights := each(points, height)
	low, high := slices.Min(heights), slices.Max(heights)
	width, bars := min(len(l.commits), widest), []rune("▁▂▃▄▅▆▇█")
	var line strings.Builder
	latest, next := math.NaN(), 0
	for column := range width {
		shown, before, ended := latest, latest, next == len(points)
		for ; next < len(points) && l.places[points[next].Commit]*width/len(l.commits) <= column; next++ {
			if latest = heights[next]; !(math.Abs(latest-before) < math.Abs(shown-before)) {
				shown = latest
			}
		}
		if math.IsNaN(shown) || ended {
			line.WriteRune('·')
			continue
		}
		level := (shown - low) / max(high-low, leastRange)
		line.WriteRune(bars[int(math.Round(level*float64(len(bars)-1)))])
	}
	return line.String()
}

// unseen says what the commits that were not measured could hide.
func (v *view) unseen(res *result.History) blocks {
	longest := 0
	for _, s := range res.Series {
		longest = max(longest, s.Unseen)
	}
	if longest < 2 || res.Releases {
		return nil
	}
	return blocks{aside(fmt.Sprintf(
		"Up to %d commits in a row that touch the code are known only as a sum. A step that was undone among them "+
			"does not show; raise --points to look closer.", longest))}
}
