package diagnose

import (
	"math"
	"path/filepath"
	"strings"

	"github.com/contend/contend/internal/diagnose/rules"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/source/syntax"
	"github.com/contend/contend/internal/source/workspace"
)

// contextLines are shown on each side of a finding's own.
const contextLines = 2

// minGain is too small to write in whole percent, and for a profile to tell from nothing.
const minGain = 0.01

func rounded(share float64) float64 { return math.Round(1000*share) / 1000 }

// finding makes a result of a finding. Its remedy quotes the user's code, which may hold a secret.
func (s Subject) finding(c rules.Case, f rules.Finding) result.Finding {
	out := result.Finding{
		Package: s.Package, Benchmark: s.Benchmark, Procs: s.Procs, Connections: s.Connections, Rate: s.Rate,
		Cause: string(f.Cause), Function: f.At.Func, File: f.At.File, Line: f.At.Line,
		Evidence: s.Redactor.Output(f.Evidence), Remedy: s.Redactor.Output(f.Remedy),
		Mechanism: f.Mechanism, Escape: f.Escape, Share: rounded(min(f.Share, 1)), Doubt: f.Doubt,
		SymptomOf: string(f.SymptomOf), Chain: f.Chain, Figures: map[string]float64{},
	}
	if low, high := f.GainRange(); f.Gain >= minGain {
		out.Gain = &result.Gain{
			Low: rounded(low), High: rounded(high),
			LowNs: result.Tidy(low * c.NsPerOp), HighNs: result.Tidy(high * c.NsPerOp),
		}
	}
	for name, value := range f.Figures {
		if finite := result.Number(value); finite != nil {
			out.Figures[name] = *finite
		}
	}
	if spot, ok := c.Source.At(f.At.Func, f.At.File, f.At.Line); ok {
		out.Function = strings.TrimSuffix(f.At.Func, f.At.Short()) + spot.Trim(f.At.Short())
		first, last := spot.Extent()
		for line := max(f.At.Line-contextLines, first); line <= min(f.At.Line+contextLines, last); line++ {
			out.Source = append(out.Source, result.SourceLine{Line: line, Text: spot.Text(line)})
		}
	}
	return out
}

// present adds what only a workspace and a diff can tell. changes is nil for one revision.
func (s Subject) present(c rules.Case, findings []rules.Finding, changes *syntax.Changes) (all []result.Finding) {
	for _, f := range findings {
		out := s.finding(c, f)
		if spot, ok := c.Source.At(f.At.Func, f.At.File, f.At.Line); ok && changes != nil {
			if first, last := spot.Extent(); changes.Touched(f.At.File, f.At.Line) {
				out.Changed = result.TouchedLine
			} else if changes.Within(f.At.File, first, last) {
				out.Changed = result.TouchedFunction
			}
		}
		out.File = s.outsideWorkspace(out.File)
		all = append(all, out)
	}
	return all
}

// outsideWorkspace follows the link through which a workspace reaches a module beside the repository.
func (s Subject) outsideWorkspace(file string) string {
	if s.Target.Program == nil {
		return file // it was built elsewhere
	}
	if _, linked := workspace.Within(s.Target.Tree().Workspace.Dir, file); linked {
		if resolved, err := filepath.EvalSymlinks(file); err == nil {
			return resolved
		}
	}
	return file
}
