// Package history gives each benchmark's course over a range of commits or releases.
package history

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/source/lineage"
)

// DefaultPoints is how many commits are compared at least, in a range that has as many which touch the code.
const DefaultPoints = 16

// maxPoints keeps the fit of a course to a few seconds.
const maxPoints = 300

// Run follows the range. If ctx ends or the time is over, it returns what was settled until then.
func Run(ctx context.Context, opts lineage.Options) (*result.History, error) {
	if opts.Points < 1 || opts.Points > maxPoints {
		return nil, errors.New("--points takes a number from 1 to 300; for more, give a shorter range")
	}
	return lineage.Run(ctx, opts, func(found *lineage.Findings, record *store.Record) *result.History {
		res := result.NewHistory(found.Search)
		res.Releases, res.Commits = opts.Releases, found.Commits
		for _, c := range found.Courses {
			res.Series = append(res.Series, c.Series)
		}
		record.History = res
		return res
	})
}

// Merge joins the results of shards.
func Merge(header result.Header, shards []*result.History) *result.History {
	merged := result.NewHistory(result.NewSearch(header))
	for _, s := range shards {
		merged.Join(s.Search)
		merged.Series = append(merged.Series, s.Series...)
		// A shard that was killed has saved no commits.
		if len(s.Commits) > 0 {
			merged.Releases, merged.Commits = s.Releases, s.Commits
		}
	}
	slices.SortStableFunc(merged.Series, func(a, b result.Series) int {
		return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Benchmark, b.Benchmark))
	})
	if len(merged.Series) == 0 {
		merged.FailUnjudged()
	}
	return merged
}
