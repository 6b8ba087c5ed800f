package rules

import (
	"fmt"
	"go/ast"
	"math"
	"slices"

	"github.com/contend/contend/internal/diagnose/mechanism"
	"github.com/contend/contend/internal/source/syntax"
)

// parallelism is how many goroutines work, or wait for the world, on average on each side.
// It fell if the two differ by more than two profiles of the same code do.
func (r Regression) parallelism() (was, is float64, fell bool) {
	const clearly = 0.85
	atOnce := func(c Case) float64 { return valueOf(c.timeOnCPU()) + valueOf(c.timeOffCPU()) }
	was, is = atOnce(r.Old), atOnce(r.New)
	return was, is, r.OnWallClock && is > 0 && is < clearly*was
}

// lostParallelism finds a regression of which most is the same work, done on fewer CPUs.
func (r Regression) lostParallelism(t timeGrowth) (Finding, bool) {
	// The collector's workers alone keep a program somewhat above one CPU.
	const parallel = 1.2
	was, is := valueOf(r.Old.timeOnCPU()), valueOf(r.New.timeOnCPU())
	edited := r.split(t.onCPU, byEdit)
	if t.newTotal > math.Sqrt(t.ratio) || was < parallel || t.explains(t.offCPU, anySigmas) || len(edited) == 0 {
		return Finding{}, false
	}
	// Less garbage leaves fewer CPUs at work too, so it is the program's own share that must have fallen.
	if is*(1-r.New.memoryShare()) >= was*(1-r.Old.memoryShare()) {
		return Finding{}, false
	}
	lost := t.ratio - max(t.newTotal, 1)
	f := Finding{
		Mechanism: mechanism.LostParallelism, Share: lost / t.ratio, Gain: r.gainOf(lost),
		Figures: Figures{"busy_cpus": is, "busy_cpus_before": was},
		Evidence: fmt.Sprintf("Less of the work runs in parallel: it keeps %.1f CPUs busy; before the change, %.1f.",
			is, was),
		Remedy: "Run the parts at once again: look for a go statement that is gone, fewer workers, or a wait inside a loop.",
	}
	var found bool
	if f.At, found = r.changedLine(t.onCPU.fresh, r.startsFewerGoroutines); !found {
		f.At, f.Gain = r.blame(edited[0]).At(), 0
		f.Doubt = "no edited function starts fewer goroutines, so this is only where edited code does the work"
	}
	return f, true
}

func (r Regression) startsFewerGoroutines(spot *syntax.Spot, _ int) bool {
	starts := func(s *syntax.Spot) int {
		calls := slices.DeleteFunc(syntax.WithClosures[*ast.CallExpr](s), func(call *ast.CallExpr) bool {
			return syntax.CalleeName(call) != "Go"
		})
		return len(calls) + len(syntax.WithClosures[*ast.GoStmt](s))
	}
	return starts(spot) < starts(r.Changes.Earlier(spot))
}
