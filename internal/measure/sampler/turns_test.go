package sampler_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/contend/contend/internal/measure/judge"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/run/result"
)

// A host is a simulated subject that can take turns. An operation takes 10 µs on OLD.
type host struct {
	*subject
	factor float64 // of NEW's cost
	// rare is NEW's extra cost once in each period of its own running. background is its extra CPU time, as a share.
	rare, period time.Duration
	background   float64
	cold         time.Duration // lost in each turn
	setUp        time.Duration
	noise        float64                 // a factor on the jitter of turns and the luck of processes
	stalls       int                     // stretches in which the machine stands still for 90 ms, unknown to its kernel
	bytes        func(r *resident) int64 // that a resident has allocated, if they are reported
	slowFrom     int                     // the session from which the machine runs at half its speed, if not zero
	unfitAfter   int                     // sessions, if not zero
	sessions     int
}

const hostOp = 10e3

func hosting(factor float64) *host {
	return &host{subject: costing(hostOp, factor), factor: factor, noise: 1}
}

func (h *host) Live(_ context.Context, play func([2]sampler.Resident) error) error {
	h.sessions++
	h.now = h.now.Add(15*time.Millisecond + h.setUp)
	if h.unfitAfter > 0 && h.sessions > h.unfitAfter {
		return sampler.Unfit("a fixed port")
	}
	const processLuck = 0.007
	var sides [2]sampler.Resident
	for _, side := range sampler.Sides {
		sides[side] = &resident{host: h, side: side, luck: math.Exp(h.noise * processLuck * h.rng.NormFloat64())}
	}
	return play(sides)
}

type resident struct {
	*host
	side sampler.Side
	luck float64
	done int
}

func (r *resident) Take(n int) (sampler.Lap, error) {
	const jitter, preemptions, switching = 0.06, 0.05, 50 * time.Microsecond
	work, busy := float64(n)*hostOp, 1.0
	if r.side == sampler.New {
		work, busy = work*r.factor, 1+r.background
		if every := int(r.period / hostOp); every > 0 {
			work += float64(r.rare) * float64((r.done+n)/every-r.done/every)
		}
	}
	if r.slowFrom > 0 && r.sessions >= r.slowFrom {
		work *= 2
	}
	r.done += n
	work = (work + float64(r.cold)) * r.luck * math.Exp(r.noise*jitter*r.rng.NormFloat64())
	const stallAt = 25_000 // operations, which only a stretch reaches
	if r.stalls > 0 && r.side == sampler.Side(r.sessions%2) && r.done >= stallAt && r.done-n < stallAt {
		r.stalls--
		work += float64(90 * time.Millisecond)
	}
	lap := sampler.Lap{N: n, CPU: time.Duration(work * busy)}
	if r.rng.Float64() < preemptions {
		lap.Held = 3 * time.Millisecond
	}
	lap.Timed = time.Duration(work) + lap.Held
	lap.Wall = lap.Timed
	r.now = r.now.Add(lap.Wall + switching)
	return lap, nil
}

func (r *resident) Count() (sampler.Totals, error) {
	if r.bytes == nil {
		return sampler.Totals{N: r.done}, nil
	}
	return sampler.Totals{N: r.done, Bytes: r.bytes(r)}, nil
}

func (r *resident) Prefault() error { return nil }

func (r *resident) Finish() (_ sampler.Lap, readings []sampler.Reading, _ error) {
	if r.bytes != nil {
		readings = []sampler.Reading{{Unit: result.UnitBytes}}
	}
	return sampler.Lap{}, readings, nil
}

func inTurns(seed uint64, h *host, threshold float64) (sampler.Unit, *sampler.Trial) {
	m := newMachine(calm, seed)
	trial := m.trials(h.subject)[0]
	trial.Subject = h
	trial.First[sampler.New].Wall += h.setUp
	trial.Rule = func(unit string) judge.Rule { return judge.Policy{Threshold: threshold}.Rule("", "", unit) }
	sampler.Run(context.Background(), []*sampler.Trial{trial}, m.options())
	return trial.Results()[0], trial
}

func TestVerdictsInTurns(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		alter     func(*host)
		threshold float64
		want      result.Verdict
		truth     float64
		within    time.Duration // running time, in most runs
	}{
		"no change":          {func(*host) {}, 0.01, result.Same, 0, 4500 * ms},
		"no change, set-up":  {func(h *host) { h.setUp = time.Second }, 0.01, result.Same, 0, budget},
		"no change, stalls":  {func(h *host) { h.stalls = 2 }, 0.01, result.Same, 0, 16 * time.Second},
		"+1%":                {func(h *host) { h.factor = 1.01 }, 0.005, result.Worse, 0.01, 16 * time.Second},
		"-3%":                {func(h *host) { h.factor = 0.97 }, 0.01, result.Better, -0.03, 5 * time.Second},
		"doubling":           {func(h *host) { h.factor = 2 }, 0.01, result.Worse, 1, 500 * ms},
		"doubling, cold":     {func(h *host) { h.factor, h.cold = 2, 100*time.Microsecond }, 0.01, result.Worse, 1, 2 * time.Second},
		"+5% once in 40 ms":  {func(h *host) { h.rare, h.period = 2*ms, 40*ms }, 0.01, result.Worse, 0.05, 6 * time.Second},
		"+5% once in 200 ms": {func(h *host) { h.rare, h.period = 10*ms, 200*ms }, 0.01, result.Worse, 0.05, budget},
		"+5% once in 200 ms, on a machine that slows down": {
			func(h *host) { h.rare, h.period, h.slowFrom = 10*ms, 200*ms, 4 }, 0.01, result.Worse, 0.05, budget,
		},
		"+5% on another core": {func(h *host) { h.background = 0.05 }, 0.01, result.Worse, 0.05, 6 * time.Second},
		"faster, but for a flush": {
			func(h *host) { h.factor, h.rare, h.period = 0.95, 6*ms, 40*ms }, 0.01, result.Worse, 0.10, 6 * time.Second,
		},
	} {
		t.Run(name, func(t *testing.T) {
			const runs, most = 20, 18
			var right, covered, quick int
			for seed := range uint64(runs) {
				h := hosting(1)
				c.alter(h)
				u, trial := inTurns(seed, h, c.threshold)
				if u.Verdict == c.want {
					right++
				} else if u.Verdict != result.Inconclusive {
					t.Errorf("seed %d: %s, %+v", seed, u.Verdict, u.Interval)
				}
				if u.Low <= c.truth && c.truth <= u.High {
					covered++
				}
				if trial.Spent <= c.within {
					quick++
				}
			}
			if min(right, covered, quick) < most {
				t.Errorf("of %d runs, %d were right, %d covered the truth, and %d were quick", runs, right, covered, quick)
			}
		})
	}
}

func TestAGlanceEndsEarlyOnlyNearTheTruth(t *testing.T) {
	const runs, factor, margin = 100, 1.05, 0.03
	var early, wrong int
	for seed := range uint64(runs) {
		m, h := newMachine(calm, seed), hosting(factor)
		trial := m.trials(h.subject)[0]
		trial.Subject, trial.Glance = h, true
		trial.Rule = func(unit string) judge.Rule { return judge.Policy{Threshold: margin}.Rule("", "", unit) }
		sampler.Run(context.Background(), []*sampler.Trial{trial}, m.options())
		u := trial.Results()[0]
		if u.N < judge.FirstLook {
			early++
		}
		if math.Abs(1+u.Change-factor) > margin {
			wrong++
		}
	}
	if early < runs/5 || wrong > 1 {
		t.Errorf("of %d glances, %d ended early and %d were off by more than their margin", runs, early, wrong)
	}
}

func TestUnchangedCodeIsSoonTheSame(t *testing.T) {
	const runs, most = 200, 170
	var quick int
	for seed := range uint64(runs) {
		if u, trial := inTurns(seed, hosting(1), 0.01); u.Verdict == result.Same && trial.Spent <= 3*time.Second {
			quick++
		}
	}
	if quick < most {
		t.Errorf("only %d of %d runs said so within 3 s", quick, runs)
	}
}

func TestBytesThatAreAllocatedOnceAreNoCostOfEachOperation(t *testing.T) {
	for name, c := range map[string]struct {
		extra func(done int64) int64 // on NEW
		want  result.Verdict
	}{
		"nothing else":            {func(int64) int64 { return 0 }, result.Same},
		"8 more in each":          {func(done int64) int64 { return 8 * done }, result.Worse},
		"a megabyte now and then": {func(done int64) int64 { return done / 20_000 << 20 }, result.Worse},
	} {
		for seed := range uint64(5) {
			h := hosting(1)
			h.bytes = func(r *resident) int64 {
				bytes := 16 * int64(r.done)
				if refillAt := int(r.luck*1e9) % 2000; r.done > refillAt {
					bytes += 37_000
				}
				if r.side == sampler.New {
					bytes += c.extra(int64(r.done))
				}
				return bytes
			}
			_, trial := inTurns(seed, h, 0.01)
			if u := trial.Results()[1]; u.Verdict != c.want || trial.Drained() {
				t.Errorf("%s, seed %d: %s, %+v, after %v", name, seed, u.Verdict, u.Interval, trial.Spent)
			}
		}
	}
}

func TestASubjectThatTurnsOutUnfitIsMeasuredInSlices(t *testing.T) {
	h := hosting(2)
	h.factor, h.unfitAfter = 1, 3 // its turns hide the change
	u, trial := inTurns(1, h, 0.01)
	if trial.Resident() || trial.Unfit != "a fixed port" || u.Verdict != result.Worse || math.Abs(u.Change-1) > 0.05 {
		t.Errorf("got %s, %+v, and %q", u.Verdict, u.Interval, trial.Unfit)
	}
}

// A stretch for each of them would take most of the time, and settle only the quietest.
func TestScarceTimeFindsRegressionsAndSettlesHalfOfTheRest(t *testing.T) {
	const size = 150
	noises := []float64{0.3, 2, 4, 0.3, 2, 4, 1, 2}
	slower := map[int]bool{19: true, 74: true, 140: true}
	m := newMachine(calm, 1)
	var trials []*sampler.Trial
	for i := range size {
		h := hosting(1)
		if slower[i] {
			h = hosting(1.05)
		}
		h.noise = noises[i%len(noises)]
		trial := m.trials(h.subject)[0]
		trial.Subject = h
		trials = append(trials, trial)
	}
	sampler.Run(context.Background(), trials, m.options())
	var same int
	for i, trial := range trials {
		u := trial.Results()[0]
		if (u.Verdict == result.Worse) != slower[i] || u.Verdict == result.Better {
			t.Errorf("benchmark %d: %s, %+v", i, u.Verdict, u.Interval)
		}
		if u.Verdict == result.Same {
			same++
		}
	}
	if same < size/2 {
		t.Errorf("only %d are the same", same)
	}
}

func TestTheSuggestedBudgetSettlesFourRerunsInFive(t *testing.T) {
	simulation(t)
	var undecided, settled int
	for seed := range uint64(60) {
		run := func(budget time.Duration, seed uint64) (sampler.Unit, *sampler.Trial) {
			m := newMachine(calm, seed)
			h := hosting([]float64{1, 1.01, 1.02, 1.03}[seed%4])
			h.noise = 3 + float64(seed%3)
			trials, opts := m.trials(h.subject), m.options()
			trials[0].Subject = h
			opts.Budget, opts.Deadline = budget, opts.Deadline.Add(time.Hour)
			sampler.Run(t.Context(), trials, opts)
			return trials[0].Results()[0], trials[0]
		}
		if u, trial := run(8*time.Second, seed); u.Verdict == result.Inconclusive {
			undecided++
			if again, _ := run(trial.BudgetFor(u), seed+1200); again.Verdict != result.Inconclusive {
				settled++
			}
		}
	}
	if undecided < 20 || 5*settled < 4*undecided {
		t.Errorf("%d of %d reruns were settled", settled, undecided)
	}
}
