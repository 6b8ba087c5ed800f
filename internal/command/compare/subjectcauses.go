package compare

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/contend/contend/internal/diagnose"
	"github.com/contend/contend/internal/diagnose/rules"
	"github.com/contend/contend/internal/run/result"
)

func timeToExplainMains(mains []*mainTrial) (needed time.Duration) {
	for _, m := range mains {
		if m.trial.Worse() {
			needed += diagnose.RegressionTime
		}
	}
	return needed
}

// explainMains gives each service and program that got worse its findings, or the reason for none.
func explainMains(ctx context.Context, mains []*mainTrial, rec *recorder) {
	explained := 0
	for _, m := range mains {
		loss, worse := diagnose.LossIn(rec.report.verdicts(ctx, m, m.trial.Results()))
		switch {
		case !worse || m.trial.Err != nil:
			continue
		case !loss.ShowsInProfiles():
			m.unexplained = diagnose.OnlyFailures
			continue
		case explained == maxExplained:
			m.unexplained = "only the first few are profiled; rerun it alone"
			continue
		}
		explained++
		rec.checkpoint(ctx)
		rec.log.Report("explaining "+m.Benchmark, diagnose.RegressionTime)
		regression := diagnose.MainRegression{ID: m.ID, Loss: loss, Folder: rec.folder.Dir, Redactor: rec.log.Redactor}
		var findings []result.Finding
		var err error
		if m.level != nil {
			findings, err = regression.ExplainService(ctx, m.level)
		} else {
			findings, err = regression.ExplainProgram(ctx, m.program)
		}
		m.findings, m.unexplained = rec.log.Findings(findings), whyUnexplained(ctx, findings, err, rec)
	}
}

// whyUnexplained is empty if there are findings.
func whyUnexplained(ctx context.Context, findings []result.Finding, err error, rec *recorder) string {
	switch {
	case err != nil && interrupted(ctx):
	case err != nil && ctx.Err() != nil:
		return "--total left no time to profile it; raise that, or rerun it now that it is compiled"
	case err != nil:
		headline, _, _ := strings.Cut(err.Error(), "\n")
		return "profiling it did not work: " + rec.log.Output(headline)
	case len(findings) == 0:
		return diagnose.NothingGrew
	}
	return ""
}

// causesOf returns the findings that bear on a unit that got worse.
func (m *mainTrial) causesOf(unit string) []result.Finding {
	return slices.DeleteFunc(append([]result.Finding{}, m.findings...), func(f result.Finding) bool {
		return result.IsMemoryUnit(unit) && !rules.RuleFor(f.Cause).CostsMemory
	})
}
