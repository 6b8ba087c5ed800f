// Package measure builds programs and times them, for benchmarks against peers.
package measure

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path"
	"path/filepath"
	"slices"
	"time"
)

// Contend is the import path of the command under test.
const Contend = "github.com/contend/contend/cmd/contend"

// Main runs a benchmark with a scratch folder and a fresh build of contend,
// and exits if it fails.
func Main(run func(ctx context.Context, dir, contend string) error) {
	flag.Parse()
	if err := inScratch(run); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", filepath.Base(os.Args[0]), err)
		os.Exit(1)
	}
}

func inScratch(run func(ctx context.Context, dir, contend string) error) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "contend-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	contend, err := Build(ctx, dir, Contend)
	if err := errors.Join(err, os.Setenv("CONTEND_CACHE", filepath.Join(dir, "cache"))); err != nil {
		return err
	}
	return run(ctx, dir, contend)
}

// Build compiles a command into dir, and returns its path.
func Build(ctx context.Context, dir, pkg string) (string, error) {
	binary := filepath.Join(dir, path.Base(pkg))
	_, err := Run(ctx, "go", "build", "-o", binary, pkg)
	return binary, err
}

// A Cost is what one run of a program took.
type Cost struct {
	Wall, CPU time.Duration
	Megabytes float64 // peak resident memory; zero where the system does not say
}

// Run runs a program, and drops its output.
func Run(ctx context.Context, argv ...string) (Cost, error) {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return Cost{}, fmt.Errorf("%s: %w\n%.2000s", argv[0], err, &stderr)
	}
	state := cmd.ProcessState
	return Cost{time.Since(start), state.UserTime() + state.SystemTime(), peakMegabytes(state)}, nil
}

// Alternate runs commands in turns, and returns the run of each with the median wall time.
func Alternate(ctx context.Context, rounds int, commands ...[]string) ([]Cost, error) {
	runs := make([][]Cost, len(commands))
	for range rounds {
		for i, argv := range commands {
			cost, err := Run(ctx, argv...)
			if err != nil {
				return nil, err
			}
			runs[i] = append(runs[i], cost)
		}
	}
	var medians []Cost
	for _, costs := range runs {
		slices.SortFunc(costs, func(a, b Cost) int { return int(a.Wall - b.Wall) })
		medians = append(medians, costs[rounds/2])
	}
	return medians, nil
}

func (c Cost) String() string {
	return fmt.Sprintf("%.2f s (%.2f s of CPU), %.0f MB", c.Wall.Seconds(), c.CPU.Seconds(), c.Megabytes)
}
