package render_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/contend/contend/internal/output/render"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
)

const savedRuns = "../../run/store/testdata/"

func writeRecord(w io.Writer, r *store.Record, opts render.Options) error {
	switch {
	case r.Explain != nil:
		return render.Explain(w, r.Explain, opts)
	case r.Scale != nil:
		return render.Scale(w, r.Scale, opts)
	case r.Load != nil:
		return render.Load(w, r.Load, opts)
	case r.Lab != nil:
		return render.Lab(w, r.Lab, opts)
	case r.Bisect != nil:
		return render.Bisect(w, r.Bisect, opts)
	case r.History != nil:
		return render.History(w, r.History, opts)
	}
	return render.Compare(w, r.Compare, opts)
}

func textAt(t *testing.T, r *store.Record, width int) string {
	t.Helper()
	var out strings.Builder
	opts := render.Options{Format: render.Text}
	opts.Width = width
	if err := writeRecord(&out, r, opts); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

var (
	// unbreakable lines are a command, a path or one long word.
	unbreakable = regexp.MustCompile(`^ *(contend |Took |\S+$)`)
	sourceLine  = regexp.MustCompile(`(?m)^[ >]*\d+ \|.*$`)
	// whole is what must not be cut: a command, a position, an interval, a figure and a verdict.
	whole = regexp.MustCompile(`contend compare .*|\S+\.go:\d+|\[\S+, \S+\]|[\d.]+( [nµm]?s\b|[%×])|` +
		`slower|faster|worse|inconclusive`)
)

func TestTextFitsAndLosesNothing(t *testing.T) {
	folders, err := os.ReadDir(savedRuns)
	for _, folder := range folders {
		record, openErr := store.Store{}.Open(savedRuns + folder.Name())
		if err := errors.Join(err, openErr); err != nil {
			t.Fatal(err)
		}
		wide := sourceLine.ReplaceAllString(textAt(t, record, 1000), "")
		for _, width := range []int{50, 60, 80, 100} {
			text := textAt(t, record, width)
			for line := range strings.SplitSeq(text, "\n") {
				if ansi.StringWidth(line) > width && !unbreakable.MatchString(line) {
					t.Errorf("%s: wider than %d:\n%s", folder.Name(), width, line)
				}
			}
			for _, part := range whole.FindAllString(wide, -1) {
				if strings.Count(text, part) < strings.Count(wide, part) {
					t.Errorf("%s loses %q at %d columns:\n%s", folder.Name(), part, width, text)
					break
				}
			}
		}
	}
}

func TestWrappingPutsNoQuotedTextAtTheMargin(t *testing.T) {
	quoted := strings.Repeat("theirs ::error::x ##[error]x ", 12)
	res := example()
	res.Old.Label, res.Failures[0].Message = quoted, "Del failed: "+quoted+"\n"+quoted
	res.Comparisons[0].Notes, res.Unmeasured[0].Detail = []string{quoted}, quoted
	for width := 1; width <= 100; width++ {
		_, text, _ := strings.Cut(textAt(t, &store.Record{Compare: res}, width), "\n")
		if strings.Contains(text, "\ntheirs") || runnerCommand.MatchString(text) {
			t.Fatalf("at %d columns:\n%s", width, text)
		}
	}
}

// suite has 56 benchmarks in 4 packages. 20 are slower, and the largest estimate is not among them.
func suite() *result.Compare {
	res := example()
	res.Comparisons, res.Failures = nil, nil
	for i := range 56 {
		c := row(fmt.Sprint("B", i), "ns/op", 100, 100, 0.01, result.Same)
		switch {
		case i == 55:
			c = row("Noisy", "ns/op", 100, 190, 0.95, result.Inconclusive)
		case i%2 == 0 && i < 40:
			c = row(c.Benchmark, "ns/op", 100, float64(110+i), 0.01, result.Worse)
			c.Findings = []result.Finding{{Cause: "cpu-hotspot", Function: "store." + c.Benchmark, Remedy: "Do less."}}
		case i%3 == 0:
			c = row(c.Benchmark, "ns/op", 100, 101, 0.05, result.Inconclusive)
		}
		c.Package, c.Rerun = fmt.Sprint("example.com/p", i/14), "contend compare --bench "+c.Benchmark
		res.Comparisons = append(res.Comparisons, c)
	}
	return res
}

// unfolded is what a reader of Markdown sees before opening anything.
func unfolded(markdown string) (lines []string) {
	depth := 0
	for line := range strings.SplitSeq(markdown, "\n") {
		if depth == 0 && line != "" {
			lines = append(lines, line)
		}
		depth += strings.Count(line, "<details>") - strings.Count(line, "</details>")
	}
	return lines
}

func TestACommentFitsAScreen(t *testing.T) {
	res := suite()
	markdown := written(t, res, render.Options{Format: render.Markdown})
	lines := unfolded(markdown)
	seen := strings.Join(lines, "\n")
	if len(lines) > 35 || !strings.Contains(seen, "| B38-8 |") || !strings.Contains(seen, "| Noisy-8 |") {
		t.Errorf("want at most 35 lines, with the worst regression and the largest estimate:\n%s", seen)
	}
	for _, c := range res.Comparisons {
		if n := strings.Count(markdown, "| "+c.Benchmark+"-8 |"); n != 1 {
			t.Errorf("%s has %d rows", c.Benchmark, n)
		}
	}
}

func TestTheAnswerBoundsWhatIsInconclusive(t *testing.T) {
	near := row("Near", "ns/op", 100, 100, 0.0291, result.Inconclusive)
	far := row("Far", "ns/op", 100, 105, 0.073, result.Inconclusive)
	gain := row("Gain", "ns/op", 100, 97, 0.025, result.Inconclusive)
	rate := row("Rate", "MB/s", 100, 98, 0.04, result.Inconclusive)
	rate.Better = result.Higher
	unknown := near
	unknown.Benchmark, unknown.Low, unknown.High = "Unknown", nil, nil
	for want, rows := range map[string][]result.Comparison{
		"The inconclusive one is at most 3% slower\n":    {near},
		"The 2 inconclusive are at most 13% slower\n":    {near, far},
		"The inconclusive one is no slower\n":            {gain},
		"The inconclusive one is at most 6% worse\n":     {rate},
		"2 of the inconclusive are at most 13% slower\n": {near, unknown, far},
		"contend: 1 inconclusive\n":                      {unknown},
	} {
		got := written(t, &result.Compare{Comparisons: rows}, render.Options{Format: render.Markdown})
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestNotesAreInEveryDocument(t *testing.T) {
	c := row("Get", "ns/op", 100, 100, 0.01, result.Same)
	memory := row("Get", "B/op", 8, 8, 0, result.Same)
	c.Notes, memory.Notes = []string{"wobbly"}, []string{"rounded"}
	stat := &result.Stat{Comparisons: []result.StatComparison{{Comparison: c}, {Comparison: memory}}}
	for _, format := range []render.Format{render.Text, render.Markdown, render.HTML} {
		opts := render.Options{Format: format}
		var compared, read, loaded strings.Builder
		err := errors.Join(
			render.Compare(&compared, &result.Compare{Comparisons: []result.Comparison{c, memory}}, opts),
			render.Stat(&read, stat, opts),
			render.Load(&loaded, &result.Load{Comparisons: []result.Comparison{c, memory}}, opts),
		)
		for _, got := range []string{compared.String(), read.String(), loaded.String()} {
			if err != nil || !strings.Contains(got, "wobbly") || !strings.Contains(got, "rounded") {
				t.Errorf("%s lacks a note (%v):\n%s", format, err, got)
			}
		}
	}
}

func TestOtherModulesAreCounted(t *testing.T) {
	res := example()
	for _, module := range []string{"example.com/tools", "example.com/site"} {
		other := result.Unmeasured{ID: result.ID{Package: module}, Reason: result.Skipped, By: result.ByModule}
		res.Unmeasured = append(res.Unmeasured, other)
	}
	brief := written(t, res, render.Options{Format: render.Text})
	full := written(t, res, render.Options{Format: render.Text, All: true})
	if !strings.Contains(brief, "2 other modules") || strings.Contains(brief, "/site") ||
		!strings.Contains(full, "/site") {
		t.Errorf("got:\n%s\nand with --all:\n%s", brief, full)
	}
}
