// Package lineage follows benchmarks along a range of commits, for bisect and history.
//
// Each benchmark has a track for each of its units, and each track a search of its own (package search).
// A walk asks all searches what they want next, compares the most urgent pair of commits once for all
// that want it, and stores the outcome (package journal). It then looks inside the merges that made a
// step, and has what got worse explained.
//
// The package builds and measures nothing itself; a [Comparer] does.
package lineage

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/contend/contend/internal/run/journal"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/source/git"
)

// Options describe one run.
type Options struct {
	Dir   string // where the user stands
	Range string
	// Releases walks over tags instead of commits.
	Releases bool
	// Points is zero to find only what made the end of the range worse than its start. Otherwise each
	// benchmark is followed up and down, through about that many of the commits that touch it, or more.
	Points int

	Comparer      Comparer
	Budget, Total time.Duration
	// Threshold is for a benchmark whose own is not known yet.
	Threshold         float64
	Strict, NoExplain bool

	// Pairs is the folder of the journal; one in the destination's store if empty.
	Pairs string
	store.Destination
	// Warnings are carried into the result.
	Warnings []string
	Progress func(result.Event)
}

// Findings are all that a run learned.
type Findings struct {
	result.Search
	Commits []result.Commit
	Courses []Course
}

// A Course is what was learned of one benchmark in one unit.
type Course struct {
	result.Series
	// End is the verdict on the whole range. It is nil if there is none, or if that is Unaffected.
	End        *result.End
	Unaffected bool
}

// A run is what all walks of one invocation share.
type run struct {
	Options
	log      *store.Log
	repo     *git.Repo
	journal  *journal.Journal
	deadline time.Time

	compared int
	reused   map[time.Time]bool // the stored pairs that were of use, by when they were taken
	// unfit are the commits that a package's chosen tests did not compile against.
	unfit map[[2]string]bool
	// After the time is over, or a comparison could not be made or stored, nothing more is measured.
	outOfTime, failed bool
}

// Run makes the search, and saves the result that conclude makes of it. If ctx ends or the time is over, it has
// what was settled until then. An error beside a result says why the search stopped, or that it was not saved.
func Run[R interface{ Common() *result.Header }](
	ctx context.Context, opts Options, conclude func(*Findings, *store.Record) R,
) (res R, err error) {
	if err := opts.CheckFree(); err != nil {
		return res, err
	}
	header := result.NewHeader(opts.Record.Command)
	r := &run{
		Options: opts, deadline: time.Now().Add(opts.Total), reused: map[time.Time]bool{}, unfit: map[[2]string]bool{},
		log: store.NewLog(opts.Destination, &header, nil, opts.Progress),
	}
	defer r.log.Close()
	r.log.Warn(opts.Warnings...)
	main, err := r.prepare(ctx)
	if err != nil {
		return res, err
	}
	found, err := r.search(ctx, main)
	if found == nil {
		return res, err
	}
	found.Warnings, found.Failures = header.Warnings, r.log.Failures(found.Failures)
	res = conclude(found, &r.log.Record)
	_, folderErr := r.log.Folder()
	r.log.SetHeader(res.Common())
	return res, errors.Join(err, folderErr, r.log.Save())
}

// prepare finds the commits, the benchmarks, and what is stored of them.
func (r *run) prepare(ctx context.Context) (*walk, error) {
	var err error
	if r.repo, err = git.Open(ctx, r.Dir); errors.Is(err, git.ErrNoRepository) {
		return nil, fmt.Errorf("%w; run contend inside the one whose history you want", err)
	} else if err != nil {
		return nil, err
	}
	line, err := r.readRange(ctx)
	if err != nil {
		return nil, err
	}
	r.log.Report("finding the benchmarks", 0)
	brief, cancel := context.WithDeadline(ctx, r.deadline)
	defer cancel()
	catalog, err := r.Comparer.Catalog(brief, line.commits[0].ID, line.commits[line.last()].ID)
	if brief.Err() != nil {
		return nil, fmt.Errorf("--total %v ran out before anything was built; raise it", r.Total)
	} else if err != nil {
		return nil, err
	}
	r.log.Warn(catalog.Warnings...)
	r.log.CPUName, r.log.Record.Go = journal.Processor(ctx), catalog.Go
	catalog.Terms["machine"], catalog.Terms["go"] = journal.Machine(r.log.CPUName), catalog.Go
	if r.Pairs == "" {
		r.Pairs = filepath.Join(r.Store.Dir, "pairs")
	}
	if r.journal, err = journal.Open(r.Pairs, catalog.Terms); err != nil {
		return nil, err
	}
	return r.newWalk(ctx, line, r.deal(line, catalog.Entries))
}

// deal keeps this shard's benchmark functions. Shards never talk, so it depends only on the source.
func (r *run) deal(line *line, entries []*Entry) (own []*Entry) {
	if r.Shard == nil {
		return entries
	}
	var names []string
	for place, e := range entries {
		if names = append(names, e.key()); r.Shard.Has(place) {
			own = append(own, e)
		}
	}
	r.Shard.Terms = map[string]string{
		"the range":               line.commits[0].ID + ".." + line.commits[line.last()].ID,
		"the benchmark functions": fmt.Sprintf("%d with checksum %.8s", len(names), digest(strings.Join(names, "\n"))),
	}
	return own
}

func (r *run) search(ctx context.Context, main *walk) (*Findings, error) {
	err := main.survey(ctx)
	if err == nil && main.isEmpty() {
		return nil, r.Comparer.NoBenchmarks()
	}
	if err == nil {
		err = main.search(ctx)
	}
	// What was found is described even after an interrupt, which takes only a few calls of git.
	found, describeErr := r.describe(ctx, main)
	if r.compared+len(r.reused) == 0 && err != nil {
		return nil, err
	}
	return found, errors.Join(err, describeErr)
}

// stopped reports whether nothing more may be measured.
func (r *run) stopped(ctx context.Context) bool {
	const leastForPair = 500 * time.Millisecond
	r.outOfTime = r.outOfTime || time.Until(r.deadline) < leastForPair
	return r.outOfTime || r.failed || ctx.Err() != nil
}
