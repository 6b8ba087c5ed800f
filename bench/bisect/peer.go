package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/contend/contend/bench/internal/measure"
)

const (
	stepArg = "be-step"
	// peerRuns a side is the count that benchstat's documentation asks for.
	peerRuns = 10
	// peerSteps are about what git needs for the history.
	peerSteps = 7
)

// bisectWithBenchstat has git bisect run this program, with about the running time given. It returns the commit that git blames.
func bisectWithBenchstat(ctx context.Context, h history, benchstat string, given time.Duration) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	good := filepath.Join(h.dir, "good.test")
	benchtime := given / (peerSteps * 2 * peerRuns)
	for _, args := range [][]string{
		{"git", "checkout", "--quiet", h.first},
		{"go", "test", "-c", "-o", good},
		{"git", "checkout", "--quiet", "-"},
		{"git", "bisect", "start", "HEAD", h.first},
		{"git", "bisect", "run", self, stepArg, good, benchstat, benchtime.String()},
	} {
		if _, err := measure.Output(ctx, h.dir, args[0], args[1:]...); err != nil {
			return "", err
		}
	}
	return git(ctx, h.dir, "rev-parse", "refs/bisect/bad")
}

// beStep never returns in a process that git bisect run started.
func beStep() {
	if len(os.Args) != 5 || os.Args[1] != stepArg {
		return
	}
	slower, err := isSlower(context.Background(), os.Args[2], os.Args[3], os.Args[4])
	switch {
	case err != nil:
		fmt.Fprintln(os.Stderr, err)
		os.Exit(255) // which stops the search
	case slower:
		os.Exit(1)
	}
	os.Exit(0)
}

var slowerByBenchstat = regexp.MustCompile(`,\+[\d.]+%,p=`)

// isSlower interleaves the commit that is checked out with the good one, which is the best that benchstat can be given.
func isSlower(ctx context.Context, good, benchstat, benchtime string) (bool, error) {
	if _, err := measure.Output(ctx, ".", "go", "test", "-c", "-o", "this.test"); err != nil {
		return false, err
	}
	var outputs [2][]byte
	for run := range 2 * peerRuns {
		binary := []string{good, "./this.test"}[run%2]
		out, err := measure.Output(ctx, ".", binary, "-test.bench=.", "-test.benchtime="+benchtime)
		if err != nil {
			return false, err
		}
		outputs[run%2] = append(outputs[run%2], out...)
	}
	for side, name := range []string{"old.txt", "new.txt"} {
		if err := os.WriteFile(name, outputs[side], 0o666); err != nil {
			return false, err
		}
	}
	table, err := measure.Output(ctx, ".", benchstat, "-format=csv", "-filter=.unit:ns/op", "old.txt", "new.txt")
	return slowerByBenchstat.Match(table), err
}
