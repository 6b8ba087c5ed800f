// Fixes scores contend on commits that made a benchmark faster. It explains the code
// before each fix, and compares the fixed code with a copy in which the fix is reverted.
//
//	go run ./fixes REPO COMMIT PACKAGE BENCHMARK [REPO COMMIT PACKAGE BENCHMARK]...
//
// REPO is anything that git can clone, and PACKAGE a folder in it. Both sides use the
// fix's tests. Whether a remedy describes the fix is left to the reader. With -out, the
// trees and results are kept, and a second run does only what is missing there.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/contend/contend/bench/internal/measure"
	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/run/result"
)

// modules are the import paths of repositories that have no go.mod, by their last element.
var modules = map[string]string{}

var out = flag.String("out", "", "`folder` that keeps the trees and results")

func main() {
	flag.Func("module", "the import `path` of a repository without a go.mod; repeatable", func(path string) error {
		modules[filepath.Base(path)] = path
		return nil
	})
	measure.Main(run)
}

func run(ctx context.Context, dir, contend string) error {
	const words = 4
	if flag.NArg() == 0 || flag.NArg()%words != 0 {
		return errors.New("give REPO COMMIT PACKAGE BENCHMARK for each fix")
	}
	fmt.Println("| Fix | Gain | explain | Changed | Its range | Seconds | compare | Changed | Remedy of explain |")
	fmt.Println("|---|--:|---|---|--:|--:|---|---|---|")
	var scores []score
	for args := range slices.Chunk(flag.Args(), words) {
		f := fix{repo: args[0], commit: args[1], pkg: args[2], benchmark: args[3]}
		f.dir = filepath.Join(cmp.Or(*out, dir), filepath.Base(f.repo)+"-"+f.commit)
		s, err := f.score(ctx, contend)
		if err != nil {
			return fmt.Errorf("%s %s: %w", f.repo, f.commit, err)
		}
		fmt.Printf("| %s %s | %.0f%% | %s | %v | %s | %.1f | %s | %v | %s |\n", filepath.Base(f.repo), f.commit,
			100*s.gain, title(s.explained), s.explainRight, gainText(s.explained.Gain), s.seconds,
			title(s.compared), s.compareRight, s.explained.Remedy)
		scores = append(scores, s)
	}
	summarize(scores)
	return nil
}

// A score is what contend said of one fix.
type score struct {
	gain                       float64 // as compare measured it
	explained, compared        result.Finding
	explainRight, compareRight bool
	seconds                    float64 // that explain took
}

func (f fix) score(ctx context.Context, contend string) (s score, err error) {
	checkOut := func() (bool, error) { return true, f.checkOut(ctx) }
	if _, err := measure.Once(filepath.Join(f.dir, "checked-out.json"), checkOut); err != nil {
		return s, err
	}
	// Comparing first leaves the imports built, as they are for somebody who works on the code.
	compared, err := ask[result.Compare](ctx, f, contend, "compare", "HEAD~1..HEAD", "--budget=4s")
	if err != nil {
		return s, err
	}
	var findings []result.Finding
	for _, c := range compared.Comparisons {
		if c.Unit == result.UnitTime && c.Change != nil {
			s.gain = *c.Change / (1 + *c.Change)
		}
		findings = append(findings, c.Findings...)
	}
	explained, err := ask[result.Explain](ctx, f, contend, "explain")
	if err != nil {
		return s, err
	}
	s.compared, s.explained = first(findings), first(slices.Concat(explained.Findings, explained.Leads))
	s.compareRight, s.explainRight, s.seconds = f.changed(s.compared), f.changed(s.explained), explained.Seconds
	return s, nil
}

// ask runs a command of contend on the fix's benchmark, unless its result is saved.
func ask[T any](ctx context.Context, f fix, contend string, args ...string) (T, error) {
	pattern := "^Benchmark" + strings.ReplaceAll(f.benchmark, "/", "$/^") + "$"
	return measure.Once(filepath.Join(f.dir, args[0]+".json"), func() (T, error) {
		return measure.Result[T](ctx, f.slow(), contend, append(args, "./"+f.pkg, "--bench", pattern)...)
	})
}

func first(findings []result.Finding) result.Finding { return append(findings, result.Finding{})[0] }

func title(f result.Finding) string {
	return strings.Join(strings.Fields(f.Cause+" "+f.Mechanism+" "+evidence.ShortName(f.Function)), " ")
}

func gainText(g *result.Gain) string {
	if g == nil {
		return ""
	}
	return fmt.Sprintf("%.0f%% to %.0f%%", 100*g.Low, 100*g.High)
}

func summarize(scores []score) {
	var explained, compared, held int
	var widths []float64
	for _, s := range scores {
		if s.explainRight {
			explained++
		}
		if s.compareRight {
			compared++
		}
		if g := s.explained.Gain; g != nil {
			widths = append(widths, g.High-g.Low)
			if g.Low <= s.gain && s.gain <= g.High {
				held++
			}
		}
	}
	fmt.Printf("\nOf %d fixes, explain named a changed function first in %d, and compare in %d.\n",
		len(scores), explained, compared)
	if slices.Sort(widths); len(widths) > 0 {
		fmt.Printf("%d of %d ranges hold the gain; their median width is %.0f points.\n",
			held, len(widths), 100*widths[len(widths)/2])
	}
}
