package result

import (
	"cmp"
	"slices"
)

// A Commit is one of a range.
type Commit struct {
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
	Tag     string `json:"tag,omitempty"`
}

// A CommitStep is a change that one commit made. Its comparison is that commit against its parent, on fresh samples.
type CommitStep struct {
	Commit  string `json:"commit,omitempty"`
	Subject string `json:"subject"`
	// Candidates stand in place of Commit where commits cannot be told apart. Subjects are theirs.
	Candidates []string `json:"candidates,omitempty"`
	Subjects   []string `json:"subjects,omitempty"`
	// Base is the commit that it was compared with.
	Base   string `json:"base"`
	Author string `json:"author,omitempty"`
	Date   string `json:"date,omitempty"`
	// Merge is the commit of the main line that brought it in, if it lies on a branch.
	Merge string `json:"merge,omitempty"`
	// Tag and BaseTag are set in a history of releases, where a step spans all the commits between two.
	Tag     string `json:"tag,omitempty"`
	BaseTag string `json:"base_tag,omitempty"`

	Comparison
	// Functions are the changed ones that the benchmark runs.
	Functions []string `json:"functions,omitempty"`
	Diff      Diff     `json:"diff"`
	// Others are the other benchmarks and units that a culprit made worse.
	Others []Comparison `json:"others,omitempty"`
}

// Last is its commit, or the last of its candidates.
func (s CommitStep) Last() string {
	if n := len(s.Candidates); n > 0 {
		return s.Candidates[n-1]
	}
	return s.Commit
}

// Place is the commit of the main line at which it shows.
func (s CommitStep) Place() string { return cmp.Or(s.Merge, s.Last()) }

// A Diff sums up what a step changed.
type Diff struct {
	Files   int `json:"files"`
	Added   int `json:"added"`
	Deleted int `json:"deleted"`
	// Largest are a few of the files.
	Largest []FileDiff `json:"largest"`
}

// A FileDiff counts the lines that changed in a file.
type FileDiff struct {
	Path    string `json:"path"`
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`
}

// A Stretch is the commits after From and up to To, with their change in one unit of one benchmark.
type Stretch struct {
	ID
	Unit    string `json:"unit"`
	From    string `json:"from"`
	To      string `json:"to"`
	Commits int    `json:"commits"`
	// The change is null where it is not known, or is one from zero.
	Span
	Verdict Verdict `json:"verdict,omitempty"` // of a creep
	// Reason says why it is unsettled, and Detail may quote a failure.
	Reason Reason `json:"reason,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// The reasons for an unsettled stretch, beside OutOfTime.
const (
	Noisy  Reason = "noisy"  // a change lies there, but no verdict names a commit
	Broken Reason = "broken" // the benchmark does not build or run at an end of the range
	Absent Reason = "absent" // it is not there, and its source from elsewhere does not fit
)

// A Search is what bisect and history have in common.
type Search struct {
	Header
	Old    Side `json:"old"`
	New    Side `json:"new"`
	Strict bool `json:"strict,omitempty"`
	// Length counts the commits after the first, along first parents, or the releases.
	Length    int       `json:"length"`
	Unsettled []Stretch `json:"unsettled"`
	// Skipped are the commits that were stepped around, since a benchmark failed to build or run there.
	Skipped []Commit `json:"skipped"`
	// Compared counts the pairs of commits that this run compared, and Reused those that it took from the store.
	Compared int `json:"pairs_compared"`
	Reused   int `json:"pairs_reused"`
}

// NewSearch returns one whose lists encode as [] rather than null.
func NewSearch(h Header) Search {
	return Search{Header: h, Old: Side{Label: "OLD"}, New: Side{Label: "NEW"}, Unsettled: []Stretch{}, Skipped: []Commit{}}
}

// Join adds a shard's part.
func (s *Search) Join(shard Search) {
	if shard.Length > 0 {
		s.Old, s.New, s.Strict, s.Length = shard.Old, shard.New, shard.Strict, shard.Length
	}
	s.Unsettled, s.Compared, s.Reused = append(s.Unsettled, shard.Unsettled...), s.Compared+shard.Compared, s.Reused+shard.Reused
	for _, c := range shard.Skipped {
		if !slices.Contains(s.Skipped, c) {
			s.Skipped = append(s.Skipped, c)
		}
	}
}

// FailUnjudged says why a search that has judged nothing, and has no other failure, cannot pass.
func (s *Search) FailUnjudged() {
	if len(s.Failures) > 0 || s.Incomplete {
		return
	}
	advice := "no benchmark could be run at two commits; choose a range that ends after one was written"
	if s.Leaves(OutOfTime) {
		advice = "--total ran out; raise it, or run this again to go on"
	} else if at := slices.IndexFunc(s.Unsettled, func(u Stretch) bool { return u.Detail != "" }); at >= 0 {
		advice = s.Unsettled[at].Detail
	}
	s.Failures = append(s.Failures, Failure{Side: SideBoth, Message: "nothing was judged: " + advice})
}

// Leaves reports whether anything is unsettled for one of the reasons.
func (s *Search) Leaves(reasons ...Reason) bool {
	return slices.ContainsFunc(s.Unsettled, func(u Stretch) bool { return slices.Contains(reasons, u.Reason) })
}

// An End is the verdict on a whole range, or on as much of it as has the benchmark.
type End struct {
	Comparison
	From string `json:"from"`
	To   string `json:"to"`
	// Explained is the part of a change for the worse that its culprits made, and Crept the part that creeps did.
	// They are shares of the ratio's logarithm, and pass 1 if other commits made up for some.
	Explained *float64 `json:"explained,omitempty"`
	Crept     *float64 `json:"crept,omitempty"`
}

// Bisect is the result of bisect.
type Bisect struct {
	Search
	Culprits []CommitStep `json:"culprits"`
	Creeps   []Stretch    `json:"creeps"`
	Ends     []End        `json:"ends"`
	// Unaffected are the benchmarks that the difference between the ends does not reach.
	Unaffected []ID `json:"unaffected"`
}

// NewBisect returns a result whose lists encode as [] rather than null.
func NewBisect(s Search) *Bisect {
	return &Bisect{Search: s, Culprits: []CommitStep{}, Creeps: []Stretch{}, Ends: []End{}, Unaffected: []ID{}}
}

// Comparisons lists all that it holds. It may be nil.
func (b *Bisect) Comparisons() (all []Comparison) {
	if b == nil {
		return nil
	}
	for _, e := range b.Ends {
		all = append(all, e.Comparison)
	}
	for _, c := range b.Culprits {
		all = append(append(all, c.Comparison), c.Others...)
	}
	return all
}

// Outcome passes only on evidence that the ends do not differ.
func (b *Bisect) Outcome() Outcome {
	inconclusive := func(e End) bool { return e.Verdict == Inconclusive }
	switch {
	case b.Incomplete || len(b.Failures) > 0:
		return NotDone
	case len(b.Culprits)+len(b.Creeps) > 0:
		return GateFailed
	case b.Leaves(OutOfTime, Noisy, Broken):
		return NotDone
	case b.Strict && slices.ContainsFunc(b.Ends, inconclusive):
		return GateFailed
	}
	return Passed
}

// A CoursePoint is a benchmark's cost at one commit.
type CoursePoint struct {
	Commit string `json:"commit"`
	Tag    string `json:"tag,omitempty"`
	// Ratio is to the first point, with a 99% interval. It is null if that was zero.
	Ratio *float64 `json:"ratio"`
	Low   *float64 `json:"low"`
	High  *float64 `json:"high"`
	// Value is in the series' unit, if the benchmark was ever measured.
	Value *float64 `json:"value,omitempty"`
	// Inferred marks a commit that changes none of the benchmark's files, and has its neighbour's figures.
	Inferred bool `json:"inferred,omitempty"`
}

// A Series is the course of one benchmark in one unit.
type Series struct {
	ID
	Unit   string        `json:"unit"`
	Better Direction     `json:"better"`
	Points []CoursePoint `json:"points"`
	Steps  []CommitStep  `json:"steps"`
	Creeps []Stretch     `json:"creeps"`
	// Unseen is the most commits in a row that touch its code and are known only as a sum.
	// If it is above 1, a step and its undoing could hide among them.
	Unseen int `json:"unseen"`
}

// History is the result of history.
type History struct {
	Search
	Releases bool     `json:"releases,omitempty"`
	Commits  []Commit `json:"commits"`
	Series   []Series `json:"series"`
}

// NewHistory returns a result whose lists encode as [] rather than null.
func NewHistory(s Search) *History {
	return &History{Search: s, Commits: []Commit{}, Series: []Series{}}
}

// Comparisons lists those of its steps. It may be nil.
func (h *History) Comparisons() (all []Comparison) {
	if h == nil {
		return nil
	}
	for _, s := range h.Series {
		for _, step := range s.Steps {
			all = append(all, step.Comparison)
		}
	}
	return all
}

// Outcome is no gate on the past: a step fails nothing.
func (h *History) Outcome() Outcome {
	switch {
	case h.Incomplete || len(h.Failures) > 0:
		return NotDone
	case h.Strict && h.Leaves(OutOfTime, Noisy, Broken):
		return GateFailed
	}
	return Passed
}
