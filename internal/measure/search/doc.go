// Package search finds the commits at which a cost changed, from noisy comparisons of pairs of commits.
//
// It measures nothing and keeps no state. [Assess] takes all that was seen of one benchmark in one unit,
// and says what to compare next, or that the search is over. So a search resumes from any stored pairs.
//
// Changes are logarithms of ratios, which add up along the line, and are positive for the worse.
//
// # The fit
//
// The commits that were compared cut the line into gaps. Each comparison measures the sum of the changes in some
// gaps, and least squares gives each gap's change, and each commit's level, with its error (fit.go). Where
// comparisons contradict each other, all that could be at fault are trusted less. That reopens what rested on them,
// so one wild sample cannot send the search the wrong way for good.
//
// # The belief
//
// Most gaps hold no step. So the belief starts from the few steps that explain the comparisons best. It then
// takes out each in turn, and asks how likely each gap is to be its place, or that there is no such step; and
// likewise for one more step (belief.go). A gap's prior is the weight of its commits, which says whether they touch
// the benchmark's code. A weight is never zero, so a wrong one costs only time.
//
// # The next pair
//
// A gap that surely holds a step is cut where that halves the belief. One that may hold a step is compared
// end to end. When a gap is down to one commit, or to commits that cannot be told apart, its ends are judged on fresh
// samples, and only that verdict names a commit. The search's own looks, however many, claim nothing (next.go).
//
// A change that is spread so thinly that no gap stands out is a creep (findings.go).
package search
