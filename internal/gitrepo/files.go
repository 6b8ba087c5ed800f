package gitrepo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Untracked lists the files that git neither tracks nor ignores. Paths are
// relative to the root, with slashes; a nested repository ends in one.
func (r *Repo) Untracked(ctx context.Context) ([]string, error) {
	return r.list(ctx, "ls-files", "-z", "--others", "--exclude-standard")
}

// Tracked lists the files in the index. A submodule is one entry.
func (r *Repo) Tracked(ctx context.Context) ([]string, error) {
	files, err := r.list(ctx, "ls-files", "-z", "--cached")
	return slices.Compact(files), err // a conflict lists its file once per stage
}

// Ignored lists ignored files, and wholly ignored folders as one entry each.
func (r *Repo) Ignored(ctx context.Context) ([]string, error) {
	return r.list(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
}

// Export writes the files of a commit, and of its checked-out submodules, into
// dest. It goes through a private index, so that filters and line-ending rules
// apply just as they do in the working tree.
func (r *Repo) Export(ctx context.Context, commit, dest string) error {
	if err := os.MkdirAll(dest, 0o777); err != nil {
		return err
	}
	index := dest + ".contend-index"
	defer func() { _ = os.Remove(index) }()
	private := []string{
		"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "index.sparse=false",
		"-c", "submodule.recurse=false", "-c", "core.hooksPath=" + os.DevNull,
	}
	for _, args := range [][]string{
		{"read-tree", commit},
		{"checkout-index", "--all", "--force", "--prefix=" + filepath.ToSlash(dest) + "/"},
	} {
		if _, err := r.gitWith(ctx, []string{"GIT_INDEX_FILE=" + index}, slices.Concat(private, args)...); err != nil {
			return fmt.Errorf("copying commit %.7s: %w", commit, err)
		}
	}
	return r.exportSubmodules(ctx, commit, dest)
}

func (r *Repo) exportSubmodules(ctx context.Context, commit, dest string) error {
	entries, err := r.list(ctx, "ls-tree", "-r", "-z", commit)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		link, ok := strings.CutPrefix(entry, "160000 commit ")
		if !ok {
			continue
		}
		pinned, path, _ := strings.Cut(link, "\t")
		sub := &Repo{Root: filepath.Join(r.Root, path)}
		if _, err := os.Stat(filepath.Join(sub.Root, ".git")); err != nil {
			continue // empty in the working tree too
		}
		if _, ok := sub.Resolve(ctx, pinned); !ok {
			return fmt.Errorf("submodule %s lacks commit %.7s; run 'git fetch' in it", path, pinned)
		}
		if err := sub.Export(ctx, pinned, filepath.Join(dest, path)); err != nil {
			return err
		}
	}
	return nil
}
