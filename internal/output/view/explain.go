package view

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/output/doc"
	"github.com/contend/contend/internal/run/result"
)

// maxOverviews subjects get their overview shown unasked.
const maxOverviews = 2

// Explain lays out the result of explain.
func Explain(res *result.Explain, opts Options) *doc.Document {
	var parts []string
	var tone doc.Tone
	if n := len(causes(res.Findings)); n > 0 {
		parts, tone = []string{plural(n, "finding")}, doc.Unsure
	} else if len(res.Subjects) > 0 {
		parts = []string{"No findings"}
	}
	if n := len(leads(res.Leads)); n > 0 && len(parts) > 0 {
		parts[0] += ", " + plural(n, "lead")
	}
	if len(res.Subjects) > 1 {
		parts[0] += " in " + plural(len(res.Subjects), "benchmark")
	}
	h := res.Header
	if h.Folder != "" && len(res.Subjects) == 1 {
		h.Folder = filepath.Join(h.Folder, res.Subjects[0].Profiles)
	}
	answer := sentence(parts, h, res.Unmeasured)
	if len(res.Subjects) == 1 && len(res.Findings)+len(res.Leads) == 0 {
		answer = joined(" ", answer, mostOf(res.Subjects[0]))
	}
	v := start(opts, h, res.Outcome(), answer, tone)
	v.lead(each(slices.Concat(causes(res.Findings), leads(res.Leads)), func(c cause) doc.Text {
		return doc.Text{Text: c.headline()}
	}))

	for _, s := range res.Subjects {
		v.Add(accountTitle, v.account(s.Account, "")...)
	}
	findings := v.causeCards(res.Findings)
	clean := where(res.Subjects, func(s result.Subject) bool {
		return !slices.ContainsFunc(slices.Concat(res.Findings, res.Leads), func(f result.Finding) bool {
			return f.Subject() == s.ID
		})
	})
	if len(clean) > 0 {
		names := each(clean, func(s result.Subject) string { return cmp.Or(name(s.ID), "this evidence") })
		findings = append(findings, doc.Text{Text: "No known cause stands out in " + strings.Join(names, ", ") + "."})
	}
	if located := where(clean, func(s result.Subject) bool { return mostOf(s) != "" }); len(res.Subjects) > 1 &&
		len(located) > 0 {
		findings = append(findings, doc.List(each(located, func(s result.Subject) string {
			return name(s.ID) + ": " + mostOf(s)
		})))
	}
	v.Add("Findings", findings...)
	v.Add("Leads", v.leadCards(res.Leads)...)

	open := v.All || len(res.Subjects) <= maxOverviews
	overviews := each(res.Subjects, func(s result.Subject) doc.Block { return v.overview(s, open) })
	if !open && v.Medium != Page {
		const hint = "See where each one's time goes with: contend report --all"
		overviews = blocks{doc.Fold{Title: "Where the time goes", Hint: hint, Blocks: overviews}}
	}
	v.Add("Profiles", overviews...)
	v.unmeasured("Not measured", res.Unmeasured, false)
	return v.finish(h)
}

// mostOf says where most of a subject's time goes, or else where most of its goroutines wait.
func mostOf(s result.Subject) string {
	at := func(p result.Part) string { return evidence.ShortName(p.Name) + ", " + placeOf(p) }
	switch {
	case s.Account != nil:
		return mostOfRequest(s.Account)
	case s.Longest != nil && s.Longest.OffCPU:
		return fmt.Sprintf("%s of the time is spent waiting in %s.", share(s.Longest.Share), at(*s.Longest))
	case s.Longest != nil:
		return fmt.Sprintf("%s of the time goes to %s.", share(s.Longest.Share), at(*s.Longest))
	case len(s.Queues) > 0:
		q := s.Queues[0]
		return fmt.Sprintf("The most goroutines wait in %s: %d (%s).", at(q.Part), q.Goroutines, waitText(q))
	}
	return ""
}

func waitText(q result.Queue) string {
	if q.Minutes == 0 {
		return q.State
	}
	return q.State + ", for up to " + plural(q.Minutes, "minute")
}

func queueBars(queues []result.Queue) doc.Bars {
	b := bars("Waiting goroutines", each(queues, func(q result.Queue) result.Part { return q.Part }))
	for i, q := range queues {
		b.Bars[i].Value = strconv.Itoa(q.Goroutines)
		b.Bars[i].Name += " (" + waitText(q) + ")"
	}
	return b
}

// overview says where a subject's time goes, with its flame graphs.
func (v *view) overview(s result.Subject, open bool) doc.Fold {
	shares := where(doc.Shares{
		bars("CPU time, by activity", s.Activities), bars("CPU time, by function", s.Functions),
		bars("Allocated bytes", s.Memory), bars("Blocked time", s.Waits), queueBars(s.Queues),
	}, func(b doc.Bars) bool { return len(b.Bars) > 0 })
	facts := known(doc.Facts{
		{"Scheduling", spreadText("latency", s.Latency)}, {"Collector", collectorText(s.Collector)},
		{"Goroutines", stateText(s.Goroutines)}, {"Ps in use", procText(s.ProcUse)},
	})
	body := slices.Concat(blocks{doc.Shares(shares), facts}, chain(s.Chain), v.flames(v.Attached.Profiles[s.ID]))
	if len(s.Lacking) > 0 {
		lacks := each(s.Lacking, func(l result.Lack) string {
			return strings.Join(l.Causes, ", ") + ": needs " + l.Provide
		})
		body = append(body, doc.Heading("Looked for in part, or not at all"), doc.List(lacks))
	}
	return doc.Fold{Title: subjectTitle(s), Open: open && !v.brief(), Blocks: body}
}

func subjectTitle(s result.Subject) string {
	title := "Where the time goes in " + cmp.Or(name(s.ID), strings.Join(s.Inputs, ", "))
	if s.NsPerOp > 0 {
		title += ": " + quantity(s.NsPerOp, result.UnitTime) + " per operation"
	}
	if s.CPUs > 0 {
		title += fmt.Sprintf(", %.1f CPUs busy", s.CPUs)
	}
	return title
}

// installedIn is the part of a path that says only where Go or a module was installed.
var installedIn = regexp.MustCompile(`^/.*/(go/src|pkg/mod)/`)

func placeOf(p result.Part) string {
	return fmt.Sprintf("%s:%d", installedIn.ReplaceAllString(p.File, ""), p.Line)
}

func bars(title string, parts []result.Part) doc.Bars {
	return doc.Bars{Title: title, Bars: each(parts, func(p result.Part) doc.Bar {
		b := doc.Bar{Name: p.Name, Value: share(p.Share), Percent: 100 * min(max(p.Share, 0), 1)}
		if p.File != "" {
			b.Name = cmp.Or(evidence.ShortName(p.Name), p.Name)
			b.Place = placeOf(p)
		}
		return b
	})}
}

func spreadText(of string, s *result.Spread) string {
	if s == nil {
		return ""
	}
	return of + " p50 " + quantity(s.P50, result.UnitTime) + ", p99 " + quantity(s.P99, result.UnitTime)
}

func collectorText(c *result.Collector) string {
	switch {
	case c == nil:
		return ""
	case c.PerSecond == 0:
		return "did not run"
	}
	cost := optional(c.Share, func(x float64) string { return share(x) + " of the CPU time" })
	return joined(", ", cost, count(c.PerSecond)+" cycles a second", spreadText("pauses", c.Pauses))
}

// stateText has the most common state first.
func stateText(goroutines map[string]float64) string {
	states := slices.SortedFunc(maps.Keys(goroutines), func(a, b string) int {
		return cmp.Or(cmp.Compare(goroutines[b], goroutines[a]), strings.Compare(a, b))
	})
	return strings.Join(each(states, func(state string) string {
		return strings.TrimSuffix(fmt.Sprintf("%.1f", goroutines[state]), ".0") + " " + state
	}), ", ")
}

func procText(use []float64) string {
	const listed = 8
	if n := len(use); n > listed {
		return fmt.Sprintf("%d Ps: the busiest %s, the median %s, the idlest %s",
			n, share(use[0]), share(use[n/2]), share(use[n-1]))
	}
	return strings.Join(each(use, share), ", ")
}
