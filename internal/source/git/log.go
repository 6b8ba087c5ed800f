package git

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Commit is an entry of the log.
type Commit struct {
	ID, Tree string
	Parents  []string
	Author   string
	Date     string // as 2006-01-02
	Subject  string
}

// maxSubject bounds a subject, in bytes. Git joins a message's whole first paragraph into it.
const maxSubject = 300

// log lists commits, children first. It uses rev-list, whose output no setting of the user's changes.
func (r *Repo) log(ctx context.Context, args ...string) ([]Commit, error) {
	const format = "--format=%x00%H%x00%T%x00%P%x00%an%x00%cd%x00%s"
	fixed := []string{"rev-list", "--topo-order", "--encoding=UTF-8", "--date=short", format}
	out, err := r.git(ctx, slices.Concat(fixed, args, []string{"--"})...)
	var commits []Commit
	for line := range strings.SplitSeq(out, "\n") {
		f := strings.SplitN(line, "\x00", 7)
		if len(f) < 7 {
			continue // rev-list's own heading
		}
		c := Commit{ID: f[1], Tree: f[2], Parents: strings.Fields(f[3]), Author: f[4], Date: f[5], Subject: f[6]}
		if len(c.Subject) > maxSubject {
			c.Subject = strings.ToValidUTF8(c.Subject[:maxSubject], "") + "…"
		}
		commits = append(commits, c)
	}
	return commits, err
}

// Commit looks one up by its ID.
func (r *Repo) Commit(ctx context.Context, id string) (Commit, error) {
	commits, err := r.log(ctx, "--max-count=1", id)
	if err != nil {
		return Commit{}, err
	}
	return commits[0], nil
}

// Between lists the commits that descend from old and lead to fresh, with both ends and parents first.
// Its errors say what is wrong with a range that has none.
func (r *Repo) Between(ctx context.Context, old, fresh Revision) ([]Commit, error) {
	if old.Commit == fresh.Commit {
		return nil, fmt.Errorf("%s..%s is empty, since both are commit %.7s; name an older start, as in %[2]s~20..%[2]s",
			old.Label, fresh.Label, old.Commit)
	}
	commits, err := r.log(ctx, "--ancestry-path", old.Commit+".."+fresh.Commit)
	if err != nil {
		return nil, err
	}
	if len(commits) == 0 {
		return nil, r.notAncestor(ctx, old, fresh)
	}
	first, err := r.Commit(ctx, old.Commit)
	commits = append(commits, first)
	slices.Reverse(commits)
	return commits, err
}

func (r *Repo) notAncestor(ctx context.Context, old, fresh Revision) error {
	switch base, related := r.MergeBase(ctx, old.Commit, fresh.Commit); {
	case base == fresh.Commit:
		return fmt.Errorf("%s..%s is reversed, since %[2]s is the older; write %[2]s..%[1]s", old.Label, fresh.Label)
	case related:
		return fmt.Errorf("%s is not an ancestor of %s; to start where they parted, write %[1]s...%[2]s",
			old.Label, fresh.Label)
	case r.Shallow(ctx):
		return fmt.Errorf("this shallow clone lacks the commits between %s and %s; %s", old.Label, fresh.Label, deepen)
	}
	return fmt.Errorf("%s and %s share no history; name a start that 'git log %[2]s' shows", old.Label, fresh.Label)
}

// FirstParents keeps, of what Between lists, the chain that follows first parents back from
// the last. It takes another parent only where the first does not lead to the start.
func FirstParents(between []Commit) []Commit {
	byID := map[string]Commit{}
	for _, c := range between {
		byID[c.ID] = c
	}
	inRange := func(id string) bool { return byID[id].ID != "" }
	chain := []Commit{between[len(between)-1]}
	for at := chain[0]; at.ID != between[0].ID; {
		at = byID[at.Parents[slices.IndexFunc(at.Parents, inRange)]]
		chain = append(chain, at)
	}
	slices.Reverse(chain)
	return chain
}

// Branch lists the first parents from tip back to where it meets the history of any of the others,
// parents first. The commit at which they meet comes first. It is empty if that is tip itself.
func (r *Repo) Branch(ctx context.Context, tip string, others []string) ([]Commit, error) {
	commits, err := r.log(ctx, append([]string{"--first-parent", tip, "--not"}, others...)...)
	if err != nil || len(commits) == 0 {
		return nil, err
	}
	if parents := commits[len(commits)-1].Parents; len(parents) > 0 {
		var fork Commit
		fork, err = r.Commit(ctx, parents[0])
		commits = append(commits, fork)
	}
	slices.Reverse(commits)
	return commits, err
}

// Tags returns the names of the tags on each commit that leads to tip.
func (r *Repo) Tags(ctx context.Context, tip string) (map[string][]string, error) {
	const format = "--format=%(refname:strip=2) %(objectname) %(*objectname)"
	out, err := r.git(ctx, "for-each-ref", format, "--merged", tip, "refs/tags")
	tags := map[string][]string{}
	for line := range strings.Lines(out) {
		fields := strings.Fields(line)
		commit := fields[len(fields)-1]
		tags[commit] = append(tags[commit], fields[0])
	}
	return tags, err
}

// ShallowHint is advice to add to a message about missing history. It is empty for a whole clone.
func (r *Repo) ShallowHint(ctx context.Context) string {
	if r.Shallow(ctx) {
		return deepen
	}
	return ""
}

// ChangedFiles lists, for each commit of a chain, the files in which it differs from the one before.
func (r *Repo) ChangedFiles(ctx context.Context, chain []Commit) ([][]string, error) {
	var input strings.Builder
	for i, c := range chain[1:] {
		input.WriteString(c.ID + " " + chain[i].ID + "\n")
	}
	args := []string{"diff-tree", "--stdin", "--always", "-r", "-z", "--no-renames", "--name-only"}
	out, err := r.run(ctx, call{input: input.String(), args: args})
	files, at := make([][]string, len(chain)), 0
	for name := range strings.SplitSeq(out, "\x00") {
		if at+1 < len(chain) && name == chain[at+1].ID {
			at++
		} else if name != "" {
			files[at] = append(files[at], name)
		}
	}
	return files, err
}

// A FileChange counts the lines that changed in a file. A binary file has none.
type FileChange struct {
	Path           string
	Added, Deleted int
}

// DiffStat sums up the difference between two commits.
func (r *Repo) DiffStat(ctx context.Context, old, fresh string) ([]FileChange, error) {
	lines, err := r.list(ctx, "diff-tree", "-r", "-z", "--no-renames", "--numstat", old, fresh, "--")
	var changes []FileChange
	for _, line := range lines {
		if f := strings.SplitN(line, "\t", 3); len(f) == 3 {
			added, _ := strconv.Atoi(f[0])
			deleted, _ := strconv.Atoi(f[1])
			changes = append(changes, FileChange{f[2], added, deleted})
		}
	}
	return changes, err
}
