package compare

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/contend/contend/internal/benchname"
	"github.com/contend/contend/internal/result"
	"github.com/contend/contend/internal/sampler"
	"github.com/contend/contend/internal/testbin"
)

// A ledger accounts for everything that is not a measurement.
type ledger struct {
	warnings   []string
	unmeasured []result.Unmeasured
	broken     []brokenItem

	// accounted holds each package and function that something was said of.
	accounted map[[2]string]bool
	// matched says that the selection found a benchmark, measured or not.
	matched bool
}

func (l *ledger) warn(format string, subject ...string) {
	text := format
	if len(subject) > 0 {
		text = fmt.Sprintf(format, benchname.Some(subject))
	}
	if !slices.Contains(l.warnings, text) {
		l.warnings = append(l.warnings, text)
	}
}

const bySkipFlag = "by --skip"

// leaveOut lists a benchmark, given by its full name, as not measured.
func (l *ledger) leaveOut(pkg, name string, procs int, reason result.Reason, detail string) {
	if name != "" && detail != bySkipFlag {
		l.matched, l.accounted[[2]string{pkg, benchname.Top(name)}] = true, true
	}
	entry := result.Unmeasured{ID: result.ID{Package: pkg, Benchmark: benchname.Short(name), Procs: procs}, Reason: reason, Detail: detail}
	if !slices.Contains(l.unmeasured, entry) {
		l.unmeasured = append(l.unmeasured, entry)
	}
}

// A breakage is what went wrong on each side.
type breakage [2]error

func (b breakage) Error() string { return errors.Join(b[:]...).Error() }

type brokenItem struct {
	result.ID
	breakage
}

func (l *ledger) noteBroken(id result.ID, b breakage) {
	l.accounted[[2]string{id.Package, "Benchmark" + benchname.Top(id.Benchmark)}] = true
	if !slices.ContainsFunc(l.broken, func(item brokenItem) bool {
		return item.Package == id.Package && item.Benchmark == id.Benchmark && item.side() == (brokenItem{id, b}).side()
	}) {
		l.broken = append(l.broken, brokenItem{id, b})
	}
}

func (b brokenItem) side() string {
	switch {
	case b.breakage[sampler.Old] == nil:
		return sampler.New.String()
	case b.breakage[sampler.New] == nil:
		return sampler.Old.String()
	}
	return "both"
}

// failure words the breakage. Where both sides are broken it shows NEW's output.
func (b brokenItem) failure(sides [2]result.Side) result.Failure {
	side := sampler.New
	if b.breakage[side] == nil {
		side = sampler.Old
	}
	what, output := "could not be run", b.breakage[side].Error()
	if run, ok := errors.AsType[*testbin.RunError](b.breakage[side]); ok {
		what, output = run.What, run.Output
	} else if _, ok := errors.AsType[*testbin.BuildError](b.breakage[side]); ok {
		what = "does not build"
	}
	subject := b.Benchmark
	if subject == "" {
		subject = b.Package
	}
	headline := fmt.Sprintf("%s %s on %s (%s)", subject, what, strings.ToUpper(side.String()), sides[side].Label)
	if b.side() == "both" {
		headline += fmt.Sprintf(", and is broken on OLD (%s) too", sides[sampler.Old].Label)
	}
	return result.Failure{Package: b.Package, Benchmark: b.Benchmark, Side: b.side(), Message: strings.TrimSpace(headline + "\n" + output)}
}
