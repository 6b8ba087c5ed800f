package compare

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/contend/contend/internal/measure/benchname"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/run/result"
)

// rerun writes the command that measures just the selection of one row again. It names
// commits, since branches move.
func (r *report) rerun(selection []string, procs int, c result.Comparison) string {
	const unambiguous = 12
	words := []string{"contend", "compare"}
	if old, fresh := r.sides.revisions[sampler.Old].Commit, r.sides.revisions[sampler.New].Commit; fresh != "" {
		words = append(words, old[:unambiguous]+".."+fresh[:unambiguous])
	} else if old != "" {
		words = append(words, old[:unambiguous])
	}
	words = append(words, selection...)
	if procs > 0 {
		words = append(words, "--cpu", strconv.Itoa(procs))
	}
	budget := max(time.Duration(c.SettleSeconds)*time.Second, r.opts.Budget)
	if budget != DefaultBudget {
		words = append(words, "--budget", shortDuration(budget))
	}
	// Linking takes about as long again as running.
	if total := roundBudget(3 * budget); total > DefaultTotal {
		words = append(words, "--total", shortDuration(total))
	}
	words = append(words, r.redactor.Args(r.opts.RerunFlags)...)
	if len(r.opts.Settings.Args) > 0 && c.Kind == "" {
		words = append(append(words, "-args"), r.redactor.Args(r.opts.Settings.Args)...)
	}
	for i, word := range words {
		words[i] = shellQuote(word)
	}
	return strings.Join(words, " ")
}

// benchmarkWords select one benchmark.
func (r *report) benchmarkWords(b *benchmark) (words []string) {
	target := b.Targets[sampler.New]
	if target.Package.Dir == "" {
		words = append(words, b.Package)
	} else {
		words = append(words, r.sides.builders[sampler.New].FromHere(target.Package.Dir))
	}
	switch {
	case r.opts.twoBenchmarks():
		words = append(words, "--old-bench", r.redactor.Name(b.Found[sampler.Old].Name))
		words = append(words, "--new-bench", r.redactor.Name(b.Found[sampler.New].Name))
	case b.HasPrelude():
		words = append(words, "--bench", benchname.Exact(benchname.Top(b.Found[sampler.New].Name)))
	default:
		words = append(words, "--bench", benchname.Exact(r.redactor.Selector(b.Found[sampler.New].Name)))
	}
	return words
}

var shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func shellQuote(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
