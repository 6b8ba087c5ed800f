package result

import "time"

// Runs is the result of report --list.
type Runs struct {
	Header
	Runs []SavedRun `json:"runs"`
}

// A SavedRun is one that report can print again.
type SavedRun struct {
	// Name is what report takes.
	Name    string    `json:"name"`
	Folder  string    `json:"folder"`
	Latest  bool      `json:"latest,omitempty"`
	Command string    `json:"command"`
	Args    []string  `json:"args"`
	Started time.Time `json:"started,omitzero"`
	Seconds float64   `json:"seconds"`
	Status  Status    `json:"status"`
	// Problem says why a damaged run cannot be opened.
	Problem string `json:"problem,omitempty"`
}

// A Status says how a saved run ended.
type Status string

// The statuses.
const (
	StatusPassed     Status = "passed"
	StatusGateFailed Status = "gate-failed"
	StatusNotDone    Status = "not-done"
	StatusUnfinished Status = "unfinished"
	StatusDamaged    Status = "damaged"
)

// Outcome does not depend on those of the runs.
func (*Runs) Outcome() Outcome { return Passed }
