package rules

import (
	"fmt"
	"math"
	"slices"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/diagnose/mechanism"
	"github.com/contend/contend/internal/source/syntax"
)

const (
	// minAllocGrowth is the factor beyond which two runs do not differ by chance, as when a pool is refilled.
	minAllocGrowth = 1.05
	// allocSigmas are the standard errors by which a sampled profile must have grown, at one of its many sites.
	allocSigmas = 3.5
	// What a run allocates once, such as its goroutines, differs between two exact profiles. So a site must have
	// grown by minOfAll of all bytes or objects, and by minBytes or minObjects for each operation.
	minOfAll             = 0.002
	minBytes, minObjects = 0.5, 0.05
)

// grownAllocations counts bytes and objects, which noise does not move.
func grownAllocations(r Regression, _, _ []Finding) (found []Finding) {
	if !r.Memory || r.Old.Allocs == nil || r.New.Allocs == nil || r.Old.Allocs.Ops == 0 || r.New.Allocs.Ops == 0 {
		return nil
	}
	all := r.withoutWrappers(growth{old: r.Old.allocationsPerOp(), fresh: r.New.allocationsPerOp()})
	memoryGrowth := max(r.New.memoryShare()*r.Ratio-r.Old.memoryShare(), 0)
	isSure := func(loss growth) bool { return -loss.amount() >= allocSigmas*r.samplingError(loss) }
	for _, bytes := range r.netOfMoves(all, byEditOrFunction, isSure) {
		objects := bytes.inObjects()
		ofBytes, ofObjects := r.partOf(bytes, all, minBytes), r.partOf(objects, all.inObjects(), minObjects)
		part, measure := ofBytes, bytes
		if ofObjects > ofBytes {
			part, measure = ofObjects, objects
		}
		if part < minExplained || r.isOffset(bytes, all) && r.isOffset(objects, all.inObjects()) {
			continue
		}
		f := Finding{
			Share: memoryGrowth * part / r.Ratio, Gain: r.gainOf(memoryGrowth * part),
			memoryOnly: memoryGrowth*part < (r.Ratio-1)/2, function: bytes.key,
			Figures: Figures{
				"bytes_per_op": bytes.is(), "bytes_per_op_before": bytes.was(),
				"allocs_per_op": objects.is(), "allocs_per_op_before": objects.was(),
			},
		}
		if f.Gain > 0 && !f.memoryOnly {
			// The work around an allocation grows with it, and goes with it.
			f.Gain = r.gainOf((r.Ratio - 1) * part)
		}
		r.explainAllocation(&f, measure, ofObjects == 0)
		f.Evidence += bytes.joinedText()
		r.blameModule(&f, measure)
		found = append(found, f)
	}
	slices.SortStableFunc(found, byGain)
	return found
}

// MemoryAccountsForTime reports whether allocations grew at a known line, and leave
// so little of the time to explain that more CPU samples could not place it.
func (r Regression) MemoryAccountsForTime() bool {
	const unplaceable = 0.025
	r.reversed = r.Changes.Reversed()
	if len(grownAllocations(r, nil, nil)) == 0 {
		return false
	}
	all := growth{old: r.Old.allocationsPerOp(), fresh: r.New.allocationsPerOp()}
	objects := all.inObjects()
	grown := max(all.amount()/all.is(), objects.amount()/objects.is())
	return (r.Ratio-1)/r.Ratio-grown*r.New.memoryShare() < unplaceable
}

func (c Case) allocationsPerOp() []evidence.Sample {
	samples := c.allocations()
	for i := range samples {
		samples[i].Value, samples[i].Count = samples[i].Value/c.Allocs.Ops, samples[i].Count/c.Allocs.Ops
	}
	return samples
}

// inObjects turns a growth in bytes into one in objects.
func (g growth) inObjects() growth {
	swap := func(samples []evidence.Sample) []evidence.Sample {
		samples = slices.Clone(samples)
		for i := range samples {
			samples[i].Value = samples[i].Count
		}
		return samples
	}
	return growth{key: g.key, old: swap(g.old), fresh: swap(g.fresh)}
}

// partOf is the part of the whole growth that one makes up, or zero if either is chance.
func (r Regression) partOf(g, all growth, least float64) float64 {
	amount := g.amount() - g.shiftedFrom(all, least)
	if all.amount() <= 0 || amount < max(least, minOfAll*all.was()) {
		return 0
	}
	if g.is() < minAllocGrowth*g.was() || amount < allocSigmas*r.samplingError(g) {
		return 0
	}
	return min(amount/all.amount(), 1)
}

// shiftedFrom is the part of a site's growth that other sites lost. The profile charges a tiny block to whichever
// site begins it, and that differs from run to run. So they count only as far as there are clearly more in all.
func (g growth) shiftedFrom(all growth, least float64) float64 {
	const clearly = 10 // times the least is half an object
	tiny, more := all.inTinyBlocks(), 0.0
	if tiny.amount() >= clearly*least || tiny.is() >= minAllocGrowth*tiny.was() {
		more = tiny.amount()
	}
	return max(g.inTinyBlocks().amount()-more, 0)
}

func (g growth) inTinyBlocks() growth {
	tiny := func(samples []evidence.Sample) []evidence.Sample {
		return slices.DeleteFunc(slices.Clone(samples), func(s evidence.Sample) bool { return s.Size != evidence.TinyBlock })
	}
	return growth{key: g.key, old: tiny(g.old), fresh: tiny(g.fresh)}
}

// samplingError is the standard error of a growth in allocations.
func (r Regression) samplingError(g growth) float64 {
	return math.Sqrt(samplingVariance(g.old, r.Old.Allocs) + samplingVariance(g.fresh, r.New.Allocs))
}

// samplingVariance is that of the sum of some of an allocation profile's samples, which are given per operation.
func samplingVariance(samples []evidence.Sample, of *evidence.Profile) (variance float64) {
	if of.Rate <= 1 {
		return 0
	}
	for _, s := range samples {
		if s.Count > 0 && s.Size > 0 {
			// The runtime samples at random intervals of bytes, so these are the odds against an object.
			missed := 1 / math.Expm1(s.Size/of.Rate)
			variance += s.Value * s.Value * missed / (s.Count * of.Ops)
		}
	}
	return variance
}

// explainAllocation gives a finding its line and its words. sameCount says that only the bytes grew.
func (r Regression) explainAllocation(f *Finding, g growth, sameCount bool) {
	a, known := r.grownMechanism(g)
	if !known {
		a = attribution{Change: r.blame(g)}
		a.Remedy = allocRemedy
	}
	allocation, own := r.New.use(a.Stack)
	where := mechanism.Change{Use: allocation, Changes: r.Changes}
	f.At, f.Escape = a.At(), r.New.escapeOf(allocation)
	subject := "it"
	if _, isModule := r.New.Modules[g.key]; isModule {
		subject = g.key
	}
	if escape, ok := r.newEscape(allocation); ok {
		subject = place(allocation.At())
		f.At, f.Escape = frameAt(escape.Cause, allocation.At()), escape.String()
		value, step := "`"+syntax.Abridge(escape.Subject)+"`", "`"+syntax.Abridge(escape.Step.Code)+"`"
		a.name = "escape"
		a.What = fmt.Sprintf("%s now escapes to the heap through %s, whether or not this line runs", value, step)
		a.Remedy = fmt.Sprintf("Keep %s from escaping on this line: hand on a copy that is made here, "+
			"or only the parts that are needed.", step)
	} else if advice, ok := where.GrownType(); own && sameCount && ok {
		a.name, a.Advice = mechanism.TypeGrowth, advice
		if was, is := objectSize(g.old), objectSize(g.fresh); is > was && was > 0 {
			a.What += fmt.Sprintf(", and its size class from %s to %s", size(was), size(is))
		}
	} else if advice, ok := where.GrownBuffer(); own && sameCount && ok {
		a.Advice = advice
	} else if advice, ok := where.LostInlining(); ok && !r.Changes.Touched(allocation.At().File, allocation.At().Line) {
		a.name, a.Advice = mechanism.LostInlining, advice
		a.What += ", so what it returns cannot stay on its caller's stack"
	}
	f.Mechanism, f.Remedy = a.name, a.Remedy
	f.Evidence = fmt.Sprintf("Per operation, %s allocates about %s in %s; before the change, %s in %s.", subject,
		size(f.Figures["bytes_per_op"]), counted(f.Figures["allocs_per_op"], "object"),
		size(f.Figures["bytes_per_op_before"]), number(f.Figures["allocs_per_op_before"])) + here(a.What)
}

// newEscape follows an allocation on a line that did not change to the changed line that causes it.
func (r Regression) newEscape(u mechanism.Use) (syntax.NewEscape, bool) {
	spot, ok := r.New.spot(u.At())
	if !ok || u.At().Origin != evidence.Own || r.Changes.Touched(u.At().File, u.At().Line) {
		return syntax.NewEscape{}, false
	}
	return r.Changes.NewEscape(spot)
}

// frameAt makes a frame for a line that no profile has. Without a package path, it takes that of another frame.
func frameAt(spot *syntax.Spot, near evidence.Frame) evidence.Frame {
	pkg := spot.ImportPath()
	if pkg == "" {
		pkg = near.Package()
	}
	return evidence.Frame{Func: pkg + "." + spot.Declared(), File: spot.Place().File, Line: spot.Place().Line}
}

// objectSize is the size of the objects that make up most of the samples, or zero if unknown.
func objectSize(samples []evidence.Sample) float64 {
	var most evidence.Sample
	for _, s := range samples {
		if s.Value > most.Value {
			most = s
		}
	}
	return most.Size
}
