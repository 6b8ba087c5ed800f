package lineage

import (
	"math"
	"slices"

	"github.com/contend/contend/internal/measure/search"
	"github.com/contend/contend/internal/measure/stats"
	"github.com/contend/contend/internal/run/result"
)

// maxInferred is the longest line on which commits that were not compared get points too.
const maxInferred = 500

// course states a track, but for its steps.
func (w *walk) course(t *track) Course {
	c := Course{Series: result.Series{
		ID: t.ID, Unit: t.unit, Better: t.better, Unseen: t.Unseen(),
		Points: w.pointsOf(t), Steps: []result.CommitStep{}, Creeps: []result.Stretch{},
	}}
	var crept float64
	ends := t.Ends()
	isWorse := ends >= 0 && t.Seen[ends].Verdict == result.Worse
	if w.points > 0 || isWorse {
		for _, creep := range t.Creeps() {
			stated := w.measuredStretch(t, creep)
			if stated.Verdict = result.Worse; creep.Change < 0 {
				stated.Verdict = result.Better
			}
			c.Creeps, crept = append(c.Creeps, stated), crept+creep.Change
		}
	}
	if ends < 0 {
		return c
	}
	s := t.sightings[ends]
	if c.Unaffected = s.row.Unchanged; c.Unaffected {
		return c
	}
	c.End = &result.End{Comparison: *s.comparison, From: w.commits[s.From].ID, To: w.commits[s.To].ID}
	c.End.Rerun, c.End.Findings, c.End.Unexplained = "", []result.Finding{}, ""
	if isWorse {
		var explained float64
		for _, step := range t.Steps() {
			explained += t.Seen[step.Observation].Change
		}
		whole := t.Seen[ends].Change
		c.End.Explained, c.End.Crept = result.Number(explained/whole), result.Number(crept/whole)
	}
	return c
}

// valueAt is the reading at a commit that was compared. The pairs were taken at different times, so only their ratios are
// kept, and the middle of their readings sets the level. It is 1 and not known if the benchmark was never measured.
func (t *track) valueAt(commit int) (value float64, known bool) {
	levels := map[int]float64{}
	for _, level := range t.Levels() {
		levels[level.Commit] = level.Change
	}
	var values []float64
	for _, s := range t.sightings {
		if level, tied := levels[s.From]; tied && s.comparison != nil {
			values = append(values, t.value(s.comparison.Old.Center, levels[commit]-level))
		}
	}
	if len(values) == 0 {
		return 1, false
	}
	if value = stats.Median(values); isCount(t.unit) && value < 0.5 {
		value = 0
	}
	return value, true
}

func (w *walk) pointsOf(t *track) (points []result.CoursePoint) {
	levels := t.Levels()
	first, known := t.valueAt(levels[0].Commit)
	add := func(commit int, level search.Level) {
		ratio, low, high := t.ratios(first, level.Estimate)
		id := w.commits[commit].ID
		p := result.CoursePoint{
			Commit: id, Tag: w.tags[id], Inferred: commit != level.Commit,
			Ratio: rounded(ratio), Low: rounded(low), High: rounded(high),
		}
		if known {
			p.Value = rounded(t.value(first, level.Change))
		}
		points = append(points, p)
	}
	unsettled := t.Unsettled()
	add(levels[0].Commit, levels[0])
	for i, after := range levels[1:] {
		before := levels[i]
		isOpen := slices.ContainsFunc(unsettled, func(s search.Stretch) bool { return s.To == after.Commit })
		for commit := before.Commit + 1; commit < after.Commit && !isOpen && w.last() <= maxInferred; commit++ {
			switch {
			case t.Broken[commit]:
			case t.CountRelevant(search.Pair{From: before.Commit, To: commit}) == 0:
				add(commit, before)
			case t.CountRelevant(search.Pair{From: commit, To: after.Commit}) == 0:
				add(commit, after)
			}
		}
		add(after.Commit, after)
	}
	return points
}

// rounded keeps six digits, which is more than any measurement has.
func rounded(x float64) *float64 {
	if x == 0 || math.IsNaN(x) || math.IsInf(x, 0) {
		return result.Number(x)
	}
	unit := math.Pow(10, math.Floor(math.Log10(math.Abs(x)))-5)
	return result.Number(math.Round(x/unit) * unit)
}
