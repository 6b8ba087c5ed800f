package rules

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/contend/contend/internal/diagnose/evidence"
)

// A timeGrowth is where an operation's time goes on both sides. Two profiles taken seconds apart
// differ in speed by more than most changes do, so they give only shares: the old side is scaled
// to 1, and the new side to the measured ratio. If less runs at once on the new side, that part of
// the ratio is no work, and is left out.
type timeGrowth struct {
	onCPU, offCPU      growth
	ratio              float64
	newTotal           float64 // what the new side's samples add up to
	oldCount, newCount float64 // of samples
}

func (r Regression) timeGrowth() (timeGrowth, bool) {
	t := timeGrowth{ratio: r.Ratio, newTotal: r.Ratio}
	if was, is, fell := r.parallelism(); fell {
		t.newTotal *= is / was
	}
	t.onCPU.old, t.offCPU.old, t.oldCount = r.Old.timeShares(1)
	t.onCPU.fresh, t.offCPU.fresh, t.newCount = r.New.timeShares(t.newTotal)
	t.onCPU, t.offCPU = r.withoutWrappers(t.onCPU), r.withoutWrappers(t.offCPU)
	return t, r.Ratio > 1 && t.oldCount > 0 && t.newCount > 0
}

// timeShares returns the time on and off the CPU, scaled to add up to a total, and the number of samples.
func (c Case) timeShares(total float64) (on, off []evidence.Sample, count float64) {
	on, off = c.timeOnCPU(), c.timeOffCPU()
	count, whole := (&evidence.Profile{Samples: slices.Concat(on, off)}).Total()
	for _, samples := range [][]evidence.Sample{on, off} {
		for i := range samples {
			samples[i].Value *= total / whole
		}
	}
	return on, off, count
}

// timeOnCPU is in CPUs kept busy.
func (c Case) timeOnCPU() (samples []evidence.Sample) {
	for _, s := range c.CPU.All() {
		if s.Stack.Activity() != evidence.IdleGC && s.Value > 0 {
			// Time that other programs took would otherwise be missing from one side.
			s.Value *= (1 + float64(c.CPU.Denied)/float64(max(c.CPU.CPU, 1))) / float64(max(c.CPU.Wall, 1))
			samples = append(samples, s)
		}
	}
	return samples
}

// sigmas is how many standard errors a growth lies above zero.
func (t timeGrowth) sigmas(g growth) float64 { return g.amount() / t.standardError(g) }

func (t timeGrowth) standardError(g growth) float64 {
	variance := func(share, count float64) float64 {
		share = (min(share, 1)*count + 1) / (count + 2)
		return share * (1 - share) / count
	}
	return math.Sqrt(t.newTotal*t.newTotal*variance(g.is()/t.newTotal, t.newCount) + variance(g.was(), t.oldCount))
}

// among raises a number of standard errors by how many parts are large enough to be the cause. Of a hundred
// functions, one grows by three standard errors in every seventh profile.
func (t timeGrowth) among(parts []growth, sigmas float64) float64 {
	const few = 3 // which the plain numbers allow for
	candidates := filter(parts, func(g growth) bool { return g.is() >= minExplained*(t.ratio-1) })
	risk := distuv.UnitNormal.Survival(sigmas) * few / float64(max(len(candidates), few))
	return -distuv.UnitNormal.Quantile(risk)
}

// explains reports whether a growth is beyond sampling error, and accounts for the regression.
func (t timeGrowth) explains(g growth, sigmas float64) bool {
	return g.amount() >= minExplained*(t.ratio-1) && t.sigmas(g) >= sigmas
}
