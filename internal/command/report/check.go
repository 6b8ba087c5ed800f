package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/contend/contend/internal/measure/benchname"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
)

// ownFlags may differ between shards: they suit a machine, or give a retry more time.
var ownFlags = []string{
	"shard", "out", "format", "all", "benchmem", "budget", "total", "pin", "threads", "no-explain", "cacert",
	"cert", "key", "start-at", "pprof", "metrics", "store",
}

func folderOf(r *store.Record) string       { return r.Header().Folder }
func shardOf(r *store.Record) *result.Shard { return r.Header().Shard }

func termsOf(r *store.Record) map[string]string {
	terms := map[string]string{"the command": r.Command, "the number of shards": fmt.Sprint(shardOf(r).Count)}
	maps.Copy(terms, shardOf(r).Terms)
	for name, value := range r.Flags {
		// To compare, a timeout only bounds the wait. To load, it decides what counts as an error.
		if !slices.Contains(ownFlags, name) && (name != "timeout" || r.Load != nil) {
			terms["--"+name] = value
		}
	}
	return terms
}

func checkOneJob(records []*store.Record) error {
	type statement struct {
		value string
		by    *store.Record
	}
	agreed := map[string]statement{}
	for _, r := range records {
		s := shardOf(r)
		switch {
		case s == nil:
			return fmt.Errorf("%s is no shard; only runs made with --shard can be merged, so report it alone",
				folderOf(r))
		case s.Index < 1 || s.Index > s.Count || s.Count > result.MaxShards:
			return fmt.Errorf("%s is damaged: there is no %v", folderOf(r), s)
		}
		terms := termsOf(r)
		for _, name := range append([]string{"the command"}, slices.Sorted(maps.Keys(terms))...) {
			if first, stated := agreed[name]; !stated {
				agreed[name] = statement{terms[name], r}
			} else if first.value != terms[name] {
				return fmt.Errorf("%v in %s is mismatched with %v in %s: it has %q for %s, not %q",
					s, folderOf(r), shardOf(first.by), folderOf(first.by), terms[name], name, first.value)
			}
		}
	}
	return nil
}

func finished(r *store.Record) bool {
	return !r.Header().Incomplete && len(r.Header().Failures) == 0
}

// oneOfEach sorts the shards. It lets a retry that finished stand for earlier
// attempts that did not, but never chooses between two results.
func oneOfEach(records []*store.Record) (kept []*store.Record, warnings []string, err error) {
	byIndex := map[int][]*store.Record{}
	for _, r := range records {
		byIndex[shardOf(r).Index] = append(byIndex[shardOf(r).Index], r)
	}
	for _, index := range slices.Sorted(maps.Keys(byIndex)) {
		done := slices.DeleteFunc(slices.Clone(byIndex[index]), func(r *store.Record) bool { return !finished(r) })
		attempts := append(slices.DeleteFunc(byIndex[index], finished), done...)
		last := attempts[len(attempts)-1]
		for _, other := range attempts[:len(attempts)-1] {
			if finished(other) || !finished(last) {
				return nil, nil, fmt.Errorf("%v is doubled: it is in both %s and %s; leave one out",
					shardOf(last), folderOf(other), folderOf(last))
			}
			warnings = append(warnings, fmt.Sprintf("%v did not finish in %s, so its retry in %s was used",
				shardOf(last), folderOf(other), folderOf(last)))
		}
		kept = append(kept, last)
	}
	return kept, warnings, nil
}

func missingShards(records []*store.Record) string {
	count := shardOf(records[0]).Count
	var missing []string
	for index := 1; index <= count; index++ {
		if !slices.ContainsFunc(records, func(r *store.Record) bool { return shardOf(r).Index == index }) {
			missing = append(missing, fmt.Sprintf("%d/%d", index, count))
		}
	}
	switch len(missing) {
	case 0:
		return ""
	case 1:
		return "shard " + missing[0] + " is missing"
	}
	return "shards " + benchname.Some(missing) + " are missing"
}
