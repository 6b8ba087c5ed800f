// Package bisect names the commits that made the end of a range worse than its start.
package bisect

import (
	"cmp"
	"context"
	"slices"

	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/source/lineage"
)

// Run searches the range. If ctx ends or the time is over, it returns what was settled until then.
func Run(ctx context.Context, opts lineage.Options) (*result.Bisect, error) {
	opts.Points = 0
	return lineage.Run(ctx, opts, func(found *lineage.Findings, record *store.Record) *result.Bisect {
		record.Bisect = conclude(found)
		return record.Bisect
	})
}

func conclude(found *lineage.Findings) *result.Bisect {
	res := result.NewBisect(found.Search)
	var steps []result.CommitStep
	for _, c := range found.Courses {
		steps, res.Creeps = append(steps, c.Steps...), append(res.Creeps, c.Creeps...)
		if c.End != nil {
			res.Ends = append(res.Ends, *c.End)
		} else if c.Unaffected && !slices.Contains(res.Unaffected, c.ID) {
			res.Unaffected = append(res.Unaffected, c.ID)
		}
	}
	res.Culprits = culprits(steps)
	return res
}

// culprits has one step for each commit, which holds the others. The largest comes first.
func culprits(steps []result.CommitStep) []result.CommitStep {
	isExplained := func(s result.CommitStep) int { return min(len(s.Findings), 1) }
	slices.SortStableFunc(steps, func(a, b result.CommitStep) int {
		return cmp.Or(lineage.ByWeight(a.Comparison, b.Comparison), isExplained(b)-isExplained(a))
	})
	joined := []result.CommitStep{}
	for _, s := range steps {
		at := slices.IndexFunc(joined, func(c result.CommitStep) bool { return c.Base == s.Base && c.Last() == s.Last() })
		if at < 0 {
			joined = append(joined, s)
			continue
		}
		lead := &joined[at]
		lead.Others = slices.Concat(lead.Others, []result.Comparison{s.Comparison}, s.Others)
		// The findings of any benchmark are the commit's.
		if len(lead.Findings) == 0 && len(s.Findings) > 0 {
			lead.Findings, lead.Unexplained = s.Findings, ""
		}
	}
	return joined
}

// Merge joins the results of shards.
func Merge(header result.Header, shards []*result.Bisect) *result.Bisect {
	merged := result.NewBisect(result.NewSearch(header))
	var steps []result.CommitStep
	for _, s := range shards {
		merged.Join(s.Search)
		steps, merged.Creeps = append(steps, s.Culprits...), append(merged.Creeps, s.Creeps...)
		merged.Ends, merged.Unaffected = append(merged.Ends, s.Ends...), append(merged.Unaffected, s.Unaffected...)
	}
	merged.Culprits = culprits(steps)
	if len(merged.Ends)+len(merged.Unaffected) == 0 {
		merged.FailUnjudged()
	}
	return merged
}
