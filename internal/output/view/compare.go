package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/contend/contend/internal/output/doc"
	"github.com/contend/contend/internal/run/result"
)

// Compare lays out the result of compare, demo or canary.
func Compare(res *result.Compare, opts Options) *doc.Document {
	if res.Traffic != nil {
		return canary(res, opts)
	}
	all := entries(res.Comparisons)
	parts := tally(all)
	if res.Listed {
		parts = append(parts, fmt.Sprint(len(res.Planned), " would run"))
	}
	answer := joined(" ", sentence(parts, res.Header, res.Unmeasured), bound(all), notRun(res))
	v := start(opts, res.Header, res.Outcome(), answer, toneOf(all))
	v.Subject = heading(res)
	var findings []result.Finding
	for _, c := range res.Comparisons {
		findings = append(findings, c.Findings...)
	}
	v.leadWithChanges(all)
	v.leadWithCauses(findings)

	var body blocks
	for _, group := range groupBy(res.Planned, func(id result.ID) string { return id.Package }) {
		lines := each(group, func(id result.ID) string { return v.planned(id, res.Reach) })
		body = append(body, doc.Heading(group[0].Package), doc.List(lines))
	}
	shown, folded := v.split(all)
	body = append(body, v.guided(v.comparisonTables(shown), res.Comparisons)...)
	if len(folded) > 0 {
		others := strings.Join(tally(folded), ", ")
		body = append(body, doc.Fold{
			Title: "The others: " + others, Hint: "Not shown: " + others + ". See them with: contend report --all",
			Blocks: append(v.comparisonTables(folded), remarks(folded)...),
		})
	}
	v.Add(tablesTitle(res), append(body, paragraphs(each(res.Onsets, onset)...)...)...)
	v.Add("Causes", v.causeCards(findings)...)
	const fewNotes = 4 // blocks: two remarks, each with its command
	notes := remarks(shown)
	if v.brief() && (len(notes) > fewNotes || len(notes) > 0 && len(folded) > 0) {
		notes = blocks{doc.Fold{Title: "Notes, and how to measure again", Blocks: notes}}
	}
	v.Add("Notes", notes...)
	v.Add("Flame graphs", v.differentials(all)...)
	v.leftOut(res)
	return v.finish(res.Header, res.Old.Go, res.New.Go)
}

func tablesTitle(res *result.Compare) string {
	if slices.ContainsFunc(res.Comparisons, func(c result.Comparison) bool { return c.Kind != "" }) {
		return "Results"
	}
	return "Benchmarks"
}

func sideTitle(s result.Side) string {
	title := s.Label
	if s.Commit != "" && !strings.HasPrefix(s.Commit, s.Label) {
		title += fmt.Sprintf(" (%.7s)", s.Commit)
	} else if s.Commit != "" {
		title = fmt.Sprintf("%.7s", s.Commit)
	}
	if s.Benchmark != "" {
		title = s.Benchmark + " in " + title
	}
	if len(s.Env) > 0 {
		title += " with " + strings.Join(s.Env, " ")
	}
	return title
}

func heading(res *result.Compare) string {
	text := sideTitle(res.Old) + " → " + sideTitle(res.New)
	if res.Old.Why != "" {
		text += ", since " + res.Old.Why
	}
	return text
}

// longWait is a budget, in seconds, that few would spend on one benchmark.
const longWait = 300

// remarks are what there is to say of benchmarks beyond their rows, the worst first.
func remarks(all []entry) (out blocks) {
	for _, e := range slices.SortedStableFunc(slices.Values(all), bySeverity) {
		c := e.decisive
		at := slices.IndexFunc(e.rows, func(c result.Comparison) bool { return c.Rerun != "" })
		if c.Rerun == "" && at >= 0 {
			c = e.rows[at]
		}
		notes := slices.Clone(c.Notes)
		for _, row := range e.rows {
			for _, note := range where(row.Notes, func(note string) bool { return !slices.Contains(c.Notes, note) }) {
				notes = append(notes, row.Unit+": "+note)
			}
		}
		if c.Rerun+c.Reason+c.Unexplained == "" && len(notes) == 0 {
			continue
		}
		text := joined(": ", e.subject(c)+" is "+word(c), c.Reason)
		text = joined(" ", text, inParentheses(strings.Join(notes, "; ")))
		out = append(out, doc.Text{Text: joined(" ", text+".", outlook(c))})
		if c.Rerun != "" {
			out = append(out, doc.Code(c.Rerun))
		}
	}
	return out
}

// outlook says what measuring again would bring.
func outlook(c result.Comparison) string {
	const otherwise = "a quieter machine or a higher --threshold."
	switch {
	case c.Unexplained != "":
		return "No cause is named: " + c.Unexplained + "."
	case c.SettleSeconds > longWait:
		return "Settling it takes a budget of about " + duration(c.SettleSeconds) + ", " + otherwise
	case c.SettleSeconds > 0:
		return "A budget of " + duration(c.SettleSeconds) + " should settle it."
	case c.Verdict == result.Inconclusive:
		return "No practical budget would settle it; try " + otherwise
	}
	return ""
}

func onset(o result.Onset) string {
	at, rest := o.On(o.Axis)
	place := fmt.Sprint("GOMAXPROCS=", at)
	switch o.Axis {
	case result.ByConnections:
		place = plural(o.Connections, "connection")
	case result.ByRate:
		place = fmt.Sprint(at, " requests a second")
	}
	text := fmt.Sprintf("%s: the regression begins at %s", name(rest), place)
	if o.BelowAlike {
		return fmt.Sprintf("%s or lower; at %v the change is too small to count, but not clearly smaller.", text, o.Below)
	}
	switch o.BelowVerdict {
	case result.Same:
		return fmt.Sprintf("%s; at %v it is the same.", text, o.Below)
	case result.Better:
		return fmt.Sprintf("%s; at %v it is faster.", text, o.Below)
	case result.Inconclusive:
		return fmt.Sprintf("%s or lower; at %v it is inconclusive.", text, o.Below)
	}
	return text + ", the lowest measured."
}
