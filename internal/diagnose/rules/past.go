package rules

import (
	"math"
	"slices"
	"strings"

	"github.com/contend/contend/internal/diagnose/evidence"
)

// A past is what the cost of a function on the new side is held against: its own on
// the old side, and what other functions lost to it, as when it was renamed or extracted.
type past struct {
	own, taken float64
	from       []string
}

func (p past) cost() float64 { return p.own + p.taken }

// where follows the cost in a sentence. It is empty if all of that was the function's own.
func (p past) where() string {
	switch others := strings.Join(p.from, " and "); {
	case others == "":
		return ""
	case p.own == 0:
		return ", in " + others
	default:
		return ", with what " + others + " lost"
	}
}

// pasts has one for each function of the new side, by its name. Each side has one site for a function.
func (r Regression) pasts(before, after []Site) map[string]past {
	pasts := map[string]past{}
	for _, site := range after {
		pasts[site.Func] = past{own: sum(filter(before, func(old Site) bool { return r.sameFunction(old.Frame, site.Frame) }))}
	}
	for _, old := range before {
		left := sum(filter(after, func(site Site) bool { return r.sameFunction(old.Frame, site.Frame) }))
		if old.Value <= minCostGrowth*left {
			continue
		}
		if heir, ok := r.heirOf(old.Value-left, after, pasts); ok {
			p := pasts[heir]
			p.taken, p.from = p.taken+old.Value-left, append(p.from, old.Short())
			pasts[heir] = p
		}
	}
	return pasts
}

// heirOf picks the function whose gain is most like a loss. It must be edited, or have had no such cost.
func (r Regression) heirOf(loss float64, after []Site, pasts map[string]past) (heir string, found bool) {
	misfit := math.Inf(1)
	for _, site := range after {
		edited, _ := r.fresh().edit(site.Frame)
		gain := site.Value - pasts[site.Func].cost()
		couldHold := gain > 0 && loss >= minExplained*gain && (edited || pasts[site.Func].own == 0)
		if couldHold && math.Abs(gain-loss) < misfit {
			heir, found, misfit = site.Func, true, math.Abs(gain-loss)
		}
	}
	return heir, found
}

// sameFunction goes by a closure's source, since one that is added renumbers those below it.
func (r Regression) sameFunction(old, fresh evidence.Frame) bool {
	oldSpot, hasOld := r.Old.spot(old)
	newSpot, hasNew := r.New.spot(fresh)
	if !hasOld || !hasNew || !newSpot.IsClosure() {
		return old.Func == fresh.Func
	}
	return oldSpot.SameFunction(r.Changes.Earlier(newSpot))
}

// sitesOf adds up a value of findings by their functions.
func sitesOf(findings []Finding, value func(Finding) float64) (sites []Site) {
	for _, f := range findings {
		at := slices.IndexFunc(sites, func(s Site) bool { return s.Func == f.At.Func })
		if at < 0 {
			at, sites = len(sites), append(sites, Site{Frame: f.At})
		}
		sites[at].Value += value(f)
	}
	return sites
}
