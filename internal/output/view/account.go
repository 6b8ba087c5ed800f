package view

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/output/doc"
	"github.com/contend/contend/internal/run/result"
)

const accountTitle = "A request's time"

// minShown is the share of the latency below which a part, or a line, gets no row.
const minShown = 0.005

var partWords = map[string]string{
	"cpu-wait": "waiting for a CPU", "collector": "the collector", "pools": "pools and semaphores",
	"downstream": "downstream calls", "sleep": "sleeps", "client": "the client", "other": "other goroutines",
}

func partName(part string) string { return cmp.Or(partWords[part], part) }

func nanos(ns float64) string { return quantity(ns, result.UnitTime) }

// account shows where a request's time goes. when says under which load, and may be empty.
func (v *view) account(a *result.Account, when string) blocks {
	if a == nil {
		return nil
	}
	title := joined(" ", "Where a request's time goes", when) + ": " + meanText(a)
	body := blocks{doc.Heading(title)}
	if v.Medium == Page {
		body = append(body, accountPicture(a))
	}
	body = append(body, v.partTable(a))
	if a.Unfinished > 0 {
		body = append(body, aside(fmt.Sprintf("%d of these requests outlasted the trace, and count as far as they got.",
			a.Unfinished)))
	}
	if len(a.Handlers) > 0 {
		body = append(body, handlerTable(a.Handlers))
	}
	return body
}

func meanText(a *result.Account) string {
	mean := nanos(a.All.LatencyNs)
	if a.Unfinished > 0 {
		mean = "over " + mean
	}
	return fmt.Sprintf("%s, the mean of %d in %s", mean, a.All.Requests, nanos(a.Seconds*1e9))
}

// mostOfRequest says in a sentence where most of a request's time goes.
func mostOfRequest(a *result.Account) string {
	if a == nil || len(a.All.Parts) == 0 {
		return ""
	}
	most := a.All.Parts[0]
	text := fmt.Sprintf("%s of a request's %s goes to %s", share(most.Share), nanos(a.All.LatencyNs), partName(most.Name))
	if len(most.Lines) > 0 && most.Lines[0].Share > most.Share/2 {
		text += ", mostly in " + lineName(most.Lines[0])
	}
	return text + "."
}

func lineName(p result.Part) string {
	return fmt.Sprintf("%s, %s:%d", evidence.ShortName(p.Name), path.Base(p.File), p.Line)
}

// partTable has a row for each part, and below it one for each of its lines.
func (v *view) partTable(a *result.Account) *doc.Table {
	slowest, title := result.Breakdown{}, ""
	if a.Slowest != nil {
		slowest, title = *a.Slowest, fmt.Sprint("SLOWEST ", a.Slowest.Requests)
	}
	t := doc.NewTable("PART", ">MEAN", ">SHARE", "", ">"+title, ">SHARE", "")
	const meanBar, slowestBar, barWidth = 3, 6, 8
	t.Columns[meanBar].Spare, t.Columns[slowestBar].Spare = true, true
	both := []result.Breakdown{a.All, slowest}
	add := func(name string, under bool, shareOf func(result.Breakdown) float64) {
		if max(shareOf(a.All), shareOf(slowest)) < minShown {
			return
		}
		row := t.Add(name)
		row.Under = under
		for i, b := range both {
			if part := shareOf(b); part >= minShown {
				cells := row.Cells[1+3*i:]
				cells[0].Text, cells[1].Text = nanos(part*b.LatencyNs), share(part)
				if !under {
					cells[2].Text = v.bar(part, barWidth)
				}
			}
		}
	}
	sameName := func(p result.TimePart) string { return p.Name }
	for _, same := range groupBy(slices.Concat(a.All.Parts, slowest.Parts), sameName) {
		name := same[0].Name
		add(partName(name), false, func(b result.Breakdown) float64 { return b.Part(name).Ns / max(b.LatencyNs, 1) })
		for _, line := range groupBy(slices.Concat(a.All.Part(name).Lines, slowest.Part(name).Lines), lineName) {
			add(lineName(line[0]), true, func(b result.Breakdown) (total float64) {
				for _, p := range where(b.Part(name).Lines, func(p result.Part) bool { return lineName(p) == lineName(line[0]) }) {
					total += p.Share
				}
				return total
			})
		}
	}
	total := t.Add("in all", nanos(a.All.LatencyNs))
	if a.Slowest != nil {
		total.Cells[4].Text = nanos(slowest.LatencyNs)
	}
	return t.Compact()
}

func handlerName(b result.Breakdown) string {
	return cmp.Or(evidence.ShortName(b.Handler), "(not seen)")
}

func handlerTable(handlers []result.Breakdown) *doc.Table {
	t := doc.NewTable("HANDLER", ">REQS", ">MEAN", "MOST OF IT")
	for _, h := range handlers {
		var most string
		if len(h.Parts) > 0 {
			most = share(h.Parts[0].Share) + " " + partName(h.Parts[0].Name)
		}
		t.Add(handlerName(h), strconv.Itoa(h.Requests), nanos(h.LatencyNs), most)
	}
	return t
}

// accountPicture draws each breakdown as one bar, with its parts in the same order in all.
func accountPicture(a *result.Account) (picture doc.Stacks) {
	add := func(title string, b result.Breakdown) {
		bar, left := doc.Stack{Title: title, Total: nanos(b.LatencyNs)}, 0.0
		for part := range evidence.Part(evidence.PartCount) {
			p := b.Part(part.String())
			width := 100 * p.Ns / max(b.LatencyNs, 1)
			if width <= 0 {
				continue
			}
			swatch := doc.Swatch{Color: "part-" + part.String(), Meaning: partName(p.Name)}
			label := swatch.Meaning + " " + share(p.Share)
			bar.Boxes = append(bar.Boxes, doc.Box{
				Name: label, Color: swatch.Color, Left: left, Width: width,
				Detail: joined("\n", append([]string{label + ", " + nanos(p.Ns)}, each(p.Lines, lineName)...)...),
			})
			left += width
			if p.Share >= minShown && !slices.Contains(picture.Legend, swatch) {
				picture.Legend = append(picture.Legend, swatch)
			}
		}
		picture.Bars = append(picture.Bars, bar)
	}
	add("The mean request", a.All)
	if a.Slowest != nil {
		add(fmt.Sprint("The slowest ", a.Slowest.Requests), *a.Slowest)
	}
	for _, h := range a.Handlers {
		add(handlerName(h), h)
	}
	return picture
}

// insideServer opens the result of load with what --pprof saw of a request.
func (v *view) insideServer(res *result.Load) {
	if res.Server == nil {
		return
	}
	if text := mostOfRequest(res.Server.Account); text != "" {
		v.lead([]doc.Text{{Text: text}})
	}
	if res.Saturated == nil {
		v.Add(accountTitle, v.account(res.Server.Account, "")...)
		return
	}
	v.Add(accountTitle, slices.Concat(
		v.account(res.Server.Account, "below the knee"), v.account(res.Saturated.Account, "at saturation"))...)
}
