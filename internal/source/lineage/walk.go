package lineage

import (
	"cmp"
	"context"
	"slices"

	"github.com/contend/contend/internal/measure/search"
	"github.com/contend/contend/internal/run/journal"
)

// maxEntries are compared at once. That bounds what a kill loses, and lets a short --total settle some of a large suite.
const maxEntries = 24

// A walk is the searches along one line.
type walk struct {
	*run
	*line
	entries []*Entry
	points  int
	// only is set within a merge, to the costs that it changed.
	only []suspect

	records map[*Entry][]record
	tracks  map[*Entry][]*track // those of an entry are dropped when there is news of it
	hints   []int
}

// A suspect is a cost that a merge changed.
type suspect struct {
	cost
	entry  *Entry
	gained bool
}

func (w *walk) looksForGain(c cost) bool {
	return slices.ContainsFunc(w.only, func(s suspect) bool { return s.cost == c && s.gained })
}

// newWalk starts from all stored pairs that lie on the line, whichever run took them.
func (r *run) newWalk(ctx context.Context, l *line, entries []*Entry) (w *walk, err error) {
	w = &walk{run: r, line: l, entries: entries, points: r.Points, records: map[*Entry][]record{}, tracks: map[*Entry][]*track{}}
	if l.tags != nil {
		w.points = l.last()
	}
	l.weights = map[*Inputs][]float64{}
	if l.changed, err = r.repo.ChangedFiles(ctx, l.commits); err != nil {
		return nil, err
	}
	var trees []string
	places := map[string][]int{} // a revert brings a tree back
	for i, c := range l.commits {
		trees, places[c.Tree] = append(trees, c.Tree), append(places[c.Tree], i)
	}
	stored, err := r.journal.Among(trees)
	if err != nil {
		return nil, err
	}
	for _, pair := range stored {
		if at, ok := placeOf(pair, places); ok && w.file(at, pair) {
			r.reused[pair.Taken] = true
		}
	}
	return w, nil
}

// placeOf finds a pair on the line. Where its trees occur more than once, it takes them as far apart as they were.
func placeOf(pair *journal.Pair, places map[string][]int) (best search.Pair, found bool) {
	misfit := func(p search.Pair) int { return max(p.To-p.From-pair.Apart, pair.Apart-(p.To-p.From)) }
	for _, from := range places[pair.Old] {
		for _, to := range places[pair.New] {
			if p := (search.Pair{From: from, To: to}); from < to && (!found || misfit(p) < misfit(best)) {
				best, found = p, true
			}
		}
	}
	return best, found
}

// file notes a pair's parts under their entries, and reports whether it has any of them.
func (w *walk) file(at search.Pair, pair *journal.Pair) (filed bool) {
	for _, part := range pair.Parts {
		if i := slices.IndexFunc(w.entries, func(e *Entry) bool { return e.key() == part.Of }); i >= 0 {
			e := w.entries[i]
			w.records[e], filed = append(w.records[e], record{at, part, pair}), true
			delete(w.tracks, e)
		}
	}
	return filed
}

// survey judges the ends of the range for all of each entry, which also shows its sub-benchmarks and units.
func (w *walk) survey(ctx context.Context) error {
	for !w.stopped(ctx) {
		var next order
		for _, e := range w.entries {
			if pair, due := w.surveyDue(e); due {
				next.join(order{Pair: pair, manner: journal.Verdict, tests: e.Tests}, Wanted{Entry: e, ID: e.ID})
			}
		}
		if len(next.wanted) == 0 {
			break
		}
		if err := w.compare(ctx, next); err != nil {
			return err
		}
	}
	return nil
}

// surveyDue lets a course go on from the end of an earlier run, whose new commits may well not reach the entry.
func (w *walk) surveyDue(e *Entry) (next search.Pair, due bool) {
	next.To = w.last()
	for _, r := range w.records[e] {
		switch {
		case r.Listed != e.listing() || r.pair.Manner != journal.Verdict || w.points == 0 && r.From > 0:
		case r.To == next.To:
			return next, false
		case w.points > 0 && !slices.ContainsFunc(r.Rows, journal.Row.Failed):
			next.From = max(next.From, r.To)
		}
	}
	return next, true
}

// isEmpty reports that the survey is done, and found no benchmark. A shard may have none of its own.
func (w *walk) isEmpty() bool {
	return w.Shard == nil && !slices.ContainsFunc(w.entries, func(e *Entry) bool {
		_, due := w.surveyDue(e)
		return due || len(w.benchmarksOf(e)) > 0
	})
}

// allTracks brings every search up to date.
func (w *walk) allTracks() (all []*track) {
	hints := len(w.hints)
	for _, e := range w.entries {
		if w.tracks[e] == nil {
			for _, c := range w.costsOf(e) {
				w.tracks[e] = append(w.tracks[e], w.newTrack(e, c))
			}
			w.takeHints(w.tracks[e])
		}
		all = append(all, w.tracks[e]...)
	}
	if len(w.hints) > hints {
		clear(w.tracks)
		return w.allTracks()
	}
	return all
}

func (w *walk) takeHints(tracks []*track) {
	for _, t := range tracks {
		for _, step := range t.Steps() {
			if !slices.Contains(w.hints, step.To) {
				w.hints = append(w.hints, step.To)
			}
		}
	}
}

// search compares the most urgent pair, for all tracks that want it, until none wants more.
func (w *walk) search(ctx context.Context) error {
	for !w.stopped(ctx) {
		if err := w.explainIfLate(ctx); err != nil || w.stopped(ctx) {
			return err
		}
		tracks := slices.DeleteFunc(w.allTracks(), func(t *track) bool { return !t.wantsNext })
		if len(tracks) == 0 {
			break
		}
		slices.SortStableFunc(tracks, func(a, b *track) int { return cmp.Compare(b.next.Urgency, a.next.Urgency) })
		var next order
		for _, t := range tracks {
			next.join(order{Pair: t.next.Pair, manner: t.manner(), tests: t.entry.Tests}, t.wanted(t.next.Margin))
		}
		// A likely culprit of one benchmark is profiled along with its verdict, which spares building it again.
		next.explain = !w.NoExplain && w.points == 0 && next.manner == journal.Verdict && len(next.wanted) == 1 &&
			next.To == next.From+1 && len(w.commits[next.To].Parents) == 1 && !w.looksForGain(tracks[0].cost)
		if err := w.compare(ctx, next); err != nil {
			return err
		}
	}
	return nil
}

// An order is a comparison that is being put together.
type order struct {
	search.Pair
	manner  journal.Manner
	tests   string
	explain bool
	wanted  []Wanted
}

// join adds a benchmark, if the comparison that it needs is this one. The first to join decides which that is.
func (o *order) join(need order, w Wanted) {
	if len(o.wanted) == 0 {
		*o = need
	}
	if o.Pair != need.Pair || o.manner != need.manner || o.tests != need.tests {
		return
	}
	same := slices.IndexFunc(o.wanted, func(other Wanted) bool { return other.Entry == w.Entry && other.ID == w.ID })
	if same >= 0 {
		o.wanted[same].Margin = min(o.wanted[same].Margin, w.Margin)
		o.wanted[same].RareCosts = o.wanted[same].RareCosts || w.RareCosts
	} else if entries := EntriesOf(o.wanted); len(entries) < maxEntries || slices.Contains(entries, w.Entry) {
		o.wanted = append(o.wanted, w)
	}
}

// EntriesOf lists each entry once.
func EntriesOf(wanted []Wanted) (entries []*Entry) {
	for _, w := range wanted {
		if !slices.Contains(entries, w.Entry) {
			entries = append(entries, w.Entry)
		}
	}
	return entries
}
