package lineage

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/contend/contend/internal/measure/benchname"
	"github.com/contend/contend/internal/measure/search"
	"github.com/contend/contend/internal/run/result"
)

// describe traces and explains the steps of the main line, as far as time allows, and states all that is known.
func (r *run) describe(ctx context.Context, w *walk) (*Findings, error) {
	steps, err := w.locate(ctx)
	err = errors.Join(err, r.explain(ctx, steps))

	f := &Findings{Search: result.NewSearch(result.NewHeader(r.Record.Command))}
	f.Incomplete, f.Shard = ctx.Err() != nil || r.failed, r.Shard
	f.Old = result.Side{Label: w.ends[0].Label, Commit: w.ends[0].Commit}
	f.New = result.Side{Label: w.ends[1].Label, Commit: w.ends[1].Commit}
	f.Strict, f.Length, f.Compared, f.Reused = r.Strict, w.last(), r.compared, len(r.reused)
	for _, c := range w.commits {
		f.Commits = append(f.Commits, result.Commit{Commit: c.ID, Subject: c.Subject, Tag: w.tags[c.ID]})
	}
	for _, e := range w.entries {
		if pair, due := w.surveyDue(e); due {
			u := w.stretch(cost{ID: e.ID}, pair)
			u.Reason = result.OutOfTime
			f.Unsettled = append(f.Unsettled, u)
		}
	}
	skipped, diffs := map[int]bool{}, map[[2]string]result.Diff{}
	for _, t := range w.allTracks() {
		w.noteGaps(f, t)
		for commit := range t.Broken {
			skipped[commit] = skipped[commit] || t.problemAt(commit) != ""
		}
		if _, covered := t.Covered(); !covered {
			continue
		}
		course := w.course(t)
		for _, s := range steps {
			if s.track.cost == t.cost {
				stated, stateErr := s.state(ctx, diffs)
				course.Steps, err = append(course.Steps, stated), cmp.Or(err, stateErr)
			}
		}
		f.Courses = append(f.Courses, course)
	}
	for _, commit := range slices.Sorted(maps.Keys(skipped)) {
		if skipped[commit] {
			f.Skipped = append(f.Skipped, f.Commits[commit])
		}
	}
	w.judgeEvidence(f)
	return f, err
}

func (w *walk) stretch(c cost, p search.Pair) result.Stretch {
	return result.Stretch{ID: c.ID, Unit: c.unit, From: w.commits[p.From].ID, To: w.commits[p.To].ID, Commits: p.To - p.From}
}

func (w *walk) measuredStretch(t *track, s search.Stretch) result.Stretch {
	stated := w.stretch(t.cost, s.Pair)
	before, _ := t.valueAt(s.From)
	ratio, low, high := t.ratios(before, s.Estimate)
	stated.Span = result.Span{Change: result.Number(ratio - 1), Low: result.Number(low - 1), High: result.Number(high - 1)}
	return stated
}

// noteGaps says what a track leaves open, and why.
func (w *walk) noteGaps(f *Findings, t *track) {
	reason := result.Noisy
	if t.wantsNext {
		reason = result.OutOfTime
	}
	before := len(f.Unsettled)
	leave := func(u result.Stretch, reason result.Reason, detail string) {
		u.Reason, u.Detail = reason, w.log.Output(detail)
		f.Unsettled = append(f.Unsettled, u)
	}
	whole := search.Pair{To: w.last()}
	covered, begun := t.Covered()
	if !begun {
		covered = search.Pair{From: w.last(), To: w.last()}
	}
	ends := t.Ends()
	isWorse := ends >= 0 && t.Seen[ends].Verdict == result.Worse
	if w.points > 0 || isWorse {
		for _, s := range t.Unsettled() {
			leave(w.measuredStretch(t, s), reason, "")
		}
	}
	unexplained := w.points == 0 && isWorse && len(t.Steps())+len(t.Creeps()) == 0
	if len(f.Unsettled) == before && (unexplained || t.wantsNext) {
		leave(w.stretch(t.cost, whole), reason, "")
	}
	if t.wantsNext {
		return
	}
	for i, p := range []search.Pair{{To: covered.From}, {From: covered.To, To: w.last()}} {
		end := i * w.last()
		problem := t.problemAt(end)
		switch {
		case p.From == p.To || !t.leads(w):
		case problem != "":
			leave(w.stretch(cost{ID: t.ID}, p), result.Broken, problem)
		case t.Broken[end]:
			leave(w.stretch(cost{ID: t.ID}, p), result.Absent, "")
		default:
			leave(w.stretch(cost{ID: t.ID}, p), result.Noisy, t.whyUnjudged())
		}
	}
}

// leads reports whether the track is its benchmark's first, and so speaks for what all units share.
func (t *track) leads(w *walk) bool {
	tracks := w.tracks[t.entry]
	return tracks[slices.IndexFunc(tracks, func(other *track) bool { return other.ID == t.ID })] == t
}

func (t *track) whyUnjudged() string {
	for _, s := range t.sightings {
		if s.row.Problem != "" {
			return s.row.Problem
		}
	}
	return "there were too few samples for an interval; raise --budget"
}

// judgeEvidence fails a run that has nothing to go on, and a bisect whose last commit is broken.
func (w *walk) judgeEvidence(f *Findings) {
	var edited []string
	fail := func(message string) {
		if failure := (result.Failure{Side: result.SideNew, Message: message}); !slices.Contains(f.Failures, failure) {
			f.Failures = append(f.Failures, failure)
		}
	}
	for _, t := range w.allTracks() {
		_, covered := t.Covered()
		if problem := t.problemAt(w.last()); problem != "" && (len(f.Courses) == 0 || w.points == 0 && !t.Broken[0]) {
			fail(problem)
		}
		if covered && t.entry.Source != "" && !slices.Contains(edited, t.entry.Benchmark) {
			edited = append(edited, t.entry.Benchmark)
		}
	}
	if len(edited) > 0 {
		w.log.Warn(benchname.Some(edited) + ": the benchmark was written, edited or removed within the range, " +
			"so every commit ran its latest source where that compiles")
	}
	// A shard may have nothing of its own.
	if len(f.Courses) == 0 && (w.Shard == nil || len(f.Unsettled) > 0) {
		f.FailUnjudged()
	}
}
