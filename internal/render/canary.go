package render

import (
	"fmt"
	"strings"
	"time"

	"github.com/contend/contend/internal/result"
)

var canaryMeasures = map[string]string{result.UnitErrors: "error rate", result.UnitP95: "P95 latency", result.UnitMean: "mean latency"}

func canaryHeading(res *result.Compare) string {
	return fmt.Sprintf("%s, over the %s to %s", heading(res), Duration(res.Traffic.To.Sub(res.Traffic.From)), res.Traffic.To.Format("2006-01-02 15:04:05 MST"))
}

func canaryCells(res *result.Compare) [][]cell {
	rows := [][]cell{headings("MEASURE", ">BASELINE", ">CANARY", "CHANGE", "VERDICT")}
	for _, c := range res.Comparisons {
		row, write := entry{rows: res.Comparisons}.cells(c), ms
		row[0].text = canaryMeasures[c.Unit]
		if c.Unit == result.UnitErrors {
			write, row[3].text = func(x float64) string { return count(x) + "%" }, ""
		}
		if row[1].text, row[2].text = write(c.Old.Center), write(c.New.Center); c.Old.N == 0 {
			row[1].text, row[2].text, row[3].text = "–", "–", ""
		}
		if d := c.Difference; d != nil {
			points := func(x float64) string { return signed(x, fmt.Sprintf("%.2f", max(x, -x))) }
			row[3].text = fmt.Sprintf("%s points [%s, %s]", points(d.Value), points(d.Low), points(d.High))
		}
		rows = append(rows, row)
	}
	return rows
}

func canaryRemarks(res *result.Compare) []string {
	t := res.Traffic
	lines := []string{fmt.Sprintf("The baseline had %.0f requests with %s, and the canary %.0f with %.0f, paired in %s of %v.",
		t.Old.Requests, plural(int(t.Old.Errors), "error"), t.New.Requests, t.New.Errors, plural(t.Steps, "step"), time.Duration(t.StepSeconds*1e9).Round(time.Millisecond))}
	for _, c := range res.Comparisons {
		if remark := strings.Trim(c.Reason+"; "+strings.Join(c.Notes, "; "), "; "); remark != "" {
			lines = append(lines, fmt.Sprintf("The %s is %s: %s.", canaryMeasures[c.Unit], c.Verdict, remark))
		}
	}
	return lines
}

func canarySummary(res *result.Compare) string {
	var parts []string
	for _, verdict := range []result.Verdict{result.Worse, result.Better, result.Inconclusive, result.Same} {
		var measures []string
		for _, c := range res.Comparisons {
			if c.Verdict == verdict {
				measures = append(measures, canaryMeasures[c.Unit])
			}
		}
		if last := len(measures) - 1; last >= 0 {
			list := strings.TrimPrefix(strings.Join(measures[:last], ", ")+" and "+measures[last], " and ")
			parts = append(parts, strings.Replace(string(verdict), "same", "the same", 1)+" in "+list)
		}
	}
	return "The canary is " + strings.Join(parts, "; ") + "."
}

func canaryText(res *result.Compare, opts Options) string {
	p := &page{color: opts.Color}
	p.line(bold, canaryHeading(res))
	p.gap()
	p.table(canaryCells(res))
	p.gap()
	for _, remark := range canaryRemarks(res) {
		p.wrapped(plain, "", remark)
	}
	p.ending(canarySummary(res), res.Seconds, res.Folder)
	return p.String()
}

func canaryMarkdown(res *result.Compare, _ Options) string {
	d := &document{}
	d.title(canarySummary(res))
	d.table(canaryHeading(res), canaryCells(res))
	for _, remark := range canaryRemarks(res) {
		d.paragraph(remark)
	}
	d.problems(res.Header)
	return d.finish()
}

func canaryHTML(s *sheet, res *result.Compare) {
	s.open(res.Header, res.Outcome(), canarySummary(res), toneOf(entries(res.Comparisons)))
	s.Subject = canaryHeading(res)
	s.Add("Measures", append(append(blockList{s.table(canaryCells(res))}, s.stripKey(res.Comparisons)...), paragraphs(canaryRemarks(res))...)...)
	s.close(res.Header)
}
