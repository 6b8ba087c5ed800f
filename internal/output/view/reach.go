package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/contend/contend/internal/output/doc"
	"github.com/contend/contend/internal/run/result"
)

// fewFunctions are named in a line, unless all are asked for.
const fewFunctions = 3

func firstFunctions(names []string, all bool) string {
	if all || len(names) <= fewFunctions+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:fewFunctions], ", "), len(names)-fewFunctions)
}

// notRun keeps a result from being taken to cover code that no benchmark runs. A shard knows only its own.
func notRun(res *result.Compare) string {
	switch {
	case res.Reach == nil || res.Shard != nil:
		return ""
	case slices.ContainsFunc(res.Comparisons, func(c result.Comparison) bool { return c.Kind != "" }):
		return "" // a service or a program may have run it
	case len(res.Reach.NotRun) > 0:
		names := each(res.Reach.NotRun, func(f result.Function) string { return f.Name })
		return "Changed, but run by none of these benchmarks: " + firstFunctions(names, false) + "."
	case len(res.Reach.Selected) > 0 || res.Has(result.New) || res.Has(result.Removed):
		return ""
	case res.Has(result.Unaffected) && res.Outcome() == result.Passed:
		return "None of these benchmarks runs the change, so its speed is unknown."
	}
	return ""
}

// planned names a benchmark that would run, and says why.
func (v *view) planned(id result.ID, reach *result.Reach) string {
	if reach == nil {
		return name(id)
	}
	at := slices.IndexFunc(reach.Selected, func(s result.Selection) bool { return s.ID == id })
	if at < 0 {
		return name(id)
	}
	s := reach.Selected[at]
	if len(s.Functions) == 0 {
		return name(id) + ": " + s.Reason
	}
	return name(id) + ": runs " + firstFunctions(s.Functions, v.All)
}

// leftOut lists what was not measured. The answer counts what is unaffected, which is most of a large suite.
func (v *view) leftOut(res *result.Compare) {
	if !v.All && v.Medium != Page {
		others := slices.DeleteFunc(slices.Clone(res.Unmeasured), result.Unmeasured.IsUnaffected)
		v.unmeasured("Not measured", others, res.Listed)
		return
	}
	v.unmeasured("Not measured", res.Unmeasured, true)
	if res.Reach != nil && res.Shard == nil {
		v.Append("Changed, but not run", doc.List(each(res.Reach.NotRun, func(f result.Function) string {
			return fmt.Sprintf("%s, %s:%d", f.Name, f.File, f.Line)
		})))
	}
}
