package result

import "slices"

// A Verdict says how the new side stands against the old.
type Verdict string

// The four verdicts.
const (
	Worse        Verdict = "worse"
	Better       Verdict = "better"
	Same         Verdict = "same"
	Inconclusive Verdict = "inconclusive"
)

// IsChange reports whether v claims a difference.
func (v Verdict) IsChange() bool { return v == Worse || v == Better }

// A Direction says which way a unit improves.
type Direction string

// The two directions.
const (
	Lower  Direction = "lower"
	Higher Direction = "higher"
)

// The units that every Go benchmark can report.
const (
	UnitTime   = "ns/op"
	UnitBytes  = "B/op"
	UnitAllocs = "allocs/op"
)

// The units of a program, beside UnitTime, and of a service, beside UnitErrors.
const (
	UnitCPU  = "cpu-ns/op"
	UnitPeak = "peak-rss-bytes"

	UnitThroughput    = "req/s"
	UnitP50           = "p50-ms"
	UnitP99           = "p99-ms"
	UnitStalls        = "stalls-%"
	UnitRequestCPU    = "cpu-ns/req"
	UnitRequestBytes  = "B/req"
	UnitRequestAllocs = "allocs/req"
)

// IsMemoryUnit reports whether a unit is one of ours that counts bytes or objects.
func IsMemoryUnit(unit string) bool {
	return slices.Contains([]string{UnitBytes, UnitAllocs, UnitPeak, UnitRequestBytes, UnitRequestAllocs}, unit)
}

// IsTailUnit reports whether a unit is about a service's slowest requests, which take the longest to judge.
func IsTailUnit(unit string) bool { return unit == UnitP99 || unit == UnitStalls }

// A Kind says what was measured, where it is no benchmark.
type Kind string

// The kinds.
const (
	Service Kind = "service"
	Program Kind = "program"
)

// An ID names one benchmark at one GOMAXPROCS, or a program, or a service under one load.
type ID struct {
	Package   string `json:"package"`
	Benchmark string `json:"benchmark"` // no Benchmark prefix, no -N suffix
	Procs     int    `json:"procs"`     // 0 where it never ran, and for a service or program without --cpu

	Connections int     `json:"connections,omitempty"`
	Rate        float64 `json:"rate,omitempty"` // requests a second, in an open loop
}

// A Summary describes one side of a comparison.
type Summary struct {
	Center float64 `json:"center"`
	N      int     `json:"n"` // independent samples

	// Low and High bound the center, where it was estimated on its own.
	Low  *float64 `json:"low,omitempty"`
	High *float64 `json:"high,omitempty"`

	// Samples are drawn on a page. In a measured run, the two sides' at one index were taken together.
	Samples []float64 `json:"-"`
}

// A Comparison judges one unit of one benchmark.
type Comparison struct {
	ID
	Kind         Kind     `json:"kind,omitempty"`
	OldBenchmark string   `json:"old_benchmark,omitempty"` // where it differs from Benchmark
	Unit         string   `json:"unit"`
	Old          *Summary `json:"old"`
	New          *Summary `json:"new"`

	// Change and its interval are fractions of the old center: 0.05 is +5%.
	Change     *float64 `json:"change"`
	Low        *float64 `json:"low"`
	High       *float64 `json:"high"`
	Confidence float64  `json:"confidence"`
	// Difference is new minus old, for a rate that may be zero.
	Difference *Interval `json:"difference,omitempty"`

	Verdict   Verdict   `json:"verdict"`
	Better    Direction `json:"better"`
	Threshold float64   `json:"threshold"`
	Gates     bool      `json:"gates"`

	// Whole is the change in the whole cost, with nothing trimmed, at 95%.
	Whole *Span `json:"whole,omitempty"`
	// OnWhole says that the verdict rests on long runs, since brief ones tell another story.
	OnWhole bool `json:"-"`
	// Placement is set where a change comes from the alignment of edited code. It is the change over all alignments.
	Placement *Span   `json:"placement,omitempty"`
	Method    *Method `json:"method,omitempty"`

	Reason        string    `json:"reason,omitempty"`         // why it is inconclusive
	SettleSeconds float64   `json:"settle_seconds,omitempty"` // the budget likely to settle it
	Notes         []string  `json:"notes,omitempty"`
	Rerun         string    `json:"rerun,omitempty"`
	Seconds       float64   `json:"seconds,omitempty"` // spent running this benchmark
	Findings      []Finding `json:"findings"`
	Unexplained   string    `json:"unexplained,omitempty"` // why a worse result has no finding
}

// A Span is a relative change with its bounds, any of which may be unknown.
type Span struct {
	Change *float64 `json:"change"`
	Low    *float64 `json:"low"`
	High   *float64 `json:"high"`
}

// A Method says how a benchmark was measured, and why not in the best way.
type Method struct {
	// Resident sides stay alive and take turns. Otherwise each slice is a fresh process.
	Resident    bool   `json:"resident"`
	NotResident string `json:"not_resident,omitempty"`
	// Matched layouts give a function one address on both sides.
	Matched    bool   `json:"matched"`
	NotMatched string `json:"not_matched,omitempty"`
}

// isJudged reports whether the row says anything of speed. Allocations are the
// same after a single run, however little is known of the time.
func (c Comparison) isJudged() bool {
	if c.Unit == UnitBytes || c.Unit == UnitAllocs {
		return c.Verdict.IsChange()
	}
	return c.Verdict != Inconclusive || c.High != nil || c.Difference != nil
}

func (c Comparison) failsGate(strict bool) bool {
	return c.Gates && (c.Verdict == Worse || strict && c.Verdict == Inconclusive)
}

// A Reason says why a benchmark was not measured.
type Reason string

// The reasons for not measuring.
const (
	Identical  Reason = "identical"
	Unaffected Reason = "unaffected"
	New        Reason = "new"
	Removed    Reason = "removed"
	Skipped    Reason = "skipped"
	OutOfTime  Reason = "out-of-time"
)

// Unmeasured is a benchmark, or a whole package or module, that has no comparison.
type Unmeasured struct {
	ID
	Reason Reason `json:"reason"`
	Detail string `json:"detail,omitempty"`
	// By says who skipped it, and Side where.
	By   Skipper `json:"by,omitempty"`
	Side string  `json:"side,omitempty"`
}

// A Skipper is what kept a skipped benchmark from being measured.
type Skipper string

// The skippers.
const (
	ByFlag     Skipper = "flag"     // --skip
	ByModule   Skipper = "module"   // no pattern reached its module
	ByItself   Skipper = "itself"   // it called b.Skip
	ByBreakage Skipper = "breakage" // it was broken before the change
)

// The values of a failure's or a skip's side.
const (
	SideOld  = "old"
	SideNew  = "new"
	SideBoth = "both"
)

// Asked reports whether the user asked for it to be measured.
func (u Unmeasured) Asked() bool {
	return u.Reason != Skipped || u.By == ByItself || u.By == ByBreakage
}

// IsUnaffected reports whether it was run, and found to be out of the change's reach.
func (u Unmeasured) IsUnaffected() bool { return u.Reason == Unaffected }

// isGap reports whether a regression could hide in it.
func (u Unmeasured) isGap() bool {
	return u.Asked() && u.Reason != Identical && u.Reason != Unaffected && u.Reason != New
}

// failsStrict spares a benchmark that cannot run on this machine at all.
func (u Unmeasured) failsStrict() bool { return u.isGap() && (u.By != ByItself || u.Side != SideBoth) }

// A Side describes what stood on one side of a comparison.
type Side struct {
	Label     string   `json:"label"`
	Commit    string   `json:"commit,omitempty"` // empty for the working tree
	Why       string   `json:"why,omitempty"`    // how a default was chosen
	Env       []string `json:"env,omitempty"`
	Benchmark string   `json:"benchmark,omitempty"`
	Go        string   `json:"go,omitempty"`
}

// Compare is the result of compare, demo and canary.
type Compare struct {
	Header
	Old         Side         `json:"old"`
	New         Side         `json:"new"`
	Strict      bool         `json:"strict,omitempty"`
	Comparisons []Comparison `json:"comparisons"`
	Unmeasured  []Unmeasured `json:"unmeasured"`

	Reach   *Reach   `json:"reach,omitempty"` // nil if every benchmark counted as reached
	Onsets  []Onset  `json:"onsets,omitempty"`
	Traffic *Traffic `json:"traffic,omitempty"` // of a canary

	// Listed marks a run that stopped at naming the Planned benchmarks.
	Listed  bool `json:"listed,omitempty"`
	Planned []ID `json:"planned,omitempty"`
}

// NothingJudged reports that the run has no evidence to pass on: no benchmark
// was judged, and not all were shown to be unchanged. A shard may have none of its own.
func (c *Compare) NothingJudged() bool {
	if c.Shard != nil || len(c.Planned) > 0 || slices.ContainsFunc(c.Comparisons, Comparison.isJudged) {
		return false
	}
	switch {
	case c.Listed:
		return c.Has(OutOfTime)
	case len(c.Comparisons) > 0:
		return true
	case c.Has(Unaffected):
		// It ran, and is as good as same. But what the change does reach must not pass for lack of time.
		return c.Has(OutOfTime)
	}
	return !c.Has(Identical) || slices.ContainsFunc(c.Unmeasured, Unmeasured.isGap)
}

// Has reports whether any benchmark went unmeasured for a reason.
func (c *Compare) Has(reason Reason) bool {
	return slices.ContainsFunc(c.Unmeasured, func(u Unmeasured) bool { return u.Reason == reason })
}

// Outcome applies the gate.
func (c *Compare) Outcome() Outcome {
	fails := func(row Comparison) bool { return row.failsGate(c.Strict) }
	switch {
	case c.Incomplete || len(c.Failures) > 0:
		return NotDone
	case c.Command != "demo" && slices.ContainsFunc(c.Comparisons, fails): // the demo's regression is its point
		return GateFailed
	case c.NothingJudged():
		return NotDone
	case c.Strict && !c.Listed && slices.ContainsFunc(c.Unmeasured, Unmeasured.failsStrict):
		return GateFailed
	}
	return Passed
}
