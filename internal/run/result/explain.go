package result

// A Finding names the cause of a cost at a line of code.
type Finding struct {
	Package   string `json:"package"`
	Benchmark string `json:"benchmark"`
	Procs     int    `json:"procs,omitempty"`
	Cause     string `json:"cause"`
	Function  string `json:"function"`
	File      string `json:"file"` // relative to the repository, if it lies there
	Line      int    `json:"line"`
	Evidence  string `json:"evidence"`
	Remedy    string `json:"remedy"`

	// Connections and Rate are the load under which a compared service was profiled.
	Connections int     `json:"connections,omitempty"`
	Rate        float64 `json:"rate,omitempty"`

	// Mechanism says how the line spends the time, where that is known.
	Mechanism string `json:"mechanism,omitempty"`
	// Gain is nil where it cannot be estimated.
	Gain *Gain `json:"gain"`

	// Figures are the numbers in Evidence, by name.
	Figures map[string]float64 `json:"figures,omitempty"`

	Share     float64      `json:"share,omitempty"` // of the time, roughly
	Doubt     string       `json:"doubt,omitempty"` // why the evidence is weak
	SymptomOf string       `json:"symptom_of,omitempty"`
	Changed   Touch        `json:"changed,omitempty"`
	Escape    string       `json:"escape,omitempty"` // the compiler's reason for an allocation
	Chain     []string     `json:"chain,omitempty"`
	Source    []SourceLine `json:"source,omitempty"`
}

// Subject names the benchmark that the finding is about.
func (f Finding) Subject() ID {
	return ID{Package: f.Package, Benchmark: f.Benchmark, Procs: f.Procs, Connections: f.Connections, Rate: f.Rate}
}

// A Gain is the range of what mending a cause should save: as a share of the time per operation, and in that time.
type Gain struct {
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
	LowNs  float64 `json:"low_ns"`
	HighNs float64 `json:"high_ns"`
}

// A Touch says how near a change came to a finding.
type Touch string

// The touches.
const (
	TouchedLine     Touch = "line"
	TouchedFunction Touch = "function"
)

// A SourceLine is a numbered line of a file.
type SourceLine struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Explain is the result of explain.
type Explain struct {
	Header
	Findings []Finding `json:"findings"`
	// Leads are large costs with a known cheaper way, in code that may be as its author wants it.
	Leads      []Finding    `json:"leads,omitzero"`
	Subjects   []Subject    `json:"subjects"`
	Unmeasured []Unmeasured `json:"unmeasured"`
}

// NewExplain returns a result whose lists encode as [] rather than null.
func NewExplain(h Header) *Explain {
	return &Explain{
		Header: h, Findings: []Finding{}, Leads: []Finding{}, Subjects: []Subject{}, Unmeasured: []Unmeasured{},
	}
}

// A Subject is one benchmark, set of files or service, and where its time goes.
// What its evidence does not tell is left out.
type Subject struct {
	ID
	Inputs   []string `json:"inputs,omitempty"`
	Profiles string   `json:"profiles,omitempty"` // a folder within the run's
	NsPerOp  float64  `json:"ns_per_op,omitempty"`
	CPUs     float64  `json:"cpus,omitempty"` // kept busy

	// Account says where the time of a service's requests goes.
	Account *Account `json:"account,omitempty"`
	// Longest is the function that most of the time goes to, on the CPU or off it.
	Longest *Part `json:"longest,omitempty"`
	// Queues are where the goroutines of a dump wait, the longest first.
	Queues []Queue `json:"queues,omitempty"`

	Activities []Part `json:"activities,omitempty"` // of the CPU time
	Functions  []Part `json:"functions,omitempty"`  // likewise
	Memory     []Part `json:"memory,omitempty"`     // of the allocated bytes
	Waits      []Part `json:"waits,omitempty"`      // of the blocked time

	Latency    *Spread            `json:"scheduling_latency,omitempty"`
	Collector  *Collector         `json:"collector,omitempty"`
	Goroutines map[string]float64 `json:"goroutines,omitempty"` // by state, on average
	ProcUse    []float64          `json:"proc_use,omitempty"`   // for each P, the busiest first
	Chain      []string           `json:"chain,omitempty"`
	Lacking    []Lack             `json:"lacking,omitempty"`
}

// A Part is a share of a whole.
type Part struct {
	Name  string  `json:"name"`
	File  string  `json:"file,omitempty"`
	Line  int     `json:"line,omitempty"`
	Share float64 `json:"share"`
	// OffCPU says that the time is spent waiting.
	OffCPU bool `json:"off_cpu,omitempty"`
}

// A Queue is the goroutines that wait in one way at one line. Its share is of all goroutines.
type Queue struct {
	Part
	State      string `json:"state"`
	Goroutines int    `json:"goroutines"`
	Minutes    int    `json:"longest_wait_minutes,omitempty"`
}

// A Spread sums up durations, in nanoseconds.
type Spread struct {
	P50 float64 `json:"p50_ns"`
	P99 float64 `json:"p99_ns"`
}

// Collector is what garbage collection cost.
type Collector struct {
	Share     *float64 `json:"share,omitempty"` // of the CPU time
	PerSecond float64  `json:"cycles_per_second"`
	Pauses    *Spread  `json:"pauses,omitempty"`
}

// A Lack is evidence without which some causes could not be looked for.
type Lack struct {
	Causes  []string `json:"causes"`
	Provide string   `json:"provide"`
}

// Outcome is never a failed gate: a finding is advice.
func (e *Explain) Outcome() Outcome {
	if e.Incomplete || len(e.Failures) > 0 || len(e.Subjects) == 0 {
		return NotDone
	}
	return Passed
}
