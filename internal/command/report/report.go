// Package report opens saved runs, and merges the shards of one job.
package report

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/contend/contend/internal/command/bisect"
	"github.com/contend/contend/internal/command/compare"
	"github.com/contend/contend/internal/command/history"
	"github.com/contend/contend/internal/command/load"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
)

// Open reads one run, or merges shards. A name may be a folder of shards, and
// none means the latest run. A missing shard is a failure in the result.
func Open(runs store.Store, names []string) (*store.Record, error) {
	if len(names) == 0 {
		names = []string{""}
	}
	var records []*store.Record
	for _, name := range names {
		for _, dir := range runsIn(name) {
			record, err := runs.Open(dir)
			if err != nil {
				return nil, err
			}
			records = append(records, record)
		}
	}
	if len(records) == 1 && records[0].Header().Shard == nil {
		return records[0], nil
	}
	if err := checkOneJob(records); err != nil {
		return nil, err
	}
	records, warnings, err := oneOfEach(records)
	if err != nil {
		return nil, err
	}
	return merge(records, joinHeaders(records, warnings))
}

// runsIn lists the runs in a folder that is no run itself.
func runsIn(name string) (dirs []string) {
	isRun := func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, store.RecordFile))
		return err == nil
	}
	if name != "" && !isRun(name) {
		entries, _ := os.ReadDir(name) // opening it says what is wrong
		for _, entry := range entries {
			if dir := filepath.Join(name, entry.Name()); isRun(dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	if len(dirs) == 0 {
		return []string{name}
	}
	return dirs
}

func merge(records []*store.Record, header result.Header) (_ *store.Record, err error) {
	merged := *records[0]
	var compares []*result.Compare
	var loads []*result.Load
	var bisects []*result.Bisect
	var histories []*result.History
	for _, r := range records {
		compares, loads = append(compares, r.Compare), append(loads, r.Load)
		bisects, histories = append(bisects, r.Bisect), append(histories, r.History)
	}
	switch {
	case !slices.Contains(compares, nil):
		merged.Compare = compare.Merge(header, compares)
	case !slices.Contains(loads, nil):
		merged.Load, err = load.Merge(header, loads)
	case !slices.Contains(bisects, nil):
		merged.Bisect = bisect.Merge(header, bisects)
	case !slices.Contains(histories, nil):
		merged.History = history.Merge(header, histories)
	default:
		err = errors.New(folderOf(records[0]) + " is damaged: only compare, bisect, history and load have shards")
	}
	return &merged, err
}

func joinHeaders(records []*store.Record, warnings []string) result.Header {
	joined := result.NewHeader(records[0].Command)
	joined.Warnings = append(joined.Warnings, warnings...)
	fail := func(message string) { joined.Failures = append(joined.Failures, result.Failure{Message: message}) }
	if missing := missingShards(records); missing != "" {
		fail(missing + ", so this is only a part of the job")
	}
	var seen []result.Failure
	for _, r := range records {
		h := r.Header()
		joined.Shards = append(joined.Shards, result.Shard{
			Index: h.Shard.Index, Count: h.Shard.Count, Host: h.Shard.Host, Folder: h.Folder,
		})
		joined.Seconds, joined.Incomplete = max(joined.Seconds, h.Seconds), joined.Incomplete || h.Incomplete
		if h.Incomplete {
			fail(fmt.Sprintf("%v in %s was cut short; run it again", h.Shard, h.Folder))
		}
		for _, warning := range h.Warnings {
			if !slices.Contains(joined.Warnings, warning) {
				joined.Warnings = append(joined.Warnings, warning)
			}
		}
		// A package that does not build fails on every shard that needs it.
		for _, f := range h.Failures {
			if !slices.Contains(seen, f) {
				seen = append(seen, f)
				headline, output, _ := strings.Cut(f.Message, "\n")
				f.Message = strings.TrimSpace(fmt.Sprintf("%s (%v)\n%s", headline, h.Shard, output))
				joined.Failures = append(joined.Failures, f)
			}
		}
	}
	return joined
}
