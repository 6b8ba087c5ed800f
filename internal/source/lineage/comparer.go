package lineage

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/contend/contend/internal/measure/benchname"
	"github.com/contend/contend/internal/run/journal"
	"github.com/contend/contend/internal/run/result"
)

// A Comparer builds and measures commits.
type Comparer interface {
	// Catalog lists what the user chose, at either end of a range. It builds nothing.
	Catalog(ctx context.Context, old, fresh string) (*Catalog, error)
	// Compare has an outcome for each entry of the request.
	Compare(ctx context.Context, req Request) (map[*Entry]Outcome, error)
	// NoBenchmarks is the error for a choice that turns out to select nothing.
	NoBenchmarks() error
}

// A Catalog is what can be measured, and on what terms.
type Catalog struct {
	Entries  []*Entry
	Go       string
	Terms    journal.Terms
	Warnings []string
}

// An Entry is a benchmark function, whose sub-benchmarks are known only once it runs.
// Or it is a program or a service, with all its loads.
type Entry struct {
	result.ID
	// Pattern selects what the user wants of it.
	Pattern string
	// Tests is the commit whose test files every commit should run, or empty for their own.
	Tests string
	// Source is a digest of the function at that commit, if the ends of the range differ in it.
	Source string
	// Settings are those of a program or a service.
	Settings string
	Inputs   *Inputs
}

// Inputs say which files a package's benchmarks depend on. Folders are relative to the repository.
type Inputs struct {
	Dir string
	// Folders hold its packages in the repository. If there are none, any Go file may matter.
	Folders []string
	// TestsAreCode says that there is no other code, so that an edit to a test file is a change like any other.
	TestsAreCode bool
}

// key names it in the journal.
func (e *Entry) key() string {
	return fmt.Sprintf("%s %s %.16s", e.Package, e.Benchmark, digest(e.Source+e.Settings))
}

// listing is what a part is marked with that has all of the entry.
func (e *Entry) listing() string { return digest(e.Pattern)[:16] }

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// A Request asks for one comparison.
type Request struct {
	Old, New string
	// Tests is the commit whose test files both sides run. If it is empty, they are chosen as compare does.
	Tests   string
	Wanted  []Wanted
	Manner  journal.Manner
	Explain bool

	Total time.Duration
	// Folder does not exist yet, and is removed afterwards.
	Folder   string
	Progress func(doing string)
}

// Wanted is one benchmark of a request.
type Wanted struct {
	Entry *Entry
	// ID is the entry's own for all of it.
	ID result.ID
	// Margin is how well a glance should know the change.
	Margin float64
	// RareCosts asks for long runs, even in a glance.
	RareCosts bool
}

// IsWhole reports whether all of the entry is wanted.
func (w Wanted) IsWhole() bool { return w.ID == w.Entry.ID }

// An Outcome is what a comparison showed of one entry. It has no rows if neither side has the entry.
type Outcome struct {
	Rows []journal.Row
	// CutShort says that rows are missing for lack of time.
	CutShort bool
}

// Covers reports whether what is said of outer holds for id too: outer may name a function, a parent or a whole service.
func Covers(outer, id result.ID) bool {
	general := result.ID{Package: outer.Package, Benchmark: outer.Benchmark, Procs: outer.Procs}
	return outer == id || outer == general &&
		outer.Package == id.Package && benchname.Within(id.Benchmark, outer.Benchmark) &&
		(outer.Procs == 0 || outer.Procs == id.Procs)
}
