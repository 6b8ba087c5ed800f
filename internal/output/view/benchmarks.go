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

// An entry is one benchmark with all its units, the leading one first.
type entry struct {
	result.ID
	// table is the title of the one it stands in.
	table string
	rows  []result.Comparison
	// decisive is the row that speaks for the benchmark.
	decisive result.Comparison
	// namesake says that another entry prints alike: "sha" at 2 procs and "sha-2" at 1.
	namesake bool
}

// severity orders verdicts by how much attention they deserve.
func severity(v result.Verdict) int {
	return slices.Index([]result.Verdict{result.Worse, result.Better, result.Inconclusive, result.Same}, v)
}

// entries groups comparisons by benchmark.
func entries(comparisons []result.Comparison) []entry {
	var all []entry
	for _, c := range comparisons {
		last := len(all) - 1
		if last < 0 || all[last].ID != c.ID || all[last].rows[0].Unit == c.Unit {
			all, last = append(all, entry{ID: c.ID, table: joined(" ", c.Package, inParentheses(string(c.Kind))), decisive: c}), last+1
		}
		e := &all[last]
		e.rows = append(e.rows, c)
		if c.Gates && (!e.decisive.Gates || outranks(c, e.decisive)) {
			e.decisive = c
		}
	}
	parallel := map[[2]string]bool{}
	for _, e := range all {
		if e.Procs > 1 {
			parallel[[2]string{e.Package, name(e.ID)}] = true
		}
	}
	for i, e := range all {
		all[i].namesake = e.Procs == 1 && parallel[[2]string{e.Package, e.Benchmark}]
	}
	return all
}

// outranks keeps a saving in memory from hiding that time is undecided. Of a service, an
// undecided tail speaks last, and any gain in speed before a measure that is undecided.
func outranks(c, current result.Comparison) bool {
	switch {
	case isOpenTail(c) || isOpenTail(current):
		return !isOpenTail(c)
	case current.Verdict == result.Inconclusive && c.Verdict == result.Better:
		return c.Kind != "" && !isMemory(c.Unit)
	}
	return severity(c.Verdict) < severity(current.Verdict)
}

func isOpenTail(c result.Comparison) bool {
	return c.Kind == result.Service && result.IsTailUnit(c.Unit) && c.Verdict == result.Inconclusive
}

// sameButForTail reports that all is the same but a service's slowest requests, which are undecided.
func (e entry) sameButForTail() bool {
	return e.decisive.Verdict == result.Same && slices.ContainsFunc(e.rows, isOpenTail)
}

// eventful reports whether any unit of the benchmark changed.
func (e entry) eventful() bool {
	return slices.ContainsFunc(e.rows, func(c result.Comparison) bool { return c.Verdict.IsChange() })
}

// shows is false for the memory rows that say nothing.
func (e entry) shows(c result.Comparison, all bool) bool {
	unmoved := c.Verdict == result.Same || c.Change != nil && *c.Change == 0 && c.Unit != e.decisive.Unit
	return all || c.Kind != "" || c.Unit == e.rows[0].Unit || !isMemory(c.Unit) || !unmoved
}

func isMemory(unit string) bool { return result.IsMemoryUnit(unit) }

func (e entry) title() string {
	if old := e.rows[0].OldBenchmark; old != "" {
		return old + " → " + name(e.ID)
	}
	if e.namesake {
		return e.Benchmark + " (1 proc)"
	}
	return name(e.ID)
}

// subject names a row in a sentence.
func (e entry) subject(c result.Comparison) string {
	if c.Unit == result.UnitTime {
		return e.title()
	}
	return e.title() + " " + c.Unit
}

var verdictTones = map[result.Verdict]doc.Tone{
	result.Worse: doc.Bad, result.Better: doc.Good, result.Inconclusive: doc.Unsure,
}

// toneOf is green only if everything was settled, and nothing is worse.
func toneOf(all []entry) doc.Tone {
	tone := func(e entry) doc.Tone {
		if e.sameButForTail() {
			return doc.Unsure
		}
		return cmp.Or(verdictTones[e.decisive.Verdict], doc.Good)
	}
	return mostUrgent(each(all, tone)...)
}

func word(c result.Comparison) string {
	switch isTime := c.Unit == result.UnitTime && c.Better == result.Lower; {
	case isTime && c.Verdict == result.Worse:
		return "slower"
	case isTime && c.Verdict == result.Better:
		return "faster"
	}
	return string(c.Verdict)
}

func verdict(c result.Comparison) string {
	if !c.Gates && c.Verdict == result.Worse {
		return word(c) + " (not gated)"
	}
	return word(c)
}

// tally counts benchmarks by verdict, as in "1 slower, 2 same".
func tally(all []entry) []string {
	words := func(e entry) string {
		c, measure := e.decisive, e.decisive.Unit
		if e.sameButForTail() {
			return "same but for an undecided tail"
		}
		if !c.Verdict.IsChange() || measure == result.UnitTime {
			return verdict(c)
		}
		if isMemory(measure) {
			measure = "memory"
		}
		return strings.Replace(verdict(c), word(c), word(c)+" in "+measure, 1)
	}
	groups := groupBy(all, words)
	slices.SortFunc(groups, func(a, b []entry) int {
		return cmp.Or(bySeverity(a[0], b[0]), strings.Compare(words(a[0]), words(b[0])))
	})
	return each(groups, func(group []entry) string { return fmt.Sprint(len(group), " ", words(group[0])) })
}

func bySeverity(a, b entry) int { return severity(a.decisive.Verdict) - severity(b.decisive.Verdict) }

// harm is the estimated change, positive if it is for the worse.
func (e entry) harm() float64 {
	switch c := e.decisive; {
	case c.Change == nil && c.Verdict == result.Worse: // it rose from zero
		return math.Inf(1)
	case c.Change == nil:
		return 0
	case c.Better == result.Higher:
		return -*c.Change
	}
	return *e.decisive.Change
}

// ranked sorts by verdict, and then puts first the largest gains and losses.
func ranked(all []entry) []entry {
	return slices.SortedStableFunc(slices.Values(all), func(a, b entry) int {
		if a.decisive.Verdict == result.Better {
			return cmp.Or(bySeverity(a, b), cmp.Compare(a.harm(), b.harm()))
		}
		return cmp.Or(bySeverity(a, b), cmp.Compare(b.harm(), a.harm()))
	})
}

const (
	// A suite of more benchmarks than a screenful shows what changed, and a few that are undecided.
	screenful    = 20
	fewUndecided = 5
	// commentLines are for the tables of a comment, each of which takes tableLines beyond its rows.
	commentLines = 20
	tableLines   = 5
)

// split folds away the least important benchmarks of a suite that would not fit
// a screen. The largest estimate in each direction always stays.
func (v *view) split(all []entry) (shown, folded []entry) {
	fits := func(list []entry) bool { return !v.brief() || height(list) <= commentLines }
	if len(all) <= screenful && fits(all) {
		return all, nil
	}
	all = ranked(all)
	harms := each(all, entry.harm)
	worst, best := slices.Index(harms, slices.Max(harms)), slices.Index(harms, slices.Min(harms))
	undecided, full := 0, false
	for i, e := range all {
		matters := e.eventful()
		if e.decisive.Verdict == result.Inconclusive {
			undecided++
			matters = matters || undecided <= fewUndecided
		}
		full = full || matters && i > 0 && !fits(append(slices.Clip(shown), e))
		if v.All || matters && !full || i == worst && harms[i] > 0 || i == best && harms[i] < 0 {
			shown = append(shown, e)
		} else {
			folded = append(folded, e)
		}
	}
	return shown, folded
}

// height counts the lines of the benchmarks' tables.
func height(all []entry) int {
	lines := tableLines * len(byTable(all))
	for _, e := range all {
		lines += len(e.visible(false))
	}
	return lines
}

func byTable(all []entry) [][]entry { return groupBy(all, func(e entry) string { return e.table }) }

// label names a row in a table, where all but the first stand under it.
func (e entry) label(c result.Comparison) (text string, under bool) {
	if c.Unit != e.rows[0].Unit {
		return c.Unit, true
	}
	return e.subject(c), false
}

func (e entry) visible(all bool) []result.Comparison {
	return where(e.rows, func(c result.Comparison) bool { return e.shows(c, all) })
}

// addComparison adds a row of a label, both sides, the change, any more cells, and the verdict.
func addComparison(t *doc.Table, label string, c result.Comparison, more ...string) *doc.Row {
	texts := []string{label, quantity(c.Old.Center, c.Unit), quantity(c.New.Center, c.Unit), change(c)}
	row := t.Add(append(texts, more...)...)
	row.Cells[len(row.Cells)-1] = doc.Cell{Text: verdict(c), Tone: verdictTones[c.Verdict]}
	return row
}

func (v *view) comparisonTables(all []entry) (tables blocks) {
	for _, group := range byTable(all) {
		kind := cmp.Or(string(group[0].decisive.Kind), "benchmark")
		t := doc.NewTable(strings.ToUpper(kind), ">OLD", ">NEW", "CHANGE", "VERDICT")
		var rows []result.Comparison
		for _, e := range group {
			for _, c := range e.visible(v.All) {
				label, under := e.label(c)
				addComparison(t, label, c).Under = under
				rows = append(rows, c)
			}
		}
		tables = append(tables, doc.Heading(group[0].table), v.withStrips(t, rows))
	}
	return tables
}

// guided puts the key to the strips below a few rows, and above many, with a box that filters them.
func (v *view) guided(tables blocks, rows []result.Comparison) blocks {
	if len(rows) <= screenful || v.Medium != Page {
		return append(tables, v.stripKey(rows)...)
	}
	return slices.Concat(v.stripKey(rows), blocks{doc.Filter("Filter by name")}, tables)
}

// leadWithChanges has what got worse first, and the largest changes first.
func (v *view) leadWithChanges(all []entry) {
	changed := where(all, func(e entry) bool { return e.decisive.Verdict.IsChange() })
	v.lead(each(ranked(changed), func(e entry) doc.Text { return changeLead(e.subject(e.decisive), e.decisive) }))
}

func changeLead(subject string, c result.Comparison) doc.Text {
	return doc.Text{
		Strong: subject + " is " + verdict(c) + ":", Tone: verdictTones[c.Verdict],
		Text: quantity(c.Old.Center, c.Unit) + " → " + quantity(c.New.Center, c.Unit) + ", " + change(c),
	}
}
