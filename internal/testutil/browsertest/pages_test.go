package browsertest_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/contend/contend/internal/command/stat"
	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/output/attach"
	"github.com/contend/contend/internal/output/render"
	"github.com/contend/contend/internal/run/result"
)

func page[R any](write func(io.Writer, R, render.Options) error, res R, attached attach.Set) func(io.Writer) error {
	return func(w io.Writer) error { return write(w, res, render.Options{Format: render.HTML, Attached: attached}) }
}

func recorded(t *testing.T, name string) attach.Set {
	t.Helper()
	set := attach.Read("../../run/store/testdata/" + name)
	check(t, errors.Join(set.Damage...))
	return set
}

func pageOf(set attach.Set) func(io.Writer) error {
	switch r := set.Record; {
	case r.Explain != nil:
		return page(render.Explain, r.Explain, set)
	case r.Scale != nil:
		return page(render.Scale, r.Scale, set)
	case r.Load != nil:
		return page(render.Load, r.Load, set)
	case r.Lab != nil:
		return page(render.Lab, r.Lab, set)
	case r.Bisect != nil:
		return page(render.Bisect, r.Bisect, set)
	case r.History != nil:
		return page(render.History, r.History, set)
	}
	return page(render.Compare, set.Record.Compare, set)
}

// checkPhone fails if the page must be scrolled sideways on a narrow screen.
func (p tab) checkPhone() {
	p.Helper()
	p.do(chromedp.EmulateViewport(360, 740))
	p.unfold()
	if excess := eval[int](p, "document.documentElement.scrollWidth - document.documentElement.clientWidth"); excess > 0 {
		p.Errorf("it is %d pixels too wide for a phone", excess)
	}
}

func TestEveryKindOfRun(t *testing.T) {
	for name, want := range map[string]struct {
		answer string
		parts  []string
	}{
		"format1":          {"1 slower", []string{".strip path.whisker.bad", ".strip path.dots.second"}},
		"format1-profiled": {"1 slower, 1 inconclusive.", []string{".listing .marked", ".frames .grew-much", ".frames .steady"}},
		"format1-explain":  {"finding", []string{"article .listing", ".bars rect"}},
		"format1-scale":    {"slower", []string{".box circle.marks", ".box path.dashed"}},
		"format1-sweep":    {"It is fastest at", []string{".box path.line.second", ".box text.rule", ".box path.dots"}},
		"format1-load":     {"The knee", []string{".box text.rule", ".box circle.hollow"}},
		"format1-service":  {"600 ok/s", []string{"#over-time path.line", "#findings .marked", ".frames .own"}},
		"format1-canary":   {"The canary is worse in P95", []string{".strip path.whisker.bad", ".strip path.dots.second"}},
		"format1-account":  {"606 ok/s", []string{".stack .part-pools rect", ".stack .part-downstream rect"}},
		"format1-serve":    {"1 worse in req/s", []string{".strip path.whisker.bad", ".listing .marked"}},
		"format1-exec":     {"1 slower", []string{".strip path.whisker.bad", ".listing .marked"}},
		"format1-bisect":   {"2 culprits", []string{"article .listing .marked"}},
		"format1-history":  {"2 steps for the worse", []string{".box path.area", ".box a circle"}},
		"format1-lab":      {"2 refuted", []string{"article .strip .band"}},
		"format1-duel":     {"req/s worse", []string{".strip path.whisker.bad", ".strip path.dots.first", ".box circle.second"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := open(t, pageOf(recorded(t, name)))
			if answer := p.text("body > :first-child h1"); !strings.Contains(answer, want.answer) {
				t.Errorf("it opens with %q, want %q", answer, want.answer)
			}
			for _, part := range want.parts {
				if p.count(part) == 0 {
					t.Errorf("it has no %s", part)
				}
			}
			p.checkPhone()
		})
	}
}

// frame finds a function's box in the first flame graph.
func frame(name string) string {
	return fmt.Sprintf(`[...document.querySelector(".frames > svg").children].find((box) => box.firstChild.textContent.includes(%q))`, name+": ")
}

// width is the part of the graph's width that a frame takes on the screen.
func (p tab) width(name string) float64 {
	p.Helper()
	return eval[float64](p, frame(name)+`.querySelector("rect").getBoundingClientRect().width / document.querySelector(".frames > svg").clientWidth`)
}

func (p tab) click(element string) {
	p.Helper()
	at := eval[[2]float64](p, `{
		const element = `+element+`;
		element.scrollIntoView({block: "center"});
		const box = element.getBoundingClientRect();
		[box.left + 6, box.top + box.height / 2]
	}`)
	p.do(chromedp.MouseClickXY(at[0], at[1]))
}

func TestAStepOpensItsCommit(t *testing.T) {
	p := open(t, pageOf(recorded(t, "format1-history")))
	p.click(`document.querySelector(".box a circle")`)
	p.do(chromedp.WaitVisible("details:target .listing"))
	for _, want := range []string{"Ignore case in a search", "catalog/search.go +1 −1", "GC pressure in Search"} {
		if got := p.text("details:target"); !strings.Contains(got, want) {
			t.Errorf("%q is not in %q", want, got)
		}
	}
}

func TestZoom(t *testing.T) {
	const get, callee, beside = "store.(*Store).Get", "store.Checksum", "runtime.mcall"
	p := open(t, pageOf(recorded(t, "format1-profiled")))
	before, calleeBefore := p.width(get), p.width(callee)
	if before > 0.9 || p.width(beside) == 0 {
		t.Fatalf("before zooming, Get takes %.2f and the scheduler %.2f", before, p.width(beside))
	}
	expect := func(when string, want float64) {
		t.Helper()
		if got, below := p.width(get), p.width(callee); math.Abs(got-want) > 0.01 || math.Abs(below-calleeBefore*want/before) > 0.01 {
			t.Errorf("%s, Get takes %.2f and its callee %.2f; want %.2f and %.2f", when, got, below, want, calleeBefore*want/before)
		}
		if hidden := p.width(beside) == 0; hidden != (want == 1) {
			t.Errorf("%s, the scheduler is hidden: %v", when, hidden)
		}
	}
	p.click(frame(get))
	expect("after a click", 1)
	if said := p.text(".readout"); !strings.Contains(said, "(*Store).Get: ") || !strings.Contains(said, " ns per operation") {
		t.Errorf("the readout says %q", said)
	}
	p.click(`document.querySelector(".tools button")`)
	expect("after a reset", before)

	p.do(chromedp.KeyEvent(strings.Repeat(kb.ArrowDown, 3) + kb.Enter))
	expect("after the arrows and Enter", 1)
	p.do(chromedp.KeyEvent(kb.Escape))
	expect("after Escape", before)

	p.do(chromedp.SendKeys(chromedp.CSS(".tools input"), "store).get"))
	if found := p.text(".found text"); found != get || !strings.Contains(p.text(".readout"), fmt.Sprintf("hold %.0f.", math.Floor(100*before))) {
		t.Errorf("the search found %q, and says %q", found, p.text(".readout"))
	}
}

func TestReadsInTheDarkWithoutScripts(t *testing.T) {
	p := open(t, pageOf(recorded(t, "format1-profiled")))
	call(p, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	defer call(p, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{})
	p.do(chromedp.Reload())
	if width := p.width("store.(*Store).Get"); width < 0.3 || p.count(".tools:not([hidden])") > 0 {
		t.Errorf("Get takes %.2f of the graph, beside %d tools that cannot work", width, p.count(".tools:not([hidden])"))
	}
	for _, scheme := range []string{"dark", "light"} {
		call(p, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		green := eval[[2]int](p, `["color", "backgroundColor"].map((part) => +getComputedStyle(document.body)[part].match(/\d+/g)[1])`)
		if lighterInk := green[0] - green[1]; scheme == "dark" && lighterInk < 150 || scheme == "light" && lighterInk > -150 {
			t.Errorf("in the %s scheme, ink and page have the brightness %v", scheme, green)
		}
	}
}

func TestAFigureLiesInTheBandOnlyIfItMeetsItsRule(t *testing.T) {
	figures := []result.Figure{
		{Value: new(3.0), AtLeast: new(2.0)}, {Value: new(1.5), AtLeast: new(2.0)}, {Value: new(0.0), AtMost: new(0.1)},
		{Value: new(3.0), AtMost: new(0.0)}, {Value: new(1.0), AtLeast: new(0.9), AtMost: new(1.1)}, {Value: new(9.0)},
	}
	p := open(t, page(render.Lab, &result.Lab{Cores: 2, Experiments: []result.Experiment{{ID: "a", Topic: "b", Figures: figures}}}, attach.Set{}))
	inside := eval[[]bool](p, `[...document.querySelectorAll(".strip")].map((strip) => {
		const [band, dot] = [".band", "circle"].map((part) => strip.querySelector(part).getBoundingClientRect());
		return band.left < dot.left && dot.right < band.right;
	})`)
	if fmt.Sprint(inside) != "[true false true false true]" {
		t.Errorf("got %v", inside)
	}
}

func statOf(t *testing.T, files ...string) *result.Stat {
	t.Helper()
	opts := stat.Options{Row: ".fullname", Col: ".file", Filter: "*", Alpha: 0.05, Confidence: 0.95}
	for i, text := range files {
		path := filepath.Join(t.TempDir(), fmt.Sprint(i, ".txt"))
		check(t, os.WriteFile(path, []byte(text), 0o666))
		opts.Inputs = append(opts.Inputs, path)
	}
	res, err := stat.Run(t.Context(), opts)
	check(t, err)
	return res
}

func TestALargeSuiteCanBeFiltered(t *testing.T) {
	var lines strings.Builder
	for i := range 160 * 6 {
		fmt.Fprintf(&lines, "BenchmarkCase/n=%d-8 100 %d ns/op\n", i/6, 1000+i)
	}
	p := open(t, page(render.Stat, statOf(t, lines.String(), lines.String()), attach.Set{}))
	if plots := p.count(".strip path.dots.second"); plots != 160 {
		t.Errorf("%d of 160 rows have their samples", plots)
	}
	p.do(chromedp.SendKeys(chromedp.CSS(".filter"), "=15"))
	if shown := p.count("tbody tr:not([hidden])"); shown != 11 {
		t.Errorf("%d rows are shown, want n=15 and n=150 to n=159", shown)
	}
	p.checkPhone()
}

func TestUsersTextStaysText(t *testing.T) {
	const hostile = `<script>console.error(1)</script></title></text></svg>"'><img/src=x/onerror=console.error(2)>`
	id := result.ID{Package: hostile, Benchmark: hostile, Procs: 2}
	header := result.Header{Command: hostile, Warnings: []string{hostile}, Failures: []result.Failure{{Message: hostile + "\n" + hostile}}, Incomplete: true}
	findings := []result.Finding{{
		Benchmark: hostile, Cause: hostile, Function: hostile, File: hostile, Evidence: hostile, Remedy: hostile,
		Chain: []string{hostile}, Source: []result.SourceLine{{Text: hostile}},
	}}
	subject := result.Subject{ID: id, Functions: []result.Part{{Name: hostile, File: hostile, Share: 1}}, Goroutines: map[string]float64{hostile: 1}}
	profiles := attach.Profiles{evidence.CPUProfile: {Window: evidence.Window{Ops: 1}, Samples: []evidence.Sample{{Stack: evidence.Stack{{Func: hostile}}, Count: 1, Value: 1}}}}
	set := attach.Set{Profiles: map[result.ID]attach.Profiles{id: profiles}, Sides: map[result.ID][2]attach.Profiles{id: {profiles, profiles}}}
	comparisons := []result.Comparison{{
		ID: id, Unit: hostile, Old: &result.Summary{Center: 1}, New: &result.Summary{Center: 2}, Change: new(1.0), Verdict: result.Worse, Rerun: hostile, Findings: findings,
	}}
	curve := result.Curve{Benchmark: hostile, Axis: hostile, Reading: hostile, Points: []result.Point{{X: 1, Label: hostile, Throughput: 1}}, Profiled: &subject}
	step := result.Step{Target: hostile, Statuses: map[string]int64{hostile: 1}, Errors: map[string]int64{hostile: 1}, Targets: []result.TargetPart{{Target: hostile}}}
	experiment := result.Experiment{
		ID: hostile, Topic: hostile, Claim: hostile, Runs: []string{hostile}, Code: []result.SourceFile{{Path: hostile, Text: hostile}},
		Figures: []result.Figure{{Name: hostile, Unit: hostile, Value: new(1.0), AtMost: new(2.0)}},
	}
	diagnostic := result.Diagnostic{Check: hostile, File: hostile, Message: hostile}

	for name, write := range map[string]func(io.Writer) error{
		"compare": page(render.Compare, &result.Compare{Header: header, Old: result.Side{Label: hostile}, Comparisons: comparisons}, set),
		"explain": page(render.Explain, &result.Explain{Header: header, Findings: findings, Subjects: []result.Subject{subject}}, set),
		"scale":   page(render.Scale, &result.Scale{Header: header, Curves: []result.Curve{curve}}, set),
		"load":    page(render.Load, &result.Load{Header: header, Steps: []result.Step{step}, Findings: findings, Server: &subject}, set),
		"stat":    page(render.Stat, statOf(t, "BenchmarkA/"+hostile+" 1 1 ns/op\n"), set),
		"lab":     page(render.Lab, &result.Lab{Header: header, Cores: 2, Experiments: []result.Experiment{experiment}}, set),
		"vet":     page(render.Vet, &result.Vet{Header: header, Diagnostics: []result.Diagnostic{diagnostic}, Diff: hostile}, set),
	} {
		t.Run(name, func(t *testing.T) {
			p := open(t, write)
			if scripts, images := p.count("script"), p.count("img"); scripts != 1 || images != 0 {
				t.Errorf("the page has %d scripts and %d images", scripts, images)
			}
			const sections = `[...document.querySelectorAll("main > :not(#problems, #warnings)")]`
			if text := eval[string](p, sections+".map((s) => s.textContent).join()"); !strings.Contains(text, hostile) {
				t.Errorf("the name is not shown as it is in:\n%s", text)
			}
			p.checkPhone()
		})
	}
}
