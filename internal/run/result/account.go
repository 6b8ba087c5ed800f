package result

// An Account says where the time of a service's requests goes, as its execution trace shows.
type Account struct {
	// Seconds is the length of the trace.
	Seconds float64 `json:"seconds"`
	// Unfinished counts those of All that outlasted the trace. If there are any, its latency is a lower bound.
	Unfinished int `json:"unfinished,omitempty"`

	All     Breakdown  `json:"all"`
	Slowest *Breakdown `json:"slowest,omitempty"`
	// Handlers splits All by the function that served the request, if there are several.
	Handlers []Breakdown `json:"handlers,omitempty"`
}

// A Breakdown is the mean latency of some requests, in parts that add up to it.
type Breakdown struct {
	// Handler is empty for requests that the trace never saw in theirs.
	Handler   string     `json:"handler,omitempty"`
	Requests  int        `json:"requests"`
	LatencyNs float64    `json:"latency_ns"`
	Parts     []TimePart `json:"parts"` // the greatest first
}

// A TimePart is what a request spends on one kind of thing.
type TimePart struct {
	Name  string  `json:"name"`
	Ns    float64 `json:"ns"`
	Share float64 `json:"share"`
	// Lines are where most of it is spent. Their shares too are of the whole latency.
	Lines []Part `json:"lines,omitempty"`
}

// Part returns the part of a name, which is zero if no time went to it.
func (b Breakdown) Part(name string) TimePart {
	for _, p := range b.Parts {
		if p.Name == name {
			return p
		}
	}
	return TimePart{Name: name}
}
