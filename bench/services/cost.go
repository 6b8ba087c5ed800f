package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/contend/contend/internal/measure/stats"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/testutil/corpus"
)

// cost runs load with and without --pprof in turns, on a service that the CPUs limit and on one that waits.
func (s study) cost(ctx context.Context) error {
	fmt.Println("| Service | Throughput | p50 | p99 |\n|---|--:|--:|--:|")
	for _, service := range []corpus.Service{
		{Case: "quickdb", Protocol: "http", Connections: 16},
		{Case: "orders", Protocol: "http", Rate: 500, Healthy: true},
	} {
		running, err := service.Start(ctx, s.program)
		if err != nil {
			return err
		}
		ratios, err := s.ratios(ctx, service, running)
		if err = errors.Join(err, running.Stop()); err != nil {
			return err
		}
		fmt.Printf("| %s | %.2f | %.2f | %.2f |\n", service.Case, ratios[0], ratios[1], ratios[2])
	}
	return nil
}

// ratios are the medians of throughput, p50 and p99 with --pprof, over those without.
func (s study) ratios(ctx context.Context, service corpus.Service, running *corpus.Running) (medians [3]float64, err error) {
	const rounds = 3
	figures := func(res result.Load) [3]float64 {
		step := res.Steps[0]
		return [3]float64{step.Throughput, step.Latency.P50, step.Latency.P99}
	}
	var ratios [3][]float64
	for range rounds {
		plain, plainErr := s.load(ctx, service, running.URL)
		profiled, err := s.load(ctx, service, running.URL, "--pprof", running.Pprof)
		if err = errors.Join(plainErr, err); err != nil {
			return medians, err
		}
		for i := range ratios {
			ratios[i] = append(ratios[i], figures(profiled)[i]/figures(plain)[i])
			medians[i] = stats.Median(ratios[i])
		}
	}
	return medians, nil
}
