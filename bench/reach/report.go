package main

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"text/tabwriter"

	"github.com/contend/contend/bench/internal/measure"
	"github.com/contend/contend/internal/measure/stats"
	"github.com/contend/contend/internal/run/result"
)

const everyRepository = "(all)"

// saved reads the results of a kind of study, by repository.
func saved[T any](kind string) (map[string][]T, error) {
	paths, err := filepath.Glob(filepath.Join(*out, kind, "*", "*.json"))
	all := map[string][]T{}
	for _, path := range paths {
		value, err := measure.Load[T](path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		for _, name := range []string{filepath.Base(filepath.Dir(path)), everyRepository} {
			all[name] = append(all[name], value)
		}
	}
	return all, err
}

func report(w io.Writer) error {
	trials, err := saved[trial]("mutations")
	if err != nil {
		return err
	}
	commits, err := saved[result.Compare]("commits")
	if err != nil {
		return err
	}
	rows := []string{"MUTATIONS\tOF\tN\tREACHED\tMISSED\tUNREACHED LEFT OUT\tWHERE SOME ARE REACHED\tMEDIAN DECIDING"}
	for _, name := range slices.Sorted(maps.Keys(trials)) {
		rows = append(rows, name+"\tcode\t"+mutationCells(trials[name], false))
		rows = append(rows, name+"\tdata\t"+mutationCells(trials[name], true))
	}
	for _, t := range trials[everyRepository] {
		if len(t.Missed) > 0 && !t.Broke {
			rows = append(rows, fmt.Sprintf("missed for %s: %v", t.Name, t.Missed))
		}
	}
	rows = append(rows, "", "COMMITS\tN\tMEDIAN TIME\tLEFT OUT\tNO INCONCLUSIVE ROW\tOF THOSE THAT MEASURE")
	for _, name := range slices.Sorted(maps.Keys(commits)) {
		rows = append(rows, name+"\t"+commitCells(commits[name]))
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(table, row) // Flush reports it
	}
	return table.Flush()
}

// A share is a part of a whole.
type share struct{ part, whole int }

func (s *share) add(part, whole int) { s.part, s.whole = s.part+part, s.whole+whole }

func (s share) String() string {
	return fmt.Sprintf("%.1f%% of %d", 100*float64(s.part)/float64(max(s.whole, 1)), s.whole)
}

func mutationCells(trials []trial, ofData bool) string {
	var reached, missed int
	var leftOut, besideReached share
	var seconds []float64
	for _, t := range trials {
		if t.Broke || t.IsDatum != ofData {
			continue
		}
		reached, missed, seconds = reached+t.Reached, missed+len(t.Missed), append(seconds, t.Seconds)
		leftOut.add(t.Unreached-len(t.Needless), t.Unreached)
		if t.Reached > 0 {
			besideReached.add(t.Unreached-len(t.Needless), t.Unreached)
		}
	}
	if len(seconds) == 0 {
		return "0\t\t\t\t\t"
	}
	return fmt.Sprintf("%d\t%d\t%d\t%v\t%v\t%.1f s",
		len(seconds), reached, missed, leftOut, besideReached, stats.Median(seconds))
}

func commitCells(results []result.Compare) string {
	var leftOut, settled, settledOfMeasuring share
	var seconds []float64
	for _, res := range results {
		seconds = append(seconds, res.Seconds)
		// An identical package is listed by its functions, so its sub-benchmarks go uncounted.
		for _, u := range res.Unmeasured {
			if u.Reason == result.Identical || u.Reason == result.Unaffected {
				leftOut.add(1, 1)
			}
		}
		if res.Reach != nil {
			leftOut.add(0, len(res.Reach.Selected))
		}
		open := slices.ContainsFunc(res.Comparisons, func(c result.Comparison) bool {
			return c.Verdict == result.Inconclusive
		})
		one := 1
		if open || res.Has(result.OutOfTime) || len(res.Failures) > 0 {
			one = 0
		}
		settled.add(one, 1)
		if len(res.Comparisons) > 0 {
			settledOfMeasuring.add(one, 1)
		}
	}
	return fmt.Sprintf("%d\t%.1f s\t%v\t%v\t%v",
		len(results), stats.Median(seconds), leftOut, settled, settledOfMeasuring)
}
