package load

import (
	"context"

	"github.com/contend/contend/internal/diagnose"
	"github.com/contend/contend/internal/diagnose/collect"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/run/result"
)

// explain profiles each of two services under the load of some rows, if one of those is worse.
// It gives them the causes that grew, and reports whether it found any.
func (j *job) explain(ctx context.Context, d *servicePair, rows []result.Comparison) bool {
	loss, worse := diagnose.LossIn(rows)
	if !worse {
		return false
	}
	findings, unexplained := j.causesOf(ctx, d, loss)
	for i := range rows {
		if isWorse(rows[i]) {
			rows[i].Findings, rows[i].Unexplained = append(rows[i].Findings, findings...), unexplained
		}
	}
	j.res.Findings = append(j.res.Findings, findings...)
	return len(findings) > 0
}

func (j *job) causesOf(ctx context.Context, d *servicePair, loss diagnose.Loss) (_ []result.Finding, unexplained string) {
	if !loss.ShowsInProfiles() {
		return nil, diagnose.OnlyFailures
	}
	folder, err := j.log.Folder()
	if err != nil {
		return nil, err.Error()
	}
	j.log.Report("profiling both", diagnose.RegressionTime)
	regression := diagnose.MainRegression{ID: d.id, Loss: loss, Folder: folder.Dir, Redactor: j.log.Redactor}
	findings, err := regression.ExplainRunning(ctx, j.Dir,
		func(ctx context.Context, side sampler.Side, read func(collect.Service)) (diagnose.Pace, error) {
			stats := d.services[side].While(ctx, d.plan, func() { read(j.watcher.pprof[side]) })
			return diagnose.Pace{Throughput: float64(stats.Requests) / stats.Elapsed.Seconds()}, ctx.Err()
		})
	if err != nil {
		return nil, "profiling them did not work: " + j.log.Output(err.Error())
	}
	if len(findings) == 0 {
		return nil, diagnose.NothingGrew
	}
	return j.log.Findings(findings), ""
}
