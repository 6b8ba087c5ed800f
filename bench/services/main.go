// Services runs contend on the corpus of services whose fault is known, and on their healthy
// twins. It counts how often the first finding is right, and how far the account of a request's
// time is from what handlers timed themselves. With -cost it measures what --pprof costs a service.
//
//	go run ./services [-only REGEXP] [-d 5s] [-out DIR]
//	go run ./services -cost
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/contend/contend/bench/internal/measure"
	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/testutil/corpus"
)

const corpusDir = "../testdata/services"

var (
	only   = flag.String("only", "", "run only the services whose `name` matches")
	length = flag.Duration("d", 5*time.Second, "the length of each run")
	out    = flag.String("out", "", "a `folder` that keeps the results, so that a second run does only what is missing")
	cost   = flag.Bool("cost", false, "measure what collecting costs instead")
)

type study struct{ contend, program string }

func main() {
	measure.Main(func(ctx context.Context, dir, contend string) (err error) {
		s := study{contend: contend}
		if s.program, err = corpus.BuildServices(ctx, corpusDir, dir); err != nil {
			return err
		}
		if *cost {
			return s.cost(ctx)
		}
		return s.score(ctx, cmp.Or(*out, dir))
	})
}

// An outcome is what one run said.
type outcome struct {
	First result.Finding
	// Off is the largest difference between a part of the account and the handler's own timing.
	Off float64
}

func (s study) score(ctx context.Context, dir string) error {
	selected, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	services, err := corpus.ReadServices(corpusDir)
	if err != nil {
		return err
	}
	right, all, farthest := map[string]int{}, map[string]int{}, 0.0
	fmt.Println("| Service | Want | First finding | Right |\n|---|---|---|---|")
	for _, service := range services {
		if !selected.MatchString(service.Name) {
			continue
		}
		o, err := measure.Once(filepath.Join(dir, service.Name+".json"), func() (outcome, error) { return s.run(ctx, service) })
		if err != nil {
			return fmt.Errorf("%s: %w", service.Name, err)
		}
		if service.Timed {
			farthest = max(farthest, o.Off)
			fmt.Printf("| %s | its account | within %.1f points | |\n", service.Name, 100*o.Off)
			continue
		}
		f := o.First
		accepted := service.Accepts(f.Cause, f.Mechanism, f.Function)
		fmt.Printf("| %s | %s | %s %s | %v |\n", service.Name, service.Cause, f.Cause, evidence.ShortName(f.Function), accepted)
		if all[setOf(service)]++; accepted {
			right[setOf(service)]++
		}
	}
	fmt.Println()
	for _, set := range []string{"faulty", "faulty, held out", "healthy", "healthy, held out"} {
		fmt.Printf("%s: %d of %d right\n", set, right[set], all[set])
	}
	fmt.Printf("every part of an account is within %.1f points\n", 100*farthest)
	return nil
}

func setOf(s corpus.Service) string {
	set := "faulty"
	if s.Cause == "" {
		set = "healthy"
	}
	if s.HeldOut {
		set += ", held out"
	}
	return set
}

func (s study) run(ctx context.Context, service corpus.Service) (o outcome, err error) {
	running, err := service.Start(ctx, s.program)
	if err != nil {
		return o, err
	}
	defer func() { err = errors.Join(err, running.Stop()) }()
	if service.Idle() {
		res, err := measure.Result[result.Explain](ctx, corpusDir, s.contend, "explain", running.Pprof, "--duration=2s")
		return outcome{First: append(res.Findings, o.First)[0]}, err
	}
	res, err := s.load(ctx, service, running.URL, "--pprof", running.Pprof)
	if o.First = append(res.Findings, o.First)[0]; err != nil || !service.Timed {
		return o, err
	}
	if res.Server == nil || res.Server.Account == nil {
		return o, errors.New("there is no account")
	}
	timed, err := running.Timed()
	for part := range evidence.Part(evidence.PartCount) {
		o.Off = max(o.Off, math.Abs(res.Server.Account.All.Part(part.String()).Share-timed[part.String()]))
	}
	return o, err
}

func (s study) load(ctx context.Context, service corpus.Service, url string, more ...string) (result.Load, error) {
	args := []string{"load", url, "-d", length.String(), "-c", strconv.Itoa(service.Connections)}
	if service.Rate > 0 {
		args = append(args[:len(args)-2], "-R", strconv.Itoa(service.Rate))
	}
	switch service.Protocol {
	case "grpc":
		args = append(args, "--call", corpus.GRPCMethod)
	case "http2":
		args = append(args, "--http2")
	}
	return measure.Result[result.Load](ctx, corpusDir, s.contend, append(args, more...)...)
}
