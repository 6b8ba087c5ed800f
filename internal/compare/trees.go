package compare

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/contend/contend/internal/checkout"
	"github.com/contend/contend/internal/gitrepo"
	"github.com/contend/contend/internal/result"
	"github.com/contend/contend/internal/sampler"
	"github.com/contend/contend/internal/testbin"
)

// locate finds the user's tree, and what the arguments ask of it.
func (j *job) locate(ctx context.Context) (root string, err error) {
	if j.Dir, err = filepath.EvalSymlinks(j.Dir); err != nil {
		return "", err
	}
	if j.toolchain, err = testbin.Inspect(ctx, j.Dir); err != nil {
		return "", err
	}
	repo, err := gitrepo.Open(ctx, j.Dir)
	if errors.Is(err, gitrepo.ErrNoRepository) {
		if !j.oneTree() || !filepath.IsAbs(j.toolchain.GOMOD) || filepath.Base(j.toolchain.GOMOD) != "go.mod" {
			return "", fmt.Errorf("%w; run contend inside one, or start one with 'git init' and commit the old code", err)
		}
		j.request = request{sides: [2]result.Side{workingTree, workingTree}, patterns: j.Args}
		return filepath.Dir(j.toolchain.GOMOD), nil
	}
	if err != nil {
		return "", err
	}
	j.repo = &revisions{Repo: repo, output: []string{j.Store.Dir}}
	if out, err := filepath.Abs(j.Out); err == nil && j.Out != "" {
		if j.repo.output = append(j.repo.output, out); j.Shard != nil {
			j.repo.output = append(j.repo.output, filepath.Dir(out)) // where the other shards write
		}
	}
	j.request, err = j.repo.read(ctx, j.Args, j.oneTree())
	return repo.Root, err
}

// checkOut makes a disposable copy of each side.
func (j *job) checkOut(ctx context.Context) error {
	var trees [2]*checkout.Tree
	for _, side := range sampler.Sides {
		tree, err := j.workspace.NewTree(side.String())
		if err != nil {
			return err
		}
		if err := j.fill(ctx, tree, j.sides[side].Commit); err != nil {
			return err
		}
		settings := j.Settings
		settings.Env = j.SideEnv[side]
		trees[side], j.builders[side] = tree, &testbin.Builder{Tree: tree, Settings: settings}
	}
	var err error
	if j.changed, err = checkout.Diff(trees[sampler.Old], trees[sampler.New]); err != nil {
		return err
	}
	if err := j.addIgnored(ctx, trees); err != nil {
		return err
	}
	return j.workspace.Settle(trees[:], j.toolchain.GOWORK)
}

func (j *job) fill(ctx context.Context, tree *checkout.Tree, commit string) error {
	switch {
	case commit != "":
		return j.repo.Export(ctx, commit, tree.Path("."))
	case j.repo == nil:
		return tree.CopyIn(ctx, []string{"."})
	}
	tracked, err := j.repo.Tracked(ctx)
	if err != nil {
		return err
	}
	untracked, err := j.repo.untracked(ctx)
	if err != nil {
		return err
	}
	return tree.CopyIn(ctx, append(tracked, untracked...))
}

// addIgnored gives both sides the files that git ignores, as checking out
// either revision in the user's tree would.
func (j *job) addIgnored(ctx context.Context, trees [2]*checkout.Tree) error {
	if j.repo == nil {
		return nil
	}
	entries, err := j.repo.Ignored(ctx)
	if err != nil {
		return err
	}
	if j.modulesChanged() {
		// An ignored vendor folder fits the go.mod of one side at most.
		entries = slices.DeleteFunc(entries, func(rel string) bool { return strings.Contains("/"+rel, "/vendor/") })
	}
	j.ignored, j.ignoredWhole = j.workspace.PickIgnored(entries)
	for _, tree := range trees {
		if err := tree.CopyIn(ctx, j.ignored); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) modulesChanged() bool { return slices.ContainsFunc(j.changed, isModuleFile) }

func isModuleFile(rel string) bool {
	return slices.Contains([]string{"go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt"}, path.Base(rel))
}

// here is the user's folder, relative to the tree.
func (j *job) here() string {
	rel, _ := checkout.Within(j.workspace.Root, j.Dir)
	return rel
}

// fromHere spells a folder of the tree as the user would type it.
func (j *job) fromHere(dir string) string {
	rel, _ := filepath.Rel(j.here(), dir)
	if rel = filepath.ToSlash(rel); rel == "." || rel == ".." || strings.HasPrefix(rel, "../") {
		return rel
	}
	return "./" + rel
}
