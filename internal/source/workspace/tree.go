package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/contend/contend/internal/source/git"
)

// WorkingTree stands in place of a commit for the user's files as they are.
const WorkingTree = ""

// A Tree is a copy of one revision.
type Tree struct {
	Workspace *Workspace
	// Name is unique in the workspace, and as long as every other tree's.
	Name string
	Root string
	// HasForeignTests says that its test files are another revision's.
	HasForeignTests bool

	base    string
	export  *git.Export       // nil for the working tree
	digests map[string]string // of the revision's own files, as they were checked out
}

// CheckOut makes a copy of each commit. The files that git ignores go into every
// copy, as checking the commit out in the user's tree would leave them.
func (w *Workspace) CheckOut(ctx context.Context, commits ...string) ([]*Tree, error) {
	exports, err := w.exports(ctx, commits)
	if err != nil {
		return nil, err
	}
	trees := make([]*Tree, len(commits))
	for i, commit := range commits {
		t := w.newTree()
		trees[i], t.export = t, exports[commit]
		if err := t.fill(ctx); err != nil {
			return nil, err
		}
		if err := t.takeDigests(); err != nil {
			return nil, err
		}
	}
	if w.ignored == nil {
		if w.ignored, err = w.pickIgnored(ctx, trees); err != nil {
			return nil, err
		}
	}
	for _, t := range trees {
		if err := t.CopyIn(ctx, w.ignored.copied...); err != nil {
			return nil, err
		}
		if err := w.widenBase(t); err != nil {
			return nil, err
		}
	}
	for _, t := range trees {
		if err := t.settle(ctx, w.base); err != nil {
			return nil, err
		}
	}
	return trees, nil
}

func (w *Workspace) exports(ctx context.Context, commits []string) (map[string]*git.Export, error) {
	commits = slices.DeleteFunc(slices.Clone(commits), func(commit string) bool { return commit == WorkingTree })
	if len(commits) == 0 {
		return nil, nil
	}
	exports, err := w.Repo.Exports(ctx, commits...)
	byCommit := map[string]*git.Export{}
	for i, export := range exports {
		byCommit[commits[i]] = export
	}
	return byCommit, err
}

// newTree starts at a provisional path: how deep the real one lies depends on
// how far the tree's files point out of it.
func (w *Workspace) newTree() *Tree {
	name := fmt.Sprintf("%03d", len(w.trees))
	t := &Tree{Workspace: w, Name: name, Root: filepath.Join(w.Dir, name+".tmp")}
	w.trees = append(w.trees, t)
	return t
}

func (t *Tree) fill(ctx context.Context) error {
	w := t.Workspace
	if err := os.MkdirAll(t.Root, 0o777); err != nil {
		return err
	}
	switch {
	case t.export != nil:
		return t.export.Write(ctx, t.Root)
	case w.Empty:
		return nil
	case w.Repo == nil:
		return t.CopyIn(ctx, ".")
	}
	tracked, err := w.Repo.Tracked(ctx)
	if err != nil {
		return err
	}
	untracked, err := w.Untracked(ctx)
	if err != nil {
		return err
	}
	return t.CopyIn(ctx, append(tracked, untracked...)...)
}

// settle moves the tree to its lasting path.
func (t *Tree) settle(ctx context.Context, base string) error {
	w, provisional := t.Workspace, t.Root
	t.base = base
	t.Root = t.Mirror(w.Root)
	if err := os.MkdirAll(filepath.Dir(t.Root), 0o777); err != nil {
		return err
	}
	if err := robustio.Rename(provisional, t.Root); err != nil {
		return err
	}
	if w.Repo != nil {
		if err := w.Repo.Lend(ctx, t.export, t.Root); err != nil {
			return err
		}
	}
	return t.surround()
}

// Clone copies the tree as it stands.
func (t *Tree) Clone(ctx context.Context) (*Tree, error) {
	clone := t.Workspace.newTree()
	clone.export, clone.digests = t.export, maps.Clone(t.digests)
	if err := copyAll(t.Root, clone.Root, t.Workspace.isPrivate); err != nil {
		return nil, err
	}
	return clone, clone.settle(ctx, t.base)
}

// Home is the folder that holds the tree and what is mirrored around it.
func (t *Tree) Home() string { return filepath.Join(t.Workspace.Dir, t.Name) }

// Path locates a file of the tree.
func (t *Tree) Path(rel string) string { return filepath.Join(t.Root, rel) }

// Has reports whether the tree has a file or folder.
func (t *Tree) Has(rel string) bool {
	_, err := os.Stat(t.Path(rel))
	return err == nil
}

// Walk visits everything in the tree but its folders and its repository.
func (t *Tree) Walk(visit func(rel string, d fs.DirEntry) error) error {
	return filepath.WalkDir(t.Root, func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && d.Name() == ".git":
			return filepath.SkipDir
		case d.IsDir():
			return nil
		}
		rel, _ := Within(t.Root, path)
		return visit(rel, d)
	})
}

// Widen adds the packages that a sparse checkout leaves out but a commit needs.
// It reports whether there were any.
func (t *Tree) Widen(ctx context.Context, importPaths []string) (bool, error) {
	if t.export == nil {
		return false, nil
	}
	return t.export.Widen(ctx, importPaths, t.Root)
}

// Lacking says, in a sentence each, what the copy lacks of the real thing.
func (t *Tree) Lacking() []string {
	var lacking []string
	if t.export != nil {
		lacking = slices.Clone(t.export.Lacking)
	}
	return append(lacking, t.Workspace.ignored.lacking()...)
}
