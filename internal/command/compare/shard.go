package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
)

// shardTerms say what code a shard measures, so that merging can check that all had the same.
func shardTerms(s *sides, subjects []Subject, redactor store.Redactor) map[string]string {
	terms := map[string]string{}
	for _, side := range sampler.Sides {
		code := s.revisions[side].Commit
		if code == "" {
			code = fmt.Sprintf("a working tree with checksum %.4x", s.builders[side].Tree.SourceDigest())
		}
		terms[side.Label()] = strings.Join(append([]string{code}, redactor.Args(s.builders[side].Env)...), " ")
	}
	for _, subject := range subjects {
		terms["the "+string(subject.kind())+" "+redactor.Name(subject.Name)] = strings.Join(redactor.Args(subject.Flags), " ")
	}
	return terms
}

// Merge joins the results of shards. Each has kept its false alarms to its
// share of the suite's, so their verdicts stand as they are.
func Merge(header result.Header, shards []*result.Compare) *result.Compare {
	merged := &result.Compare{
		Header: header, Old: shards[0].Old, New: shards[0].New, Strict: shards[0].Strict,
		Comparisons: []result.Comparison{}, Unmeasured: []result.Unmeasured{},
	}
	for _, s := range shards {
		merged.Comparisons, merged.Onsets = append(merged.Comparisons, s.Comparisons...), append(merged.Onsets, s.Onsets...)
		for _, u := range s.Unmeasured {
			if !slices.Contains(merged.Unmeasured, u) {
				merged.Unmeasured = append(merged.Unmeasured, u)
			}
		}
	}
	merged.Reach = mergeReach(shards)
	slices.SortStableFunc(merged.Comparisons, func(a, b result.Comparison) int {
		return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Benchmark, b.Benchmark))
	})
	// A shard passes with nothing judged, in the hope that another has judged something.
	failUnjudged(merged)
	return merged
}

// mergeReach counts a function as not run only if no shard saw it run.
func mergeReach(shards []*result.Compare) *result.Reach {
	if slices.ContainsFunc(shards, func(s *result.Compare) bool { return s.Reach == nil }) {
		return nil
	}
	merged := &result.Reach{Selected: []result.Selection{}, NotRun: []result.Function{}}
	if len(shards) == shards[0].Shard.Count {
		merged.NotRun = append(merged.NotRun, shards[0].Reach.NotRun...)
	}
	for _, s := range shards {
		merged.Selected = append(merged.Selected, s.Reach.Selected...)
		merged.Seconds = max(merged.Seconds, s.Reach.Seconds)
		ranThere := func(f result.Function) bool { return !slices.Contains(s.Reach.NotRun, f) }
		merged.NotRun = slices.DeleteFunc(merged.NotRun, ranThere)
	}
	return merged
}
