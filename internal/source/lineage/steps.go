package lineage

import (
	"cmp"
	"context"
	"errors"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/contend/contend/internal/run/journal"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/source/git"
)

// A step is a confirmed change in one cost, on the main line or within a merge.
type step struct {
	walk  *walk
	track *track
	sighting
	// change is on the track's scale.
	change float64
	merge  string // of the main line
	note   string
}

func (w *walk) steps() (all []step) {
	for _, t := range w.allTracks() {
		for _, s := range t.Steps() {
			all = append(all, step{walk: w, track: t, sighting: t.sightings[s.Observation], change: t.Seen[s.Observation].Change})
		}
	}
	return all
}

func (s step) isMerge() bool {
	return s.walk.tags == nil && s.To == s.From+1 && len(s.walk.commits[s.To].Parents) > 1
}

// byPair groups steps that are one commit's, in the order of their first.
func byPair(steps []step) (groups [][]step) {
	for _, s := range steps {
		at := slices.IndexFunc(groups, func(group []step) bool { return group[0].walk == s.walk && group[0].Pair == s.Pair })
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], s)
	}
	return groups
}

// locate returns the steps of a walk, with those of a merge traced to the commits that it brought in.
func (w *walk) locate(ctx context.Context) (located []step, err error) {
	for _, group := range byPair(w.steps()) {
		if group[0].isMerge() {
			var mergeErr error
			group, mergeErr = w.lookInside(ctx, group)
			err = errors.Join(err, mergeErr)
		}
		located = append(located, group...)
	}
	return located, err
}

// lookInside searches each branch of a merge. The merge stays a step for what their commits do not account for.
func (w *walk) lookInside(ctx context.Context, merged []step) (located []step, err error) {
	merge, base := w.commits[merged[0].To], w.commits[merged[0].From].ID
	var inner []step
	searched := false
	for _, parent := range slices.DeleteFunc(slices.Clone(merge.Parents), func(id string) bool { return id == base }) {
		branch, err := w.branchWalk(ctx, parent, base, merged)
		if branch != nil {
			searched = true
			err = branch.search(ctx)
			found, locateErr := branch.locate(ctx)
			inner, err = append(inner, found...), errors.Join(err, locateErr)
		}
		if err != nil {
			return merged, err
		}
	}
	if !searched && len(w.outer) > 0 {
		return nil, nil // the branch only took in what an outer line has
	}
	for _, s := range merged {
		var share float64
		for _, in := range inner {
			if in.track.cost == s.track.cost {
				in.merge, share = merge.ID, share+in.change/math.Abs(s.change)
				located = append(located, in)
			}
		}
		const most = 0.6
		switch {
		case share >= most:
			continue
		case w.stopped(ctx):
			s.note = "time ran out before the commits within this merge were searched"
		case share > 0:
			s.note = "the commits that are named within this merge made only a part of its change"
		default:
			s.note = "no commit within this merge made the change alone"
		}
		located = append(located, s)
	}
	return located, nil
}

// branchWalk is nil if the branch has no commit of its own.
func (w *walk) branchWalk(ctx context.Context, tip, base string, merged []step) (*walk, error) {
	ctx = context.WithoutCancel(ctx) // stored pairs may settle it without any time
	outer := append(slices.Clone(w.outer), base)
	commits, err := w.repo.Branch(ctx, tip, outer)
	if err != nil || len(commits) < 2 {
		return nil, err
	}
	var only []suspect
	var entries []*Entry
	for _, s := range merged {
		only = append(only, suspect{s.track.cost, s.track.entry, s.comparison.Verdict == result.Better})
		if !slices.Contains(entries, s.track.entry) {
			entries = append(entries, s.track.entry)
		}
	}
	branch, err := w.newWalk(ctx, &line{commits: commits, outer: outer}, entries)
	if err == nil {
		branch.only, branch.points = only, 0
	}
	return branch, err
}

// maxExplained benchmarks of one commit are profiled, if they run different parts of its change.
const maxExplained = 3

// explain has the largest steps for the worse profiled first.
func (r *run) explain(ctx context.Context, steps []step) error {
	steps = slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return s.comparison.Verdict != result.Worse })
	slices.SortStableFunc(steps, func(a, b step) int { return ByWeight(*a.comparison, *b.comparison) })
	for _, group := range byPair(steps) {
		var next order
		var chosen [][]string
		for _, s := range group {
			if len(chosen) == maxExplained || slices.ContainsFunc(chosen, func(f []string) bool { return slices.Equal(f, s.row.Functions) }) {
				continue
			}
			if chosen = append(chosen, s.row.Functions); s.profiled() == nil {
				next.join(order{Pair: s.Pair, manner: journal.Profile, tests: s.track.entry.Tests, explain: true}, s.track.wanted(0))
			}
		}
		if len(next.wanted) > 0 && !r.NoExplain && !r.stopped(ctx) {
			if err := group[0].walk.compare(ctx, next); err != nil {
				return err
			}
		}
	}
	return nil
}

// isLate reports that half of the time is gone.
func (r *run) isLate() bool { return time.Until(r.deadline) <= r.Total/2 }

// explainIfLate has the steps so far profiled.
// The cause of a culprit is worth more than the search for a lesser one.
func (w *walk) explainIfLate(ctx context.Context) error {
	if !w.isLate() {
		return nil
	}
	return w.explain(ctx, slices.DeleteFunc(w.steps(), step.isMerge))
}

// ByWeight puts first the comparison that speaks best for a commit: not of memory, and the largest.
func ByWeight(a, b result.Comparison) int {
	rank := func(c result.Comparison) int {
		return slices.Index([]string{result.UnitAllocs, result.UnitBytes}, c.Unit)
	}
	size := func(c result.Comparison) float64 {
		if c.Change == nil {
			return math.Inf(1)
		}
		return math.Abs(math.Log1p(*c.Change))
	}
	return cmp.Or(rank(a)-rank(b), cmp.Compare(size(b), size(a)))
}

// profiled is the step's comparison from a run that explained it, or nil.
func (s step) profiled() *result.Comparison {
	for _, r := range slices.Backward(s.walk.records[s.track.entry]) {
		if row, ok := r.rowFor(s.track.ID); ok && r.Pair == s.Pair && r.pair.Explained {
			return cmp.Or(inUnit(row, s.track.unit), &result.Comparison{})
		}
	}
	return nil
}

var rerunRange = regexp.MustCompile(`[0-9a-f]{12}\.\.[0-9a-f]{12}`)

// maxDiffFiles are listed for a step.
const maxDiffFiles = 10

// state describes a step. diffs keeps those that git has given.
func (s step) state(ctx context.Context, diffs map[[2]string]result.Diff) (result.CommitStep, error) {
	w := s.walk
	base, last := w.commits[s.From], w.commits[s.To]
	stated := result.CommitStep{
		Base: base.ID, Merge: s.merge, Tag: w.tags[last.ID], BaseTag: w.tags[base.ID],
		Comparison: *s.comparison, Functions: s.row.Functions,
	}
	if s.To == s.From+1 {
		stated.Commit, stated.Subject, stated.Author, stated.Date = last.ID, last.Subject, last.Author, last.Date
	} else {
		for _, c := range w.commits[s.From+1 : s.To+1] {
			stated.Candidates, stated.Subjects = append(stated.Candidates, c.ID), append(stated.Subjects, c.Subject)
		}
	}
	// A stored pair may have been measured under other names, before a rebase.
	stated.Rerun = rerunRange.ReplaceAllString(stated.Rerun, base.ID[:12]+".."+last.ID[:12])
	if s.note != "" {
		stated.Notes = append(slices.Clone(stated.Notes), s.note)
	}
	stated.Findings, stated.Unexplained = s.causes(ctx)

	key := [2]string{base.ID, last.ID}
	if _, known := diffs[key]; !known {
		files, err := w.repo.DiffStat(context.WithoutCancel(ctx), base.ID, last.ID)
		if err != nil {
			return stated, err
		}
		diffs[key] = sumUp(files)
	}
	stated.Diff = diffs[key]
	return stated, nil
}

func (s step) causes(ctx context.Context) (findings []result.Finding, unexplained string) {
	findings = []result.Finding{}
	switch profiled := s.profiled(); {
	case s.comparison.Verdict != result.Worse:
		return findings, ""
	case profiled != nil && profiled.Verdict == result.Worse:
		return append(findings, profiled.Findings...), profiled.Unexplained
	case profiled != nil:
		return findings, "it did not show again when it was to be profiled"
	case s.walk.NoExplain:
		return findings, ""
	case s.walk.stopped(ctx):
		return findings, "no time was left to profile it"
	}
	return findings, "only the benchmarks that the commit changed most are profiled"
}

func sumUp(files []git.FileChange) result.Diff {
	diff := result.Diff{Files: len(files), Largest: []result.FileDiff{}}
	slices.SortStableFunc(files, func(a, b git.FileChange) int { return b.Added + b.Deleted - a.Added - a.Deleted })
	for i, f := range files {
		diff.Added, diff.Deleted = diff.Added+f.Added, diff.Deleted+f.Deleted
		if i < maxDiffFiles {
			diff.Largest = append(diff.Largest, result.FileDiff(f))
		}
	}
	return diff
}
