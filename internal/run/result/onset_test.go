package result_test

import (
	"testing"

	"github.com/contend/contend/internal/run/result"
)

func TestAnOnsetIsSureOnlyIfTheLoadsDiffer(t *testing.T) {
	at := func(connections int, verdict result.Verdict, change, margin float64) result.Comparison {
		return result.Comparison{
			ID: result.ID{Benchmark: "api", Connections: connections}, Unit: result.UnitRequestCPU, Verdict: verdict,
			Change: &change, Low: new(change - margin), High: new(change + margin),
		}
	}
	for name, c := range map[string]struct {
		below, above result.Comparison
		alike        bool
	}{
		"far apart":                    {at(2, result.Same, 0, 0.03), at(32, result.Worse, 0.5, 0.1), false},
		"a fall, far apart":            {at(2, result.Same, 0, 0.03), at(32, result.Worse, -0.5, 0.1), false},
		"either side of the threshold": {at(2, result.Same, 0.028, 0.01), at(32, result.Worse, 0.032, 0.01), true},
		"within their doubt":           {at(2, result.Same, 0.01, 0.022), at(32, result.Worse, 0.037, 0.033), true},
		"undecided below":              {at(2, result.Inconclusive, 0.03, 0.2), at(32, result.Worse, 0.04, 0.01), false},
	} {
		onsets := result.Onsets([]result.Comparison{c.below, c.above})
		if len(onsets) != 1 || onsets[0].Connections != 32 || onsets[0].BelowVerdict != c.below.Verdict ||
			onsets[0].BelowAlike != c.alike {
			t.Errorf("%s: got %+v", name, onsets)
		}
	}
}
