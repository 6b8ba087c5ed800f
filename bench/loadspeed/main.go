// Loadspeed measures contend load on servers of its own, beside wrk, hey and
// vegeta if those are on PATH.
//
//	go run ./loadspeed [-only cost|freeze|lateness|knee] [-rounds N]
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"strconv"

	"github.com/contend/contend/bench/internal/measure"
	"github.com/contend/contend/internal/run/result"
)

type study struct {
	*server
	contend, dir string
}

func main() {
	only := flag.String("only", "", "run one part: cost, freeze, lateness or knee")
	measure.Main(func(ctx context.Context, dir, contend string) error { return run(ctx, dir, contend, *only) })
}

func run(ctx context.Context, dir, contend, only string) (err error) {
	s := &study{startServer(), contend, dir}
	defer s.Close()
	for _, part := range []struct {
		name string
		run  func(context.Context) error
	}{{"cost", s.cost}, {"freeze", s.freeze}, {"lateness", s.lateness}, {"knee", s.knee}} {
		if err == nil && (only == "" || only == part.name) {
			err = part.run(ctx)
		}
	}
	return err
}

func (s *study) load(ctx context.Context, path string, args ...string) (res result.Load, err error) {
	out, err := exec.CommandContext(ctx, s.contend, append([]string{"load", "--format=json", s.URL + path}, args...)...).Output()
	return res, errors.Join(err, json.Unmarshal(out, &res))
}

func (s *study) freeze(ctx context.Context) error {
	for _, args := range [][]string{{"-R1k", "-d10s"}, {"-R1k", "-d10s", "-c64"}} {
		res, err := s.load(ctx, "/freeze", args...)
		if err != nil {
			return err
		}
		fmt.Printf("freezing server, %v: p90 %.0f ms; the truth is 250 ms\n", args, res.Steps[0].Latency.P90)
	}
	return nil
}

func (s *study) lateness(ctx context.Context) error {
	for _, rate := range []int{1000, 20_000} {
		res, err := s.load(ctx, "/", "-d4s", "-R", strconv.Itoa(rate))
		if err != nil {
			return err
		}
		late := res.Steps[0].Generator.Lateness
		fmt.Printf("send lateness at %d a second: p50 %.3f ms, p90 %.3f ms\n", rate, late.P50, late.P90)
	}
	return nil
}

func (s *study) knee(ctx context.Context) error {
	for _, capacity := range []int{300, 2500} {
		res, err := s.load(ctx, "/queue?capacity="+strconv.Itoa(capacity), "--find-knee")
		if err != nil {
			return err
		}
		fmt.Printf("knee of a server that serves %d a second: %.0f (%+.1f%%), limited by the %s, in %.0f s\n",
			capacity, res.Knee.Throughput, 100*(res.Knee.Throughput/float64(capacity)-1), res.Knee.Limit, res.Seconds)
	}
	return nil
}
