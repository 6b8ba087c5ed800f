package canary

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/contend/contend/internal/benchname"
	"github.com/contend/contend/internal/prom"
	"github.com/contend/contend/internal/sampler"
)

func nameOf(series model.Metric) string { return string(series[model.MetricNameLabel]) }

func has(matrix model.Matrix, metric string) bool {
	return slices.ContainsFunc(matrix, func(s *model.SampleStream) bool { return nameOf(s.Metric) == metric && len(s.Values) > 0 })
}

func (j *job) fetch(ctx context.Context, side sampler.Side) (model.Matrix, error) {
	selector := prom.Selector{Metrics: []string{j.Requests, j.Latency + "_bucket", j.Latency + "_sum"}, Labels: append(slices.Clone(j.match), j.label(side))}
	matrix, err := j.Client.Samples(ctx, selector, j.Window, j.End)
	switch {
	case err != nil:
		return nil, err
	case !has(matrix, j.Requests):
		return nil, j.whyNone(ctx, side, j.Requests, "give --requests the name of a request counter")
	case !has(matrix, j.Latency+"_bucket"):
		return nil, j.whyNone(ctx, side, j.Latency+"_bucket", "give --latency the name of a classic histogram; a summary or a native one cannot be read")
	}
	return matrix, nil
}

// whyNone tells a wrong metric from a wrong label and a wrong value.
func (j *job) whyNone(ctx context.Context, side sampler.Side, metric, advice string) error {
	values, err := j.Client.Values(ctx, prom.Selector{Metrics: []string{metric}, Labels: j.match}, j.Label, j.Window, j.End)
	switch {
	case err != nil:
		return err
	case len(values) == 0 && len(j.match) > 0:
		return fmt.Errorf("no series of %s with %v has samples in the window; check --match, or %s", metric, j.match, advice)
	case len(values) == 0:
		return fmt.Errorf("no metric %s has samples in the window; %s", metric, advice)
	case len(values) == 1 && values[0] == "":
		return fmt.Errorf("%s has no label %s; give --label the one that tells the canary from the baseline", metric, j.Label)
	}
	for i, value := range values {
		values[i] = strconv.Quote(value)
	}
	slices.Sort(values)
	return fmt.Errorf("%s has no series with %v in the window, only with %s; check --%s, and that it gets traffic and is scraped",
		metric, j.label(side), benchname.Some(values), sideNames[side])
}

var statusLabels = []string{"code", "status_code", "status", "http_response_status_code", "http_status_code", "response_code", "grpc_code"}

// statusLabel must be on both sides, or one would seem to have no errors.
func (j *job) statusLabel(sides [2]model.Matrix) (string, error) {
	candidates := statusLabels
	if j.StatusLabel != "" {
		candidates = []string{j.StatusLabel}
	}
	for _, label := range candidates {
		var found [2]bool
		known := j.StatusLabel != "" || j.Errors != DefaultErrors
		for side, matrix := range sides {
			for _, s := range matrix {
				if status, ok := s.Metric[model.LabelName(label)]; ok && nameOf(s.Metric) == j.Requests {
					found[side], known = true, known || isUsualStatus(string(status))
				}
			}
		}
		if found == [2]bool{true, true} && !known {
			return "", fmt.Errorf("the label %s of %s holds no HTTP or gRPC statuses; say which values are errors, as in --errors 'error|timeout'", label, j.Requests)
		} else if found == [2]bool{true, true} {
			return label, nil
		}
	}
	return "", fmt.Errorf("%s has no label %s on both sides; give --status-label the one that tells errors from successes", j.Requests, strings.Join(candidates, ", "))
}

func isUsualStatus(status string) bool {
	return status == "OK" || len(status) == 3 && status[0] >= '1' && status[0] <= '5'
}

func boundOf(series model.Metric) float64 {
	bound, err := strconv.ParseFloat(string(series[model.BucketLabel]), 64)
	if err != nil {
		return math.NaN()
	}
	return bound
}

// commonBounds lists the upper bounds that every histogram has, in order.
// Adding up any others would make a change of buckets look like one of latency.
func commonBounds(sides [2]model.Matrix, metric string) (bounds []float64, alike bool) {
	histograms, users := map[model.Fingerprint]bool{}, map[float64]map[model.Fingerprint]bool{}
	for _, s := range slices.Concat(sides[:]...) {
		if bound := boundOf(s.Metric); nameOf(s.Metric) == metric && !math.IsNaN(bound) {
			labels := s.Metric.Clone()
			if delete(labels, model.BucketLabel); users[bound] == nil {
				users[bound] = map[model.Fingerprint]bool{}
			}
			id := labels.Fingerprint()
			histograms[id], users[bound][id] = true, true
		}
	}
	bounds = slices.DeleteFunc(slices.Sorted(maps.Keys(users)), func(bound float64) bool { return len(users[bound]) < len(histograms) })
	return bounds, len(bounds) == len(users)
}

// millisPerUnit goes by the ending of the histogram's name.
func (j *job) millisPerUnit() float64 {
	for ending, millis := range map[string]float64{"_milliseconds": 1, "_ms": 1, "_microseconds": 1e-3, "_us": 1e-3, "_nanoseconds": 1e-6} {
		if strings.HasSuffix(j.Latency, ending) {
			return millis
		}
	}
	return 1000
}
