package compare

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/contend/contend/internal/benchname"
	"github.com/contend/contend/internal/sampler"
)

// rerun writes the command that measures just one benchmark again. It names
// commits, since branches move.
func (j *job) rerun(b *benchmark, budget time.Duration) string {
	const unambiguous = 12
	words := []string{"contend", "compare"}
	if old, fresh := j.sides[sampler.Old].Commit, j.sides[sampler.New].Commit; fresh != "" {
		words = append(words, old[:unambiguous]+".."+fresh[:unambiguous])
	} else if old != "" {
		words = append(words, old[:unambiguous])
	}
	target := b.targets[sampler.New]
	if target.Package.Dir == "" {
		words = append(words, b.Package)
	} else {
		words = append(words, j.fromHere(target.Package.Dir))
	}
	if j.twoBenchmarks() {
		words = append(words, "--old-bench", b.names[sampler.Old], "--new-bench", b.names[sampler.New])
	} else {
		words = append(words, "--bench", benchname.Exact(b.names[sampler.New]))
	}
	if target.Procs > 0 {
		words = append(words, "--cpu", strconv.Itoa(target.Procs))
	}
	if budget = max(budget, j.Budget); budget != DefaultBudget {
		words = append(words, "--budget", shortDuration(budget))
	}
	// Linking takes about as long again as running.
	if total := roundBudget(3 * budget); total > DefaultTotal {
		words = append(words, "--total", shortDuration(total))
	}
	words = append(words, j.redactor.Args(j.RerunFlags)...)
	if len(j.Settings.Args) > 0 {
		words = append(append(words, "-args"), j.redactor.Args(j.Settings.Args)...)
	}
	for i, word := range words {
		words[i] = shellQuote(word)
	}
	return strings.Join(words, " ")
}

var shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func shellQuote(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
