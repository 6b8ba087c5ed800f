package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/contend/contend/bench/internal/measure"
	"github.com/contend/contend/internal/run/result"
)

// A study is a folder of finished steps, with the tools that made them.
type study struct {
	dir       string
	short     bool
	withPeers bool
	earlier   string // another contend binary, which is a peer; may be empty
}

// An outcome is what the tools said of one workload's time.
type outcome struct {
	Name, Kind  string
	Truth       *float64 // nil if it is not known
	Contend     result.Comparison
	Earlier     *result.Comparison `json:",omitempty"`
	Sequential  result.Verdict     `json:",omitempty"`
	Interleaved result.Verdict     `json:",omitempty"`
}

// A record is one finished step.
type record struct {
	Scenario string
	Seconds  float64 // of contend's whole run
	Outcomes []outcome
}

// buildTools builds them once, so that a resumed study keeps measuring the same ones.
func (s *study) buildTools(ctx context.Context) error {
	for name, pkg := range map[string]string{
		"contend":   "github.com/contend/contend/cmd/contend",
		"benchstat": "golang.org/x/perf/cmd/benchstat",
	} {
		if _, err := os.Stat(s.tool(name)); err != nil {
			if _, err := measure.Output(ctx, "", "go", "build", "-o", s.tool(name), pkg); err != nil {
				return err
			}
		}
	}
	return os.Setenv("CONTEND_CACHE", filepath.Join(s.dir, "cache"))
}

func (s *study) tool(name string) string { return filepath.Join(s.dir, "bin", name) }

func (s *study) folder(st step) string {
	return filepath.Join(s.dir, "steps", strings.ReplaceAll(st.id, "/", "-"))
}

func (s *study) load(st step) (rec record, ok bool) {
	data, err := os.ReadFile(filepath.Join(s.folder(st), "record.json"))
	return rec, err == nil && json.Unmarshal(data, &rec) == nil
}

func (s *study) measure(ctx context.Context, only *regexp.Regexp, quiet bool) error {
	if !quiet {
		stop, err := measure.StartNeighbour(ctx)
		if err != nil {
			return err
		}
		defer stop()
	}
	for _, st := range plan(s.short) {
		if _, done := s.load(st); done || !only.MatchString(st.id) {
			continue
		}
		rec, err := s.runStep(ctx, st)
		if err != nil {
			return fmt.Errorf("%s: %w", st.id, err)
		}
		data, err := json.Marshal(rec)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(s.folder(st), "record.json"), data, 0o666); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "%s %s took %.0fs\n", time.Now().Format(time.TimeOnly), st.id, rec.Seconds)
	}
	return nil
}

func (s *study) runStep(ctx context.Context, st step) (record, error) {
	rec := record{Scenario: st.name}
	repo := filepath.Join(s.folder(st), "repo")
	if err := os.RemoveAll(s.folder(st)); err != nil {
		return rec, err
	}
	if err := makeRepo(ctx, repo, st); err != nil {
		return rec, err
	}
	start := time.Now()
	times, err := compare(ctx, s.tool("contend"), repo, st, "--out="+filepath.Join(s.folder(st), "run"))
	if err != nil {
		return rec, err
	}
	rec.Seconds = time.Since(start).Seconds()
	for _, w := range st.workloads {
		o := outcome{Name: w.name, Kind: w.kind, Contend: times[w.name]}
		if truth, known := st.truth(w); known {
			o.Truth = &truth
		}
		rec.Outcomes = append(rec.Outcomes, o)
	}
	if st.peers && s.withPeers {
		return rec, s.runPeers(ctx, repo, st, rec.Outcomes)
	}
	return rec, nil
}

// compare returns a contend binary's verdict on the time of each benchmark.
func compare(ctx context.Context, contend, repo string, st step, flags ...string) (map[string]result.Comparison, error) {
	args := slices.Concat([]string{"compare", "HEAD~1..HEAD", "--force", "--no-explain"}, st.flags, flags)
	res, err := measure.Result[result.Compare](ctx, repo, contend, args...)
	if err != nil {
		return nil, err
	}
	times := map[string]result.Comparison{}
	for _, c := range res.Comparisons {
		if c.Unit == result.UnitTime {
			times[c.Benchmark] = c
		}
	}
	return times, nil
}
