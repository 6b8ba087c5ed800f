package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/contend/contend/internal/measure/benchname"
	"github.com/contend/contend/internal/output/doc"
	"github.com/contend/contend/internal/run/result"
)

// Bisect lays out the result of bisect.
func Bisect(res *result.Bisect, opts Options) *doc.Document {
	ends := entries(each(res.Ends, func(e result.End) result.Comparison { return e.Comparison }))
	v := start(opts, res.Header, res.Outcome(), bisectAnswer(res, ends), toneOf(ends))
	v.Subject = rangeTitle(res.Search, "commit")

	var cards blocks
	var leads []doc.Text
	for _, c := range res.Culprits {
		changes := byBenchmark(slices.Concat([]result.Comparison{c.Comparison}, c.Others))
		cards = append(cards, doc.Card{Title: stepTitle(c), Tone: doc.Bad, Blocks: v.stepBlocks(c, changes)})
		leads = append(leads, doc.Text{
			Strong: commitName(c) + ":", Tone: doc.Bad, Text: costName(c.ID, c.Unit) + " " + change(c.Comparison),
		})
	}
	v.lead(leads)
	v.Add("Culprits", v.firstFew(2, "culprit", cards)...)
	v.Add("Creeps", paragraphs(each(res.Creeps, creepText)...)...)
	v.Add("The whole range", v.endsTables(res, ends)...)
	v.leftOpen(res.Search)
	if v.All || v.Medium == Page {
		v.Append("Unaffected", each(res.Unaffected, func(id result.ID) string { return id.Package + " " + name(id) }))
	}
	return v.finish(res.Header)
}

func bisectAnswer(res *result.Bisect, ends []entry) string {
	var parts []string
	if n := len(res.Culprits); n > 0 {
		parts = append(parts, plural(n, "culprit")+" ("+benchname.Some(each(res.Culprits, commitName))+")")
	}
	if n := len(groupBy(res.Creeps, func(s result.Stretch) [2]string { return [2]string{s.From, s.To} })); n > 0 {
		parts = append(parts, plural(n, "creep"))
	}
	if len(parts) == 0 && len(ends)+len(res.Unaffected) > 0 {
		counts := tally(ends)
		if n := len(res.Unaffected); n > 0 {
			counts = append(counts, fmt.Sprint(n, " unaffected"))
		}
		parts = []string{"No culprit; between the ends, " + strings.Join(counts, ", ")}
	}
	return joined(" ", sentence(append(parts, unsettledCount(res.Search)...), res.Header, nil), effort(res.Search))
}

// endsTables show how much of each change was found. Of a large suite, they leave out what is the same.
func (v *view) endsTables(res *result.Bisect, ends []entry) (tables blocks) {
	if len(ends) > screenful && !v.All && v.Medium != Page {
		ends = where(ends, func(e entry) bool { return e.decisive.Verdict != result.Same })
	}
	for _, group := range byTable(ends) {
		t := doc.NewTable("WHOLE RANGE", ">OLD", ">NEW", "CHANGE", "FOUND", "VERDICT")
		for _, e := range group {
			for _, c := range e.visible(v.All) {
				end := res.Ends[slices.IndexFunc(res.Ends, func(end result.End) bool { return end.ID == c.ID && end.Unit == c.Unit })]
				label, under := e.label(c)
				addComparison(t, label, c, accounted(end)).Under = under
			}
		}
		tables = append(tables, doc.Heading(group[0].table), t.Compact())
	}
	const beyondNoise = 1.3
	if slices.ContainsFunc(res.Ends, func(e result.End) bool { return result.Value(e.Explained) > beyondNoise }) {
		tables = append(tables, aside("Where more than all of a change was found, other commits made up for a part."))
	}
	if slices.ContainsFunc(ends, func(e entry) bool { return e.decisive.Verdict == result.Better }) && len(res.Culprits) == 0 {
		tables = append(tables, aside("To find the commits that made something better, run 'contend history' on the range."))
	}
	return tables
}

// accounted says how much of a change its culprits and creeps made.
func accounted(e result.End) string {
	switch explained, crept := result.Value(e.Explained), result.Value(e.Crept); {
	case e.Explained == nil:
		return ""
	case crept > 0 && explained > 0:
		return share(explained) + ", creep " + share(crept)
	case crept > 0:
		return "creep " + share(crept)
	default:
		return share(explained)
	}
}
