// Reach studies, on any repository, how well compare tells which benchmarks a change reaches.
//
//	go run ./reach -out DIR [-n 70] mutations REPOSITORY [packages]
//	go run ./reach -out DIR [-n 20] commits REPOSITORY [packages]
//	go run ./reach -out DIR report
//
// mutations slows one function or changes one datum at a time, and checks what compare --list
// selects against each benchmark's coverage. commits times compare on the latest commits that
// touch Go files, and needs an idle machine. Both work in a clone. Each result is saved as it
// comes, and a second run with the same folder goes on where the first stopped.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/contend/contend/bench/internal/measure"
	"github.com/contend/contend/internal/proc"
	"github.com/contend/contend/internal/run/result"
)

var (
	out   = flag.String("out", "", "`folder` for results (required)")
	count = flag.Int("n", 20, "number of mutations or commits")
	limit = flag.Duration("for", 24*time.Hour, "start nothing new after this long")
)

// A study works on one repository.
type study struct {
	name     string // of the repository
	clone    string
	patterns []string
	contend  string
	stopAt   time.Time
}

func main() { measure.Main(run) }

func run(ctx context.Context, scratch, contend string) error {
	studies := map[string]func(*study, context.Context) error{
		"mutations": (*study).mutations,
		"commits":   (*study).commits,
	}
	kind := flag.Arg(0)
	if *out != "" && kind == "report" {
		return report(os.Stdout)
	}
	if *out == "" || studies[kind] == nil || flag.NArg() < 2 {
		return errors.New("usage: reach -out DIR mutations|commits REPOSITORY [packages], or reach -out DIR report")
	}
	repository, err := filepath.Abs(flag.Arg(1))
	if err != nil {
		return err
	}
	s := &study{
		name: filepath.Base(repository), clone: filepath.Join(scratch, "clone"), patterns: flag.Args()[2:],
		contend: contend, stopAt: time.Now().Add(*limit),
	}
	if len(s.patterns) == 0 {
		s.patterns = []string{"./..."}
	}
	if _, err := measure.Run(ctx, "git", "clone", "--quiet", repository, s.clone); err != nil {
		return err
	}
	if err := studies[kind](s, ctx); err != nil {
		return err
	}
	return report(os.Stdout)
}

func (s *study) command(ctx context.Context, path string, args ...string) ([]byte, error) {
	return proc.Command{Path: path, Args: args, Dir: s.clone}.Output(ctx)
}

// compare returns the result whatever the exit status, if there is one.
func (s *study) compare(ctx context.Context, revisions string, flags ...string) (*result.Compare, error) {
	args := slices.Concat([]string{"compare", revisions}, flags, s.patterns)
	res, err := measure.Result[*result.Compare](ctx, s.clone, s.contend, args...)
	if res == nil || ctx.Err() != nil {
		return nil, errors.Join(err, ctx.Err())
	}
	return res, nil
}

// once returns the saved result of a step, or else works it out and saves it.
func once[T any](s *study, kind, step string, work func() (T, error)) (T, error) {
	value, err := measure.Once(filepath.Join(*out, kind, s.name, step+".json"), work)
	if err != nil {
		err = fmt.Errorf("%s: %w", step, err)
	}
	return value, err
}
