package lineage

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/contend/contend/internal/run/result"
)

func near(got *float64, want float64) bool { return got != nil && math.Abs(*got-want) < 0.01 }

func TestEachCulpritHasItsOwnChangeAndCause(t *testing.T) {
	p := newProject(t)
	p.edits(5, 1)
	p.edit("first", 1.2)
	p.edits(9, 1)
	p.edit("second", 1.05)
	p.edits(3, 1)

	found := p.follow(0)
	p.wantSteps(found, "first", "second")
	course := found.Courses[0]
	for i, want := range []float64{0.2, 0.05} {
		if s := course.Steps[i]; !near(s.Change, want) || len(s.Findings) != 1 || s.Diff.Files != 1 {
			t.Errorf("got %+v", s)
		}
	}
	if !near(course.End.Change, 0.26) || !near(course.End.Explained, 1) {
		t.Errorf("the whole range: %+v", course.End)
	}
}

func TestEndsThatAgreeCostOneComparison(t *testing.T) {
	p := newProject(t)
	p.edit("slower", 2)
	p.edit("mended", 0.5)
	found := p.follow(0)
	if p.wantSteps(found); found.Compared != 1 || found.Courses[0].End.Verdict != result.Same {
		t.Errorf("%d pairs, and %+v", found.Compared, found.Courses[0].End)
	}
}

func TestCommitsOfProseAreNotSearched(t *testing.T) {
	p := newProject(t)
	for i := range 30 {
		if p.commit(fmt.Sprint("notes ", i), "README.md", fmt.Sprint(i)); i == 10 {
			p.edit("guilty", 1.1)
		}
	}
	found := p.follow(0)
	// They are the ends, a look at the suspect, and its verdict.
	if p.wantSteps(found, "guilty"); found.Compared > 3 {
		t.Errorf("%d pairs for one commit that has code", found.Compared)
	}
}

func TestBrokenCommitsAreSteppedAround(t *testing.T) {
	p := newProject(t)
	p.edits(3, 1)
	p.commit("breaks", "broken.go", "oops")
	p.commit("mends", "broken.go", "1")
	p.edits(2, 1)
	p.edit("guilty", 1.1)
	p.wantSteps(p.follow(0), "guilty")
}

func TestBrokenCommitsLeaveCandidates(t *testing.T) {
	p := newProject(t)
	p.edits(3, 1)
	p.commit("breaks", "broken.go", "oops")
	p.edit("guilty", 1.1)
	p.commit("mends", "broken.go", "1")
	p.edits(3, 1)
	found := p.follow(0)
	if p.wantSteps(found, "breaks or guilty or mends"); len(found.Skipped) != 2 {
		t.Errorf("stepped around %+v", found.Skipped)
	}
}

func TestABrokenEndIsNoPass(t *testing.T) {
	p := newProject(t)
	p.edits(3, 1)
	p.commit("breaks", "broken.go", "oops")
	found, err := runSearch(t.Context(), p.options(p.commits["start"], 0))
	if err != nil || result.NewBisect(found.Search).Outcome() != result.NotDone {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestAGuiltyMergeIsOpened(t *testing.T) {
	p := newProject(t)
	p.git("switch", "--quiet", "--create", "topic")
	p.edits(2, 1)
	p.edit("guilty", 1.3)
	p.edits(2, 1)
	p.git("switch", "--quiet", "main")
	p.edits(2, 1)
	p.git("merge", "--quiet", "--no-edit", "topic")
	merge := p.git("rev-parse", "HEAD")
	p.edits(2, 1)

	found := p.follow(0)
	if p.wantSteps(found, "guilty"); found.Courses[0].Steps[0].Merge != merge || found.Length != 5 {
		t.Errorf("in %d commits: %+v", found.Length, found.Courses[0].Steps[0])
	}
}

func TestACreepHasNoCulprit(t *testing.T) {
	p := newProject(t)
	p.edits(30, 1.003)
	found := p.follow(0)
	if p.wantSteps(found); len(found.Courses[0].Creeps) == 0 || result.Value(found.Courses[0].End.Crept) < 0.8 {
		t.Errorf("got %+v, and %+v", found.Courses[0].Creeps, found.Courses[0].End)
	}
}

func TestAnInterruptedSearchGoesOn(t *testing.T) {
	p := newProject(t)
	p.edits(9, 1)
	p.edit("guilty", 1.1)
	p.edits(6, 1)

	ctx, interrupt := context.WithCancel(t.Context())
	var asked []string
	p.asked = func(req Request) {
		if asked = append(asked, req.Old+req.New+string(req.Manner)); len(asked) == 3 {
			interrupt()
		}
	}
	cut, _ := runSearch(ctx, p.options(p.commits["start"], 0))
	if cut == nil || !cut.Incomplete || len(cut.Unsettled) == 0 {
		t.Fatalf("after an interrupt: %+v", cut)
	}
	resumed := p.follow(0)
	if p.wantSteps(resumed, "guilty"); resumed.Reused != 2 || slices.Contains(asked[3:], asked[0]) {
		t.Errorf("it took %d pairs from the store", resumed.Reused)
	}
	again := p.follow(0)
	if p.wantSteps(again, "guilty"); again.Compared != 0 || len(again.Courses[0].Steps[0].Findings) != 1 {
		t.Errorf("a third run compared %d pairs, and has %+v", again.Compared, again.Courses[0].Steps[0])
	}
}

func TestACourseHasStepsBothWaysAndGrows(t *testing.T) {
	p := newProject(t)
	p.edits(3, 1)
	p.edit("slower", 2)
	p.edits(4, 1)
	p.edit("mended", 0.5)
	p.edits(3, 1)

	found := p.follow(8)
	p.wantSteps(found, "slower", "mended")
	for _, point := range found.Courses[0].Points {
		if want := p.costAt(point.Commit) / 100; !near(point.Ratio, want) || *point.Low > want || *point.High < want {
			t.Errorf("%.7s: %v in [%v, %v], want %v", point.Commit, *point.Ratio, *point.Low, *point.High, want)
		}
	}
	p.edit("faster", 0.8)
	grown := p.follow(8)
	if p.wantSteps(grown, "slower", "mended", "faster"); grown.Compared > 3 {
		t.Errorf("one more commit cost %d pairs", grown.Compared)
	}
}

func TestACulpritIsExplainedBeforeTimeRunsOut(t *testing.T) {
	p := newProject(t)
	p.edit("large", 2)
	for range 4 {
		p.edits(3, 1)
		p.edit(fmt.Sprint("small ", len(p.commits)), 1.05)
	}
	p.asked = func(Request) { time.Sleep(time.Minute) }
	synctest.Test(t, func(t *testing.T) {
		opts := p.options(p.commits["start"], 2)
		opts.Total = 10 * time.Minute
		found, err := runSearch(t.Context(), opts)
		if err != nil || len(found.Unsettled) == 0 || len(found.Courses[0].Steps) == 0 {
			t.Fatalf("got %+v, %v", found, err)
		}
		if s := found.Courses[0].Steps[0]; s.Subject != "large" || len(s.Findings) != 1 {
			t.Errorf("got %+v", s)
		}
	})
}

func TestReleasesAreThePoints(t *testing.T) {
	p := newProject(t)
	for i, tag := range []string{"v1.9.0", "v1.10.0-rc.1", "v1.10.0", "nightly", "v1.11.0"} {
		p.edits(2, []float64{1, 1.2, 1, 1, 1}[i])
		p.git("tag", tag)
	}
	opts := p.options("", 32)
	opts.Releases = true
	found, err := runSearch(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	var tags []string
	for _, point := range found.Courses[0].Points {
		tags = append(tags, point.Tag)
	}
	steps := found.Courses[0].Steps
	if fmt.Sprint(tags) != "[v1.9.0 v1.10.0 v1.11.0]" || len(steps) != 1 || steps[0].Tag != "v1.10.0" || !near(steps[0].Change, 0.44) {
		t.Errorf("points %v, steps %+v", tags, steps)
	}
}

func TestABadRangeGetsItsNextStep(t *testing.T) {
	p := newProject(t)
	p.git("branch", "side")
	p.edits(2, 1)
	p.git("switch", "--quiet", "side")
	p.edits(1, 1)
	shallow := t.TempDir()
	p.git("clone", "--quiet", "--depth=1", "file://"+p.dir, shallow)
	p.asked = func(Request) { t.Error("something was measured") }

	for _, c := range []struct{ dir, span, want string }{
		{p.dir, "main..main", "is empty"},
		{p.dir, "main..main~2", "write main~2..main"},
		{p.dir, "side..main", "write side...main"},
		{p.dir, "", "git fetch --tags"},
		{shallow, "HEAD~1..HEAD", "--unshallow"},
		{t.TempDir(), "main~1..main", "inside the one"},
	} {
		opts := p.options(c.span, 0)
		opts.Dir, opts.Releases = c.dir, c.span == ""
		if _, err := runSearch(t.Context(), opts); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q: got %v, want %q", c.span, err, c.want)
		}
	}
}
