package compare

import (
	"cmp"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/contend/contend/internal/measure/benchname"
	"github.com/contend/contend/internal/run/journal"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/source/lineage"
)

// outcomeOf picks one entry's rows out of a result.
func outcomeOf(res *result.Compare, e *lineage.Entry, all []*lineage.Entry) (o lineage.Outcome) {
	// own gives an ID the entry's package, which may have had another import path at these commits.
	own := func(id result.ID) (result.ID, bool) {
		inPackage := e.Pattern == "" && id.Benchmark != "" || e.Pattern != "" && packageFor(id.Package, all) == e.Package
		id.Package, id.Benchmark = e.Package, cmp.Or(id.Benchmark, e.Benchmark)
		return id, inPackage && benchname.Within(id.Benchmark, e.Benchmark)
	}
	for _, c := range res.Comparisons {
		if id, ok := own(c.ID); ok {
			o.Rows = addComparison(o.Rows, id, c, res.Reach)
		}
	}
	measured := len(o.Rows)
	o.Rows = slices.DeleteFunc(o.Rows, func(row journal.Row) bool { return slices.ContainsFunc(row.Comparisons, wasCutShort) })
	o.CutShort = len(o.Rows) < measured
	// What is said of a whole package holds only for the functions that have no word of their own.
	for _, ofPackage := range []bool{false, true} {
		if ofPackage && (len(o.Rows) > 0 || o.CutShort) {
			break
		}
		for _, f := range res.Failures {
			id, ok := own(result.ID{Package: f.Package, Benchmark: f.Benchmark})
			if ok && f.Package != "" && (f.Benchmark == "") == ofPackage {
				o.Rows = append(o.Rows, journal.Row{ID: id, Broken: f.Side, Problem: atCommit(f.Message)})
			}
		}
		for _, u := range res.Unmeasured {
			switch id, ok := own(u.ID); {
			case !ok || !u.Asked() || (u.Benchmark == "") != ofPackage:
			case u.Reason == result.OutOfTime && !strings.HasPrefix(u.Detail, slowSetUp):
				o.CutShort = true
			default:
				o.Rows = append(o.Rows, rowOf(id, u, res.Warnings))
			}
		}
	}
	o.CutShort = o.CutShort || res.Incomplete && len(o.Rows) == 0
	return o
}

// packageFor finds the entries' name for a package, or for the pattern that selected it: by its folder, or else the outermost.
func packageFor(name string, entries []*lineage.Entry) string {
	fit := func(e *lineage.Entry) int {
		switch {
		case e.Pattern == "":
			return math.MinInt
		case e.Package == name:
			return math.MaxInt
		case strings.HasSuffix(name, "/"+path.Base(e.Inputs.Dir)):
			return len(e.Inputs.Dir)
		}
		return -len(e.Package)
	}
	return slices.MaxFunc(entries, func(a, b *lineage.Entry) int { return cmp.Compare(fit(a), fit(b)) }).Package
}

func addComparison(rows []journal.Row, id result.ID, c result.Comparison, reach *result.Reach) []journal.Row {
	at := slices.IndexFunc(rows, func(row journal.Row) bool { return row.ID == id })
	if at < 0 {
		at, rows = len(rows), append(rows, journal.Row{ID: id})
	}
	row := &rows[at]
	if reach != nil {
		if i := slices.IndexFunc(reach.Selected, func(s result.Selection) bool { return s.ID == c.ID }); i >= 0 {
			row.Functions = reach.Selected[i].Functions
		}
	}
	row.NeedsSiblings = row.NeedsSiblings || slices.Contains(c.Notes, afterSiblings)
	row.RareCosts = row.RareCosts || c.OnWhole && c.Verdict.IsChange() && c.Unit == result.UnitTime
	c.ID = id
	row.Comparisons = append(row.Comparisons, c)
	return rows
}

var onSide = regexp.MustCompile(`on (?:OLD|NEW) \(([0-9a-f]{7})[0-9a-f]+\)`)

// atCommit rewords a failure for a reader whose OLD and NEW are the ends of a range.
func atCommit(message string) string { return onSide.ReplaceAllString(message, "at $1") }

func wasCutShort(c result.Comparison) bool {
	return strings.HasSuffix(c.Reason, totalRanOut) || strings.HasSuffix(c.Reason, wasInterrupted)
}

func rowOf(id result.ID, u result.Unmeasured, warnings []string) journal.Row {
	row := journal.Row{ID: id}
	switch {
	case u.Reason == result.Identical || u.Reason == result.Unaffected:
		row.Unchanged = true
	case u.Reason == result.New:
		row.Broken = result.SideOld
	case u.Reason == result.Removed:
		row.Broken = result.SideNew
	case u.By == result.ByItself:
		row.Broken = u.Side // where it skips itself, it is as good as not there
	default:
		row.Broken, row.Problem = u.Side, id.Benchmark+": "+u.Detail
		// A failure that did not fail the run is told in a warning.
		isAbout := func(warning string) bool { return strings.HasPrefix(warning, cmp.Or(u.Benchmark, u.Package)+" ") }
		if at := slices.IndexFunc(warnings, isAbout); at >= 0 && u.By == result.ByBreakage {
			row.Problem = atCommit(warnings[at])
		}
	}
	return row
}
