package compare

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/contend/contend/internal/measure/benchname"
	"github.com/contend/contend/internal/measure/judge"
	"github.com/contend/contend/internal/run/journal"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/source/lineage"
	"github.com/contend/contend/internal/subject/gobench"
)

// Between compares any two commits on the same options, for bisect and history. It is a lineage.Comparer.
type Between struct {
	opts Options

	// Catalog fills these in.
	chosen   selection
	subjects map[*lineage.Entry]Subject
	folders  map[*lineage.Inputs]string // the pattern for each package
}

// NewBetween takes options whose Args are only packages.
func NewBetween(opts Options) *Between {
	return &Between{opts: opts, subjects: map[*lineage.Entry]Subject{}, folders: map[*lineage.Inputs]string{}}
}

// Compare runs one comparison, which is not kept among the saved runs.
func (b *Between) Compare(ctx context.Context, req lineage.Request) (map[*lineage.Entry]lineage.Outcome, error) {
	b.opts.Seed++ // no two comparisons share their layouts
	res, err := Run(ctx, b.optionsFor(req))
	entries := lineage.EntriesOf(req.Wanted)
	_, tooShort := errors.AsType[builtNothingError](err)
	outcomes := map[*lineage.Entry]lineage.Outcome{}
	switch {
	case err == nil:
		for _, e := range entries {
			outcomes[e] = outcomeOf(res, e, entries)
		}
	case ctx.Err() != nil || tooShort:
		for _, e := range entries {
			outcomes[e] = lineage.Outcome{CutShort: true}
		}
	case !errors.Is(err, gobench.ErrNoPackage):
		return nil, err
	case slices.ContainsFunc(entries, func(e *lineage.Entry) bool { return e.Inputs != entries[0].Inputs }):
		return b.compareEachPackage(ctx, req) // one that neither commit has must not stop the others
	}
	return outcomes, nil
}

func (b *Between) compareEachPackage(ctx context.Context, req lineage.Request) (map[*lineage.Entry]lineage.Outcome, error) {
	first := req.Wanted[0].Entry.Inputs
	var halves [2]lineage.Request
	for i, isFirst := range []bool{true, false} {
		halves[i] = req
		halves[i].Wanted = slices.DeleteFunc(slices.Clone(req.Wanted), func(w lineage.Wanted) bool {
			return (w.Entry.Inputs == first) != isFirst
		})
	}
	outcomes, err := b.Compare(ctx, halves[0])
	if err != nil {
		return nil, err
	}
	rest, err := b.Compare(ctx, halves[1])
	maps.Copy(outcomes, rest)
	return outcomes, err
}

func (b *Between) optionsFor(req lineage.Request) Options {
	opts := b.opts
	opts.Args, opts.Subjects = []string{req.Old + ".." + req.New}, nil
	opts.BenchFrom, opts.Total, opts.NoExplain = req.Tests, req.Total, !req.Explain
	opts.glance, opts.Warnings = req.Manner == journal.Glance, nil
	opts.Destination = store.Destination{Store: opts.Store, Out: req.Folder, Record: opts.Record, Unlisted: true}
	opts.Progress = func(e result.Event) { req.Progress(e.Doing) }
	if req.Tests != "" {
		opts.RerunFlags = append(slices.Clip(opts.RerunFlags), "--bench-from="+req.Tests[:12])
	}
	opts.Policy.Benchmarks = slices.Clip(opts.Policy.Benchmarks)

	var patterns []string
	for _, w := range req.Wanted {
		if subject, ok := b.subjects[w.Entry]; ok {
			opts.addSubject(subject, w)
			continue
		}
		if folder := b.folders[w.Entry.Inputs]; !slices.Contains(opts.Args, folder) {
			opts.Args = append(opts.Args, folder)
		}
		if w.RareCosts {
			opts.rareCosts = append(opts.rareCosts, w.ID)
		}
		pattern := patternFor(w)
		patterns = append(patterns, pattern)
		if match, err := benchname.Parse(pattern); w.Margin > 0 && err == nil {
			opts.Policy.Benchmarks = append(opts.Policy.Benchmarks, judge.BenchmarkOverride{Match: match, Threshold: &w.Margin})
		}
	}
	opts.Bench, opts.AlsoBenchmarks = strings.Join(patterns, "|"), len(patterns) > 0
	return opts
}

func (o Options) glancesAt(id result.ID) bool {
	return o.glance && !slices.ContainsFunc(o.rareCosts, func(outer result.ID) bool { return lineage.Covers(outer, id) })
}

func (o *Options) addSubject(subject Subject, w lineage.Wanted) {
	if !slices.ContainsFunc(o.Subjects, func(s Subject) bool { return s.Name == subject.Name }) {
		subject.Asked = true
		o.Subjects = append(o.Subjects, subject)
	}
	o.Policy.Threshold = max(o.Policy.Threshold, w.Margin)
}

// patternFor falls back on the whole function for a name that no longer selects, since a credential was taken out.
func patternFor(w lineage.Wanted) string {
	if w.IsWhole() || store.IsRedacted(w.ID.Benchmark) || w.ID.Benchmark == w.Entry.Benchmark {
		return w.Entry.Pattern
	}
	return benchname.Exact(w.ID.Benchmark)
}
