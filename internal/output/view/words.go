package view

import (
	"fmt"
	"strings"

	"github.com/contend/contend/internal/run/result"
)

// sentence is an answer: its parts, and then what the run left undone.
func sentence(parts []string, h result.Header, unmeasured []result.Unmeasured) string {
	if n := len(h.Failures); n > 0 {
		parts = append(parts, fmt.Sprint(n, " failed"))
	}
	for _, group := range groupBy(unmeasured, func(u result.Unmeasured) result.Reason { return u.Reason }) {
		parts = append(parts, fmt.Sprint(len(group), " ", spaced(group[0].Reason)))
	}
	if len(parts) == 0 {
		parts = []string{"Nothing was measured"}
	}
	if h.Shard != nil {
		parts = append(parts, "in "+h.Shard.String())
	} else if n := len(h.Shards); n > 0 && n < h.Shards[0].Count {
		parts = append(parts, fmt.Sprintf("from %d of %d shards", n, h.Shards[0].Count))
	} else if n > 0 {
		parts = append(parts, "from "+plural(n, "shard"))
	}
	if h.Incomplete {
		return "Interrupted: " + strings.Join(parts, ", ") + "."
	}
	return strings.Join(parts, ", ") + "."
}

func name(id result.ID) string {
	text := id.Benchmark
	if id.Procs > 1 {
		text += fmt.Sprint("-", id.Procs)
	}
	if id.Connections > 0 {
		text += fmt.Sprint(" -c ", id.Connections)
	}
	if id.Rate > 0 {
		text += fmt.Sprint(" -R ", id.Rate)
	}
	return text
}

func capitalized(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// spaced turns a name such as out-of-time into words.
func spaced[S ~string](name S) string { return strings.ReplaceAll(string(name), "-", " ") }

// joined leaves out the parts that are empty.
func joined(separator string, parts ...string) string {
	return strings.Join(where(parts, func(part string) bool { return part != "" }), separator)
}

func inParentheses(text string) string {
	if text == "" {
		return ""
	}
	return "(" + text + ")"
}
