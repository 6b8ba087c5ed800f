package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/measure/benchname"
	"github.com/contend/contend/internal/output/doc"
	"github.com/contend/contend/internal/run/result"
)

// A cause is a finding, with all the benchmarks that share it.
type cause struct {
	result.Finding
	of   []string
	lead bool
}

var causeWords = map[string]string{
	"busy-wait": "busy waiting", "chan-contention": "channel contention",
	"gc-pressure": "GC pressure", "cpu-hotspot": "more time", "blocking-io": "blocking I/O",
	"idle-wakeups": "idle wake-ups",
}

var mechanismWords = map[string]string{
	"error-value": "building errors", "formatting": "formatting with fmt", "regexp": "a regular expression",
	"closure": "a closure", "timer": "a timer", "escape": "a heap allocation", "fresh-buffer": "a new buffer",
	"conversion": "string conversion", "splitting": "splitting text", "temporary-string": "a temporary string",
	"allocating-call": "a call that allocates", "unbuffered-io": "unbuffered I/O", "large-copy": "a large copy",
	"slice-shift": "shifting a slice", "rune-by-rune": "work on single characters", "map-lookup": "a map look-up",
	"stack-trace": "a stack trace", "defer": "defer in a loop", "linear-search": "a linear search",
}

func causeName(cause string) string { return cmp.Or(causeWords[cause], spaced(cause)) }

// causes groups findings by what is wrong and where.
func causes(findings []result.Finding) (all []cause) {
	key := func(f result.Finding) [3]string { return [3]string{f.Cause, f.Function, f.File} }
	for _, group := range groupBy(findings, key) {
		c := cause{Finding: group[0]}
		for _, f := range group {
			if title := name(f.Subject()); f.Benchmark != "" && !slices.Contains(c.of, title) {
				c.of = append(c.of, title)
			}
		}
		all = append(all, c)
	}
	return all
}

func (c cause) headline() string {
	what := causeName(c.Cause)
	if c.lead {
		what = "lead: " + cmp.Or(mechanismWords[c.Mechanism], spaced(c.Mechanism), what)
	}
	text := fmt.Sprintf("%s in %s, %s:%d", what, evidence.ShortName(c.Function), c.File, c.Line)
	if c.Doubt != "" {
		text = "possibly " + text
	}
	if c.Changed != "" {
		text += fmt.Sprintf(" (a %s you changed)", c.Changed)
	}
	if c.SymptomOf != "" {
		text += " (likely a symptom of the " + causeName(c.SymptomOf) + ")"
	}
	if len(c.of) == 0 {
		return capitalized(text)
	}
	return benchname.Some(c.of) + ": " + text
}

// leads groups leads as causes does findings.
func leads(found []result.Finding) []cause {
	all := causes(found)
	for i := range all {
		all[i].lead = true
	}
	return all
}

func (v *view) leadWithCauses(findings []result.Finding) {
	v.lead(each(causes(findings), func(c cause) doc.Text { return doc.Text{Text: c.headline()} }))
}

func (v *view) causeCards(findings []result.Finding) blocks {
	return v.firstFew(1, "finding", each(causes(findings), cause.card))
}

func (v *view) leadCards(found []result.Finding) blocks {
	return v.firstFew(1, "lead", each(leads(found), cause.card))
}

func (c cause) card() doc.Block {
	card := doc.Card{Title: c.headline(), Tone: doc.Bad, Blocks: paragraphs(c.Evidence)}
	if len(c.of) > 1 {
		card.Blocks = paragraphs("In " + c.of[0] + ": " + c.Evidence)
	}
	if c.lead {
		card.Tone = doc.Plain
	}
	if c.Escape != "" {
		card.Blocks = append(card.Blocks, doc.Text{Text: "The compiler says: " + c.Escape + "."})
	}
	if c.Doubt != "" {
		card.Tone = doc.Unsure
		card.Blocks = append(card.Blocks, doc.Text{Text: "The evidence is weak: " + c.Doubt + "."})
	}
	if len(c.Source) > 0 {
		card.Blocks = append(card.Blocks, c.listing())
	}
	card.Blocks = slices.Concat(card.Blocks, chain(c.Chain), blocks{doc.Text{Strong: "Remedy:", Text: c.Remedy}})
	if g := c.Gain; g != nil {
		text := fmt.Sprintf("%s to %s, or %s to %s per operation.",
			share(g.Low), share(g.High), quantity(g.LowNs, result.UnitTime), quantity(g.HighNs, result.UnitTime))
		card.Blocks = append(card.Blocks, doc.Text{Strong: "Gain:", Text: text})
	}
	return card
}

// listing is the source, without the indentation that all its lines share.
func (c cause) listing() doc.Listing {
	margin := math.MaxInt
	for _, l := range c.Source {
		if strings.TrimSpace(l.Text) != "" {
			margin = min(margin, len(l.Text)-len(strings.TrimLeft(l.Text, "\t")))
		}
	}
	return each(c.Source, func(l result.SourceLine) doc.SourceLine {
		text := strings.ReplaceAll(l.Text[min(margin, len(l.Text)):], "\t", "    ")
		return doc.SourceLine{Number: l.Line, Text: text, Marked: l.Line == c.Line}
	})
}

func chain(links []string) blocks {
	if len(links) == 0 {
		return nil
	}
	return blocks{doc.Text{Strong: "Who waits for whom"}, doc.Chain(links)}
}
