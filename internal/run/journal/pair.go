package journal

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/contend/contend/internal/run/result"
)

// A Manner is how closely a pair was measured.
type Manner string

// The manners.
const (
	// A Glance takes brief turns only, except for a benchmark that is known to have costs that fall rarely.
	Glance Manner = "glance"
	// A Verdict is what compare would have said.
	Verdict Manner = "verdict"
	// A Profile was taken only for its findings, of a pair that had its verdict.
	Profile Manner = "profile"
)

// A Pair is one comparison of two commits.
type Pair struct {
	// Old and New are git's trees, which stay the same when a commit is reworded or signed.
	Old string `json:"old"`
	New string `json:"new"`
	// Apart is the number of commits from one to the other. It tells apart the places of a tree that a revert brought back.
	Apart  int       `json:"apart"`
	Taken  time.Time `json:"taken"`
	Manner Manner    `json:"manner"`
	// Explained says that what got worse was profiled.
	Explained bool    `json:"explained,omitempty"`
	Budget    float64 `json:"budget_seconds"`
	Parts     []Part  `json:"parts"`
}

// A Part is what a pair showed of one benchmark function, or of a program or service.
type Part struct {
	// Of names the function, and the version of its source if that was chosen.
	Of string `json:"of"`
	// Listed is set if Rows has all that this pattern selects below the function.
	Listed string `json:"listed,omitempty"`
	Rows   []Row  `json:"rows"`
}

// A Row is about one benchmark, or about all below a name. It has comparisons, or is unchanged, or else failed.
type Row struct {
	result.ID
	Comparisons []result.Comparison `json:"comparisons,omitempty"`
	// Functions are the changed ones that it runs.
	Functions []string `json:"functions,omitempty"`
	// RareCosts says that brief turns do not show the whole change.
	RareCosts bool `json:"rare_costs,omitempty"`
	// NeedsSiblings says that it behaves otherwise if it is run alone.
	NeedsSiblings bool `json:"needs_siblings,omitempty"`

	// Unchanged says that the difference between the commits does not reach it.
	Unchanged bool `json:"unchanged,omitempty"`

	// Broken is the side on which it could not be run, if that is known: old, new or both.
	Broken string `json:"broken,omitempty"`
	// Problem says why. It is empty where the benchmark does not exist.
	Problem string `json:"problem,omitempty"`
}

// Failed reports whether the row says nothing of the cost.
func (r Row) Failed() bool { return len(r.Comparisons) == 0 && !r.Unchanged }

func (p *Pair) validate() error {
	if p.Old == "" || p.New == "" || !slices.Contains([]Manner{Glance, Verdict, Profile}, p.Manner) {
		return errors.New("it holds no pair")
	}
	for _, part := range p.Parts {
		for _, row := range part.Rows {
			if slices.ContainsFunc(row.Comparisons, func(c result.Comparison) bool { return c.Old == nil || c.New == nil }) {
				return fmt.Errorf("the comparison of %q is not whole", row.Benchmark)
			}
		}
	}
	return nil
}
