package judge_test

import (
	"math"
	"regexp"
	"slices"
	"testing"

	"github.com/contend/contend/internal/measure/benchname"
	"github.com/contend/contend/internal/measure/judge"
	"github.com/contend/contend/internal/measure/stats"
	"github.com/contend/contend/internal/run/result"
)

func TestVerdictFollowsTheContract(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, c := range []struct {
		unit              string
		threshold         float64
		change, low, high float64
		want              result.Verdict
	}{
		{"ns/op", 0.01, 0.05, 0.001, 0.1, result.Worse},
		{"ns/op", 0.01, -0.05, -0.1, -0.001, result.Better},
		{"ns/op", 0.01, 0.05, -0.001, 0.1, result.Inconclusive},
		{"ns/op", 0.01, 0.008, 0.002, 0.014, result.Same},
		{"ns/op", 0.01, 0.015, 0.011, 0.019, result.Worse},
		{"ns/op", 0.01, 0, -0.02, 0.02, result.Same},
		{"ns/op", 0.01, 0.008, 0.001, 0.03, result.Inconclusive},
		{"ns/op", 0.10, 0.05, 0.02, 0.08, result.Same},
		{"ns/op", 0.01, 2, nan, nan, result.Inconclusive},
		{"allocs/op", 0.01, 101.0/100 - 1, 101.0/100 - 1, 101.0/100 - 1, result.Same},
		{"allocs/op", 0.50, inf, inf, inf, result.Worse},
		{"MB/s", 0.01, 0.05, 0.01, 0.1, result.Better},
		{"req/s", 0.01, -0.05, -0.1, -0.01, result.Worse},
		{"p99-ns", 0.01, 0.05, 0.01, 0.1, result.Worse},
	} {
		rule := judge.DefaultRule(c.unit)
		rule.Threshold = c.threshold
		if got := rule.Verdict(judge.Interval{Change: c.change, Low: c.low, High: c.high}); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func steady(n int, before, after float64) []judge.Block {
	blocks := make([]judge.Block, n)
	for i := range blocks {
		blocks[i] = judge.NewBlock([]judge.Pair{{Old: before, New: after}})
	}
	return blocks
}

func TestTruncatedCounts(t *testing.T) {
	for name, c := range map[string]struct {
		unit          string
		before, after float64
		unrounded     *float64
		want          result.Verdict
		need          judge.Need
	}{
		"a step of one awaits a count":  {"allocs/op", 0, 1, nil, result.Inconclusive, judge.UnroundedCount},
		"a whole new allocation":        {"allocs/op", 0, 1, new(0.998), result.Worse, judge.Nothing},
		"0.999 to 1 is rounding":        {"allocs/op", 0, 1, new(0.001), result.Same, judge.Nothing},
		"0.5 to 1 is real":              {"allocs/op", 0, 1, new(0.5), result.Worse, judge.Nothing},
		"5 to 4.999 is rounding":        {"allocs/op", 5, 4, new(-0.001), result.Same, judge.Nothing},
		"a step of two needs no count":  {"allocs/op", 0, 2, nil, result.Worse, judge.Nothing},
		"one byte is within resolution": {"B/op", 7, 8, nil, result.Same, judge.Nothing},
		"bytes where there were none":   {"B/op", 0, 16, nil, result.Worse, judge.Nothing},
		"none to none":                  {"B/op", 0, 0, nil, result.Same, judge.Nothing},
		"all the way down":              {"B/op", 64, 0, nil, result.Better, judge.Nothing},
	} {
		ev := judge.Evidence{Short: steady(8, c.before, c.after), Long: steady(2, c.before, c.after), Unrounded: c.unrounded, Counted: 20_000}
		if got := judge.Assess(ev, judge.DefaultRule(c.unit), false); got.Verdict != c.want || got.Need != c.need {
			t.Errorf("%s: got %s needing %d, want %s needing %d", name, got.Verdict, got.Need, c.want, c.need)
		}
	}
}

func TestACountOverFewOperationsProvesLittle(t *testing.T) {
	// Nine allocations of the runtime's, spread over 239 operations.
	ev := judge.Evidence{Short: steady(8, 0, 1), Long: steady(2, 0, 1), Unrounded: new(9.0 / 239), Counted: 239}
	if got := judge.Assess(ev, judge.DefaultRule("allocs/op"), false); got.Verdict != result.Inconclusive {
		t.Errorf("got %s", got.Verdict)
	}
}

func TestLongSlicesOverruleShortOnes(t *testing.T) {
	for name, c := range map[string]struct {
		unit        string
		short, long []judge.Block
		want        result.Verdict
	}{
		"a rare cost":              {"ns/op", steady(8, 100, 100), steady(3, 100, 170), result.Worse},
		"a one-time cost":          {"ns/op", steady(8, 100, 108), steady(3, 100, 100), result.Same},
		"a cost moved to a flush":  {"ns/op", steady(8, 100, 50), steady(3, 100, 130), result.Worse},
		"set-up that allocates":    {"B/op", steady(8, 0, 30), steady(3, 0, 0), result.Same},
		"a rare large allocation":  {"B/op", steady(8, 0, 0), steady(3, 0, 40), result.Worse},
		"too few to settle a feud": {"ns/op", steady(8, 100, 100), steady(2, 100, 170), result.Inconclusive},
	} {
		got := judge.Assess(judge.Evidence{Short: c.short, Long: c.long}, judge.DefaultRule(c.unit), true)
		if got.Verdict != c.want || !got.OnLong {
			t.Errorf("%s: got %s (on long: %v), want %s", name, got.Verdict, got.OnLong, c.want)
		}
	}
}

func TestCentersAreMeasured(t *testing.T) {
	for name, c := range map[string]struct {
		long     []judge.Block
		old, new float64
	}{
		"in the series behind the verdict":   {steady(2, 100, 205), 110, 220},
		"in long runs, if those lie far off": {steady(2, 50, 103), 50, 103},
	} {
		got := judge.Assess(judge.Evidence{Short: steady(8, 110, 220), Long: c.long}, judge.DefaultRule("ns/op"), false)
		if math.Abs(got.Old-c.old) > 1e-9 || math.Abs(got.New-c.new) > 1e-9 || math.Abs(got.Change-1) > 1e-9 {
			t.Errorf("%s: got %v → %v, %+v", name, got.Old, got.New, got.Change)
		}
	}
}

func TestCentersDoNotBelieTheChange(t *testing.T) {
	ev := judge.Evidence{Short: steady(8, 200, 400), Long: steady(2, 100, 150)}
	if a := judge.Assess(ev, judge.DefaultRule("ns/op"), true); math.Abs(a.New/a.Old-1-a.Change) > 1e-9 {
		t.Errorf("%v → %v is shown as %+v", a.Old, a.New, a.Interval)
	}
}

func TestALargeGainIsMeasuredUntilItsSizeIsKnown(t *testing.T) {
	for after, want := range map[float64]judge.Need{20: judge.ShortBlock, 500: judge.Nothing} {
		scattered := slices.Concat(steady(4, 100, 0.85*after), steady(4, 100, 1.15*after))
		a := judge.Assess(judge.Evidence{Short: scattered, LongEnough: true}, judge.DefaultRule("ns/op"), false)
		if !a.Verdict.IsChange() || a.Need != want {
			t.Errorf("100 → %v: %s, and needs %v", after, a.Verdict, a.Need)
		}
	}
}

func TestALargerSuiteAsksForMoreEvidence(t *testing.T) {
	var blocks []judge.Block
	for i := range 20 {
		blocks = append(blocks, judge.NewBlock([]judge.Pair{{Old: 100, New: 98.25 + float64(i)/2}}))
	}
	rule := judge.DefaultRule("ns/op")
	ev := judge.Evidence{Short: blocks, LongEnough: true}
	if alone := judge.Assess(ev, rule, true); alone.Verdict != result.Worse {
		t.Errorf("alone: %+v", alone)
	}
	rule.Family = 150
	if among := judge.Assess(ev, rule, true); among.Verdict != result.Inconclusive || among.Low > 0 || among.Needed <= 20 {
		t.Errorf("among 150: %+v", among)
	}
}

func TestPolicy(t *testing.T) {
	disk, _ := benchname.Parse("^Disk$")
	policy := judge.Policy{
		Threshold:  0.02,
		Units:      []judge.UnitOverride{{Match: regexp.MustCompile("^%hit$"), Better: result.Higher, Gates: new(true)}},
		Benchmarks: []judge.BenchmarkOverride{{Match: disk, Package: regexp.MustCompile("store$"), ReportOnly: true, Threshold: new(0.1)}},
	}
	for _, c := range []struct {
		pkg, name string
		want      judge.Rule
	}{
		{"m/store", "BenchmarkGet", judge.Rule{Unit: "ns/op", Better: result.Lower, Threshold: 0.02, Gates: true, Family: 1}},
		{"m/store", "BenchmarkGet", judge.Rule{Unit: "%hit", Better: result.Higher, Threshold: 0.02, Gates: true, Family: 1}},
		{"m/store", "BenchmarkGet", judge.Rule{Unit: "MB/s", Better: result.Higher, Threshold: 0.02, Family: 1}},
		{"m/store", "BenchmarkDisk/big", judge.Rule{Unit: "B/op", Better: result.Lower, Threshold: 0.1, Family: 1}},
		{"m/other", "BenchmarkDisk/big", judge.Rule{Unit: "B/op", Better: result.Lower, Threshold: 0.02, Gates: true, Family: 1}},
	} {
		if got := policy.Rule(c.pkg, c.name, c.want.Unit); got != c.want {
			t.Errorf("%s %s: got %+v, want %+v", c.pkg, c.name, got, c.want)
		}
	}
}

func TestParseThreshold(t *testing.T) {
	for text, want := range map[string]float64{"5%": 0.05, "0.5 %": 0.005, "0": 0} {
		if got, err := judge.ParseThreshold(text); err != nil || got != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "5", "0.05", "-1%", "NaN%", "Inf%", "five%"} {
		if _, err := judge.ParseThreshold(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestPlacementExplainsOnlyAChangeThatShiftingAveragesOut(t *testing.T) {
	shifted := func(mean, swing float64) (blocks []judge.Block) {
		for i := range judge.PlacementLayouts {
			blocks = append(blocks, steady(1, 100, 100*(1+mean+swing*math.Sin(float64(i))))...)
		}
		return blocks
	}
	if got := judge.AssessPlacement(0.04, shifted(0, 0.05)); !got.Explains || !got.Settled {
		t.Errorf("alignment: got %+v", got)
	}
	if got := judge.AssessPlacement(0.04, shifted(0.04, 0.05)); got.Explains || !got.Settled {
		t.Errorf("more work: got %+v", got)
	}
}

func TestTurnsAloneAreNeverTheSame(t *testing.T) {
	got := judge.Assess(judge.Evidence{Short: steady(8, 100, 100), Resident: true, Timed: true}, judge.DefaultRule("ns/op"), true)
	if got.Verdict != result.Inconclusive || got.Need != judge.LongBlock {
		t.Errorf("got %s, and need %d", got.Verdict, got.Need)
	}
}

func TestARateFallsNoFurtherThanToZero(t *testing.T) {
	d := judge.Rule{Threshold: 0.05}.Difference(stats.Estimate{Value: 0.1, StdErr: 0.1, N: 20, DF: 19}, 0.02, 0.1)
	if d.Low != -1 || d.High < 10 || d.Verdict != result.Inconclusive {
		t.Errorf("got %+v", d)
	}
}
