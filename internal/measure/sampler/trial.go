package sampler

import (
	"math"
	"slices"
	"time"

	"github.com/contend/contend/internal/measure/judge"
	"github.com/contend/contend/internal/run/result"
)

// A Trial compares the two sides of one subject.
type Trial struct {
	// It has either a Subject or a Rig.
	Subject Subject
	Rig     Rig
	Stage   Stage
	// Rule may set a Family above 1, to give a unit only that fraction of the trial's risk of a false alarm.
	Rule func(unit string) judge.Rule
	// Minor, if set, names the units of a Rig that get more time only while they hint at a change.
	Minor func(unit string) bool

	// First is a run of one operation on each side, which seeds calibration.
	First [2]Sample
	// TimerHides says that the subject's timer may miss work done in every
	// operation, so that only wall time tells how long a slice is.
	TimerHides bool
	// PrefersTime says that fast operations should be run for a time.
	PrefersTime bool
	// Thorough goes on with the other units after one has failed the gate.
	Thorough bool
	// Glance stops at a rough size of each change, and takes no long blocks. It gives no verdict to rely on.
	Glance bool
	// MinBlocks are taken even after the verdict, for a narrower interval; half as many if they are long.
	MinBlocks int

	// Spent is the running time so far. The caller may charge for First.
	Spent time.Duration
	// Err is why the trial was abandoned.
	Err error
	// Unfit is why a Host was run in fresh processes.
	Unfit Unfit
	// Placement is set if a small change was tried with the edited functions shifted.
	Placement *judge.Placement

	procedure

	family    int
	budget    time.Duration
	size      sizing
	residence *residence // the procedure, if it takes turns

	units   []*Unit
	need    judge.Need
	suspect bool
	blocks  [2]int           // short, long
	spentOn [2]time.Duration // likewise
	counted bool             // allocations were counted, or could not be
	scarce  bool             // the time left cannot give every trial a long block
	drained bool             // the budget is used up
}

// A Unit is what is known about one figure of a trial.
type Unit struct {
	Rule judge.Rule
	judge.Assessment

	evidence judge.Evidence
}

// failsGate reports that the unit is worse, and that more time would not change that.
func (u *Unit) failsGate() bool {
	return u.Rule.Gates && u.Verdict == result.Worse && u.Need == judge.Nothing
}

// Blocks returns the series that the verdict rests on.
func (u *Unit) Blocks() []judge.Block {
	if u.OnLong {
		return u.evidence.Long
	}
	return u.evidence.Short
}

// Comparison states the unit's figures and verdict.
func (u *Unit) Comparison() result.Comparison {
	var before, after []float64
	for _, b := range u.Blocks() {
		before, after = append(before, b.Old), append(after, b.New)
	}
	return result.Comparison{
		Unit:       u.Rule.Unit,
		Old:        &result.Summary{Center: result.Tidy(u.Old), N: u.N, Samples: before},
		New:        &result.Summary{Center: result.Tidy(u.New), N: u.N, Samples: after},
		Change:     result.Number(u.Change),
		Low:        result.Number(u.Low),
		High:       result.Number(u.High),
		Confidence: u.Confidence,
		Verdict:    u.Verdict,
		Better:     u.Rule.Better,
		Threshold:  u.Rule.Threshold,
		Gates:      u.Rule.Gates,
		Findings:   []result.Finding{},
		OnWhole:    u.OnLong,
	}
}

const (
	short = 0
	long  = 1
)

func (t *Trial) begin(family int, opts Options) {
	t.family, t.budget, t.need = family, opts.Budget, judge.ShortBlock
	if t.Rig != nil {
		t.procedure = &onRig{trial: t, least: opts.Slice}
		return
	}
	t.size, t.procedure = newSizing(t, opts), inSlices{t}
	if host, ok := t.Subject.(Host); ok && !opts.Isolate {
		t.residence = newResidence(t, host, opts.Slice)
		t.procedure = t.residence
	}
}

// lead is the first unit that the subject reports, which is its time if it has one.
func (t *Trial) lead() *Unit { return t.units[0] }

// Resident reports whether the trial was measured in turns.
func (t *Trial) Resident() bool { return t.residence != nil }

// Covered is the rarest that a cost may fall and still have been seen in its turns.
func (t *Trial) Covered() time.Duration { return t.residence.covered }

// Done reports whether the trial will get no more time.
func (t *Trial) Done() bool { return t.Err != nil || t.drained || t.need == judge.Nothing }

// Worse reports whether any unit has been found worse so far.
func (t *Trial) Worse() bool {
	return slices.ContainsFunc(t.units, func(u *Unit) bool { return u.Verdict == result.Worse })
}

// Drained reports whether the trial stopped at its own budget.
func (t *Trial) Drained() bool { return t.drained }

// Results judges each unit as if time had run out now.
func (t *Trial) Results() []Unit {
	units := make([]Unit, len(t.units))
	for i, u := range t.units {
		units[i] = *u
		if t.need != judge.Nothing || t.Rig != nil && u.Need != judge.Nothing {
			units[i].Assessment = judge.Assess(u.evidence, u.Rule, true)
		}
	}
	return units
}

// BudgetFor suggests a budget that settles a unit in four reruns of five, which have luck of their own.
func (t *Trial) BudgetFor(u Unit) time.Duration { return t.projectedFor(u) * 5 / 4 }

// projectedFor is the running time in all that would give a unit the blocks it needs.
func (t *Trial) projectedFor(u Unit) time.Duration {
	kind := short
	if u.OnLong {
		kind = long
	}
	perBlock := t.blockCost(kind)
	if t.blocks[kind] > 0 {
		perBlock = t.spentOn[kind] / time.Duration(t.blocks[kind])
	}
	return t.Spent + time.Duration(max(u.Needed, judge.FirstLook, u.N+1)-u.N)*perBlock
}

// addBatch files a batch under each unit that both sides reported.
func (t *Trial) addBatch(batch Batch) {
	for _, reading := range batch.Pairs[0][New].Readings {
		pairs := readingsIn(batch, reading.Unit)
		u := t.unit(reading.Unit)
		if len(pairs) == 0 || u == nil && batch.Long {
			continue
		}
		if u == nil {
			u = &Unit{Rule: t.Rule(reading.Unit)}
			u.Rule.Family = t.family * max(u.Rule.Family, 1)
			t.units = append(t.units, u)
		}
		newBlock := judge.NewBlock
		if t.Rig != nil {
			newBlock = judge.NewJointBlock
		}
		if batch.Long {
			u.evidence.Long = append(u.evidence.Long, newBlock(pairs))
		} else {
			u.evidence.Short = append(u.evidence.Short, newBlock(pairs))
			u.evidence.LongEnough = t.longEnough()
		}
	}
}

// assessIfDue skips most blocks of a long series, which is slow to judge. Later looks all fall on multiples of four.
func (t *Trial) assessIfDue(long bool) {
	if n := t.blocks[short]; long || n <= 2*judge.FirstLook || t.residence != nil && n <= 8*judge.FirstLook || n%4 == 0 {
		t.assess()
	}
}

func readingsIn(batch Batch, unit string) []judge.Pair {
	var pairs []judge.Pair
	for _, p := range batch.Pairs {
		before, okOld := p[Old].Value(unit)
		after, okNew := p[New].Value(unit)
		if sum := before + after; okOld && okNew && !math.IsNaN(sum) && !math.IsInf(sum, 0) {
			pairs = append(pairs, judge.Pair{Old: before, New: after})
		}
	}
	return pairs
}

func (t *Trial) unit(name string) *Unit {
	if i := slices.IndexFunc(t.units, func(u *Unit) bool { return u.Rule.Unit == name }); i >= 0 {
		return t.units[i]
	}
	return nil
}

func (t *Trial) assess() {
	for _, u := range t.units {
		u.Assessment = judge.Assess(u.evidence, u.Rule, false)
	}
	allocs, bytes := t.unit(result.UnitAllocs), t.unit(result.UnitBytes)
	if allocs != nil && bytes != nil && allocs.Rounded {
		if step, ok := judge.Corroborate(allocs.Assessment, bytes.Assessment); ok {
			allocs.evidence.Unrounded = &step
			allocs.Assessment = judge.Assess(allocs.evidence, allocs.Rule, false)
		}
	}
	t.need, t.suspect = judge.Nothing, false
	for _, u := range t.drivers() {
		if u.Need == judge.Nothing || u.Need == judge.UnroundedCount && t.counted {
			continue
		}
		t.suspect = t.suspect || u.Suspect
		if t.need == judge.Nothing || u.Need == judge.UnroundedCount {
			t.need = u.Need
		}
	}
	switch onLong := len(t.units) > 0 && t.lead().OnLong; {
	case t.Glance:
		t.need = t.glanceNeed()
	case t.need != judge.Nothing:
	case onLong && t.blocks[long] < t.MinBlocks/2:
		t.need = judge.LongBlock
	case !onLong && t.blocks[short] < t.MinBlocks:
		t.need = judge.ShortBlock
	}
}

// drivers are the units whose needs decide what is measured next, the leading
// one first. Once one of them fails the gate, the others have had their turn.
func (t *Trial) drivers() []*Unit {
	if t.Rig != nil {
		return t.rigDrivers()
	}
	var drivers []*Unit
	for i, u := range t.units {
		if i == 0 || u.Rule.Gates || u.Rule.Unit == result.UnitAllocs {
			drivers = append(drivers, u)
		}
	}
	if !slices.ContainsFunc(drivers, (*Unit).failsGate) || t.Thorough {
		return drivers
	}
	return slices.DeleteFunc(drivers, func(u *Unit) bool { return u != t.lead() && u.Need != judge.UnroundedCount })
}
