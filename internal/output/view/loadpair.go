package view

import (
	"slices"
	"strings"

	"github.com/contend/contend/internal/output/doc"
	"github.com/contend/contend/internal/run/result"
)

// This file has what load shows of two services.

var sideNames = [2]string{"old", "new"}

// isPair reports whether the steps are those of an old and a new service, in turn.
func isPair(res *result.Load) bool {
	return len(res.Steps) >= 2 && (len(res.Comparisons) > 0 || res.Steps[0].Target != res.Steps[1].Target)
}

// loadName is as in "-c 32". It is empty unless the services were compared at several loads.
func loadName(c result.Comparison) string {
	return strings.TrimSpace(name(result.ID{Connections: c.Connections, Rate: c.Rate}))
}

func rowName(c result.Comparison) string { return joined(" ", loadName(c), c.Unit) }

func (v *view) pairTable(res *result.Load) blocks {
	if len(res.Comparisons) == 0 {
		return nil
	}
	t := doc.NewTable("MEASURE", ">OLD", ">NEW", "CHANGE", "VERDICT")
	for _, c := range res.Comparisons {
		addComparison(t, rowName(c), c)
	}
	body := v.guided(blocks{doc.Heading("In interleaved slices"), v.withStrips(t, res.Comparisons)}, res.Comparisons)
	return append(body, paragraphs(each(res.Onsets, onset)...)...)
}

func pairRemarks(comparisons []result.Comparison) (lines []string) {
	for _, c := range comparisons {
		if c.Reason != "" {
			lines = append(lines, rowName(c)+" is inconclusive: "+c.Reason+".")
		}
		for _, note := range c.Notes {
			lines = append(lines, rowName(c)+": "+note+".")
		}
	}
	if at := slices.IndexFunc(comparisons, func(c result.Comparison) bool { return c.Unexplained != "" }); at >= 0 {
		lines = append(lines, "No cause is named: "+comparisons[at].Unexplained+".")
	}
	return lines
}

// pairSummary has each verdict, or of several loads, the gravest at each.
func pairSummary(comparisons []result.Comparison) []string {
	loads := groupBy(comparisons, loadName)
	if loadName(comparisons[0]) == "" {
		return each(comparisons, func(c result.Comparison) string { return joined(" ", c.Unit, string(c.Verdict), caveat(c)) })
	}
	return each(loads, func(rows []result.Comparison) string {
		gravest := slices.MinFunc(rows, func(a, b result.Comparison) int { return severity(a.Verdict) - severity(b.Verdict) })
		if gravest.Verdict == result.Same {
			return loadName(gravest) + " the same"
		}
		return joined(" ", rowName(gravest), string(gravest.Verdict))
	})
}
