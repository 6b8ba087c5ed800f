package render

import (
	"encoding/csv"
	"io"
	"strconv"

	"github.com/contend/contend/internal/result"
)

var compareColumns = []string{
	"package", "benchmark", "procs", "unit", "old", "new", "old_n", "new_n", "change", "low", "high", "verdict", "gates", "reason",
}

// compareCSV has a row for each comparison, and then one without figures for
// whatever was planned, not measured, or failed.
func compareCSV(w io.Writer, res *result.Compare) error {
	rows := [][]string{compareColumns}
	for _, c := range res.Comparisons {
		rows = append(rows, append(csvID(c.ID), csvText(c.Unit),
			csvNumber(&c.Old.Center), csvNumber(&c.New.Center), strconv.Itoa(c.Old.N), strconv.Itoa(c.New.N),
			csvNumber(c.Change), csvNumber(c.Low), csvNumber(c.High),
			string(c.Verdict), strconv.FormatBool(c.Gates), csvText(c.Reason)))
	}
	bare := func(id result.ID, reason string) {
		row := make([]string, len(compareColumns))
		copy(row, csvID(id))
		row[len(row)-1] = csvText(reason)
		rows = append(rows, row)
	}
	for _, id := range res.Planned {
		bare(id, "planned")
	}
	for _, u := range res.Unmeasured {
		bare(u.ID, string(u.Reason))
	}
	for _, f := range res.Failures {
		bare(result.ID{Package: f.Package, Benchmark: f.Benchmark}, "failed")
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func csvID(id result.ID) []string {
	procs := ""
	if id.Procs > 0 {
		procs = strconv.Itoa(id.Procs)
	}
	return []string{csvText(id.Package), csvText(id.Benchmark), procs}
}

func csvNumber(x *float64) string {
	if x == nil {
		return ""
	}
	return strconv.FormatFloat(*x, 'g', 8, 64)
}
