package result

import "slices"

// Load is the result of load.
type Load struct {
	Header
	Steps []Step `json:"steps"`
	// Searched marks a search for the knee, which may have found none.
	Searched bool  `json:"searched,omitempty"`
	Knee     *Knee `json:"knee,omitempty"`

	Comparisons []Comparison `json:"comparisons,omitempty"`
	Onsets      []Onset      `json:"onsets,omitempty"`
	SLO         string       `json:"slo,omitempty"`
	Seed        *uint64      `json:"seed,omitempty"` // of the templates, if there are any
	Findings    []Finding    `json:"findings"`
	Server      *Subject     `json:"server,omitempty"` // where its time goes
	// Saturated is the same beyond the knee, if the server was looked at there too.
	Saturated *Subject  `json:"saturated,omitempty"`
	Leads     []Finding `json:"leads,omitempty"`
}

// NewLoad returns a result whose lists encode as [] rather than null.
func NewLoad(h Header) *Load {
	return &Load{Header: h, Steps: []Step{}, Findings: []Finding{}}
}

// A Step is a stretch of load at one setting.
type Step struct {
	Target      string  `json:"target"`
	Connections int     `json:"connections"`
	Rate        float64 `json:"rate,omitempty"` // asked for; zero in a closed loop
	Seconds     float64 `json:"seconds"`

	Requests   int64            `json:"requests"`
	OK         int64            `json:"ok"`
	Errors     map[string]int64 `json:"errors"`
	Statuses   map[string]int64 `json:"statuses"`
	Throughput float64          `json:"throughput"` // successes a second
	Latency    Latency          `json:"latency_ms"`
	// FirstByte is the time to the first byte of the successes. gRPC has none.
	FirstByte *Latency `json:"first_byte_ms,omitempty"`
	// FailedChecks splits the errors of the kind "check" by the first check that each failed.
	FailedChecks map[string]int64 `json:"failed_checks,omitempty"`

	// Broken lists the parts of the SLO that it misses.
	Broken    []string     `json:"broken,omitempty"`
	Sustained *bool        `json:"sustained,omitempty"` // in a search, or among several rates
	Profiled  bool         `json:"profiled,omitempty"`  // which slows the server
	Generator Generator    `json:"generator"`
	Targets   []TargetPart `json:"targets,omitempty"`
	Timeline  []Moment     `json:"timeline,omitempty"`
}

// Latency is in milliseconds.
type Latency struct {
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	P99  float64 `json:"p99"`
	P999 float64 `json:"p999"`
	Max  float64 `json:"max"`
}

// Generator says how contend itself fared.
type Generator struct {
	CPUs     float64  `json:"cpus"` // kept busy
	Lateness *Latency `json:"lateness_ms,omitempty"`
	// Limit, if set, says why the generator and not the server set the pace.
	Limit string `json:"limit,omitempty"`
}

// A TargetPart is one target's share of a step.
type TargetPart struct {
	Target   string  `json:"target"`
	Requests int64   `json:"requests"`
	OK       int64   `json:"ok"`
	Latency  Latency `json:"latency_ms"`
}

// A Moment is one second of a step.
type Moment struct {
	Second int     `json:"second"`
	OK     int64   `json:"ok"`
	Errors int64   `json:"errors"`
	P50    float64 `json:"p50_ms"`
	P99    float64 `json:"p99_ms"`

	// The server's own metrics, where it has them.
	Goroutines *float64 `json:"goroutines,omitempty"`
	HeapBytes  *float64 `json:"heap_bytes,omitempty"`
	GCPause    *float64 `json:"gc_pause_ms,omitempty"`
	CPUs       *float64 `json:"cpus,omitempty"`
}

// What ends a search for the knee.
const (
	LimitServer    = "server"
	LimitSLO       = "slo"
	LimitGenerator = "generator"
	LimitMaxRate   = "max-rate"
)

// A Knee is the highest load that was sustained. Unless the server or its SLO
// is the limit, the true one lies higher.
type Knee struct {
	Throughput float64 `json:"throughput"`
	Rate       float64 `json:"rate"`
	Latency    Latency `json:"latency_ms"`
	Limit      string  `json:"limit"`
}

// Outcome applies the SLO, or the verdicts of a comparison.
func (l *Load) Outcome() Outcome {
	switch {
	case l.Incomplete || len(l.Failures) > 0 || !l.measured():
		return NotDone
	case l.Searched && l.Knee != nil:
		return Passed
	case l.Searched || slices.ContainsFunc(l.Comparisons, func(c Comparison) bool { return c.failsGate(false) }):
		return GateFailed
	case slices.ContainsFunc(l.Steps, func(s Step) bool { return len(s.Broken) > 0 }):
		return GateFailed
	}
	return Passed
}

// measured reports whether any request succeeded. At a low rate, a shard's part of them may be none.
func (l *Load) measured() bool {
	return slices.ContainsFunc(l.Steps, func(s Step) bool { return s.OK > 0 || s.Requests == 0 && l.Shard != nil })
}
