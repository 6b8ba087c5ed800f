package view

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/contend/contend/internal/output/doc"
	"github.com/contend/contend/internal/run/result"
)

// Load lays out the result of load.
func Load(res *result.Load, opts Options) *doc.Document {
	v := start(opts, res.Header, res.Outcome(), loadSummary(res), toneOf(entries(res.Comparisons)))
	changed := where(res.Comparisons, func(c result.Comparison) bool { return c.Verdict.IsChange() })
	v.lead(each(changed, func(c result.Comparison) doc.Text { return changeLead(rowName(c), c) }))
	v.insideServer(res)
	v.leadWithCauses(res.Findings)
	if len(res.Steps) > 0 {
		v.Subject = loadTitle(res)
		v.Add("Latency and throughput", append(v.stepCharts(res), v.stepTable(res))...)
	}
	v.Add("Comparison", v.pairTable(res)...)
	v.Add("Notes", paragraphs(loadRemarks(res)...)...)
	v.Add("Over time", v.stepDetails(res)...)
	v.Add("Findings", v.causeCards(res.Findings)...)
	v.Add("Leads", v.leadCards(res.Leads)...)
	if res.Server != nil {
		v.Add("Inside the server", v.overview(*res.Server, true))
	}
	return v.finish(res.Header)
}

func loadTitle(res *result.Load) string {
	last := res.Steps[len(res.Steps)-1]
	title := last.Target
	if isPair(res) {
		title = res.Steps[0].Target + " → " + title
	}
	if last.Rate == 0 && !res.Searched {
		return title + ", in a closed loop"
	}
	return title + ", timed from when each request was due"
}

func byLoad(steps []result.Step) []result.Step {
	return slices.SortedStableFunc(slices.Values(steps), func(a, b result.Step) int {
		return cmp.Or(cmp.Compare(a.Rate, b.Rate), a.Connections-b.Connections)
	})
}

// onCurve leaves out the steps that were added to a search for the profiler, which slows the server.
func onCurve(res *result.Load) []result.Step {
	return where(res.Steps, func(s result.Step) bool { return !res.Searched || !s.Profiled })
}

func whole(n int64) string { return strconv.FormatInt(n, 10) }

func stepName(s result.Step) string {
	if s.Rate > 0 {
		return rate(s.Throughput) + " ok/s of " + rate(s.Rate) + " asked for"
	}
	return rate(s.Throughput) + " ok/s with " + plural(s.Connections, "connection")
}

func (v *view) stepTable(res *result.Load) *doc.Table {
	steps := res.Steps
	if res.Searched {
		steps = append(byLoad(onCurve(res)), where(steps, func(s result.Step) bool { return s.Profiled })...)
	}
	var most, worst float64
	for _, s := range steps {
		most, worst = max(most, s.Throughput), max(worst, s.Latency.P99)
	}
	t := doc.NewTable(">SIDE", ">RATE", ">CONNS", ">REQS", ">ERRORS", ">OK/S", "THROUGHPUT",
		">P50", ">P90", ">P99", ">MAX", "P99 LATENCY", "NOTE")
	const side, asked, throughputBar, latencyBar, note = 0, 1, 6, 11, 12
	t.Columns[throughputBar].Spare, t.Columns[latencyBar].Spare, t.Columns[note].Elastic = true, true, true
	for i, s := range steps {
		l := s.Latency
		cells := t.Add("", "", strconv.Itoa(s.Connections), whole(s.Requests), whole(s.Requests-s.OK),
			rate(s.Throughput), "", ms(l.P50), ms(l.P90), ms(l.P99), ms(l.Max)).Cells
		cells[note] = stepNote(s, res.Knee)
		if s.Rate > 0 {
			cells[asked].Text = rate(s.Rate)
		}
		if isPair(res) {
			cells[side].Text = sideNames[i%2]
		} else if len(steps) > 1 {
			cells[throughputBar].Text = v.bar(s.Throughput/most, 10)
			cells[latencyBar].Text = v.bar(l.P99/worst, 10)
		}
	}
	return t.Compact()
}

func stepNote(s result.Step, knee *result.Knee) doc.Cell {
	switch {
	case s.Profiled && knee != nil && s.Rate == 0:
		return doc.Cell{Text: "profiled, saturated"}
	case s.Profiled && s.Sustained != nil && !*s.Sustained:
		return doc.Cell{Text: "profiled, behind", Tone: doc.Unsure}
	case s.Sustained != nil && *s.Sustained && knee != nil && s.Rate == knee.Rate && s.Latency == knee.Latency:
		return doc.Cell{Text: "knee", Tone: doc.Good}
	case s.Generator.Limit != "":
		return doc.Cell{Text: "generator", Tone: doc.Unsure}
	case len(s.Broken) > 0:
		return doc.Cell{Text: "misses SLO", Tone: doc.Bad}
	case s.Sustained != nil && !*s.Sustained:
		return doc.Cell{Text: "behind", Tone: doc.Unsure}
	case s.Profiled:
		return doc.Cell{Text: "profiled"}
	}
	return doc.Cell{}
}

// stepDetails has each step by target and by second. Of several steps, a terminal shows them only if asked.
func (v *view) stepDetails(res *result.Load) (all blocks) {
	for _, step := range byLoad(res.Steps) {
		var body blocks
		if step.FirstByte != nil && len(res.Steps) > 1 && (!isPair(res) || len(res.Steps) > 2) {
			body = paragraphs("First byte: " + firstByte(step))
		}
		if len(step.Targets) > 0 {
			body = append(body, doc.Heading("By target"), targetTable(step.Targets))
		}
		if len(step.Timeline) > 1 {
			body = append(body, v.timeline(step.Timeline)...)
		}
		if len(res.Steps) == 1 {
			return body
		}
		if len(body) > 0 && (v.All || v.Medium == Page) {
			telling := res.Knee != nil && step.Rate == res.Knee.Rate || !res.Searched && len(all) == 0
			title := stepName(step) + ", of " + step.Target
			all = append(all, doc.Fold{Title: title, Open: v.All || telling, Blocks: body})
		}
	}
	return all
}

func targetTable(targets []result.TargetPart) *doc.Table {
	t := doc.NewTable("TARGET", ">REQS", ">ERRORS", ">P50", ">P90", ">P99", ">MAX")
	origin := sharedOrigin(targets)
	for _, part := range targets {
		l, errors := part.Latency, part.Requests-part.OK
		label := strings.Replace(part.Target, origin, "", 1)
		t.Add(label, whole(part.Requests), whole(errors), ms(l.P50), ms(l.P90), ms(l.P99), ms(l.Max))
	}
	return t
}

var originPattern = regexp.MustCompile(`\w+://[^/]+`)

// sharedOrigin is the scheme and host of all targets, which would only crowd their table. It is empty if they differ.
func sharedOrigin(targets []result.TargetPart) (origin string) {
	for _, part := range targets {
		own := originPattern.FindString(part.Target)
		if !strings.Contains(part.Target, own+"/") || origin != "" && own != origin {
			return ""
		}
		origin = own
	}
	return origin
}

// timeline shows, of a long run, the worst second of each stretch.
func (v *view) timeline(timeline []result.Moment) blocks {
	const fewMoments = 12
	t := doc.NewTable(">SECOND", ">OK", ">ERRORS", ">P50", ">P99", ">GOROUTINES", ">HEAP", ">GC PAUSE", ">CPUS")
	stretch := 1
	if !v.All && len(timeline) > fewMoments && (v.Medium != Page || len(timeline) > maxMoments) {
		stretch, t.Columns[0].Title = (len(timeline)+fewMoments-1)/fewMoments, "WORST SECOND"
	}
	bytes := func(x float64) string { return quantity(x, result.UnitBytes) }
	for moments := range slices.Chunk(timeline, stretch) {
		m := slices.MaxFunc(moments, func(a, b result.Moment) int { return cmp.Compare(a.P99, b.P99) })
		t.Add(strconv.Itoa(m.Second), whole(m.OK), whole(m.Errors), ms(m.P50), ms(m.P99), optional(m.Goroutines, count),
			optional(m.HeapBytes, bytes), optional(m.GCPause, ms), optional(m.CPUs, threeDigits))
	}
	table := doc.Fold{Title: "Timeline", Blocks: blocks{t.Compact()}}
	if v.Medium != Page {
		return blocks{table}
	}
	table.Title = "As a table"
	return blocks{timelineCharts(timeline), table}
}

func tallyOf(counts map[string]int64) string {
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s × %d", kind, counts[kind]))
	}
	return strings.Join(parts, ", ")
}

func loadRemarks(res *result.Load) (lines []string) {
	errors, statuses, checks := map[string]int64{}, map[string]int64{}, map[string]int64{}
	for _, s := range res.Steps {
		for kind, n := range s.Errors {
			errors[kind] += n
		}
		for status, n := range s.Statuses {
			statuses[status] += n
		}
		for check, n := range s.FailedChecks {
			checks[check] += n
		}
		if len(s.Broken) > 0 && !res.Searched {
			lines = append(lines, fmt.Sprintf("%s misses the SLO %s: %s.",
				s.Target, setting(s, res.Steps), strings.Join(s.Broken, "; ")))
		}
	}
	if len(statuses) > 0 {
		lines = append(lines, "Statuses: "+tallyOf(statuses))
	}
	if len(errors) > 0 {
		lines = append(lines, "Errors: "+tallyOf(errors))
	}
	if len(checks) > 0 {
		lines = append(lines, "Failed checks: "+tallyOf(checks))
	}
	lines = append(lines, firstByteRemarks(res)...)
	if res.Seed != nil {
		lines = append(lines, fmt.Sprintf("--seed %d sends the same requests again.", *res.Seed))
	}
	lines = append(lines, pairRemarks(res.Comparisons)...)
	if res.Server != nil && len(res.Findings) == 0 {
		lines = append(lines, "No known cause stands out in the server.")
	}
	return lines
}

// setting says what sets a step apart from the others.
func setting(s result.Step, all []result.Step) string {
	if slices.ContainsFunc(all, func(other result.Step) bool { return other.Rate != s.Rate }) {
		return "at " + rate(s.Rate) + " a second"
	}
	return "with " + plural(s.Connections, "connection")
}

// firstByteRemarks are about one step, or each side of a pair. Several steps have it in their details.
func firstByteRemarks(res *result.Load) (lines []string) {
	for i, s := range res.Steps {
		switch {
		case s.FirstByte == nil:
		case len(res.Steps) == 1:
			lines = append(lines, "First byte: "+firstByte(s))
		case isPair(res) && len(res.Steps) == 2:
			lines = append(lines, "First byte, "+sideNames[i]+": "+firstByte(s))
		}
	}
	return lines
}

func firstByte(s result.Step) string {
	l := s.FirstByte
	return fmt.Sprintf("p50 %s, p90 %s, p99 %s, max %s", ms(l.P50), ms(l.P90), ms(l.P99), ms(l.Max))
}

var kneeWords = map[string]string{
	result.LimitServer: "The knee is at %s ok/s, with p99 %s",
	result.LimitSLO:    "The knee within the SLO is at %s ok/s, with p99 %s",
	result.LimitGenerator: "The knee is at %s ok/s or above, with p99 %s: " +
		"beyond that the generator is the limit, not the server",
	result.LimitMaxRate: "The knee is above %s ok/s, with p99 %s: the search ended first",
}

func loadSummary(res *result.Load) string {
	var parts []string
	switch {
	case len(res.Steps) == 0:
	case !anySucceeded(res):
		parts = []string{"No request succeeded"}
	case res.Knee != nil:
		parts = []string{fmt.Sprintf(kneeWords[res.Knee.Limit], rate(res.Knee.Throughput), ms(res.Knee.Latency.P99))}
	case res.Searched:
		parts = []string{"No rate was sustained"}
	case len(res.Comparisons) > 0:
		parts = pairSummary(res.Comparisons)
	default:
		parts = bestStep(res)
	}
	return sentence(parts, result.Header{Incomplete: res.Incomplete, Shard: res.Shard, Shards: res.Shards}, nil)
}

func anySucceeded(res *result.Load) bool {
	return slices.ContainsFunc(res.Steps, func(s result.Step) bool { return s.OK > 0 })
}

func bestStep(res *result.Load) []string {
	best := slices.MaxFunc(res.Steps, func(a, b result.Step) int { return cmp.Compare(a.Throughput, b.Throughput) })
	errors := plural(int(best.Requests-best.OK), "error")
	parts := []string{rate(best.Throughput) + " ok/s", "p99 " + ms(best.Latency.P99), errors}
	if len(res.Steps) > 1 {
		parts[0] += " at best, " + setting(best, res.Steps)
	}
	switch {
	case res.SLO == "" || len(res.Failures) > 0:
		return parts
	case slices.ContainsFunc(res.Steps, func(s result.Step) bool { return len(s.Broken) > 0 }):
		return append(parts, "the SLO is missed")
	}
	return append(parts, "the SLO is met")
}
