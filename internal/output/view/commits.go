package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/contend/contend/internal/measure/benchname"
	"github.com/contend/contend/internal/output/doc"
	"github.com/contend/contend/internal/run/result"
)

// This file has what bisect and history both show.

func abbreviated(commit string) string { return fmt.Sprintf("%.7s", commit) }

func rangeTitle(s result.Search, noun string) string {
	if s.Length == 0 {
		return ""
	}
	return sideTitle(s.Old) + " → " + sideTitle(s.New) + ", " + plural(s.Length, noun)
}

// costName names a unit of a benchmark in a sentence.
func costName(id result.ID, unit string) string {
	if unit == result.UnitTime {
		return name(id)
	}
	return joined(" ", name(id), unit)
}

func commitName(s result.CommitStep) string {
	switch {
	case len(s.Candidates) > 0:
		return fmt.Sprintf("one of the %d in %.7s..%.7s", len(s.Candidates), s.Base, s.Last())
	case s.Tag != "":
		return s.Tag
	}
	return abbreviated(s.Commit)
}

func stepTitle(s result.CommitStep) string {
	switch {
	case len(s.Candidates) > 0:
		return fmt.Sprintf("One of %d, which cannot be told apart since all but the last are broken", len(s.Candidates))
	case s.Tag != "" || s.BaseTag != "":
		return commitName(s) + ", since " + cmp.Or(s.BaseTag, abbreviated(s.Base))
	}
	return commitName(s) + " " + s.Subject
}

// stepBlocks show one commit, with its changes and their causes.
func (v *view) stepBlocks(s result.CommitStep, changes []result.Comparison) blocks {
	var out blocks
	var candidates doc.List
	for i, commit := range s.Candidates[:min(len(s.Candidates), len(s.Subjects))] {
		candidates = append(candidates, abbreviated(commit)+" "+s.Subjects[i])
	}
	if len(candidates) > 0 {
		out = append(out, candidates)
	}
	out = append(out, v.stepFacts(s))

	t := doc.NewTable("BENCHMARK", ">BEFORE", ">AFTER", "CHANGE", "VERDICT")
	var findings []result.Finding
	var notes []string
	for i, c := range changes {
		under := i > 0 && c.ID == changes[i-1].ID
		label := costName(c.ID, c.Unit)
		if under {
			label = c.Unit
		}
		addComparison(t, label, c).Under = under
		findings, notes = append(findings, c.Findings...), append(notes, c.Notes...)
	}
	out = append(out, t)
	out = append(out, v.causeCards(findings)...)
	for _, group := range groupBy(notes, func(note string) string { return note }) {
		out = append(out, doc.Text{Text: "Note: " + group[0] + "."})
	}
	if len(findings) == 0 && s.Unexplained != "" {
		out = append(out, doc.Text{Text: "No cause is named: " + s.Unexplained + "."})
	}
	if s.Tag != "" && s.BaseTag != "" && s.Verdict == result.Worse {
		return append(out, doc.Text{Text: "To find the commit, run bisect from " + s.BaseTag + " to " + s.Tag + "."})
	}
	if s.Rerun != "" {
		out = append(out, doc.Code(s.Rerun))
	}
	return out
}

func (v *view) stepFacts(s result.CommitStep) doc.Facts {
	files := each(s.Diff.Largest, func(f result.FileDiff) string { return fmt.Sprintf("%s +%d −%d", f.Path, f.Added, f.Deleted) })
	const few = 3
	if v.Medium != Page && !v.All {
		files = files[:min(len(files), few)]
	}
	if rest := s.Diff.Files - len(files); rest > 0 {
		files = append(files, fmt.Sprintf("%d more; +%d −%d in all", rest, s.Diff.Added, s.Diff.Deleted))
	}
	facts := doc.Facts{
		{"By", joined(", ", s.Author, s.Date)},
		{"Merged in", abbreviated(s.Merge)},
		{"Files", strings.Join(files, ", ")},
		{"Runs", benchname.Some(s.Functions)},
	}
	if v.Medium == Page {
		facts = slices.Insert(facts, 0, [2]string{"Commit", s.Commit})
	}
	return known(facts)
}

// byBenchmark keeps the units of a benchmark together.
func byBenchmark(all []result.Comparison) []result.Comparison {
	return slices.Concat(groupBy(all, func(c result.Comparison) result.ID { return c.ID })...)
}

func spanText(s result.Span) string {
	if s.Change == nil {
		return ""
	}
	return change(result.Comparison{Old: &result.Summary{}, New: &result.Summary{}, Change: s.Change, Low: s.Low, High: s.High})
}

func stretchText(s result.Stretch) string {
	return fmt.Sprintf("%.7s..%.7s (%s)", s.From, s.To, plural(s.Commits, "commit"))
}

func creepText(s result.Stretch) string {
	return fmt.Sprintf("%s creeps %s over %s, with no commit that stands out.",
		costName(s.ID, s.Unit), cmp.Or(spanText(s.Span), "up from zero"), stretchText(s))
}

var unsettledWords = map[result.Reason]string{
	result.OutOfTime: "time ran out; the same command goes on from here",
	result.Noisy:     "no verdict names a commit; raise --budget, or try a quieter machine",
	result.Broken:    "it does not build or run there",
	result.Absent:    "it is not there, and its source does not fit that code",
}

// leftOpen adds what a search did not settle, and the commits that it stepped around.
func (v *view) leftOpen(s result.Search) {
	var open blocks
	key := func(u result.Stretch) [4]string { return [4]string{u.From, u.To, string(u.Reason), u.Detail} }
	for _, group := range groupBy(s.Unsettled, key) {
		u := group[0]
		names := each(group, func(u result.Stretch) string { return joined(" ", costName(u.ID, u.Unit), spanText(u.Span)) })
		headline, output, _ := strings.Cut(u.Detail, "\n")
		text := benchname.Some(names) + " in " + stretchText(u) + ": " + cmp.Or(headline, unsettledWords[u.Reason]) + "."
		open = append(open, doc.Text{Strong: "Unsettled:", Text: text, Tone: doc.Unsure})
		if output != "" && !slices.ContainsFunc(s.Failures, func(f result.Failure) bool { return f.Message == u.Detail }) {
			open = append(open, doc.Code(output))
		}
	}
	v.Add("Unsettled", v.firstFew(3, "line", open)...)

	skipped := each(s.Skipped, func(c result.Commit) string { return cmp.Or(c.Tag, abbreviated(c.Commit)) + " " + c.Subject })
	const few = 8
	if len(skipped) > few && !v.All && v.Medium != Page {
		skipped = append(skipped[:few], fmt.Sprintf("and %d more (--all lists them)", len(skipped)-few))
	}
	v.Append("Stepped around, as broken", skipped)
}

// effort says how much was measured.
func effort(s result.Search) string {
	switch {
	case s.Reused > 0:
		return fmt.Sprintf("Compared %s, and took %d from the store.", plural(s.Compared, "pair"), s.Reused)
	case s.Compared > 0:
		return "Compared " + plural(s.Compared, "pair") + "."
	}
	return ""
}

func unsettledCount(s result.Search) []string {
	open := where(s.Unsettled, func(u result.Stretch) bool { return u.Reason != result.Absent })
	if n := len(groupBy(open, func(u result.Stretch) result.ID { return u.ID })); n > 0 {
		return []string{plural(n, "benchmark") + " unsettled"}
	}
	return nil
}
