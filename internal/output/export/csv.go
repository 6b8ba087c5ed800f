package export

import (
	"slices"
	"strconv"
	"strings"

	"github.com/contend/contend/internal/output/escape"
	"github.com/contend/contend/internal/run/result"
)

// Records are the rows of a CSV file, with its header first.
type Records [][]string

func header(columns string) Records { return Records{strings.Fields(columns)} }

func (r *Records) add(fields ...string) { *r = append(*r, fields) }

const compareColumns = "package benchmark procs unit old new old_n new_n change low high verdict gates reason"

// Compare has a row for each comparison, and then one without figures for
// whatever was planned, not measured, or failed.
func Compare(res *result.Compare) Records {
	rows := header(compareColumns)
	for _, c := range res.Comparisons {
		rows.add(comparison(c)...)
	}
	for _, id := range res.Planned {
		rows.add(bare(id, "planned")...)
	}
	for _, u := range res.Unmeasured {
		rows.add(bare(u.ID, string(u.Reason))...)
	}
	for _, f := range res.Failures {
		rows.add(failure(f)...)
	}
	return withLoads(rows, res.Comparisons)
}

// withLoads adds two columns if a service was compared. The comparisons are the first rows below the header.
func withLoads(rows Records, comparisons []result.Comparison) Records {
	if !slices.ContainsFunc(comparisons, func(c result.Comparison) bool { return c.Connections > 0 || c.Rate > 0 }) {
		return rows
	}
	rows[0] = append(rows[0], "connections", "rate")
	for i := range rows[1:] {
		var id result.ID
		if i < len(comparisons) {
			id = comparisons[i].ID
		}
		rows[i+1] = append(rows[i+1], strconv.Itoa(id.Connections), number(&id.Rate))
	}
	return rows
}

// Stat has the rows of Compare, each with its p-value and its place.
func Stat(res *result.Stat) Records {
	rows := header(compareColumns + " p table old_label new_label")
	add := func(shared []string, p *float64, at result.Place) {
		rows.add(append(shared, number(p), text(at.Table), text(at.OldLabel), text(at.NewLabel))...)
	}
	for _, c := range res.Comparisons {
		add(comparison(c.Comparison), c.P, c.Place)
	}
	for _, u := range res.Unmeasured {
		add(bare(u.ID, string(u.Reason)), nil, u.Place)
	}
	for _, f := range res.Failures {
		add(failure(f), nil, result.Place{})
	}
	return rows
}

// Explain has a row for each finding, and then for each lead.
func Explain(res *result.Explain) Records {
	rows := header(`package benchmark procs cause function file line share evidence remedy doubt
		kind mechanism gain_low gain_high`)
	add := func(kind string, findings []result.Finding) {
		for _, f := range findings {
			var low, high *float64
			if f.Gain != nil {
				low, high = &f.Gain.Low, &f.Gain.High
			}
			rows.add(withID(f.Subject(), text(f.Cause), text(f.Function), text(f.File), strconv.Itoa(f.Line),
				number(&f.Share), text(f.Evidence), text(f.Remedy), text(f.Doubt),
				kind, text(f.Mechanism), number(low), number(high))...)
		}
	}
	add("finding", res.Findings)
	add("lead", res.Leads)
	return rows
}

// Scale has a row for each point.
func Scale(res *result.Scale) Records {
	rows := header(`package benchmark procs axis x label throughput low high
		speedup efficiency oversubscribed cpus bytes_per_op allocs_per_op`)
	for _, c := range res.Curves {
		for _, p := range c.Points {
			rows.add(withID(result.ID{Package: c.Package, Benchmark: c.Benchmark, Procs: p.Procs},
				text(c.Axis), number(&p.X), text(p.Label), number(&p.Throughput), number(p.Low), number(p.High),
				number(&p.Speedup), number(p.Efficiency), strconv.FormatBool(p.Oversubscribed),
				number(p.CPUs), number(p.Bytes), number(p.Allocs))...)
		}
	}
	return rows
}

// Load has a row for each step.
func Load(res *result.Load) Records {
	rows := header("target connections rate seconds requests ok throughput p50_ms p90_ms p99_ms max_ms " +
		"first_byte_p50_ms first_byte_p99_ms")
	for _, s := range res.Steps {
		var firstByteP50, firstByteP99 *float64
		if s.FirstByte != nil {
			firstByteP50, firstByteP99 = &s.FirstByte.P50, &s.FirstByte.P99
		}
		rows.add(text(s.Target), strconv.Itoa(s.Connections), number(&s.Rate), number(&s.Seconds),
			strconv.FormatInt(s.Requests, 10), strconv.FormatInt(s.OK, 10), number(&s.Throughput),
			number(&s.Latency.P50), number(&s.Latency.P90), number(&s.Latency.P99), number(&s.Latency.Max),
			number(firstByteP50), number(firstByteP99))
	}
	return rows
}

// Lab has a row for each figure, or for an experiment that has none.
func Lab(res *result.Lab) Records {
	rows := header("id topic claim outcome figure unit value low high claimed at_least at_most figure_outcome")
	for _, e := range res.Experiments {
		if len(e.Figures) == 0 {
			e.Figures = []result.Figure{{}}
		}
		for _, f := range e.Figures {
			rows.add(text(e.ID), text(e.Topic), text(e.Claim), text(string(e.Outcome)), text(f.Name), text(f.Unit),
				number(f.Value), number(f.Low), number(f.High),
				number(f.Claimed), number(f.AtLeast), number(f.AtMost), text(string(f.Outcome)))
		}
	}
	return rows
}

// Vet has a row for each diagnostic.
func Vet(res *result.Vet) Records {
	rows := header("check package file line column message fixed")
	for _, d := range res.Diagnostics {
		rows.add(d.Check, text(d.Package), text(d.File), strconv.Itoa(d.Line), strconv.Itoa(d.Column),
			text(d.Message), strconv.FormatBool(d.Fixed))
	}
	return rows
}

func comparison(c result.Comparison) []string {
	var centers, counts [2]string
	for side, s := range []*result.Summary{c.Old, c.New} {
		if s != nil {
			centers[side], counts[side] = number(&s.Center), strconv.Itoa(s.N)
		}
	}
	return withID(c.ID, text(c.Unit), centers[0], centers[1], counts[0], counts[1],
		number(c.Change), number(c.Low), number(c.High), string(c.Verdict), strconv.FormatBool(c.Gates), text(c.Reason))
}

// bare is a row of Compare that has only a reason.
func bare(id result.ID, reason string) []string {
	return withID(id, "", "", "", "", "", "", "", "", "", "", text(reason))
}

func failure(f result.Failure) []string {
	return bare(result.ID{Package: f.Package, Benchmark: f.Benchmark}, "failed")
}

func withID(id result.ID, fields ...string) []string {
	procs := ""
	if id.Procs > 0 {
		procs = strconv.Itoa(id.Procs)
	}
	return slices.Concat([]string{text(id.Package), text(id.Benchmark), procs}, fields)
}

func number(x *float64) string {
	if x == nil {
		return ""
	}
	return strconv.FormatFloat(*x, 'g', -1, 64)
}

// text keeps a spreadsheet from running a cell as a formula.
func text(s string) string {
	s = escape.Line(s)
	if strings.IndexAny(strings.TrimSpace(s), "=+-@") == 0 {
		return "'" + s
	}
	return s
}
