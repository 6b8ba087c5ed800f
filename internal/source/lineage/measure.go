package lineage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/contend/contend/internal/run/journal"
	"github.com/contend/contend/internal/run/result"
)

// compare has an order carried out, and files and stores what came of it.
func (w *walk) compare(ctx context.Context, o order) (err error) {
	defer func() { w.failed = err != nil }()
	outcomes, err := w.compareOnOneSource(ctx, o)
	if err != nil {
		return err
	}
	pair := &journal.Pair{
		Old: w.commits[o.From].Tree, New: w.commits[o.To].Tree, Apart: o.To - o.From,
		Taken: time.Now().UTC(), Manner: o.manner, Budget: w.Budget.Seconds(),
	}
	// Profiling that was cut short is tried again by the next run.
	const lastMoments = 3 * time.Second
	pair.Explained = o.explain && ctx.Err() == nil && time.Until(w.deadline) > lastMoments
	for _, e := range EntriesOf(o.wanted) {
		if part := w.partOf(e, o, outcomes[e]); len(part.Rows) > 0 || part.Listed != "" {
			pair.Parts = append(pair.Parts, part)
		}
		w.outOfTime = w.outOfTime || outcomes[e].CutShort && ctx.Err() == nil
	}
	if len(pair.Parts) == 0 {
		return nil
	}
	w.compared++
	w.file(o.Pair, pair)
	if lasting := lastingPart(*pair); len(lasting.Parts) > 0 {
		return w.journal.Add(lasting)
	}
	return nil
}

// partOf has a row for each benchmark that was asked for, unless time ran out, so that no search asks twice in vain.
func (w *walk) partOf(e *Entry, o order, outcome Outcome) journal.Part {
	part := journal.Part{Of: e.key(), Rows: outcome.Rows}
	if outcome.CutShort {
		return part
	}
	asked := []result.ID{}
	for _, wanted := range o.wanted {
		switch {
		case wanted.Entry != e:
		case wanted.IsWhole():
			part.Listed, asked = e.listing(), append(asked, w.knownOf(e)...)
		default:
			asked = append(asked, wanted.ID)
		}
	}
	for _, id := range asked {
		_, answered := record{Part: part}.rowFor(id)
		if !answered && !slices.ContainsFunc(part.Rows, func(row journal.Row) bool { return Covers(id, row.ID) }) {
			part.Rows = append(part.Rows, journal.Row{ID: id, Broken: result.SideBoth})
		}
	}
	return part
}

func (w *walk) knownOf(e *Entry) (ids []result.ID) {
	for _, c := range w.costsOf(e) {
		ids = append(ids, c.ID)
	}
	return ids
}

// compareOnOneSource runs the chosen test files on both commits. Where they do not compile, it leaves the choice to compare.
func (w *walk) compareOnOneSource(ctx context.Context, o order) (map[*Entry]Outcome, error) {
	sides := [2]string{w.commits[o.From].ID, w.commits[o.To].ID}
	isUnfit := func(wanted Wanted) bool {
		key := wanted.Entry.key()
		return w.unfit[[2]string{key, sides[0]}] || w.unfit[[2]string{key, sides[1]}]
	}
	if o.tests == "" || !slices.ContainsFunc(o.wanted, func(wanted Wanted) bool { return !isUnfit(wanted) }) {
		return w.request(ctx, o, "")
	}
	outcomes, err := w.request(ctx, o, o.tests)
	o.wanted = slices.DeleteFunc(slices.Clone(o.wanted), func(wanted Wanted) bool {
		rows := outcomes[wanted.Entry].Rows
		return len(rows) == 0 || slices.ContainsFunc(rows, func(row journal.Row) bool { return !row.Failed() })
	})
	if err != nil || len(o.wanted) == 0 {
		return outcomes, err
	}
	retried, err := w.request(ctx, o, "")
	for e, second := range retried {
		first := outcomes[e]
		if len(second.Rows) == 0 && !second.CutShort {
			// Neither commit has it, so the side that the chosen tests did not fit is from before its time.
			for i := range first.Rows {
				first.Rows[i].Problem = ""
			}
			continue
		}
		outcomes[e] = second
		if side := first.Rows[0].Broken; e.Source == "" {
			w.unfit[[2]string{e.key(), sides[0]}] = side != result.SideNew
			w.unfit[[2]string{e.key(), sides[1]}] = side != result.SideOld
		}
	}
	return outcomes, err
}

func (w *walk) request(ctx context.Context, o order, tests string) (map[*Entry]Outcome, error) {
	folder, err := w.log.Folder()
	if err != nil {
		return nil, err
	}
	req := Request{
		Old: w.commits[o.From].ID, New: w.commits[o.To].ID, Tests: tests,
		Wanted: o.wanted, Manner: o.manner, Explain: o.explain,
		Total: max(time.Until(w.deadline), time.Millisecond), Folder: filepath.Join(folder.Dir, "pair"),
	}
	req.Progress = func(doing string) {
		w.log.Report(fmt.Sprintf("pair %d, %.7s..%.7s: %s", w.compared+1, req.Old, req.New, doing), 0)
	}
	outcomes, err := w.Comparer.Compare(ctx, req)
	if err != nil {
		err = fmt.Errorf("comparing %.7s with %.7s: %w", req.Old, req.New, err)
	}
	return outcomes, errors.Join(err, os.RemoveAll(req.Folder))
}

var (
	compilerError = regexp.MustCompile(`\.go:\d+:\d+: `)
	aboutModules  = regexp.MustCompile(`\bmodule\b|go\.sum|://|\.h: `)
)

// lastingPart leaves out the failures that may be the machine's or the network's doing. The next run tries them again.
func lastingPart(pair journal.Pair) *journal.Pair {
	passing := func(row journal.Row) bool {
		return row.Problem != "" && (!compilerError.MatchString(row.Problem) || aboutModules.MatchString(row.Problem))
	}
	parts := pair.Parts
	pair.Parts = nil
	for _, part := range parts {
		if slices.ContainsFunc(part.Rows, passing) {
			part.Listed, part.Rows = "", slices.DeleteFunc(slices.Clone(part.Rows), passing)
		}
		if len(part.Rows) > 0 || part.Listed != "" {
			pair.Parts = append(pair.Parts, part)
		}
	}
	return &pair
}
