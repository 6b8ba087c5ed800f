// Accuracy measures how often contend and benchstat are right about changes
// whose true size is known, beside a bursty neighbour.
//
//	go run ./accuracy -out DIR
//
// It takes over an hour. Each result is saved as it comes, and a second run
// with the same folder goes on where the first stopped.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/contend/contend/bench/internal/measure"
)

func main() {
	measure.BeNeighbour()
	out := flag.String("out", "", "`folder` for results (required)")
	only := flag.String("only", "", "run only the steps that match this `regexp`, as in none/0 or suite")
	suites := flag.Int("suites", 400, "unchanged suites to resample")
	quiet := flag.Bool("quiet", false, "run without the neighbour")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *out, *only, *suites, *quiet)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "accuracy:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out, only string, suites int, quiet bool) error {
	if out == "" {
		return errors.New("name a folder with -out")
	}
	selected, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	if out, err = filepath.Abs(out); err != nil {
		return err
	}
	s, err := openStudy(ctx, out)
	if err != nil {
		return err
	}
	if err := s.measure(ctx, selected, quiet); err != nil {
		return err
	}
	return s.report(os.Stdout, suites)
}
