package lineage

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/contend/contend/internal/source/git"
	"github.com/contend/contend/internal/source/workspace"
)

// maxCommits bounds a line, and maxReleases one of tags, each of which is measured.
const (
	maxCommits  = 50_000
	maxReleases = 300
)

// A line is the commits of a walk, in order.
type line struct {
	ends    [2]git.Revision
	commits []git.Commit
	// tags has the name of each release, by its commit. It is nil on a line of commits.
	tags map[string]string
	// outer are the commits whose history a branch's line leaves out. It is empty on the main line.
	outer []string

	changed [][]string // the files that each commit changes
	weights map[*Inputs][]float64
}

func (l *line) last() int { return len(l.commits) - 1 }

func (r *run) readRange(ctx context.Context) (*line, error) {
	ends, err := r.readEnds(ctx)
	if err != nil {
		return nil, err
	}
	between, err := r.repo.Between(ctx, ends[0], ends[1])
	if err != nil {
		return nil, err
	}
	l := &line{ends: ends, commits: git.FirstParents(between)}
	if r.Releases {
		return l, r.keepReleases(ctx, l, between)
	}
	if l.last() > maxCommits {
		return nil, fmt.Errorf("%s has %d commits, and %d is the most; narrow it with 'contend history --releases' first",
			r.Range, l.last(), maxCommits)
	}
	return l, nil
}

func (r *run) readEnds(ctx context.Context) (ends [2]git.Revision, err error) {
	spec := r.Range
	if spec == "" {
		if spec, err = r.firstRelease(ctx); err != nil {
			return ends, err
		}
	}
	if ends, err = r.repo.ParseRange(ctx, spec); err != nil || ends[1] != git.WorkingTree {
		return ends, err
	}
	if modified, _ := r.repo.Modified(ctx); modified {
		r.log.Warn("the range ends at HEAD, without your uncommitted changes; 'contend compare' measures those")
	}
	ends[1], err = r.repo.Revision(ctx, "HEAD")
	return ends, err
}

func (r *run) firstRelease(ctx context.Context) (string, error) {
	head, err := r.repo.Revision(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	tags, err := r.repo.Tags(ctx, head.Commit)
	if err != nil {
		return "", err
	}
	var names []string
	for _, name := range releasesAmong(tags) {
		names = append(names, name)
	}
	if len(names) == 0 {
		return "", r.noReleases(ctx, "the history of HEAD")
	}
	first := slices.MinFunc(names, semver.Compare)
	if !semver.IsValid(first) {
		return "", errors.New("the tags are no versions, so it is not clear which is first; give a range, as in TAG..HEAD")
	}
	return first, nil
}

func (r *run) noReleases(ctx context.Context, where string) error {
	if hint := r.repo.ShallowHint(ctx); hint != "" {
		return fmt.Errorf("this shallow clone has no tag in %s; %s", where, hint)
	}
	return fmt.Errorf("there is no tag in %s; run 'git fetch --tags', or leave out --releases to follow commits", where)
}

// keepReleases keeps the ends, and the tagged commits between them.
func (r *run) keepReleases(ctx context.Context, l *line, between []git.Commit) error {
	tags, err := r.repo.Tags(ctx, l.ends[1].Commit)
	if err != nil {
		return err
	}
	inRange := map[string][]string{}
	for _, c := range between {
		inRange[c.ID] = tags[c.ID]
	}
	if l.tags = releasesAmong(inRange); len(l.tags) == 0 {
		return r.noReleases(ctx, r.Range)
	}
	l.commits = slices.DeleteFunc(between, func(c git.Commit) bool {
		return l.tags[c.ID] == "" && c.ID != l.ends[0].Commit && c.ID != l.ends[1].Commit
	})
	if l.last() > maxReleases {
		return fmt.Errorf("there are %d releases, and %d is the most; give a shorter range", l.last(), maxReleases)
	}
	return nil
}

// releasesAmong names each commit that is a release. Those are the tags that are
// versions; failing any, the pre-releases too; and failing those, every tag.
func releasesAmong(tags map[string][]string) map[string]string {
	isFinal := func(tag string) bool { return semver.IsValid(tag) && semver.Prerelease(tag) == "" }
	releases := map[string]string{}
	for _, counts := range []func(string) bool{isFinal, semver.IsValid, func(string) bool { return true }} {
		for commit, names := range tags {
			if names = slices.DeleteFunc(slices.Clone(names), func(tag string) bool { return !counts(tag) }); len(names) > 0 {
				// Of v1 and v1.2.0 on one commit, the longer says more.
				releases[commit] = slices.MaxFunc(names, func(a, b string) int { return len(a) - len(b) })
			}
		}
		if len(releases) > 0 {
			break
		}
	}
	return releases
}

// How likely a commit is to change a benchmark, by the files that it changes.
const (
	touchesInput = 1
	// A package may have been an input for a part of the range, and a test file may hold an init function.
	touchesOther = 0.005
	touchesProse = 0.0005
)

// weightsFor is the prior of a package's searches.
func (l *line) weightsFor(inputs *Inputs) []float64 {
	if l.weights[inputs] != nil {
		return l.weights[inputs]
	}
	weights := make([]float64, len(l.commits))
	for i, files := range l.changed {
		weights[i] = touchesProse
		if l.tags != nil {
			weights[i] = touchesInput // every release gets its point
		}
		for _, file := range files {
			weights[i] = max(weights[i], inputs.weightOf(file))
		}
	}
	l.weights[inputs] = weights
	return weights
}

func (in *Inputs) weightOf(file string) float64 {
	dir, isGo := path.Dir(file), path.Ext(file) == ".go"
	holds := func(folder string) bool { return folder == dir || !isGo && workspace.IsWithin(folder, dir) }
	switch {
	case workspace.IsProse(file):
		return touchesProse
	case strings.HasSuffix(file, "_test.go") && (!in.TestsAreCode || dir != in.Dir):
		return touchesOther
	case len(in.Folders) == 0 || slices.ContainsFunc(in.Folders, holds):
		return touchesInput
	case workspace.IsModuleFile(file) && workspace.IsWithin(strings.TrimSuffix(dir, "vendor"), in.Dir):
		return touchesInput
	}
	return touchesOther
}
