package sampler_test

import (
	"context"
	"testing"
	"time"

	"github.com/contend/contend/internal/measure/judge"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/run/result"
)

// A rig is a simulated program, whose new side takes slower times as long and allocates fatter times as much.
type rig struct {
	*machine
	linking        time.Duration
	slower, fatter float64
}

func (r *rig) Arrange(ctx context.Context, seed int64) error {
	r.now = r.now.Add(r.linking)
	return r.machine.Arrange(ctx, seed)
}

func (r *rig) Block(_ context.Context, length time.Duration, _ sampler.Side) ([][2]sampler.Sample, error) {
	const turn = 30 * time.Millisecond
	sample := func(slower, fatter float64) sampler.Sample {
		r.now = r.now.Add(turn)
		return sampler.Sample{N: 1, Readings: []sampler.Reading{
			{Unit: "ns/op", Value: 1e6 * slower * r.slowness(float64(turn))},
			{Unit: result.UnitBytes, Value: 4096 * fatter},
		}}
	}
	var pairs [][2]sampler.Sample
	for range max(length/(2*turn), 1) {
		pairs = append(pairs, [2]sampler.Sample{sample(1, 1), sample(r.slower, r.fatter)})
	}
	return pairs, nil
}

func (r *rig) run(budget time.Duration) *sampler.Trial {
	trial := &sampler.Trial{Rig: r, Stage: r, Rule: judge.DefaultRule}
	opts := r.options()
	opts.Budget = budget
	sampler.Run(context.Background(), []*sampler.Trial{trial}, opts)
	return trial
}

func TestARigThatIsSlowToLinkGetsFewLayouts(t *testing.T) {
	layouts := func(linking time.Duration) int {
		// Noise of this size leaves it open, so the whole budget is used.
		r := &rig{machine: newMachine(noise{jitter: 0.5}, 1), linking: linking, slower: 1, fatter: 1}
		r.run(budget)
		return r.layouts
	}
	if quick, slow := layouts(0), layouts(5*time.Second); slow > 16 || quick < 24 {
		t.Errorf("it took %d layouts when they were cheap and %d when dear, want at least 24 and at most 16", quick, slow)
	}
}

func TestMoreMemoryLeavesARigsTimeToBeSettled(t *testing.T) {
	for seed := range uint64(10) {
		r := &rig{machine: newMachine(noise{jitter: 0.15}, seed), slower: 1.08, fatter: 2}
		for _, u := range r.run(2 * budget).Results() {
			if u.Verdict != result.Worse {
				t.Errorf("seed %d: %s is %s after %d layouts, want worse", seed, u.Rule.Unit, u.Verdict, r.layouts)
			}
		}
	}
}
