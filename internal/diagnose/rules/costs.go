package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/diagnose/mechanism"
)

const (
	// minFunctionShare is the part of the CPU time below which a function is not worth compiling its package.
	minFunctionShare = 0.05
	// A remedy covers a function's costliest mechanism, and up to maxMechanisms in all that have minCompanion of that.
	maxMechanisms = 3
	minCompanion  = 0.2
)

// A cost is the share of the CPU time that one mechanism takes in one function.
type cost struct {
	*mechanism.Mechanism
	use   mechanism.Use // on its costliest line
	share float64
}

func (c cost) saving() float64 { return c.share * c.Saves }

// functionCosts are the costs of one function, the greatest saving first. There is at least one.
type functionCosts []cost

func (f functionCosts) at() evidence.Frame { return f[0].use.At() }

func (f functionCosts) total() (share, saving float64) {
	for _, c := range f {
		share, saving = share+c.share, saving+c.saving()
	}
	return share, saving
}

// main keeps the costs that are worth a remedy beside the first.
func (f functionCosts) main() functionCosts {
	kept := filter(f, func(c cost) bool { return c.saving() >= minCompanion*f[0].saving() })
	return kept[:min(len(kept), maxMechanisms)]
}

// use sees a sample from the user's innermost line. It reports false if the stack has none.
func (c Case) use(stack evidence.Stack) (mechanism.Use, bool) {
	u := mechanism.Use{Stack: stack, Site: stack.SiteIndex(), Source: c.Source}
	if cpu := c.CPU; cpu != nil && cpu.Calls > 0 {
		u.BytesPerCall = max(cpu.Moved/cpu.Calls, 1)
	}
	return u, u.Site >= 0 && u.At().Origin == evidence.Own
}

func (c Case) mechanismOf(stack evidence.Stack) *mechanism.Mechanism {
	if u, ok := c.use(stack); ok {
		return mechanism.Of(u)
	}
	return nil
}

// allocations returns the samples of the allocation profile, with stacks that reach into the runtime.
// Where the profile lacks those frames, they are borrowed from a CPU sample of the same line.
func (c Case) allocations() []evidence.Sample {
	borrowed := map[evidence.Frame]evidence.Stack{}
	calls := doing(c.cpu(), evidence.Allocating)
	slices.SortStableFunc(calls, func(a, b evidence.Sample) int { return cmp.Compare(a.Value, b.Value) })
	for _, s := range calls {
		if at := s.Stack.Caller(); at > 0 {
			borrowed[s.Stack[at]] = s.Stack[:at]
		}
	}
	samples := slices.Clone(c.Allocs.All())
	for i, s := range samples {
		inner := s.Allocator
		if len(inner) == 0 {
			inner = borrowed[s.Stack[0]]
		}
		samples[i].Stack = slices.Concat(evidence.Stack{{Func: "runtime.mallocgc", Origin: evidence.Machinery}},
			inner, s.Stack)
	}
	return samples
}

// charged returns the CPU samples as shares, with the collector's work charged to
// the allocations by their bytes, or failing that by their time.
func (c Case) charged() (samples []evidence.Sample) {
	shares, whole := c.cpuShares()
	for _, s := range c.cpu().All() {
		if activity := s.Stack.Activity(); activity != evidence.GC && activity != evidence.IdleGC {
			samples = append(samples, evidence.Sample{Stack: s.Stack, Value: s.Value / whole})
		}
	}
	if c.forcesGC() {
		return samples
	}
	payers := c.allocations()
	if len(payers) == 0 {
		payers = doing(c.cpu(), evidence.Allocating)
	}
	total := valueOf(payers)
	for _, s := range payers {
		samples = append(samples, evidence.Sample{Stack: s.Stack, Value: shares[evidence.GC] * s.Value / total})
	}
	return samples
}

// forcesGC reports whether the program asked for most of the collector's cycles.
func (c Case) forcesGC() bool { return c.Runtime != nil && c.Runtime.Forced > c.Runtime.Cycles/2 }

// costs returns the functions whose time goes to known mechanisms, the greatest saving first.
func (c Case) costs() (all []functionCosts) {
	samples := c.charged()
	for _, site := range BySite(samples) {
		if site.Value < minFunctionShare {
			break
		}
		if costs := c.costsOf(site.Func, samples); len(costs) > 0 {
			all = append(all, costs)
		}
	}
	slices.SortStableFunc(all, func(a, b functionCosts) int {
		_, ofA := a.main().total()
		_, ofB := b.main().total()
		return cmp.Compare(ofB, ofA)
	})
	return all
}

func (c Case) costsOf(function string, samples []evidence.Sample) (costs functionCosts) {
	groups := map[*mechanism.Mechanism][]evidence.Sample{}
	for _, s := range atSite(samples, function) {
		if m := c.mechanismOf(s.Stack); m != nil {
			groups[m] = append(groups[m], s)
		}
	}
	for m, group := range groups {
		site := BySite(group)[0]
		use, _ := c.use(site.Heaviest)
		costs = append(costs, cost{Mechanism: m, use: use, share: site.Value})
	}
	slices.SortFunc(costs, func(a, b cost) int {
		return cmp.Or(cmp.Compare(b.saving(), a.saving()), strings.Compare(a.Name, b.Name))
	})
	return costs
}

// advise gives a finding the line, the words and the gain of a function's main costs.
func (c Case) advise(f *Finding, costs functionCosts) {
	costs = costs.main()
	share, saving := costs.total()
	f.At, f.Mechanism, f.Gain = costs.at(), costs[0].Name, c.gainOf(saving)
	f.Figures["mechanism_share"] = min(share, 1)
	var sentences, remedies []string
	for _, cost := range costs {
		advice := cost.Advise(cost.use)
		where := "Here"
		if line := cost.use.At().Line; line != f.At.Line {
			where, advice.Remedy = fmt.Sprintf("On line %d", line), fmt.Sprintf("Line %d: %s", line, advice.Remedy)
		} else if len(sentences) > 0 {
			where = "Also"
		}
		sentences = append(sentences,
			fmt.Sprintf("%s, %s: %s of the CPU time.", where, advice.What, percent(cost.share)))
		remedies = append(remedies, advice.Remedy)
	}
	f.Evidence = strings.TrimSpace(f.Evidence + " " + strings.Join(sentences, " "))
	f.Remedy = strings.Join(remedies, " ")
	if costs[0].Allocates {
		f.Escape = c.escapeOf(costs[0].use)
	}
}

// escapeOf is the compiler's reason for an allocation. It has none for one that a library makes.
func (c Case) escapeOf(u mechanism.Use) string {
	if spot, ok := c.spot(u.At()); ok && u.At().Origin == evidence.Own && !u.InLibrary() && len(spot.Escapes()) > 0 {
		return spot.Escapes()[0].String()
	}
	return ""
}
