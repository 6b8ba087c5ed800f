// Subjects measures how often contend is right about changes to a service and to a program,
// beside a bursty neighbour. For the program, hyperfine gets the same time.
//
//	go run ./subjects -out DIR [-only REGEXP] [-runs N] [-for 10m]
//
// Each run is saved as it ends, and a second call with the same folder goes on where the first stopped.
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
	"time"

	"github.com/contend/contend/bench/internal/measure"
)

type study struct {
	dir, contend string
	only         *regexp.Regexp
	runs         int
	length       time.Duration
	alone        bool
}

func main() {
	measure.BeNeighbour()
	s := &study{only: regexp.MustCompile("")}
	flag.StringVar(&s.dir, "out", "", "`folder` for results (required)")
	flag.StringVar(&s.contend, "contend", "", "the `binary` to study (default: build it)")
	flag.Func("only", "run only the cases that match this `regexp`", func(text string) (err error) {
		s.only, err = regexp.Compile(text)
		return err
	})
	flag.IntVar(&s.runs, "runs", 10, "runs of each case, those already saved included; 0 only reports")
	flag.DurationVar(&s.length, "for", 24*time.Hour, "start no run after this long")
	flag.BoolVar(&s.alone, "alone", false, "run without the neighbour")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := s.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "subjects:", err)
		os.Exit(1)
	}
}

func (s *study) run(ctx context.Context) (err error) {
	if s.dir == "" {
		return errors.New("name a folder with -out")
	}
	if s.dir, err = filepath.Abs(s.dir); err != nil {
		return err
	}
	cache := filepath.Join(s.dir, "cache")
	if err := errors.Join(os.MkdirAll(s.dir, 0o777), os.Setenv("CONTEND_CACHE", cache)); err != nil {
		return err
	}
	if s.runs > 0 {
		if err := s.measure(ctx); err != nil {
			return err
		}
	}
	return s.report(os.Stdout)
}

func (s *study) measure(ctx context.Context) (err error) {
	if s.contend == "" {
		if s.contend, err = measure.Build(ctx, s.dir, measure.Contend); err != nil {
			return err
		}
	}
	if !s.alone {
		stop, err := measure.StartNeighbour(ctx)
		if err != nil {
			return err
		}
		defer stop()
	}
	end := time.Now().Add(s.length)
	for number := range s.runs {
		for _, c := range cases {
			if !s.only.MatchString(c.name) || time.Now().After(end) {
				continue
			}
			file := filepath.Join(s.dir, fmt.Sprintf("%s.%03d.json", c.name, number))
			if _, err := measure.Once(file, func() (outcome, error) { return s.runCase(ctx, c) }); err != nil {
				return fmt.Errorf("%s, run %d: %w", c.name, number, err)
			}
		}
	}
	return nil
}
