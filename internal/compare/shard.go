package compare

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/contend/contend/internal/benchname"
	"github.com/contend/contend/internal/benchsrc"
	"github.com/contend/contend/internal/result"
	"github.com/contend/contend/internal/sampler"
)

// Shards never talk, so each works out the same deal for itself. Functions are
// dealt from the source, which spares a shard the packages of the others. One
// with sub-benchmarks is run by all to learn their names, which are then dealt.

func fingerprint(names []string) string {
	return fmt.Sprintf("%d with checksum %.4x", len(names), sha256.Sum256([]byte(strings.Join(names, "\n"))))
}

func (j *job) shards() int {
	if j.Shard == nil {
		return 1
	}
	return j.Shard.Count
}

// deal leaves this shard its own functions, and those that all shards share.
func (j *job) deal(pairs []*packagePair) ([]*packagePair, error) {
	if j.Shard == nil {
		return pairs, nil
	}
	var all []string
	for _, p := range pairs {
		for _, name := range p.functions() {
			all = append(all, p.importPath()+" "+name)
		}
	}
	slices.Sort(all)
	j.places, j.matched = map[string]int{}, len(all) > 0
	for place, key := range all {
		j.places[key] = place
	}
	j.Shard.Terms = map[string]string{"the benchmark functions": fingerprint(all)}
	for _, side := range sampler.Sides {
		code := j.sides[side].Commit
		if code == "" {
			digest, err := j.builders[side].Tree.SourceDigest()
			if err != nil {
				return nil, err
			}
			code = fmt.Sprintf("a working tree with checksum %.4x", digest)
		}
		j.Shard.Terms[strings.ToUpper(side.String())] = strings.Join(append([]string{code}, j.redactor.Args(j.SideEnv[side])...), " ")
	}
	if j.twoBenchmarks() {
		return pairs, nil
	}
	return slices.DeleteFunc(pairs, func(p *packagePair) bool {
		had := p.functions()
		for _, name := range had {
			if !j.shares(p, name) && !j.Shard.Has(j.places[p.importPath()+" "+name]) {
				for side := range p.wanted {
					p.wanted[side] = slices.DeleteFunc(p.wanted[side], func(b benchsrc.Benchmark) bool { return b.Name == name })
				}
			}
		}
		return len(had) > 0 && len(p.functions()) == 0
	}), nil
}

func (j *job) shares(p *packagePair, function string) bool {
	b, _ := p.function(sampler.New, function)
	return b.Nests || j.twoBenchmarks()
}

// owns returns a test for whether a benchmark that NEW has below a function is this shard's.
func (p *planner) owns(top string, found findings, procs int) func(name string) bool {
	if p.Shard == nil || !p.shares(p.packagePair, top) {
		return func(string) bool { return true }
	}
	var names []string
	for _, f := range found {
		names = append(names, f.Name)
	}
	slices.Sort(names)
	term := fmt.Sprintf("the sub-benchmarks of %s in %s", benchname.Short(top), p.importPath())
	if procs > 0 {
		term += fmt.Sprint(" at GOMAXPROCS=", procs)
	}
	p.Shard.Terms[term] = fingerprint(names)
	return func(name string) bool {
		return p.Shard.Has(p.places[p.importPath()+" "+top] + slices.Index(names, name))
	}
}

// Merge joins the results of shards. Each has kept its false alarms to its
// share of the suite's, so their verdicts stand as they are.
func Merge(header result.Header, shards []*result.Compare) *result.Compare {
	merged := &result.Compare{
		Header: header, Old: shards[0].Old, New: shards[0].New, Strict: shards[0].Strict,
		Comparisons: []result.Comparison{}, Unmeasured: []result.Unmeasured{},
	}
	for _, s := range shards {
		merged.Comparisons, merged.Onsets = append(merged.Comparisons, s.Comparisons...), append(merged.Onsets, s.Onsets...)
		for _, u := range s.Unmeasured {
			if !slices.Contains(merged.Unmeasured, u) {
				merged.Unmeasured = append(merged.Unmeasured, u)
			}
		}
	}
	slices.SortStableFunc(merged.Comparisons, func(a, b result.Comparison) int {
		return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Benchmark, b.Benchmark))
	})
	// A shard lets an old breakage pass in the hope that another measures something.
	broken := slices.ContainsFunc(merged.Unmeasured, func(u result.Unmeasured) bool { return u.Detail == brokenOnOld })
	if broken && len(merged.Comparisons)+len(merged.Failures) == 0 {
		merged.Failures = append(merged.Failures, result.Failure{Side: sampler.Old.String(), Message: "no shard measured anything, and some benchmarks are broken on OLD"})
	}
	return merged
}
