package main

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/contend/contend/bench/internal/measure"
	"github.com/contend/contend/internal/run/result"
)

func (s *study) report(w io.Writer) error {
	for _, c := range cases {
		files, _ := filepath.Glob(filepath.Join(s.dir, c.name+".*.json"))
		outcomes := make([]outcome, len(files))
		for i, file := range files {
			var err error
			if outcomes[i], err = measure.Load[outcome](file); err != nil {
				return fmt.Errorf("%s: %w", file, err)
			}
		}
		if len(outcomes) == 0 {
			continue
		}
		if _, err := io.WriteString(w, summary(c, outcomes)); err != nil {
			return err
		}
	}
	return nil
}

func summary(c change, outcomes []outcome) string {
	var right, settled int
	var seconds, cpu, peer []float64
	printed, tested := map[float64]int{}, map[float64]int{}
	for _, o := range outcomes {
		if c.right(o) {
			right++
		}
		if o.isSettled() {
			settled++
		}
		seconds = append(seconds, o.Seconds)
		if at := slices.IndexFunc(o.Comparisons, isCPU); at >= 0 {
			cpu = append(cpu, 100*result.Value(o.Comparisons[at].Change))
		}
		if len(o.Hyperfine) == 2 {
			asPrinted, byTest := o.peerSays()
			printed[asPrinted]++
			tested[byTest]++
			peer = append(peer, 100*(o.Hyperfine[1].Mean/o.Hyperfine[0].Mean-1))
		}
	}
	text := fmt.Sprintf("%s: right in %d of %d, settled in %d; seconds %s; change in CPU time, %%: %s\n",
		c.name, right, len(outcomes), settled, spread(seconds), spread(cpu))
	if len(peer) > 0 {
		text += fmt.Sprintf("  hyperfine: change, %%: %s; as printed %d slower, %d faster; by a t-test %d slower, %d faster\n",
			spread(peer), printed[1], printed[-1], tested[1], tested[-1])
	}
	return text
}

// spread writes the median, and the range.
func spread(values []float64) string {
	if len(values) == 0 {
		return "none"
	}
	slices.Sort(values)
	median := (values[len(values)/2] + values[(len(values)-1)/2]) / 2
	return fmt.Sprintf("%.1f [%.1f, %.1f]", median, values[0], values[len(values)-1])
}
