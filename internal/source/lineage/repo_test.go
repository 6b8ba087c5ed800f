package lineage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/contend/contend/internal/run/journal"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
)

// A project is a real repository whose benchmark costs the product of the numbers in its
// Go files. It is its own Comparer, and so needs no build. A file without a number breaks it.
type project struct {
	*testing.T
	dir, cache string
	entry      *Entry
	// commits has each by its subject.
	commits map[string]string
	// asked, if set, is called before each comparison.
	asked func(Request)
}

func newProject(t *testing.T) *project {
	t.Helper()
	t.Parallel()
	p := &project{T: t, dir: t.TempDir(), cache: t.TempDir(), commits: map[string]string{}}
	p.entry = &Entry{ID: result.ID{Package: "m", Benchmark: "Work"}, Pattern: "Work", Inputs: &Inputs{Dir: ".", Folders: []string{"."}}}
	p.git("init", "--quiet", "--initial-branch=main")
	p.commit("start", "start.go", "100")
	return p
}

func (p *project) git(args ...string) string {
	p.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (p *project) commit(subject, file, text string) {
	p.Helper()
	if err := os.WriteFile(filepath.Join(p.dir, file), []byte(text+"\n"), 0o666); err != nil {
		p.Fatal(err)
	}
	p.git("add", "--all")
	p.git("commit", "--quiet", "--message", subject)
	p.commits[subject] = p.git("rev-parse", "HEAD")
}

// edit commits a Go file that multiplies the cost.
func (p *project) edit(subject string, factor float64) {
	p.commit(subject, fmt.Sprint(len(p.commits), ".go"), fmt.Sprint(factor))
}

// edits makes n commits that each multiply the cost.
func (p *project) edits(n int, factor float64) {
	for range n {
		p.edit(fmt.Sprint("edit ", len(p.commits)), factor)
	}
}

func (p *project) Catalog(context.Context, string, string) (*Catalog, error) {
	return &Catalog{Entries: []*Entry{p.entry}, Go: "go1.26.0", Terms: journal.Terms{}}, nil
}

func (*project) NoBenchmarks() error { return errors.New("no benchmarks") }

func (p *project) Compare(ctx context.Context, req Request) (map[*Entry]Outcome, error) {
	if p.asked != nil {
		p.asked(req)
	}
	if ctx.Err() != nil {
		return map[*Entry]Outcome{p.entry: {CutShort: true}}, nil
	}
	old, fresh := p.costAt(req.Old), p.costAt(req.New)
	row := journal.Row{ID: p.entry.ID, Problem: "broken.go:1:1: expected 'package'"}
	switch {
	case old == 0 && fresh == 0:
		row.Broken = result.SideBoth
	case old == 0:
		row.Broken = result.SideOld
	case fresh == 0:
		row.Broken = result.SideNew
	default:
		row.Problem, row.Comparisons = "", []result.Comparison{p.judge(old, fresh, req.Explain)}
	}
	return map[*Entry]Outcome{p.entry: {Rows: []journal.Row{row}}}, nil
}

// costAt is zero for a commit that is broken.
func (p *project) costAt(commit string) float64 {
	cost := 1.0
	for line := range strings.SplitSeq(p.git("grep", "-h", "-e", "", commit, "--", "*.go"), "\n") {
		factor, _ := strconv.ParseFloat(line, 64)
		cost *= factor
	}
	return cost
}

func (p *project) judge(old, fresh float64, explain bool) result.Comparison {
	const margin, threshold = 0.004, 0.01
	change := fresh/old - 1
	c := result.Comparison{
		ID: p.entry.ID, Unit: result.UnitTime, Better: result.Lower, Gates: true, Threshold: threshold, Confidence: 0.99,
		Old: &result.Summary{Center: old, N: 8}, New: &result.Summary{Center: fresh, N: 8},
		Change: &change, Low: new(change - margin), High: new(change + margin), Verdict: result.Same,
	}
	if change > threshold {
		c.Verdict = result.Worse
	} else if change < -threshold {
		c.Verdict = result.Better
	}
	if explain && c.Verdict == result.Worse {
		c.Findings = []result.Finding{{Cause: "cpu-hotspot", Function: "m.Work"}}
	}
	return c
}

func (p *project) options(span string, points int) Options {
	return Options{
		Dir: p.dir, Range: span, Points: points, Comparer: p, Budget: time.Second, Total: time.Hour, Threshold: 0.01,
		Destination: store.Destination{Store: store.Store{Dir: p.cache}, Record: store.Record{Command: "bisect"}},
	}
}

func runSearch(ctx context.Context, opts Options) (*Findings, error) {
	return Run(ctx, opts, func(found *Findings, record *store.Record) *Findings {
		record.Bisect = result.NewBisect(found.Search)
		return found
	})
}

// follow searches from the first commit to HEAD. With no points, that is a bisect.
func (p *project) follow(points int) *Findings {
	p.Helper()
	found, err := runSearch(p.Context(), p.options(p.commits["start"], points))
	if err != nil || len(found.Courses) != 1 {
		p.Fatalf("got %+v, %v", found, err)
	}
	return found
}

// wantSteps checks the subjects of the commits that are named, in their order.
func (p *project) wantSteps(found *Findings, subjects ...string) {
	p.Helper()
	var got []string
	for _, s := range found.Courses[0].Steps {
		got = append(got, s.Subject+strings.Join(s.Subjects, " or "))
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", subjects) || len(found.Unsettled) > 0 {
		p.Fatalf("it names %q, want %q; unsettled: %+v", got, subjects, found.Unsettled)
	}
}
