// Package rules names the causes of slowness in evidence.
//
// A rule rests on how the program behaved, never on what its functions are
// called. Rules do no I/O but for reading source through the library given.
//
// A cause is one file, which declares its name and its [Rule], and one entry in [All].
// What a line's time goes to, and the remedy in its terms, come from package mechanism.
package rules

import (
	"cmp"
	"strings"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/source/syntax"
)

// All lists the causes, each before those that it names as Symptoms.
var All = []*Rule{
	deadlock, leak, heapGrowth, flood, idleWakeups, busyWait, duplicateCalls, serialCalls, connectionChurn, blockingIO,
	hotLock, poolExhaustion, poolMiss, hotChannel, slowConsumer, stackGrowth, gcPressure, hotCacheLine, hotspot,
}

// A Cause is a kind of fault, by the name that it has in JSON.
type Cause string

// A Rule is all that contend knows of one cause.
type Rule struct {
	Cause Cause
	// Title names the cause in a sentence.
	Title string

	// Find looks for the cause in one case. It is nil for one that shows only between two revisions.
	Find func(Case) []Finding
	// Needs is the evidence that serves Find best. Some rules make do with less.
	Needs evidence.Kind
	// Compare returns what a change made worse, given what Find saw on each side.
	Compare func(r Regression, before, after []Finding) []Finding
	// Leads looks for large costs with a known cheaper way, in code that may be as its author wants it.
	Leads func(Case) []Finding
	// Saves is the part of a finding's Share that mending it should take off an operation's time. It is
	// zero if that cannot be told, or if the rule sets each Gain itself.
	Saves float64

	// Symptoms are causes that this one brings about, and so ranks above.
	Symptoms []Cause
	// Mimics are causes whose signals this one gives off without their being there.
	Mimics []Cause

	// Unbounded says that the cost grows as long as the program runs, so it outranks any share of the time.
	Unbounded bool
	// OnCPU says that its shares are of the CPU time, which in a service may be little of a request's.
	OnCPU bool
	// CostsMemory says that it can explain more B/op or allocs/op, as well as more time.
	CostsMemory bool
	// ComparesProfiles says that Compare reads the evidence itself, so Find need not run for it.
	ComparesProfiles bool
	// LastResort says that Compare is asked only if no other cause explains the time.
	LastResort bool
}

// RuleFor returns the rule of a cause. One that a newer contend saved gets a rule with just a title.
func RuleFor(cause string) *Rule {
	for _, rule := range All {
		if string(rule.Cause) == cause {
			return rule
		}
	}
	return &Rule{Cause: Cause(cause), Title: strings.ReplaceAll(cause, "-", " ")}
}

// remedies begins the import path of each library that a remedy may name.
const remedies = "github.com/contend/contend/remedy/"

// A Finding is a cause at a line of code.
type Finding struct {
	Cause Cause
	// Mechanism, if known, is how the line spends the time; see package mechanism.
	Mechanism string
	At        evidence.Frame
	// Share estimates the part of the time that it costs; zero if unknown.
	Share float64
	// Gain is zero where it cannot be estimated.
	Gain             Gain
	Evidence, Remedy string
	// Figures are the numbers in Evidence.
	Figures Figures
	// Doubt, if set, says why the evidence is weak.
	Doubt     string
	SymptomOf Cause
	Chain     []string
	// Escape is the compiler's reason for an allocation.
	Escape string

	// slight marks a cost too small to report, which still serves as a baseline.
	slight bool
	// small marks a slight cost to requests that has no other excuse, so a comparison may find that it matters.
	small bool
	// memoryOnly marks one that explains a regression's allocations, but not its time.
	memoryOnly bool
	// fromCallers marks a churn of the connections to a server, not of its own to others.
	fromCallers bool
	// behindIO marks a queue whose holder writes to a file.
	behindIO bool
	// measured marks a Gain that is a part of a measured regression.
	measured bool
	// function is the part of a regression that it is about, by which findings of one cause are joined.
	function string
}

// Figures are measurements by their names in docs/output.md, which are released.
type Figures map[string]float64

func (f Figures) noteIfKnown(name string, value float64) {
	if value > 0 {
		f[name] = value
	}
}

// A Case is evidence with the source that it refers to.
type Case struct {
	*evidence.Evidence
	Source *syntax.Library
	// Modules has the version of each dependency, by its path, where they are known.
	Modules map[string]string
}

// OneCPURun is the evidence that only running a benchmark can give.
const OneCPURun evidence.Kind = "run on one CPU"

// Has reports whether the case holds a kind of evidence.
func (c Case) Has(kind evidence.Kind) bool {
	switch kind {
	case evidence.CPUProfile:
		return c.cpu() != nil
	case evidence.AllocProfile:
		return c.Allocs != nil
	case evidence.MutexProfile:
		return c.Mutex != nil || c.Serves()
	case evidence.HeapProfiles:
		return len(c.Heaps) > 1
	case evidence.GoroutineDump:
		return len(c.Snapshots) > 0
	case evidence.Trace:
		return c.Trace != nil
	}
	// A benchmark lacks the run on one CPU only when nothing ran in parallel.
	return kind == OneCPURun && c.NsPerOp > 0 && c.CPU != nil
}

// Diagnose returns the findings, root causes before their symptoms and
// otherwise the most costly first.
func Diagnose(c Case) []Finding {
	var all []Finding
	for _, rule := range All {
		all = append(all, rule.find(c)...)
	}
	return rank(all)
}

func (r *Rule) find(c Case) []Finding {
	if r.Find == nil {
		return nil
	}
	found := r.label(r.Find(c))
	if r.OnCPU && c.Serves() {
		c.weighByLatency(found)
	}
	for i, f := range found {
		if f.Gain == 0 && f.Doubt == "" && c.NsPerOp > 0 {
			found[i].Gain = Gain(f.Share * r.Saves)
		}
	}
	return found
}

func (r *Rule) label(findings []Finding) []Finding {
	for i := range findings {
		findings[i].Cause = cmp.Or(findings[i].Cause, r.Cause)
	}
	return findings
}

// minSamples is the size below which a CPU profile's shares are chance.
const minSamples = 40

// cpu returns the CPU samples to reason from, or nil if there are too few.
func (c Case) cpu() *evidence.Profile {
	p := c.CPU
	if p == nil && c.Trace != nil {
		p = c.Trace.Samples()
	}
	if count, _ := p.Total(); count < minSamples {
		return nil
	}
	return p
}

// cpuShares splits the time by activity. Shares are of CPU time, but shrink for
// a program that mostly waits: no part of its little CPU time is the cause.
func (c Case) cpuShares() (shares map[evidence.Activity]float64, whole float64) {
	p := c.cpu()
	shares, total := p.Shares()
	if p == nil {
		return shares, 1
	}
	whole = max(total, 0.5*float64(p.Wall))
	for activity := range shares {
		shares[activity] *= total / whole
	}
	return shares, whole
}

func (c Case) spot(f evidence.Frame) (*syntax.Spot, bool) { return c.Source.At(f.Func, f.File, f.Line) }

// memoryShare is the part of the time that allocating and collecting take.
func (c Case) memoryShare() float64 {
	shares, _ := c.cpuShares()
	return shares[evidence.Allocating] + shares[evidence.GC]
}
