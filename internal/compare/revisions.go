package compare

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/contend/contend/internal/checkout"
	"github.com/contend/contend/internal/gitrepo"
	"github.com/contend/contend/internal/result"
	"github.com/contend/contend/internal/testbin"
)

var workingTree = result.Side{Label: "working tree"}

// A request is the command's arguments, understood.
type request struct {
	sides    [2]result.Side
	patterns []string
	// doubtful is a first argument that git did not know. It must then be a package.
	doubtful string
}

// revisions reads arguments against a repository.
type revisions struct {
	*gitrepo.Repo
	// output are folders and files that the run itself writes.
	output []string
}

func (r revisions) read(ctx context.Context, args []string, oneTree bool) (req request, err error) {
	req = request{sides: [2]result.Side{workingTree, workingTree}, patterns: args}
	if len(args) > 0 && !testbin.IsPath(args[0]) {
		if _, known := r.Resolve(ctx, args[0]); known || looksLikeRevision(args[0]) {
			req.patterns = args[1:]
			req.sides, err = r.explicit(ctx, args[0])
			return req, err
		}
		req.doubtful = args[0]
	}
	if !oneTree {
		req.sides[0], err = r.defaultOld(ctx)
		if err != nil && req.doubtful != "" && !strings.Contains(req.doubtful, ".") {
			err = r.unknown(ctx, req.doubtful)
		}
	}
	return req, err
}

// looksLikeRevision is true of what cannot be a package pattern.
func looksLikeRevision(arg string) bool {
	return strings.ContainsAny(arg, "~^@:") || strings.Contains(strings.ReplaceAll(arg, "/...", "/"), "..")
}

func (r revisions) explicit(ctx context.Context, spec string) (sides [2]result.Side, err error) {
	from, to, fromBase := strings.Cut(spec, "...")
	if !fromBase {
		from, to, _ = strings.Cut(spec, "..")
	}
	sides[1] = workingTree
	if sides[0], err = r.commit(ctx, from); err != nil {
		return sides, err
	}
	if to != "" {
		if sides[1], err = r.commit(ctx, to); err != nil {
			return sides, err
		}
	} else {
		to = "HEAD"
	}
	if fromBase {
		sides[0], err = r.mergeBase(ctx, from, to)
	}
	return sides, err
}

func (r revisions) commit(ctx context.Context, rev string) (result.Side, error) {
	commit, ok := r.Resolve(ctx, rev)
	if !ok {
		return result.Side{}, r.unknown(ctx, rev)
	}
	return result.Side{Label: rev, Commit: commit}, nil
}

func (r revisions) unknown(ctx context.Context, rev string) error {
	if _, ok := r.Resolve(ctx, "origin/"+rev); ok {
		return fmt.Errorf("unknown revision %q; did you mean origin/%s?", rev, rev)
	}
	if r.Shallow(ctx) {
		return fmt.Errorf("unknown revision %q in this shallow clone; %s", rev, deepen)
	}
	return fmt.Errorf("unknown revision %q; check it with 'git branch -a' or 'git log', or run 'git fetch'", rev)
}

const deepen = "run \"git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'\" (in GitHub Actions, check out with fetch-depth: 0)"

func (r revisions) mergeBase(ctx context.Context, branch, tip string) (result.Side, error) {
	base, ok := r.MergeBase(ctx, branch, tip)
	switch {
	case ok:
		return result.Side{Label: "merge base with " + branch, Commit: base}, nil
	case r.Shallow(ctx):
		return result.Side{}, fmt.Errorf("this shallow clone lacks the merge base of %s and %s; %s", branch, tip, deepen)
	}
	return result.Side{}, fmt.Errorf("%s and %s share no history; name the old side itself, as in 'contend compare %[1]s'", branch, tip)
}

func (r revisions) defaultOld(ctx context.Context) (result.Side, error) {
	head, ok := r.Resolve(ctx, "HEAD")
	if !ok {
		return result.Side{}, errors.New("the repository has no commit to compare with; commit the old code first")
	}
	changed, err := r.hasChanges(ctx)
	if err != nil || changed {
		return result.Side{Label: "HEAD", Commit: head, Why: "the working tree has changes"}, err
	}
	branches := r.DefaultBranches(ctx)
	if len(branches) == 0 {
		if r.Shallow(ctx) {
			return result.Side{}, fmt.Errorf("this shallow clone lacks the default branch to compare with; %s", deepen)
		}
		return result.Side{}, errors.New("the working tree is clean and there is no default branch; name the old side, as in 'contend compare HEAD~1'")
	}
	// Of a branch's local and remote forms, take the one that parts latest,
	// but not the branch that we are on: its unpushed commits are the change.
	var best result.Side
	for _, branch := range branches {
		side, baseErr := r.mergeBase(ctx, branch, "HEAD")
		if baseErr != nil {
			err = baseErr
			continue
		}
		older, _ := r.MergeBase(ctx, best.Commit, side.Commit)
		if best.Commit == "" || best.Commit == head && side.Commit != head || older == best.Commit && older != side.Commit && side.Commit != head {
			best = side
		}
	}
	if best.Commit == "" || best.Commit == head && err != nil {
		return best, err
	}
	if best.Commit == head && r.Shallow(ctx) {
		if _, ok := r.Resolve(ctx, "HEAD~1"); !ok {
			return best, fmt.Errorf("this shallow clone holds no earlier commit to compare with; %s", deepen)
		}
	}
	best.Why = "the working tree is clean"
	return best, nil
}

func (r revisions) hasChanges(ctx context.Context) (bool, error) {
	if modified, err := r.Modified(ctx); err != nil || modified {
		return modified, err
	}
	untracked, err := r.untracked(ctx)
	return slices.ContainsFunc(untracked, func(rel string) bool {
		// 'contend compare > result.txt' makes an empty file before we start.
		info, err := os.Lstat(filepath.Join(r.Root, rel))
		return err != nil || info.Size() > 0
	}), err
}

func (r revisions) untracked(ctx context.Context) ([]string, error) {
	files, err := r.Untracked(ctx)
	return slices.DeleteFunc(files, func(rel string) bool {
		return slices.ContainsFunc(r.output, func(dir string) bool {
			_, inside := checkout.Within(dir, filepath.Join(r.Root, rel))
			_, holdsTree := checkout.Within(dir, r.Root)
			return inside && !holdsTree && filepath.Ext(rel) != ".go"
		})
	}), err
}
