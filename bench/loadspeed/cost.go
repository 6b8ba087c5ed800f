package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/contend/contend/bench/internal/measure"
	"github.com/contend/contend/internal/measure/stats"
)

var rounds = flag.Int("rounds", 7, "how often each generator runs for its cost")

// A generator is a command that sends load, and what it has cost in each round.
type generator struct {
	name      string
	argv      []string
	micros    []float64 // of CPU time for each request
	megabytes float64
}

func (s *study) generators() ([]*generator, error) {
	targets, users := filepath.Join(s.dir, "targets"), filepath.Join(s.dir, "users.csv")
	rows := []byte("name\n")
	for i := range 10_000 {
		rows = fmt.Appendf(rows, "user %d\n", i)
	}
	for path, text := range map[string][]byte{targets: []byte("GET " + s.URL + "/\n"), users: rows} {
		if err := os.WriteFile(path, text, 0o666); err != nil {
			return nil, err
		}
	}
	all := []*generator{
		{name: "wrk", argv: []string{"wrk", "-t2", "-c64", "-d3s", s.URL}},
		{name: "contend", argv: []string{s.contend, "load", "-t2", "-c64", "-d3s", s.URL}},
		{name: "contend, with a template and a body check", argv: []string{
			s.contend, "load", "-t2", "-c64", "-d3s", s.URL + "/items/{{rand 1 100000}}", "--csv", users,
			"-H", "X-Request-Id: {{uuid}}", "--body", `{"order": {{seq}}, "user": "{{csv name}}"}`,
			"--expect-body", "^ok$",
		}},
		{name: "hey", argv: []string{"hey", "-c", "64", "-z", "3s", s.URL}},
		{name: "vegeta", argv: []string{
			"vegeta", "attack", "-rate=0", "-max-workers=64", "-duration=3s", "-targets", targets,
		}},
	}
	absent := func(g *generator) bool { _, err := exec.LookPath(g.argv[0]); return err != nil }
	return slices.DeleteFunc(all, absent), nil
}

// cost divides each generator's CPU time by the requests that the server counted.
// They take turns, and a ratio is taken within its round.
func (s *study) cost(ctx context.Context) error {
	generators, err := s.generators()
	if err != nil {
		return err
	}
	for range *rounds {
		for _, g := range generators {
			before := s.requests.Load()
			cost, err := measure.Run(ctx, g.argv...)
			if err != nil {
				return err
			}
			g.micros = append(g.micros, float64(cost.CPU.Microseconds())/float64(s.requests.Load()-before))
			g.megabytes = max(g.megabytes, cost.Megabytes)
		}
	}
	fmt.Printf("| Generator | CPU time a request | Ratio to %s | Range | Memory |\n|---|--:|--:|--:|--:|\n",
		generators[0].name)
	for _, g := range generators {
		var ratios []float64
		for round, micros := range g.micros {
			ratios = append(ratios, micros/generators[0].micros[round])
		}
		fmt.Printf("| %s | %.1f µs | %.2f | %.2f to %.2f | %.0f MB |\n",
			g.name, stats.Median(g.micros), stats.Median(ratios), slices.Min(ratios), slices.Max(ratios), g.megabytes)
	}
	return nil
}
