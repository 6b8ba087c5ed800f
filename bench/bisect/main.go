// Command bisect plants one step of +5% in histories of 100 commits, and has contend and git bisect
// with benchstat each look for it, beside the bursty neighbour.
//
//	go run ./bisect -out DIR -n 20 -peer 20
//
// Each search is saved in DIR, so the study resumes where it stopped.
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
	"github.com/contend/contend/internal/run/result"
)

var (
	out     = flag.String("out", "", "the `folder` for results")
	count   = flag.Int("n", 20, "the number of histories")
	peers   = flag.Int("peer", 20, "how many of them git bisect gets too")
	limit   = flag.Duration("for", 0, "start no search after this long")
	explain = flag.Bool("explain", true, "let contend profile its culprit, as it does by default")
)

// An attempt is one search of one history.
type attempt struct {
	Right, Innocent bool // it named the culprit, and it named another commit
	Seconds         float64
	Pairs           int
	// Change is what contend measured of the culprit, and Cause what it found there.
	Change *float64
	Cause  string
}

func main() {
	measure.BeNeighbour()
	beStep()
	measure.Main(func(ctx context.Context, dir, contend string) error {
		if *out == "" {
			return errors.New("give -out a folder")
		}
		benchstat, err := measure.Build(ctx, dir, "golang.org/x/perf/cmd/benchstat")
		if err != nil {
			return err
		}
		stop, err := measure.StartNeighbour(ctx)
		if err != nil {
			return err
		}
		defer stop()
		s := &study{dir: dir, contend: contend, benchstat: benchstat, started: time.Now()}
		for seed := range *count {
			if err = s.run(ctx, seed); err != nil {
				break
			}
		}
		report("contend bisect", s.ours)
		report("git bisect run, with benchstat", s.theirs)
		if errors.Is(err, errPaused) {
			return nil
		}
		return err
	})
}

var errPaused = errors.New("paused")

type study struct {
	dir, contend, benchstat string
	started                 time.Time
	ours, theirs            []attempt
}

func (s *study) run(ctx context.Context, seed int) error {
	ours, err := s.attempt(ctx, seed, "contend", func(h history) (a attempt, err error) {
		args := []string{"bisect", h.first + "..HEAD", "--store", filepath.Join(h.dir, "store"), fmt.Sprint("--no-explain=", !*explain)}
		res, err := measure.Result[result.Bisect](ctx, h.dir, s.contend, args...)
		for _, c := range res.Culprits {
			if c.Commit != h.culprit {
				a.Innocent = true
				continue
			}
			if a.Right, a.Change = true, c.Change; len(c.Findings) > 0 {
				a.Cause = c.Findings[0].Cause + " in " + c.Findings[0].Function
			}
		}
		if a.Pairs = res.Compared; a.Pairs > 0 && !res.Incomplete {
			err = nil // a search that settles nothing is a miss
		}
		return a, err
	})
	if err != nil {
		return err
	}
	if s.ours = append(s.ours, ours); seed >= *peers {
		return nil
	}
	theirs, err := s.attempt(ctx, seed, "peer", func(h history) (attempt, error) {
		// Builds and the ramp of each run take about a third of its time.
		blamed, err := bisectWithBenchstat(ctx, h, s.benchstat, time.Duration(ours.Seconds*float64(time.Second))*2/3)
		return attempt{Right: blamed == h.culprit, Innocent: blamed != h.culprit}, err
	})
	if err == nil {
		s.theirs = append(s.theirs, theirs)
	}
	return err
}

// attempt times a search of a fresh copy of a history, unless it is saved.
func (s *study) attempt(ctx context.Context, seed int, who string, search func(history) (attempt, error)) (attempt, error) {
	name := fmt.Sprint(who, "-", seed)
	return measure.Once(filepath.Join(*out, name+".json"), func() (attempt, error) {
		if *limit > 0 && time.Since(s.started) > *limit {
			return attempt{}, errPaused
		}
		h, err := makeHistory(ctx, filepath.Join(s.dir, name), uint64(seed))
		if err != nil {
			return attempt{}, err
		}
		start := time.Now()
		a, err := search(h)
		a.Seconds = time.Since(start).Seconds()
		return a, errors.Join(err, os.RemoveAll(h.dir))
	})
}

func report(who string, attempts []attempt) {
	if len(attempts) == 0 {
		return
	}
	var right, innocent int
	var seconds []float64
	for _, a := range attempts {
		if a.Innocent {
			innocent++
		} else if a.Right {
			right++
		}
		seconds = append(seconds, a.Seconds)
	}
	slices.Sort(seconds)
	n := len(seconds)
	fmt.Printf("%s: right in %d of %d, an innocent commit in %d; %.0f s at the median, %.0f s at most\n",
		who, right, n, innocent, (seconds[(n-1)/2]+seconds[n/2])/2, seconds[n-1])
}
