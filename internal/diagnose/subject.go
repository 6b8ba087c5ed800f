// Package diagnose turns a benchmark, a regression, a live service or saved
// profiles into findings, ready to be shown.
//
// It joins the packages below it: collect gathers profiles, evidence reads
// them, rules names the causes, and mechanism words their remedies.
package diagnose

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"time"

	"github.com/contend/contend/internal/diagnose/collect"
	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/diagnose/rules"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/source/syntax"
	"github.com/contend/contend/internal/subject/gobench"
)

// A Subject is a benchmark to profile, built with the agent.
type Subject struct {
	result.ID
	Name   string // in full
	Target gobench.Target
	Folder string        // of the run
	Side   string        // of a comparison, if it is one
	Length time.Duration // of the CPU profile; the default if zero

	// Redactor keeps credentials out of remedies, and out of the name of its profiles' folder.
	Redactor store.Redactor
}

// A Diagnosis is what there is to say of one subject.
type Diagnosis struct {
	Subject  result.Subject
	Findings []result.Finding
	Leads    []result.Finding
	Warnings []string
}

// Diagnose profiles a benchmark, and applies the rules.
func (s Subject) Diagnose(ctx context.Context) (Diagnosis, error) {
	c, collected, err := s.collect(ctx, false)
	if err != nil {
		return Diagnosis{}, err
	}
	findings := rules.Diagnose(c)
	d := Diagnosis{
		Subject: overview(c, s.ID), Warnings: collected.Warnings,
		Findings: s.present(c, findings, nil), Leads: s.present(c, rules.Leads(c, findings), nil),
	}
	d.Subject.Profiles = s.profiles()
	return d, nil
}

func (s Subject) profiles() string {
	return path.Join(store.ProfilesFolder(s.Redactor.ID(s.ID)), s.Side)
}

func (s Subject) collect(ctx context.Context, memoryOnly bool) (rules.Case, collect.Collected, error) {
	collected, err := collect.Benchmark{
		Target: s.Target, Name: s.Name, Dir: filepath.Join(s.Folder, s.profiles()),
		Length: cmp.Or(s.Length, collect.DefaultLength), MemoryOnly: memoryOnly,
	}.Collect(ctx)
	return rules.Case{Evidence: collected.Evidence, Source: s.source(ctx), Modules: s.Target.Package.Modules}, collected, err
}

// source reads the subject's tree.
func (s Subject) source(ctx context.Context) *syntax.Library {
	source := syntax.New(func(name string) string {
		if filepath.IsAbs(name) {
			return name
		}
		return s.Target.Tree().Path(name)
	})
	source.Compiler = s.Target.Compiler(ctx)
	return source
}

// CPUUse runs the benchmark briefly, and returns the time that it had on the CPUs.
func (s Subject) CPUUse(ctx context.Context) (evidence.Window, error) {
	return collect.Benchmark{Target: s.Target, Name: s.Name}.CPUUse(ctx)
}

// Serial reports whether one goroutine does all of the benchmark's work.
func (s Subject) Serial(ctx context.Context) (bool, error) {
	benchmark := collect.Benchmark{Target: s.Target, Name: s.Name, Length: collect.DefaultLength / 3}
	collected, err := benchmark.TraceOnly(ctx)
	return err == nil && rules.Case{Evidence: collected.Evidence}.Serial(), err
}
