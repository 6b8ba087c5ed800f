// Agreement holds contend's estimate of a real commit against long, interleaved runs of go test.
//
//	go run ./agreement [-pairs N] [-benchtime D] REPOSITORY COMMIT PACKAGE REGEXP
//
// It compares COMMIT with its parent, in a clone. Choose a commit that leaves the benchmarks' source alone.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/contend/contend/bench/internal/measure"
	"github.com/contend/contend/internal/measure/stats"
	"github.com/contend/contend/internal/run/result"
)

// layouts are linked of each side, so that the plain runs do not rest on one binary's luck.
const layouts = 5

var (
	pairs     = flag.Int("pairs", 30, "plain runs of each side")
	benchtime = flag.Duration("benchtime", 200*time.Millisecond, "the length of each")
	budget    = flag.Duration("budget", 10*time.Second, "contend's budget for each benchmark")
)

func main() { measure.Main(run) }

func run(ctx context.Context, dir, contend string) error {
	if flag.NArg() != 4 {
		return errors.New("name a repository, a commit, a package and a regexp of benchmarks")
	}
	clone, commit, pkg := filepath.Join(dir, "clone"), flag.Arg(1), flag.Arg(2)
	if _, err := measure.Output(ctx, "", "git", "clone", "--quiet", "--", flag.Arg(0), clone); err != nil {
		return err
	}
	binaries, err := buildSides(ctx, clone, commit, pkg)
	if err != nil {
		return err
	}
	res, err := measure.Result[result.Compare](ctx, clone, contend, "compare", commit+"~1.."+commit, pkg,
		"--bench="+flag.Arg(3), "--budget="+budget.String(), "--force", "--no-explain")
	if err != nil {
		return err
	}
	for _, c := range res.Comparisons {
		if c.Unit != result.UnitTime {
			continue
		}
		plain, err := runPlain(ctx, filepath.Join(clone, pkg), binaries, c.Benchmark)
		if err != nil {
			return err
		}
		printRow(c, plain)
	}
	return nil
}

// buildSides leaves the commit checked out.
func buildSides(ctx context.Context, clone, commit, pkg string) (binaries [2][]string, err error) {
	for side, revision := range []string{commit + "~1", commit} {
		if _, err := measure.Output(ctx, clone, "git", "checkout", "--quiet", "--detach", revision); err != nil {
			return binaries, err
		}
		for layout := 1; layout <= layouts; layout++ {
			binary := fmt.Sprintf("%s-%d-%d.test", clone, side, layout)
			shuffle := fmt.Sprintf("-ldflags=-s -w -randlayout=%d", layout)
			if _, err := measure.Output(ctx, clone, "go", "test", "-c", "-vet=off", shuffle, "-o", binary, pkg); err != nil {
				return binaries, err
			}
			binaries[side] = append(binaries[side], binary)
		}
	}
	return binaries, nil
}

var timeReading = regexp.MustCompile(`([\d.]+) ns/op`)

// runPlain estimates the log of the ratio of the sides' times.
func runPlain(ctx context.Context, dir string, binaries [2][]string, name string) (stats.Estimate, error) {
	pattern := "-test.bench=^Benchmark" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
	var ratios []float64
	for pair := range *pairs {
		var times [2]float64
		for _, side := range []int{pair % 2, 1 - pair%2} {
			binary := binaries[side][pair/2%layouts]
			out, err := measure.Output(ctx, dir, binary, "-test.run=^$", pattern, "-test.benchtime="+benchtime.String())
			reading := timeReading.FindSubmatch(out)
			if reading == nil {
				return stats.Estimate{}, errors.Join(fmt.Errorf("%s gave no time", name), err)
			}
			if times[side], err = strconv.ParseFloat(string(reading[1]), 64); err != nil {
				return stats.Estimate{}, err
			}
		}
		ratios = append(ratios, math.Log(times[1]/times[0]))
	}
	return stats.TrimmedMean(ratios), nil
}

func printRow(c result.Comparison, plain stats.Estimate) {
	low, high := math.Expm1(plain.Value-plain.Margin(0.05)), math.Expm1(plain.Value+plain.Margin(0.05))
	overlap := result.Value(c.Low) <= high && low <= result.Value(c.High)
	fmt.Printf("| %s | %s | %s | %s | %v |\n", c.Benchmark, c.Verdict,
		interval(result.Value(c.Change), result.Value(c.Low), result.Value(c.High)),
		interval(math.Expm1(plain.Value), low, high), overlap)
}

func interval(change, low, high float64) string {
	return fmt.Sprintf("%+.1f%% (%+.1f to %+.1f)", 100*change, 100*low, 100*high)
}
