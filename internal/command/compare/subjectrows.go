package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/contend/contend/internal/measure/judge"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/subject/gobench/pairing"
	"github.com/contend/contend/internal/subject/service"
)

// A standard says how one unit of a service or a program is judged. All of them gate.
type standard struct {
	// threshold is the least change that counts; --threshold only raises it. Twice
	// that is the band of "same", which a shared machine can reach in seconds.
	threshold float64
	// minor units do not keep a trial going, unless they hint at a change or --strict is given.
	minor bool
}

var standards = map[string]standard{
	result.UnitTime: {threshold: 0.02},
	result.UnitCPU:  {threshold: 0.01},
	result.UnitPeak: {threshold: 0.05},

	result.UnitThroughput:    {threshold: 0.05},
	result.UnitP50:           {threshold: 0.05},
	result.UnitP99:           {threshold: 0.20, minor: true},
	result.UnitRequestCPU:    {threshold: 0.03},
	result.UnitRequestBytes:  {threshold: 0.03},
	result.UnitRequestAllocs: {threshold: 0.03},
	result.UnitErrors:        {threshold: 0.01, minor: true},
	result.UnitStalls:        {threshold: 0.01},
}

// The services and programs of a run together raise a false alarm about as often as one benchmark. A rule
// whose family is 4 has the whole of that risk. CPU time, the sharpest unit, gets half, and the others share the rest.
const (
	cpuFamily   = 8
	otherFamily = 32
)

// onRig gives m its trial.
func (m *mainTrial) onRig(rig sampler.Rig, stage sampler.Stage, opts Options) *mainTrial {
	m.trial = &sampler.Trial{
		Rig: rig, Stage: stage, MinBlocks: opts.MinLayouts, Glance: opts.glance,
		Rule:  func(unit string) judge.Rule { return m.rule(opts.Policy, unit) },
		Minor: func(unit string) bool { return isMinor(unit) && !opts.Strict },
	}
	return m
}

func isMinor(unit string) bool {
	plain, _ := service.RouteOf(unit)
	return standards[plain].minor
}

// name is that of a row. route is empty for one about all targets.
func (m *mainTrial) name(route string) string {
	if route == "" {
		return m.Benchmark
	}
	return m.Benchmark + "/" + route
}

func (m *mainTrial) rule(policy judge.Policy, unit string) judge.Rule {
	plain, route := service.RouteOf(unit)
	rule := judge.DefaultRule(plain)
	rule.Gates, policy.Threshold = true, max(policy.Threshold, standards[plain].threshold)
	rule = policy.Apply(rule, m.Package, "Benchmark"+m.name(route))
	rule.Band = 2 * min(rule.Threshold, standards[plain].threshold)
	switch rule.Unit = unit; {
	case route != "":
		rule.Family = otherFamily * m.level.Targets()
	case unit == result.UnitCPU || unit == result.UnitRequestCPU:
		rule.Family = cpuFamily
	default:
		rule.Family = otherFamily
	}
	return rule
}

// addMain adds what is known of a service or a program.
func (r *report) addMain(ctx context.Context, res *result.Compare, ledger *pairing.Ledger, m *mainTrial) {
	units := m.trial.Results()
	if stands(m.trial, units) {
		res.Comparisons = append(res.Comparisons, r.mainRows(ctx, m, units)...)
	}
	noteGap(ledger, m.ID, m.trial, units)
	for _, warning := range m.warnings() {
		ledger.Warn(m.Benchmark + " " + warning)
	}
}

func (m *mainTrial) warnings() []string {
	if m.level != nil {
		return m.level.Caveats()
	}
	return m.program.Warnings
}

func (m *mainTrial) apart() string {
	if m.level != nil {
		return m.level.Apart
	}
	return m.program.Apart
}

// verdicts judges each unit. Those of a service's targets still have the target in their unit.
func (r *report) verdicts(ctx context.Context, m *mainTrial, units []sampler.Unit) (rows []result.Comparison) {
	for _, u := range units {
		rows = append(rows, r.verdict(ctx, m.trial, u))
	}
	if m.level == nil {
		return rows
	}
	return m.level.Judge(rows, func(unit string) judge.Rule {
		rule := m.rule(r.opts.Policy, unit)
		if unit == result.UnitErrors {
			rule.Family = 1 // an unchanged service seldom has any to raise an alarm with
		}
		rule.Family *= len(r.mains) * r.opts.shards()
		return rule
	})
}

func (r *report) mainRows(ctx context.Context, m *mainTrial, units []sampler.Unit) []result.Comparison {
	rows := r.verdicts(ctx, m, units)
	for i := range rows {
		c := &rows[i]
		var route string
		c.Unit, route = service.RouteOf(c.Unit)
		c.ID, c.Kind, c.Benchmark = m.ID, m.subject.kind(), m.name(route)
		c.Method = methodOf(m.pair.Stage, m.apart() == "", m.apart())
		if c.Verdict == result.Worse {
			c.Findings, c.Unexplained = m.causesOf(c.Unit), m.unexplained
		}
		if r.needsRerun(*c) {
			c.Rerun = r.rerun(r.mainWords(m, *c), m.Procs, *c)
		}
	}
	// The rows about all targets come first, errors and stalls among them.
	slices.SortStableFunc(rows, func(a, b result.Comparison) int { return cmp.Compare(a.Benchmark, b.Benchmark) })
	return rows
}

// mainWords select one trial, and see to it that the unit of a row gets its time.
func (r *report) mainWords(m *mainTrial, c result.Comparison) []string {
	words := r.redactor.Args(m.subject.Flags)
	if m.Connections > 0 {
		words = append(words, "-c", fmt.Sprint(m.Connections))
	}
	if m.Rate > 0 {
		words = append(words, "-R", fmt.Sprint(m.Rate))
	}
	if c.Verdict == result.Inconclusive && isMinor(c.Unit) && !r.opts.Strict {
		words = append(words, "--strict")
	}
	return words
}
