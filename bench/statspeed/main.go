// Statspeed times contend stat against benchstat on large files.
//
//	go run ./statspeed
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/contend/contend/bench/internal/measure"
)

// A shape is one way for a file to grow.
type shape struct {
	title string
	// benchmark numbers the benchmark of each result line.
	benchmark func(line int) int
}

var shapes = []shape{
	{"500 benchmarks, many runs", func(line int) int { return line / 10 % 500 }},
	{"Many benchmarks, 10 samples each", func(line int) int { return line / 10 }},
}

// peerUpTo spares benchstat the sizes that are only there to show growth.
const peerUpTo = 50

func main() {
	rounds := flag.Int("rounds", 3, "runs of each tool on each file")
	measure.Main(func(ctx context.Context, dir, contend string) error { return run(ctx, dir, contend, max(*rounds, 1)) })
}

func run(ctx context.Context, dir, contend string, rounds int) error {
	benchstat, err := measure.Build(ctx, dir, "golang.org/x/perf/cmd/benchstat")
	if err != nil {
		return err
	}
	fmt.Println("| File | Size | contend stat | benchstat | Time ratio |\n|---|--:|--:|--:|--:|")
	file := filepath.Join(dir, "results.txt")
	for _, s := range shapes {
		for _, megabytes := range []int{5, 50, 500} {
			if err := write(file, s, megabytes); err != nil {
				return err
			}
			commands, times := [][]string{{contend, "stat", file}, {benchstat, file}}, rounds
			if megabytes > peerUpTo {
				commands, times = commands[:1], 1
			}
			costs, err := measure.Alternate(ctx, times, commands...)
			if err != nil {
				return err
			}
			peer := " | "
			if len(costs) > 1 {
				peer = fmt.Sprintf("%v | %.2f", costs[1], costs[0].Wall.Seconds()/costs[1].Wall.Seconds())
			}
			fmt.Printf("| %s | %d MB | %v | %s |\n", s.title, megabytes, costs[0], peer)
		}
	}
	return nil
}

func write(path string, s shape, megabytes int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out, r := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 1))
	size, err := out.WriteString("goos: linux\ngoarch: amd64\npkg: example.com/p\ncpu: Example\n")
	for line := 0; size < megabytes*1e6 && err == nil; line++ {
		var n int
		n, err = fmt.Fprintf(out, "BenchmarkEncode/case=%d-8   \t%8d\t%10.1f ns/op\t%8d B/op\t%8d allocs/op\n",
			s.benchmark(line), 100000+r.IntN(9999), 900+100*r.Float64(), 320+r.IntN(2), 4)
		size += n
	}
	return errors.Join(err, out.Flush(), file.Close())
}
