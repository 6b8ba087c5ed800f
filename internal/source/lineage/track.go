package lineage

import (
	"math"
	"slices"

	"github.com/contend/contend/internal/measure/judge"
	"github.com/contend/contend/internal/measure/search"
	"github.com/contend/contend/internal/run/journal"
	"github.com/contend/contend/internal/run/result"
)

// A record is one entry's part of a pair that lies on the line.
type record struct {
	search.Pair
	journal.Part
	pair *journal.Pair
}

// rowFor returns what the record says of a benchmark: its own row, or else that of a parent.
func (r record) rowFor(id result.ID) (journal.Row, bool) {
	at := slices.IndexFunc(r.Rows, func(row journal.Row) bool { return row.ID == id })
	if at < 0 {
		at = slices.IndexFunc(r.Rows, func(row journal.Row) bool { return Covers(row.ID, id) && len(row.Comparisons) == 0 })
	}
	if at < 0 {
		return journal.Row{}, false
	}
	return r.Rows[at], true
}

// A sighting is what a record says of one track.
type sighting struct {
	record
	row journal.Row
	// comparison is nil if the row is unchanged, or failed.
	comparison *result.Comparison
}

// A cost is one unit of one benchmark.
type cost struct {
	result.ID
	unit string
}

// A track follows one cost along a line.
type track struct {
	cost
	entry *Entry
	scale
	better result.Direction
	// sightings go with State.Seen, one for one.
	sightings []sighting
	*search.State

	next      search.Request
	wantsNext bool
}

// benchmarksOf lists what is known to lie below an entry. A name gives way to those below it, once they are seen.
func (w *walk) benchmarksOf(e *Entry) []result.ID {
	var ids []result.ID
	for _, r := range w.records[e] {
		for _, row := range r.Rows {
			if r.Listed == e.listing() && !slices.Contains(ids, row.ID) {
				ids = append(ids, row.ID)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(ids), func(outer result.ID) bool {
		return slices.ContainsFunc(ids, func(id result.ID) bool { return id != outer && Covers(outer, id) })
	})
}

// costsOf lists the units that gate. A course has the leading unit too. Until a benchmark is measured, that is its time.
func (w *walk) costsOf(e *Entry) (costs []cost) {
	if w.only != nil {
		for _, c := range w.only {
			if c.entry == e {
				costs = append(costs, c.cost)
			}
		}
		return costs
	}
	for _, id := range w.benchmarksOf(e) {
		measured := false
		for _, r := range w.records[e] {
			row, _ := r.rowFor(id)
			for i, c := range row.Comparisons {
				measured = true
				if found := (cost{id, c.Unit}); (c.Gates || i == 0 && w.points > 0) && !slices.Contains(costs, found) {
					costs = append(costs, found)
				}
			}
		}
		if !measured {
			costs = append(costs, cost{id, result.UnitTime})
		}
	}
	return costs
}

func (w *walk) newTrack(e *Entry, c cost) *track {
	t := &track{cost: c, entry: e, scale: scale{sign: 1}, better: result.Lower}
	threshold := w.Threshold
	for _, r := range w.records[e] {
		row, ok := r.rowFor(c.ID)
		if !ok || r.pair.Manner == journal.Profile {
			continue
		}
		s := sighting{record: r, row: row, comparison: inUnit(row, c.unit)}
		if found := s.comparison; found != nil {
			if isCount(c.unit) || found.Old.Center == 0 || found.New.Center == 0 {
				t.offset = 1
			}
			if t.better = found.Better; r.pair.Manner == journal.Verdict {
				threshold = found.Threshold
			}
		}
		t.sightings = append(t.sightings, s)
	}
	if (t.better == result.Higher) != w.looksForGain(c) {
		t.sign = -1
	}
	line := search.Line{Weights: w.weightsFor(e.Inputs), Broken: t.brokenCommits(), Hints: w.hints}
	for _, s := range t.sightings {
		line.Seen = append(line.Seen, t.observe(s, w.Budget.Seconds()))
	}
	t.State = search.Assess(line, w.goalFor(c.unit, threshold))
	t.next, t.wantsNext = t.Next()
	return t
}

func inUnit(row journal.Row, unit string) *result.Comparison {
	if at := slices.IndexFunc(row.Comparisons, func(c result.Comparison) bool { return c.Unit == unit }); at >= 0 {
		return &row.Comparisons[at]
	}
	return nil
}

func (w *walk) goalFor(unit string, threshold float64) search.Goal {
	const finest = 0.002
	least := max(threshold, finest)
	// Any edit to a hot loop may move its time by a percent or two, and a course would chase each.
	if w.points > 0 && !isCount(unit) {
		least = min(2*least, judge.Rule{Threshold: least}.SameBand())
	}
	return search.Goal{Least: math.Log1p(least), Points: w.points, Hurried: w.isLate()}
}

func (t *track) observe(s sighting, budget float64) search.Observation {
	o := search.Observation{Pair: s.Pair, Error: math.Inf(1)}
	switch c := s.comparison; {
	case s.row.Unchanged:
		o.Error, o.Verdict = 0, result.Same
	case c != nil:
		e := t.read(*c)
		o.Change, o.Error = e.Change, e.Error
		// A larger budget is a reason to try again for a verdict.
		if s.pair.Manner == journal.Verdict && (c.Verdict != result.Inconclusive || s.pair.Budget >= budget) {
			o.Verdict = t.verdict(*c, e.Change)
		}
	}
	return o
}

// brokenCommits are those that were blamed for a failure, and never worked.
func (t *track) brokenCommits() map[int]bool {
	broken := map[int]bool{}
	for _, s := range t.sightings {
		for _, commit := range s.blamed() {
			broken[commit] = true
		}
	}
	for _, s := range t.sightings {
		if !s.row.Failed() {
			delete(broken, s.From)
			delete(broken, s.To)
		}
	}
	return broken
}

func (s sighting) blamed() []int {
	switch s.row.Broken {
	case result.SideOld:
		return []int{s.From}
	case result.SideNew:
		return []int{s.To}
	case result.SideBoth:
		return []int{s.From, s.To}
	}
	return nil
}

// problemAt says why the benchmark could not be run at a commit. It is empty if it was merely not there.
func (t *track) problemAt(commit int) string {
	for _, s := range t.sightings {
		if t.Broken[commit] && slices.Contains(s.blamed(), commit) && s.row.Problem != "" {
			return s.row.Problem
		}
	}
	return ""
}

func (t *track) hasRow(is func(journal.Row) bool) bool {
	return slices.ContainsFunc(t.sightings, func(s sighting) bool { return is(s.row) })
}

// manner is how its next pair is to be measured.
func (t *track) manner() journal.Manner {
	if t.next.Judged() {
		return journal.Verdict
	}
	return journal.Glance
}

// countMargin is the finest that a count asks for. Counts come out nearly exact at any margin,
// and a finer one would hold for the benchmark's time as well, which is dear.
const countMargin = 0.03

func (t *track) wanted(margin float64) Wanted {
	if margin > 0 && isCount(t.unit) {
		margin = max(margin, countMargin)
	}
	w := Wanted{Entry: t.entry, ID: t.ID, Margin: margin, RareCosts: t.hasRow(func(row journal.Row) bool { return row.RareCosts })}
	if t.hasRow(func(row journal.Row) bool { return row.NeedsSiblings }) {
		w.ID = t.entry.ID
	}
	return w
}
